"""All figures of one launch: the result of `swimlane analyze`."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.coverage import graph_coverage
from swimlane.analysis.figures.gaps import IdleGap, largest_idle_gaps
from swimlane.analysis.figures.kernels import KernelCost, kernel_costs
from swimlane.analysis.figures.scheduler import Overhead, SchedulerFigures, overhead_shares, scheduler_figures
from swimlane.analysis.figures.task_story import TaskStory, task_story
from swimlane.analysis.figures.utilization import CoreUse, Utilization, core_uses, utilization, work_per_core
from swimlane.analysis.schedule.critical_path import ObservedPath, observed_path, static_path, time_between_blocks
from swimlane.analysis.schedule.occupancy import occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import Replay, replay_of, task_slack
from swimlane.analysis.schedule.waits import CAUSES, time_by_cause
from swimlane.analysis.simulation.what_if import Halved, WhatIf, halving_estimates, what_if
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import count


class Bounds(Struct, frozen=True, kw_only=True):
    """What no scheduler can beat on these cores."""

    work_us: float | None
    work_core_type: str | None
    dependency_us: float | None
    max_saving_us: float | None  # the makespan minus the larger bound
    no_delay_makespan_us: float | None  # the replay without hand-over delays, but at least the larger bound


class PathStep(Struct, frozen=True, gc=False):
    task: str
    task_id: str
    kernel: str
    start_us: float
    end_us: float
    compute_us: float
    wait_us: float
    after: str  # "producer", "core" or "start"
    waits_us: dict[str, float]  # only the causes that took time


class FamilyTime(Struct, frozen=True):
    family: str
    time_us: float
    share: float | None


class CriticalPath(Struct, frozen=True, kw_only=True):
    """`compute_us` and `wait_us` add up to the makespan. Waits are split by what went before, and by cause."""

    task_count: int | None = None
    compute_us: float | None = None
    between_blocks_us: float | None = None  # the part of `compute_us` in which no row of the task runs
    wait_us: float | None = None
    wait_after_producer_us: float | None = None
    wait_after_core_us: float | None = None
    wait_at_start_us: float | None = None
    waits_us: dict[str, float] | None = None
    families: list[FamilyTime] = []
    steps: list[PathStep] = []


class StaticChain(Struct, frozen=True):
    length_us: float
    tasks: list[str]


class LaunchFigures(Struct, frozen=True, kw_only=True):
    launch: int
    rows: int
    tasks: int
    graph_coverage: float | None
    makespan_us: float | None
    utilization: Utilization
    bounds: Bounds
    critical_path: CriticalPath
    static_path: StaticChain | None
    overhead: Overhead
    kernels: list[KernelCost]
    tuning: list[Halved]
    cores: list[CoreUse]
    scheduler: SchedulerFigures
    idle_gaps: list[IdleGap]
    what_if: WhatIf | None
    task: TaskStory | None


def launch_figures(
    schedule: Schedule, *, factors: Mapping[str, float] | None = None, task: str | int | None = None
) -> LaunchFigures:
    launch = schedule.launch
    has_paths = launch.has_graph and len(launch.rows) > 0
    path = observed_path(schedule) if has_paths else None
    static = static_path(schedule) if has_paths else None
    replay = replay_of(schedule) if has_paths else None
    slack = task_slack(schedule) if has_paths else None
    kernels = kernel_costs(schedule, path, slack)
    state = occupancy(schedule)
    critical = _critical_path(schedule, path, kernels) if path else CriticalPath()
    return LaunchFigures(
        launch=launch.number,
        rows=len(launch.rows),
        tasks=count(launch.timed),
        graph_coverage=graph_coverage(launch),
        makespan_us=us(schedule.makespan) if len(launch.rows) else None,
        utilization=utilization(schedule),
        bounds=_bounds(schedule, static.length if static else None, replay),
        critical_path=critical,
        static_path=StaticChain(us(static.length), [launch.labels[at] for at in static.task.tolist()])
        if static
        else None,
        overhead=overhead_shares(schedule, state),
        kernels=kernels,
        tuning=halving_estimates(schedule, replay, [each.family for each in critical.families]) if replay else [],
        cores=core_uses(schedule),
        scheduler=scheduler_figures(schedule, state),
        idle_gaps=largest_idle_gaps(schedule),
        what_if=what_if(schedule, replay, factors) if factors else None,
        task=None if task is None else task_story(schedule, launch.find_task(task), path, slack),
    )


def _bounds(schedule: Schedule, dependency: int | None, replay: Replay | None) -> Bounds:
    work = work_per_core(schedule)
    busiest = max(work, key=work.__getitem__, default=None)
    larger = max([*work.values(), dependency or 0])
    return Bounds(
        work_us=work[busiest] / 1000 if busiest else None,
        work_core_type=busiest,
        dependency_us=None if dependency is None else us(dependency),
        max_saving_us=(schedule.makespan - larger) / 1000 if busiest else None,
        no_delay_makespan_us=max(larger, replay.makespan(with_delays=False)) / 1000 if replay else None,
    )


def _critical_path(schedule: Schedule, path: ObservedPath, kernels: list[KernelCost]) -> CriticalPath:
    launch, by_cause = schedule.launch, np.diff(path.waits, axis=1)
    wait = by_cause.sum(axis=1)
    after = np.where(path.after_core, "core", "producer")
    after[0] = "start"
    families: Counter[str] = Counter()
    for kernel in kernels:
        families[kernel.family] += round((kernel.critical_us or 0) * 1000)
    times = (schedule.start[path.task], schedule.end[path.task], path.compute, wait)
    steps = map(
        PathStep,
        [launch.labels[task] for task in path.task.tolist()],
        map(str, launch.tasks.id[path.task].tolist()),
        [launch.kernels.names[kernel] for kernel in schedule.kernel[path.task].tolist()],
        *((time / 1000).tolist() for time in times),
        after.tolist(),
        [
            {cause: time for cause, time in zip(CAUSES, waits, strict=True) if time}
            for waits in (by_cause / 1000).tolist()
        ],
    )
    return CriticalPath(
        task_count=len(path.task),
        between_blocks_us=us(time_between_blocks(schedule, path)),
        compute_us=us(path.compute.sum()),
        wait_us=us(wait.sum()),
        wait_after_producer_us=us(wait[after == "producer"].sum()),
        wait_after_core_us=us(wait[after == "core"].sum()),
        wait_at_start_us=us(wait[0]),
        waits_us=time_by_cause(path.waits),
        families=[
            FamilyTime(family, us(ns), ratio(ns, schedule.makespan)) for family, ns in families.most_common() if ns
        ],
        steps=list(steps),
    )
