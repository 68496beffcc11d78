"""The course of a run: what each row waited and ran, and the chain of rows that accounts for the makespan."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.waits import CAUSES, wait_boundaries
from swimlane.model.columns import MISSING, Ints, order_by, pick


class LaunchSpan(Struct, frozen=True):
    number: int
    begins: int  # on the clock of the course
    run_start: int  # the same instant on the launch's own clock


class Course(Struct, frozen=True, eq=False, kw_only=True):
    """A run's launches, laid end to end on one clock. The columns have an entry for each row, in order of start.

    Along `path`, `wait` and `length` add up to the makespan.
    """

    launches: list[LaunchSpan]
    kernel_names: list[str]
    kernel: Ints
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


def course_of(schedules: Sequence[Schedule]) -> Course:
    """At least one of the launches must have rows."""
    timed = [schedule for schedule in schedules if len(schedule.launch.rows)]
    course = _end_to_end([_launch_course(schedule) for schedule in timed])
    return course if course.has_graph else without_graph(course)


def without_graph(course: Course) -> Course:
    """The course as the times alone suggest it: each row is held by the last one to end before it starts."""
    by_end = order_by(course.end)
    ended_before = np.searchsorted(course.end[by_end], course.start, side="right")
    # A row of no length has ended when it starts, but only one that is earlier in this order can hold it.
    own_place = np.argsort(by_end)
    holder = pick(by_end, np.minimum(ended_before, own_place) - 1)
    path = []
    row = int(by_end[-1])
    while row != MISSING:
        path.append(row)
        row = int(holder[row])
    return replace(
        course,
        wait=course.start - np.maximum(pick(course.end, holder), 0),
        wait_by_cause=np.zeros_like(course.wait_by_cause),
        path=np.array(path[::-1]),
        has_graph=False,
    )


def _launch_course(schedule: Schedule) -> Course:
    launch = schedule.launch
    rows = launch.rows
    start = rows.start.copy()
    length = rows.end - rows.start
    waits = np.zeros((len(rows), len(CAUSES)), np.int64)
    on_path = np.zeros(0, np.int64)
    if launch.has_graph:
        held_until = np.maximum(schedule.ready[rows.task], schedule.core_free).clip(schedule.run_start, rows.start)
        waits = np.diff(wait_boundaries(schedule, np.arange(len(rows)), held_until))
        path = observed_path(schedule)
        on_path = schedule.last_row[path.task]
        waits[on_path] = np.diff(path.waits)
        start[on_path] = path.compute_start
        length[on_path] = path.compute_end - path.compute_start
    return Course(
        launches=[LaunchSpan(launch.number, 0, schedule.run_start)],
        kernel_names=launch.kernels.names,
        kernel=launch.kernels.of_row,
        task=rows.task,
        start=start - schedule.run_start,
        length=length,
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
    columns = ("kernel", "task", "start", "length", "wait", "wait_by_cause", "path")
    return Course(
        launches=[course.launches[0] for course in moved],
        kernel_names=list(codes),
        has_graph=all(course.has_graph for course in courses),
        **{name: np.concatenate([getattr(course, name) for course in moved]) for name in columns},
    )
