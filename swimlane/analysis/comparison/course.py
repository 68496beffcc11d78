"""The course of a run: what each row waited and ran, and the chain of rows that accounts for the makespan."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.critical_path import CAUSES, observed_path, wait_boundaries
from swimlane.analysis.schedule.dag import chain_to, last_maximum, positions
from swimlane.analysis.schedule.holds import cores_free, release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, count_distinct_by, missing, order_by, pick

_MOST_SKIPPED = 128  # more rows than a chip runs at once, so the row that held another is among them


class LaunchSpan(Struct, frozen=True):
    number: int
    begins: int  # on the clock of the course
    run_start: int  # the same instant on the launch's own clock


class Course(Struct, frozen=True, eq=False, kw_only=True):
    """A run's launches, laid end to end on one clock. The columns have an entry for each row, in order of start.

    Along `path`, `wait` and `length` add up to the makespan. Without a graph, `with_like_paths` guesses the path.
    """

    launches: list[LaunchSpan]
    kernel_names: list[str]
    kernel: Ints
    core_type: Ints
    task: Ints  # numbered through the launches, in the order of their ids
    start: Ints
    length: Ints
    wait: Ints  # since the end of what held the row
    wait_by_cause: NDArray[np.float32]  # only ever used to name a cause, so it may be coarse and small
    path: Ints
    has_graph: bool

    @property
    def end(self) -> Ints:
        return self.start + self.length

    @property
    def rows_by_kernel(self) -> Ints:
        return np.bincount(self.kernel, minlength=len(self.kernel_names))

    @property
    def tasks_by_kernel(self) -> Ints:
        return count_distinct_by(self.kernel, self.task, len(self.kernel_names))


def course_of(launches: Sequence[Placed]) -> Course:
    """At least one of the launches must have rows."""
    return _end_to_end([_launch_course(part.schedule) for part in launches if len(part.launch.rows)])


def renumbered(course: Course, codes: Mapping[str, int]) -> Course:
    """The course with the kernel numbers that it shares with others."""
    code = np.array([codes[name] for name in course.kernel_names])
    return replace(course, kernel=code[course.kernel], kernel_names=list(codes))


def twins(course: Course, other: Course) -> Ints:
    """Each row in the other run, if its kernel has as many tasks and rows there. Ids shift; their order does not."""
    alike = (course.rows_by_kernel == other.rows_by_kernel) & (course.tasks_by_kernel == other.tasks_by_kernel)
    order = order_by(course.kernel, course.task, course.core_type)
    other_order = order_by(other.kernel, other.task, other.core_type)
    twin = missing(len(order))
    twin[order[alike[course.kernel[order]]]] = other_order[alike[other.kernel[other_order]]]
    return twin


def with_like_paths(base: Course, new: Course) -> tuple[Course, Course]:
    """The paths by the graph if both runs have one, or else both guessed."""
    if base.has_graph and new.has_graph:
        return base, new
    return _with_guessed_path(base, new), _with_guessed_path(new, base)


def _with_guessed_path(course: Course, other: Course) -> Course:
    holder = _likely_holders(course, other)
    return replace(
        course,
        wait=course.start - np.maximum(pick(course.end, holder), 0),
        wait_by_cause=np.zeros_like(course.wait_by_cause),
        path=chain_to(last_maximum(course.end), holder),
    )


def _likely_holders(course: Course, other: Course) -> Ints:
    """For each row, the last to end before it starts. A producer does so in both runs, so others are skipped."""
    by_end = order_by(course.end)
    twin = twins(course, other)
    start_there = pick(other.start, twin)
    end_there = pick(other.end, twin)
    # A row of no length has ended when it starts, but only one that is earlier in this order can hold it.
    latest = np.minimum(np.searchsorted(course.end[by_end], course.start, side="right"), positions(by_end)) - 1
    holder = pick(by_end, latest)
    unsettled = np.flatnonzero(twin >= 0)
    for skipped in range(_MOST_SKIPPED):
        candidate = pick(by_end, latest[unsettled] - skipped)
        fits = pick(end_there, candidate) <= start_there[unsettled]
        holder[unsettled[fits]] = candidate[fits]
        unsettled = unsettled[~fits]
    return holder


def _launch_course(schedule: Schedule) -> Course:
    launch = schedule.launch
    rows = launch.rows
    waits = np.zeros((len(rows), len(CAUSES)), np.int64)
    on_path = np.zeros(0, np.int64)
    if launch.has_graph:
        held_until = np.maximum(release_of(schedule).time[rows.task], cores_free(schedule))
        held_until = held_until.clip(schedule.run_start, rows.start)
        waits = np.diff(wait_boundaries(schedule, np.arange(len(rows)), held_until))
        path = observed_path(schedule)
        on_path = path.row
        waits[on_path] = np.diff(path.waits)
    return Course(
        launches=[LaunchSpan(launch.number, 0, schedule.run_start)],
        kernel_names=launch.kernels.names,
        kernel=launch.kernels.of_row,
        core_type=rows.core_type,
        task=rows.task,
        start=rows.start - schedule.run_start,
        length=rows.end - rows.start,
        wait=waits.sum(axis=1),
        wait_by_cause=waits.astype(np.float32),
        path=on_path,
        has_graph=launch.has_graph,
    )


def _end_to_end(courses: list[Course]) -> Course:
    codes: dict[str, int] = {}
    moved = []
    rows_before = tasks_before = begins = 0
    for course in courses:
        shared_code = np.array([codes.setdefault(name, len(codes)) for name in course.kernel_names])
        moved.append(
            replace(
                course,
                launches=[replace(course.launches[0], begins=begins)],
                kernel=shared_code[course.kernel],
                task=course.task + tasks_before,
                start=course.start + begins,
                path=course.path + rows_before,
            )
        )
        rows_before += len(course.start)
        tasks_before += int(course.task.max()) + 1
        begins += int(course.end.max())
    columns = ("kernel", "core_type", "task", "start", "length", "wait", "wait_by_cause", "path")
    return Course(
        launches=[course.launches[0] for course in moved],
        kernel_names=list(codes),
        has_graph=all(course.has_graph for course in courses),
        **{name: np.concatenate([getattr(course, name) for course in moved]) for name in columns},
    )
