"""The critical path and the static path as figures."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import (
    CAUSES,
    ObservedPath,
    WaitsByCause,
    causes_that_took_time,
    static_path,
    time_by_cause,
)
from swimlane.analysis.schedule.holds import Hold
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.schedule.staging import Staging, stagings
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import MISSING, distinct, min_by, order_by, pick, sum_by


class PathStep(Struct, frozen=True, gc=False):
    """One row."""

    task: str
    task_id: str
    kernel: str
    start_us: float
    end_us: float
    compute_us: float
    wait_us: float
    after: str  # "producer", "core", "submission" or "start"
    waits_us: dict[str, float]  # only the causes that took time
    core: str
    staging: Staging  # of its task
    value_of: str | None  # after a submission: the kernel for whose value the orchestrator had waited


class ValueRead(Struct, frozen=True):
    """A pause in which the orchestrator waits for the value of a task on the path."""

    task: str
    kernel: str
    start_us: float
    end_us: float
    is_guess: bool  # the pause may be the orchestrator's own work, which ended just then by chance


class FamilyTime(Struct, frozen=True):
    family: str
    time_us: float
    share: float | None


class CriticalPath(Struct, frozen=True, kw_only=True):
    """`compute_us` and `wait_us` add up to the makespan. Waits are split by what went before, and by cause."""

    task_count: int | None = None
    compute_us: float | None = None
    between_blocks_us: float | None = None  # the waits of rows whose task had already begun
    wait_us: float | None = None
    wait_after_producer_us: float | None = None
    wait_after_core_us: float | None = None
    wait_at_start_us: float | None = None  # after neither: from the run's start, or for a submission
    waits_us: WaitsByCause | None = None
    families: list[FamilyTime] = []
    value_reads: list[ValueRead] = []
    steps: list[PathStep] = []


class StaticChain(Struct, frozen=True):
    length_us: float
    tasks: list[str]


def static_chain(schedule: Schedule) -> StaticChain:
    path = static_path(schedule)
    return StaticChain(us(path.length), [schedule.launch.labels[task] for task in path.task.tolist()])


def path_figures(schedule: Schedule, path: ObservedPath, length: int) -> CriticalPath:
    """The path tiles `length` nanoseconds of the schedule."""
    since = path.waits[:, 0]
    wait = path.compute_start - since
    after_producer = int(wait[path.held_by == Hold.PRODUCER].sum())
    after_core = int(wait[path.held_by == Hold.CORE].sum())
    return CriticalPath(
        task_count=len(distinct(path.task)),
        compute_us=us(path.compute.sum()),
        between_blocks_us=us(np.maximum(path.compute_start - np.maximum(schedule.start[path.task], since), 0).sum()),
        wait_us=us(wait.sum()),
        wait_after_producer_us=us(after_producer),
        wait_after_core_us=us(after_core),
        wait_at_start_us=us(wait.sum() - after_producer - after_core),
        waits_us=time_by_cause(schedule, path.waits_by_cause),
        families=_families(schedule, path, length),
        value_reads=_value_reads(schedule, path),
        steps=_steps(schedule, path),
    )


def _families(schedule: Schedule, path: ObservedPath, length: int) -> list[FamilyTime]:
    families = families_of(schedule)
    time = sum_by(families.of_kernel[path.kernel], path.compute, len(families.names))
    return [FamilyTime(families.names[at], us(time[at]), ratio(time[at], length)) for at in order_by(-time) if time[at]]


def _value_reads(schedule: Schedule, path: ObservedPath) -> list[ValueRead]:
    later = np.flatnonzero(schedule.awaited >= 0)
    if not len(later):
        return []
    resumed = min_by(schedule.awaited[later], schedule.submission_began[later], len(schedule.start))
    writers = path.task[(resumed[path.task] >= 0) & (path.row == schedule.last_row[path.task])]
    submitted = np.sort(schedule.submitted)
    paused = submitted[np.searchsorted(submitted, resumed[writers]) - 1]
    labels, is_guess = schedule.launch.labels, schedule.guesses_reads
    return [
        ValueRead(labels[writer], schedule.kernel_name(writer), us(since), us(resumed[writer]), is_guess)
        for writer, since in zip(writers.tolist(), paused.tolist(), strict=True)
    ]


def _steps(schedule: Schedule, path: ObservedPath) -> list[PathStep]:
    launch = schedule.launch
    core_names = launch.cores.names
    hold_names = [hold.name.lower() for hold in Hold]
    task_ids = launch.tasks.id[path.task].tolist()
    cores = launch.cores.of_row[path.row].tolist()
    by_cause = (path.waits_by_cause / 1000).tolist()
    staging = stagings(schedule, path.task)
    writer = schedule.awaited[path.task]
    follows_writer = (path.held_by == Hold.SUBMISSION) & (pick(schedule.end, writer) >= path.waits[:, 0])
    value_of = np.where(follows_writer, writer, MISSING).tolist()
    columns = (path.task, path.kernel, path.held_by, path.waits[:, 0], path.compute_start, path.compute_end)
    return [
        PathStep(
            task=launch.labels[task],
            task_id=str(task_ids[at]),
            kernel=launch.kernels.names[kernel],
            start_us=us(start),
            end_us=us(end),
            compute_us=us(end - start),
            wait_us=us(start - since),
            after=hold_names[hold],
            waits_us=causes_that_took_time(dict(zip(CAUSES, by_cause[at], strict=True))),
            core=core_names[cores[at]],
            staging=staging[at],
            value_of=schedule.kernel_name(value_of[at]) if value_of[at] >= 0 else None,
        )
        for at, (task, kernel, hold, since, start, end) in enumerate(np.stack(columns, axis=1).tolist())
    ]
