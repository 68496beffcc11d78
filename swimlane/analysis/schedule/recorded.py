"""The recorded schedule of a launch: its dependency graph plus the order of rows on each core."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import longest_paths, positions, topological_places
from swimlane.analysis.schedule.reads import Reads, awaited_values
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    argmin_by,
    fill_missing,
    marked,
    max_before,
    max_by,
    min_by,
    order_by,
    pick,
    run_starts,
)
from swimlane.model.launch import Launch
from swimlane.model.stack import stacked
from swimlane.model.tables import CORE_TYPES, TASK_KIND_NAMES

_Result = TypeVar("_Result")


class Links(Struct, frozen=True, eq=False):
    """Edges between task indices, in topological order of their producers."""

    pred: Ints
    succ: Ints

    def where(self, mask: Mask) -> "Links":
        return self if mask.all() else Links(self.pred[mask], self.succ[mask])

    def joined(self, other: "Links") -> "Links":
        return Links(np.concatenate([self.pred, other.pred]), np.concatenate([self.succ, other.succ]))


class Schedule:
    """What every analysis and view derives from a launch, each worked out once, when first needed.

    Columns named for a task have an entry for each task, which is missing if the task has no row.
    """

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.derived: dict[Callable[[Schedule], Any], Any] = {}  # see `once_per_schedule`
        self.run_start = int(launch.rows.start[0]) if len(launch.rows) else 0
        self.run_end = int(launch.rows.end.max(initial=0))
        self.makespan = self.run_end - self.run_start
        self._stack: Stack | None = None
        self.place_in_stack = 0

    @property
    def stack(self) -> "Schedule":
        """Of all the launches that were loaded with this one. Ask it for what will be wanted of each of them."""
        return self._stack or self

    @property
    def parts(self) -> Sequence["Schedule"]:
        """Those of `launch.parts`."""
        return (self,)

    @property
    def run_starts(self) -> Ints:
        return np.array([part.run_start for part in self.parts], np.int64)

    @property
    def run_ends(self) -> Ints:
        return np.array([part.run_end for part in self.parts], np.int64)

    @cached_property
    def first_row(self) -> Ints:
        return argmin_by(self.launch.rows.task, self.launch.rows.start, len(self.launch.tasks))

    @cached_property
    def last_row(self) -> Ints:
        return argmax_by(self.launch.rows.task, self.launch.rows.end, len(self.launch.tasks))

    @cached_property
    def start(self) -> Ints:
        return min_by(self.launch.rows.task, self.launch.rows.start, len(self.launch.tasks))

    @cached_property
    def end(self) -> Ints:
        return max_by(self.launch.rows.task, self.launch.rows.end, len(self.launch.tasks))

    @cached_property
    def dispatch(self) -> Ints:
        return min_by(self.launch.rows.task, self.launch.rows.dispatch, len(self.launch.tasks))

    @cached_property
    def finish(self) -> Ints:
        return max_by(self.launch.rows.task, self.launch.rows.finish, len(self.launch.tasks))

    @property
    def finish_or_end(self) -> Ints:
        """When each task was seen to be over. Without the scheduler's stamps, that is its end."""
        return fill_missing(self.finish, self.end)

    @cached_property
    def row_count(self) -> Ints:
        return np.bincount(self.launch.rows.task, minlength=len(self.launch.tasks))

    @cached_property
    def kernel(self) -> Ints:
        """Each task's kernel; for a MIX task, that of its matrix half."""
        rows, kernels = self.launch.rows, self.launch.kernels
        names = max(1, len(kernels.names))
        best = min_by(rows.task, rows.core_type * names + kernels.of_row, len(self.start))
        return np.where(best >= 0, best % names, MISSING)

    def kernel_name(self, task: int) -> str:
        """For a task without a row, its kind."""
        kernel, launch = self.kernel[task], self.launch
        return str(launch.kernels.names[kernel] if kernel >= 0 else TASK_KIND_NAMES[launch.tasks.kind[task]])

    def runs_on(self, core_type: int) -> Mask:
        rows = self.launch.rows
        return marked(len(self.start), rows.task[rows.core_type == core_type])

    @property
    def core_types(self) -> dict[str, int]:
        """The types of core that have rows."""
        return {name: code for code, name in enumerate(CORE_TYPES) if (self.launch.cores.type == code).any()}

    @cached_property
    def submitted(self) -> Ints:
        """When each task's last orchestrator record ends, if that is on the device's clock."""
        steps = self.launch.steps
        usable = (steps.task >= 0) & self.launch.setting.one_clock
        return max_by(steps.task[usable], steps.end[usable], len(self.start))

    @cached_property
    def submission_began(self) -> Ints:
        """When each task's first orchestrator record starts, on the same terms."""
        steps = self.launch.steps
        usable = (steps.task >= 0) & self.launch.setting.one_clock
        return min_by(steps.task[usable], steps.start[usable], len(self.start))

    @cached_property
    def reads(self) -> list[Reads]:
        """For each launch of a stack."""
        began, tasks = self.submission_began, self.launch.task_segments
        return [awaited_values(began[own], self.submitted[own], self.finish[own]) for own in tasks]

    @cached_property
    def awaited(self) -> Ints:
        """For each task, the last task whose value the orchestrator waited for before submitting it; see `reads`."""
        writer = self.launch.task_segments.joined(each.awaited for each in self.reads)
        return np.where(self.launch.timed & (pick(self.end, writer) > self.start), MISSING, writer)

    @property
    def guesses_reads(self) -> bool:
        return any(each.is_guess for each in self.reads)

    @cached_property
    def _read_edges(self) -> Links:
        later = np.flatnonzero((self.awaited >= 0) & self.launch.timed)
        return Links(self.awaited[later], later)

    @cached_property
    def _ordering_edges(self) -> tuple[Ints, Ints]:
        """A sub-graph starts after its outer task's producers, and ends with its last node."""
        edges, parent = self.launch.edges, self.launch.tasks.parent
        ordering = Links(edges.pred, edges.succ).where(edges.orders)
        pred, succ = ordering.pred, ordering.succ
        nodes = np.flatnonzero((parent >= 0) & self.launch.timed)
        if not len(nodes):
            return pred, succ
        last_node = pick(nodes, argmax_by(parent[nodes], self.end[nodes], len(parent)))
        return np.concatenate([fill_missing(last_node[pred], pred), parent[nodes]]), np.concatenate([succ, nodes])

    @cached_property
    def graph_place(self) -> Ints:
        """A topological order of the tasks. Only an edge that closes a cycle goes down."""
        tasks, segments = self.launch.tasks, self.launch.task_segments
        edges = Links(*self._ordering_edges).joined(self._read_edges)
        likely = order_by(segments.launch, tasks.parent >= 0, tasks.listed_at, self.start)
        place = positions(likely)
        goes_down = place[edges.pred] >= place[edges.succ]
        if not goes_down.any():
            return place
        # The search gives the first places to its last roots, so each launch keeps its own range of places.
        roots = order_by(-segments.launch, ~self.launch.timed, self.start)
        is_searched = segments.where(segments.any(marked(len(tasks), edges.pred[goes_down])))
        return np.where(is_searched, topological_places(edges.pred, edges.succ, likely, roots), place)

    @cached_property
    def acyclic(self) -> Links:
        """The ordering edges, less one of each cycle."""
        return self._forward(Links(*self._ordering_edges))

    def _forward(self, links: Links) -> Links:
        forward = np.flatnonzero(self.graph_place[links.pred] < self.graph_place[links.succ])
        forward = forward[order_by(self.graph_place[links.pred[forward]])]
        return Links(links.pred[forward], links.succ[forward])

    def through_untimed(self, values: Ints) -> Ints:
        """`values`, in which each task without a row takes the largest value of its producers."""
        links, timed = self.acyclic, self.launch.timed
        direct = links.where(~timed[links.succ] & timed[links.pred])
        chained = links.where(~timed[links.succ] & ~timed[links.pred])
        passed = np.where(timed, values, max_by(direct.succ, values[direct.pred], len(values)))
        if not len(chained.pred):
            return passed
        return longest_paths(chained.pred, chained.succ, np.zeros(len(values), np.int64), passed)

    @cached_property
    def _arrival(self) -> tuple[Ints, Ints]:
        """The tasks in order of their end, and each task's place in that order, passed through untimed tasks."""
        by_end = order_by(self.end)
        return by_end, self.through_untimed(positions(by_end))

    @cached_property
    def stands_for(self) -> Ints:
        """A timed task itself; for one without a row, the last to end of the timed tasks that it waits for."""
        return pick(*self._arrival)

    @cached_property
    def done(self) -> Ints:
        """When each task's consumers may start."""
        return pick(self.end, self.stands_for)

    def starts_too_early(self, links: Links) -> Mask:
        """The order violations: a kernel starts before that of its producer ends. Dispatch and receive do not count."""
        return self.launch.timed[links.succ] & (self.done[links.pred] > self.start[links.succ])

    @cached_property
    def binding(self) -> Links:
        """The edges that the run obeyed."""
        return self.acyclic.where(~self.starts_too_early(self.acyclic))

    @cached_property
    def dependencies(self) -> Links:
        """All that no schedule can get around: the binding edges, and those through the orchestrator's reads."""
        return self._forward(self.binding.joined(self._read_edges)) if len(self._read_edges.pred) else self.binding

    @cached_property
    def violations(self) -> Links:
        """The edges that it did not obey, each from the timed task that stands for its producer."""
        edges = Links(*self._ordering_edges)
        broken = edges.where(self.starts_too_early(edges))
        timed = Links(self.stands_for[broken.pred], broken.succ)
        return timed.where(timed.pred != timed.succ)

    @cached_property
    def gate(self) -> Ints:
        """The timed producer that each task waited for last."""
        return self._last_of_producers(*self._arrival)

    def last_producer(self, time: Ints) -> Ints:
        """For each task, the timed producer with the latest `time`."""
        in_order = order_by(time)
        return self._last_of_producers(in_order, self.through_untimed(positions(in_order)))

    def _last_of_producers(self, in_order: Ints, place: Ints) -> Ints:
        return pick(in_order, max_by(self.binding.succ, place[self.binding.pred], len(place)))

    @cached_property
    def ready(self) -> Ints:
        """When each task's last producer ends."""
        return pick(self.end, self.gate)

    @cached_property
    def noticed(self) -> Ints:
        """When the scheduler has seen all of each task's producers end."""
        links = self.binding
        return max_by(links.succ, self.through_untimed(self.finish)[links.pred], len(self.start))

    @cached_property
    def _core(self) -> Ints:
        """Each row's core. In a stack, each launch has cores of its own."""
        return self.launch.row_segments.launch * len(self.launch.cores) + self.launch.cores.of_row

    @cached_property
    def by_core(self) -> Ints:
        """The rows, core by core, in the order in which they ran."""
        rows, core = self.launch.rows, self._core
        order = order_by(core)
        if run_starts(core[order], rows.start[order]).all():
            return order
        return order_by(core, rows.start, rows.end, self.graph_place[rows.task])

    @cached_property
    def previous_row(self) -> Ints:
        """The row before each row on its core."""
        order = self.by_core
        previous = np.empty(len(order), np.int64)
        previous[order] = np.where(run_starts(self._core[order]), MISSING, np.roll(order, 1))
        return previous

    @cached_property
    def core_free(self) -> Ints:
        """When all earlier rows on each row's core have ended."""
        order = self.by_core
        free = np.empty(len(order), np.int64)
        free[order] = max_before(run_starts(self._core[order]), self.launch.rows.end[order])
        return free

    @cached_property
    def busy_from(self) -> Ints:
        """Each row's start, moved past any overlap, so that a core is never busy twice at once."""
        rows = self.launch.rows
        return np.clip(self.core_free, rows.start, rows.end)


class Stack(Schedule):
    """The schedule of several launches of one file, as one; see `model/stack.py`.

    Its columns are those of its parts, one after the other. So are its checks, its path, and its tasks' slack.
    It has `run_starts` and `run_ends`, but no `run_start`, `run_end` or `makespan`.
    """

    def __init__(self, parts: Sequence[Schedule]) -> None:
        self._parts = parts
        self._stack = None
        self.derived = {}

    @cached_property
    def launch(self) -> Launch:  # type: ignore[override]
        return stacked([part.launch for part in self._parts])

    @property
    def parts(self) -> Sequence[Schedule]:
        return self._parts


def schedules_of(launches: Sequence[Launch]) -> list[Schedule]:
    """For launches of one file. They share a `stack`."""
    schedules = list(map(Schedule, launches))
    if len(schedules) > 1:
        stack = Stack(schedules)
        for place, schedule in enumerate(schedules):
            schedule._stack, schedule.place_in_stack = stack, place
    return schedules


def stack_of(schedules: Sequence[Schedule]) -> Schedule:
    """For schedules that share a `stack`: that, if they are all of it."""
    first = schedules[0]
    if list(first.stack.parts) == list(schedules):
        return first.stack
    return Stack(schedules) if len(schedules) > 1 else first


def once_per_schedule(derive: Callable[[Schedule], _Result]) -> Callable[[Schedule], _Result]:
    """Keep a function's result with its schedule, so that the trace, the figures and the report share it."""

    @wraps(derive)
    def remembered(schedule: Schedule) -> _Result:
        if remembered not in schedule.derived:
            schedule.derived[remembered] = derive(schedule)
        result: _Result = schedule.derived[remembered]
        return result

    return remembered
