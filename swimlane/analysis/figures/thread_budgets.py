"""Where the scheduler's and the orchestrator's threads spent their time."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import core_threads
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.threads import submissions
from swimlane.analysis.units import ratio, us
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, argmax_by, count, distinct, max_before, order_by, run_starts, sum_by
from swimlane.model.launch import Launch
from swimlane.model.tables import Intervals


class KindTime(Struct, frozen=True):
    """The time in one kind of record, not counting the records nested in it."""

    kind: str
    count: int | None
    time_us: float
    share: float | None


class ThreadBudget(Struct, frozen=True):
    """From the thread's first record to its last. `phases` and `between_phases_us` add up to `span_us`."""

    thread: int
    span_us: float
    between_phases_us: float
    phases: list[KindTime]
    loops: int | None
    mean_loop_us: float | None
    tasks: int
    finishes: int
    pop_hits: int
    pop_misses: int


class Orchestration(Struct, frozen=True):
    submissions: int | None
    total_us: float
    steps: list[KindTime]


def orchestration(launch: Launch) -> Orchestration | None:
    steps, summary = launch.steps, launch.setting.orchestrator_summary
    if len(steps):
        time = time_without_children(steps)
        names = tuple(name.removeprefix(phase_kinds.STEP_PREFIX) for name in steps.kind_names)
        return Orchestration(submissions(launch), us(time.sum()), _kind_times(names, steps.kind, time, int(time.sum())))
    if summary is None:
        return None
    total = sum(summary.step_ns.values())
    lines = [KindTime(step, None, us(ns), ratio(ns, total)) for step, ns in summary.step_ns.items()]
    return Orchestration(summary.submissions, us(total), sorted(lines, key=lambda line: -line.time_us))


def thread_budgets(schedule: Schedule) -> list[ThreadBudget]:
    launch, phases = schedule.launch, schedule.launch.phases
    last_finishing = argmax_by(launch.rows.task, launch.rows.finish, len(launch.tasks))
    task_thread = core_threads(launch)[launch.cores.of_row[last_finishing[last_finishing >= 0]]]
    own_time, completing = time_without_children(phases), phases.is_kind(phase_kinds.COMPLETE)
    threads = distinct(phases.thread)
    bounds = [*np.searchsorted(phases.thread, threads).tolist(), len(phases)]
    budgets = []
    for thread, at in zip(threads.tolist(), map(slice, bounds, bounds[1:]), strict=True):
        span = int(phases.end[at].max() - phases.start[at].min())
        counted = phases.loop_iter[at][phases.loop_iter[at] >= 0]
        loops = int(counted.max()) if len(counted) else None
        budgets.append(
            ThreadBudget(
                thread=thread,
                span_us=us(span),
                between_phases_us=us(span - own_time[at].sum()),
                phases=_kind_times(phases.kind_names, phases.kind[at], own_time[at], span),
                loops=loops,
                mean_loop_us=ratio(us(span), loops or 0),
                tasks=count(task_thread == thread),
                finishes=_total(phases.tasks_processed[at][completing[at]]),
                pop_hits=_total(phases.pop_hit[at]),
                pop_misses=_total(phases.pop_miss[at]),
            )
        )
    return budgets


def _total(counts: Ints) -> int:
    return int(counts[counts > 0].sum())


def time_without_children(table: Intervals) -> Ints:
    """Each record's time without its children's, so that no instant of a thread counts twice."""
    order = order_by(table.thread, table.start, -table.end)
    thread, start, end = table.thread[order], table.start[order], table.end[order]
    covered = max_before(run_starts(thread), end)
    nested = end <= covered
    own = np.where(nested, 0, end - np.maximum(start, covered))
    # A nested record takes from the last outer one whatever its earlier siblings have not taken.
    parent = np.maximum.accumulate(np.where(nested, 0, np.arange(len(order))))[nested]
    counted_until = np.maximum(max_before(run_starts(parent), end[nested]), covered[parent])
    own[nested] = end[nested] - np.clip(counted_until, start[nested], end[nested])
    result = np.empty_like(own)
    result[order] = own - sum_by(parent, own[nested], len(own))
    return result


def _kind_times(names: tuple[str, ...], kind: Ints, time: Ints, whole: int) -> list[KindTime]:
    counts, times = np.bincount(kind, minlength=len(names)).tolist(), sum_by(kind, time, len(names)).tolist()
    lines = [KindTime(name, n, us(ns), ratio(ns, whole)) for name, n, ns in zip(names, counts, times, strict=True) if n]
    return sorted(lines, key=lambda line: -line.time_us)
