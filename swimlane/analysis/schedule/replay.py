"""The recorded schedule as one graph, walked backwards for slack and forwards for estimates.

Each row is a node. It follows the row before it on its core, and its task's producers. So that a task of N rows after
one of M rows takes N + M links and not N x M, a task with several rows has an entry and an exit:

    exit of a producer --> entry --> row --> exit --> entry of a consumer
                                 \\-> row -/

A task with one row is its own entry and exit, and a task without rows is a single node of no length.
A row starts a fixed hand-over delay after the last of the nodes that lead to it.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import longest_paths, positions
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Ints, max_by, min_by, order_by

_ENTRY, _ROW, _EXIT = range(3)  # their order at one instant


class _Nodes(Struct, frozen=True, eq=False):
    """The rows, then the entries, then the exits."""

    entry: Ints  # of each task
    exit: Ints
    place: Ints  # each node's place in an order in which all links go forward
    passes_on: Ints  # when each node let those after it go on


class Replay(Struct, frozen=True, eq=False):
    """The links come in an order in which all that lead to a node precede those that leave it."""

    schedule: Schedule
    node_count: int
    source: Ints
    target: Ints
    delay: Ints  # of each row

    def makespan(self, duration: Ints | None = None, *, with_delays: bool = True) -> int:
        """The makespan with other row durations, or without hand-over delays. No row starts before it was submitted."""
        schedule = self.schedule
        rows = schedule.launch.rows
        delay = self.delay if with_delays else np.zeros_like(self.delay)
        weight = self.of_nodes(delay + (rows.end - rows.start if duration is None else duration))
        submitted = np.minimum(schedule.submitted[rows.task], rows.start)
        not_before = np.maximum(self.of_nodes(submitted - delay), schedule.run_start)
        free = longest_paths(self.source, self.target, weight, not_before)
        return int((free + weight).max(initial=schedule.run_start)) - schedule.run_start

    def of_nodes(self, of_rows: Ints) -> Ints:
        """A column of the rows, with 0 for the entries and exits."""
        return np.concatenate([of_rows, np.zeros(self.node_count - len(of_rows), np.int64)])


@once_per_schedule
def replay_of(schedule: Schedule) -> Replay:
    rows = schedule.launch.rows
    nodes = _nodes(schedule)
    source, target = _links(schedule, nodes)
    free = np.maximum(max_by(target, nodes.passes_on[source], len(nodes.place)), schedule.run_start)
    return Replay(schedule, len(nodes.place), source, target, delay=rows.start - free[: len(rows)])


@once_per_schedule
def task_slack(schedule: Schedule) -> Ints:
    """How much later each task could end without moving the end of the run: the least slack of its rows."""
    rows = schedule.launch.rows
    replay = replay_of(schedule)
    weight = replay.of_nodes(replay.delay + rows.end - rows.start)
    still_to_come = longest_paths(replay.target[::-1], replay.source[::-1], weight, np.zeros_like(weight))
    return min_by(rows.task, schedule.run_end - rows.end - still_to_come[: len(rows)], len(schedule.start))


def _nodes(schedule: Schedule) -> _Nodes:
    rows = schedule.launch.rows
    framed = np.flatnonzero(schedule.row_count != 1)
    has_rows = schedule.launch.timed[framed]
    entry = schedule.first_row.copy()
    entry[framed] = len(rows) + np.arange(len(framed))
    exit_ = entry.copy()
    exit_[framed[has_rows]] += len(framed)

    # Time orders the nodes; the graph breaks the ties between kernels of no length.
    left = np.maximum(schedule.done[framed], schedule.run_start)
    entered = np.where(has_rows, schedule.start[framed], left)
    order = order_by(
        np.concatenate([rows.start, entered, left]),
        np.concatenate([rows.end, entered, left]),
        schedule.graph_place[np.concatenate([rows.task, framed, framed])],
        np.repeat([_ROW, _ENTRY, _EXIT], [len(rows), len(framed), len(framed)]),
    )
    ready = np.maximum(schedule.ready[framed], schedule.run_start)
    return _Nodes(entry, exit_, positions(order), passes_on=np.concatenate([rows.end, ready, left]))


def _links(schedule: Schedule, nodes: _Nodes) -> tuple[Ints, Ints]:
    rows = schedule.launch.rows
    previous = schedule.previous_row
    block = np.flatnonzero(schedule.row_count[rows.task] > 1)
    follower = np.flatnonzero((previous >= 0) & (rows.end[previous] <= rows.start))
    kinds_of_link = [
        (nodes.exit[schedule.binding.pred], nodes.entry[schedule.binding.succ]),
        (nodes.entry[rows.task[block]], block),
        (block, nodes.exit[rows.task[block]]),
        (previous[follower], follower),
    ]
    source, target = map(np.concatenate, zip(*kinds_of_link, strict=True))
    order = order_by(nodes.place[source])
    return source[order], target[order]
