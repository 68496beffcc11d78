"""The observed critical path, which the run took, and the static path, which no schedule can beat."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import longest_paths, positions
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.waits import wait_boundaries
from swimlane.model.columns import MISSING, Ints, Mask, argmax_by, max_before, missing, order_by, pick, run_starts


class ObservedPath(Struct, frozen=True, eq=False):
    """Tasks in order of time. Their waits and their compute tile the makespan exactly."""

    task: Ints
    after_core: Mask  # it followed the task before it on a core, not as its consumer
    waits: Ints  # see `wait_boundaries`
    compute_start: Ints
    compute_end: Ints

    @property
    def compute(self) -> Ints:
        return self.compute_end - self.compute_start


class StaticPath(Struct, frozen=True, eq=False):
    task: Ints
    length: int


@once_per_schedule
def observed_path(schedule: Schedule) -> ObservedPath:
    """Walk back from the task that ends last, always to the producer or core neighbour that ended last."""
    neighbour, neighbour_end = _core_neighbours(schedule)
    after_core = neighbour_end > schedule.ready
    task = _chain_to(_last_maximum(schedule.end), np.where(after_core, neighbour, schedule.gate))
    reached = np.maximum.accumulate(schedule.end[task])
    before = np.concatenate([[schedule.run_start], reached])[:-1]
    waits = wait_boundaries(schedule, schedule.first_row[task], before)
    return ObservedPath(task, after_core[task], waits, np.maximum(schedule.start[task], before), reached)


def time_between_blocks(schedule: Schedule, path: ObservedPath) -> int:
    """How much of the path's compute lies between a task's rows, when none of them runs."""
    rows = schedule.launch.rows
    counted_from = missing(len(schedule.start))
    counted_from[path.task] = path.compute_start
    row = np.flatnonzero(counted_from[rows.task] >= 0)
    row = row[order_by(rows.task[row])]
    idle_from = np.maximum(max_before(run_starts(rows.task[row]), rows.end[row]), counted_from[rows.task[row]])
    return int(np.maximum(rows.start[row] - idle_from, 0).sum())


def static_path(schedule: Schedule) -> StaticPath:
    """The chain of dependencies with the largest sum of task durations, first start to last end."""
    links, duration = schedule.binding, schedule.end - schedule.start
    total = longest_paths(links.pred, links.succ, duration, np.zeros_like(duration)) + duration
    previous = pick(links.pred, argmax_by(links.succ, total[links.pred], len(total)))
    task = _chain_to(_last_maximum(np.where(schedule.launch.timed, total, MISSING)), previous)
    return StaticPath(task[schedule.launch.timed[task]], int(total.max(initial=0)))


def _core_neighbours(schedule: Schedule) -> tuple[Ints, Ints]:
    """For each task, the earlier task that last left one of the cores on which it begins, and when."""
    rows, previous = schedule.launch.rows, schedule.previous_row
    began = positions(order_by(schedule.start, schedule.end, schedule.graph_place))
    row = np.flatnonzero((rows.start == schedule.start[rows.task]) & (previous >= 0))
    row = row[(rows.end[previous[row]] <= rows.start[row]) & (began[rows.task[previous[row]]] < began[rows.task[row]])]
    best = pick(previous[row], argmax_by(rows.task[row], rows.end[previous[row]], len(began)))
    return pick(rows.task, best), pick(rows.end, best)


def _last_maximum(values: Ints) -> int:
    return int(argmax_by(np.zeros_like(values), values, 1)[0])


def _chain_to(last: int, previous: Ints) -> Ints:
    chain, before = [], previous.data
    while last >= 0:
        chain.append(last)
        last = before[last]
    return np.array(chain[::-1], np.int64)
