"""The figures of a window. Each is clipped to it, or left out where it would only hold for the whole run."""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.checks.coverage import graph_coverage
from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.gaps import largest_idle_gaps
from swimlane.analysis.figures.kernels import KernelCost, kernel_costs
from swimlane.analysis.figures.launch_figures import LaunchFigures, WindowSpan
from swimlane.analysis.figures.layers import layer_figures
from swimlane.analysis.figures.ledger import Account, Bounds, account_for
from swimlane.analysis.figures.path import CriticalPath, path_figures
from swimlane.analysis.figures.scheduler import SchedulerFigures, overhead_shares, scheduler_figures
from swimlane.analysis.figures.stages import stage_figures
from swimlane.analysis.figures.task_story import explain_task
from swimlane.analysis.figures.utilization import core_uses, time_all_idle, utilization, work_per_core
from swimlane.analysis.schedule.critical_path import observed_path, time_by_cause
from swimlane.analysis.schedule.occupancy import Occupancy, occupancy
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.stretches.intervals import clip_path
from swimlane.analysis.stretches.outline import outline_of
from swimlane.analysis.stretches.stages import Stages
from swimlane.analysis.units import ratio, us
from swimlane.analysis.windows.window import Window
from swimlane.model.columns import Ints, count, order_by


def window_figures(window: Window, layer: int | None, task: str | int | None) -> LaunchFigures:
    schedule, whole = window.schedule, window.whole
    account = _account(window)
    state = _occupancy(window)
    held = _layers_within(window)
    return LaunchFigures(
        launch=whole.launch.number,
        window=WindowSpan(us(window.since), us(window.until), layer),
        rows=len(window.row),
        tasks=count(schedule.launch.timed),
        graph_coverage=graph_coverage(whole.launch),
        makespan_us=us(schedule.makespan),
        idle_us=us(schedule.makespan - window.as_a_run.makespan + time_all_idle(schedule)),
        utilization=utilization(schedule),
        limit=account.limit,
        ledger=account.ledger,
        bounds=account.bounds,
        critical_path=_critical_path(window),
        static_path=None,
        overhead=overhead_shares(schedule, state),
        stages=stage_figures(whole, _stages(window, held)),
        layers=layer_figures(whole, outline_of(whole).layers, held),
        kernels=_kernels(window),
        tuning=[],
        cores=core_uses(schedule),
        scheduler=_scheduler(window, state),
        idle_gaps=largest_idle_gaps(whole, window.since, window.until),
        what_if=None,
        task=None if task is None else explain_task(whole, task, window.row),
    )


def _account(window: Window) -> Account:
    """Whole tasks are a program of their own, to which the waits at the window's two ends are added."""
    inner = window.as_a_run
    if window.cuts_tasks or window.path is None or not inner.makespan:
        return _work_alone(window)
    account = account_for(inner, in_depth=True)
    ends = [(window.since, inner.run_start), (inner.run_end, window.until)]
    waits = time_by_cause(np.concatenate([clip_path(window.path, *end).waits for end in ends]))
    if account.ledger is None or account.bounds.max_saving_us is None or waits["async"]:
        return _work_alone(window)
    added = us(window.schedule.makespan - inner.makespan)
    ledger = replace(
        account.ledger,
        submission_us=account.ledger.submission_us + waits["not_submitted"],
        scheduling_us=account.ledger.scheduling_us + (added - waits["not_submitted"]),
    )
    bounds = replace(account.bounds, max_saving_us=account.bounds.max_saving_us + added)
    (limit, _), *_ = ledger.largest_first()
    return Account(bounds, ledger, limit)


def _work_alone(window: Window) -> Account:
    """Work that fills more than half of the window is its limit, whatever the rest is."""
    work = work_per_core(window.schedule)
    busiest = max(work, key=work.__getitem__)
    bounds = Bounds(work_us=work[busiest] / 1000, work_core_type=busiest, lower_us=work[busiest] / 1000)
    is_limit = 2 * work[busiest] > window.schedule.makespan and not doubts_about(window.whole).rows_are_unsound
    return Account(bounds, None, "work" if is_limit else "unknown")


def _critical_path(window: Window) -> CriticalPath:
    if window.path is None:
        return CriticalPath()
    figures = path_figures(window.whole, window.path)
    length_us = us(window.schedule.makespan)
    return replace(figures, families=[replace(each, share=ratio(each.time_us, length_us)) for each in figures.families])


def _kernels(window: Window) -> list[KernelCost]:
    """Sums are clipped, but a row that the window cuts is no short row: what describes rows takes them whole."""
    if window.path is None:
        clipped = kernel_costs(window.schedule)
    else:
        clipped = kernel_costs(window.schedule, observed_path(window.schedule), task_slack(window.whole))
    uncut = {cost.kernel: cost for cost in kernel_costs(window.uncut)}
    of_rows = ("mean_us", "p50_us", "p90_us", "p99_us", "max_us", "spmd_imbalance", "mix_imbalance", "mix_aic_to_aiv")
    return [replace(cost, **{name: getattr(uncut[cost.kernel], name) for name in of_rows}) for cost in clipped]


def _occupancy(window: Window) -> Occupancy | None:
    state = occupancy(window.whole)
    return state and replace(state, time=np.clip(state.time, window.since, window.until))


def _scheduler(window: Window, state: Occupancy | None) -> SchedulerFigures:
    """Loops are counted from the run's start, and edges cross the window's ends."""
    figures = scheduler_figures(window.schedule, state)
    threads = [replace(thread, loops=None, mean_loop_us=None) for thread in figures.threads]
    return replace(figures, threads=threads, fan_in=None, fan_out=None)


def _layers_within(window: Window) -> Ints:
    layers = outline_of(window.whole).layers
    if layers is None:
        return np.zeros(0, np.int64)
    return np.flatnonzero((layers.start >= window.since) & (layers.end <= window.until))


def _stages(window: Window, held: Ints) -> Stages:
    """Those of the window, or of its median layer if it holds several."""
    layers = outline_of(window.whole).layers
    if layers is None or len(held) < 2:
        return outline_of(window.whole).stages_between(window.since, window.until)
    return outline_of(window.whole).stages_of_layer(int(held[order_by(layers.duration[held])[(len(held) - 1) // 2]]))
