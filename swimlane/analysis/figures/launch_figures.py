"""All figures of one launch: the result of `swimlane analyze`."""

from collections.abc import Mapping

from msgspec import Struct

from swimlane.analysis.checks.coverage import graph_coverage
from swimlane.analysis.figures.gaps import IdleGap, largest_idle_gaps
from swimlane.analysis.figures.kernels import KernelCost, kernel_costs
from swimlane.analysis.figures.layers import LayerFigures, layer_figures
from swimlane.analysis.figures.ledger import Bounds, Ledger, Limit, account_for
from swimlane.analysis.figures.path import CriticalPath, StaticChain, path_figures, static_chain
from swimlane.analysis.figures.scheduler import Overhead, SchedulerFigures, overhead_shares, scheduler_figures
from swimlane.analysis.figures.stages import Stage, stage_figures
from swimlane.analysis.figures.task_story import TaskStory, explain_task
from swimlane.analysis.figures.utilization import CoreUse, Utilization, core_uses, time_all_idle, utilization
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.occupancy import occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.simulation.advice.guidance import Advice, AdviceBasis, Guidance, Halved
from swimlane.analysis.simulation.advice.ranking import guidance_for
from swimlane.analysis.simulation.what_if import WhatIf, what_if
from swimlane.analysis.stretches.outline import outline_of
from swimlane.analysis.units import us
from swimlane.model.columns import count


class WindowSpan(Struct, frozen=True):
    start_us: float
    end_us: float
    layer: int | None


class LaunchFigures(Struct, frozen=True, kw_only=True):
    """A new figure must say what it means in a window: see `window_figures`."""

    launch: int
    window: WindowSpan | None  # the part of the launch that the figures describe, if not all
    rows: int
    tasks: int
    graph_coverage: float | None
    makespan_us: float | None
    idle_us: float | None  # in which no core at all runs a kernel
    utilization: Utilization
    limit: Limit
    ledger: Ledger | None
    bounds: Bounds
    critical_path: CriticalPath
    static_path: StaticChain | None
    overhead: Overhead
    stages: list[Stage]
    layers: LayerFigures | None
    kernels: list[KernelCost]
    tuning: list[Halved]
    advice: list[Advice] = []
    advice_basis: AdviceBasis | None = None
    cores: list[CoreUse]
    scheduler: SchedulerFigures
    idle_gaps: list[IdleGap]
    what_if: WhatIf | None
    task: TaskStory | None


def launch_figures(
    schedule: Schedule,
    *,
    factors: Mapping[str, float] | None = None,
    task: str | int | None = None,
    in_depth: bool = True,
) -> LaunchFigures:
    """A launch that only gets a line is not analysed `in_depth`: it has what its verdict needs, and looser bounds."""
    launch = schedule.launch
    has_paths = launch.has_graph and len(launch.rows) > 0
    path = observed_path(schedule) if has_paths else None
    slack = task_slack(schedule) if has_paths and in_depth else None
    kernels = kernel_costs(schedule, path, slack)
    state = occupancy(schedule) if in_depth else None
    critical = path_figures(schedule, path) if path else CriticalPath()
    account = account_for(schedule, in_depth=in_depth)
    guidance = guidance_for(schedule) if in_depth and account.ledger else Guidance()
    return LaunchFigures(
        launch=launch.number,
        window=None,
        rows=len(launch.rows),
        tasks=count(launch.timed),
        graph_coverage=graph_coverage(launch),
        makespan_us=us(schedule.makespan) if len(launch.rows) else None,
        idle_us=us(time_all_idle(schedule)) if len(launch.rows) else None,
        utilization=utilization(schedule),
        limit=account.limit,
        ledger=account.ledger,
        bounds=account.bounds,
        critical_path=critical,
        static_path=static_chain(schedule) if has_paths and in_depth else None,
        overhead=overhead_shares(schedule, state),
        stages=stage_figures(schedule, outline_of(schedule).stages) if in_depth else [],
        layers=layer_figures(schedule, outline_of(schedule).layers) if in_depth else None,
        kernels=kernels,
        tuning=guidance.tuning,
        advice=guidance.advice,
        advice_basis=guidance.basis,
        cores=core_uses(schedule),
        scheduler=scheduler_figures(schedule, state),
        idle_gaps=largest_idle_gaps(schedule, schedule.run_start, schedule.run_end) if in_depth else [],
        what_if=what_if(schedule, factors) if factors else None,
        task=None if task is None else explain_task(schedule, task),
    )
