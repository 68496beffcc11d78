"""What the scheduler and the orchestrator cost. Each figure is given when its records are there, whatever the level."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import core_threads
from swimlane.analysis.schedule.holds import cores_free, could_start, setup_time
from swimlane.analysis.schedule.occupancy import Occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.threads import submissions
from swimlane.analysis.units import Distribution, distribution, ratio, us
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, argmax_by, count, distinct, max_before, order_by, run_starts, sum_by
from swimlane.model.launch import Launch
from swimlane.model.tables import Intervals


class Overhead(Struct, frozen=True):
    """Shares of the makespan in which a core idles while a task for it is ready; 0 to 1."""

    aic: float | None = None
    aiv: float | None = None
    all: float | None = None
    has: float | None = None


class Switches(Struct, frozen=True):
    """Gaps between two kernels on a core when the second was dispatched before the first ended."""

    core_type: str
    cores: int
    count: int
    mean_us: float | None
    min_core_us: float
    mean_core_us: float
    max_core_us: float
    ready_share: float | None  # of the gaps' time in which other work was ready


class Degree(Struct, frozen=True):
    """Over the timed tasks; edges to untimed ones count."""

    mean: float
    max: int
    max_task: str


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
    pop_hits: int | None
    pop_misses: int | None


class Orchestration(Struct, frozen=True):
    submissions: int | None
    total_us: float
    steps: list[KindTime]


class SchedulerFigures(Struct, frozen=True, kw_only=True):
    head: Distribution | None  # dispatch to start, without queueing or a staged row's wait for its producers
    queueing: Distribution | None  # dispatch to the end of the row before it on the core
    setup: Distribution | None  # receive to start, without a staged wait
    tail: Distribution | None  # end to finish
    switches: list[Switches]
    threads: list[ThreadBudget]
    pop_hits: int | None
    pop_misses: int | None
    pop_hit_rate: float | None
    fan_in: Degree | None
    fan_out: Degree | None
    orchestrator: Orchestration | None


def overhead_shares(schedule: Schedule, state: Occupancy | None) -> Overhead:
    if state is None:
        return Overhead()
    times = {name: state.time_until(mask, state.time[-1:])[0] for name, mask in state.overhead().items()}
    return Overhead(**{name: ratio(time, schedule.makespan) for name, time in times.items()})


def scheduler_figures(schedule: Schedule, state: Occupancy | None) -> SchedulerFigures:
    launch, rows = schedule.launch, schedule.launch.rows
    dispatched = rows.dispatch >= 0
    queueing = np.maximum(np.minimum(cores_free(schedule), rows.start) - rows.dispatch, 0)
    head = np.maximum(rows.start - np.maximum(rows.dispatch, could_start(schedule)), 0)
    setup = setup_time(schedule)
    hits, misses = _pops(launch.phases.pop_hit), _pops(launch.phases.pop_miss)
    return SchedulerFigures(
        head=distribution(head[dispatched]),
        queueing=distribution(queueing[dispatched]),
        setup=distribution(setup[setup >= 0]),
        tail=distribution(np.maximum(rows.finish - rows.end, 0)[rows.finish >= 0]),
        switches=[_switches(schedule, state, *each) for each in schedule.core_types.items() if dispatched.any()],
        threads=thread_budgets(schedule),
        pop_hits=hits,
        pop_misses=misses,
        pop_hit_rate=None if hits is None or misses is None else ratio(hits, hits + misses),
        fan_in=_degree(launch, launch.edges.succ),
        fan_out=_degree(launch, launch.edges.pred),
        orchestrator=orchestration(launch),
    )


def _switches(schedule: Schedule, state: Occupancy | None, name: str, core_type: int) -> Switches:
    rows, cores, free = schedule.launch.rows, schedule.launch.cores, schedule.core_free
    only_its_core = could_start(schedule) == free
    was_queued = (rows.dispatch >= 0) & (rows.dispatch < free) & (free < rows.start) & only_its_core
    row = np.flatnonzero((rows.core_type == core_type) & was_queued)
    by_core = sum_by(cores.of_row[row], rows.start[row] - free[row], len(cores))[cores.type == core_type]
    total, ready_share = int(by_core.sum()), None
    if state:
        has_ready = state.ready[name] > 0
        ready_share = ratio(
            (state.time_until(has_ready, rows.start[row]) - state.time_until(has_ready, free[row])).sum(), total
        )
    least, mean, most = us(by_core.min()), us(total) / len(by_core), us(by_core.max())
    return Switches(name, len(by_core), len(row), ratio(us(total), len(row)), least, mean, most, ready_share)


def _degree(launch: Launch, ends: Ints) -> Degree | None:
    if not launch.has_graph or not len(launch.rows):
        return None
    degree = np.where(launch.timed, np.bincount(ends, minlength=len(launch.tasks)), -1)
    return Degree(float(degree[launch.timed].mean()), int(degree.max()), launch.label(int(degree.argmax())))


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
                pop_hits=_pops(phases.pop_hit[at]),
                pop_misses=_pops(phases.pop_miss[at]),
            )
        )
    return budgets


def _total(counts: Ints) -> int:
    return int(counts[counts > 0].sum())


def _pops(counts: Ints) -> int | None:
    return _total(counts) if (counts >= 0).any() else None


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
