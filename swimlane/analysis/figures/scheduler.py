"""What the scheduler and the orchestrator cost. Each figure is given when its records are there, whatever the level."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.figures.thread_budgets import Orchestration, ThreadBudget, orchestration, thread_budgets
from swimlane.analysis.schedule.holds import cores_free, is_staged
from swimlane.analysis.schedule.occupancy import Occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import Distribution, distribution, ratio, us
from swimlane.model.columns import MISSING, Ints, elapsed, sum_by
from swimlane.model.launch import Launch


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


class SchedulerFigures(Struct, frozen=True, kw_only=True):
    head: Distribution | None  # dispatch to start, without queueing or a staged row's wait for its producers
    queueing: Distribution | None  # dispatch to the end of the row before it on the core
    setup: Distribution | None  # receive to start, waits on the core included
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
    head = np.maximum(rows.start - np.maximum(rows.dispatch, _could_start(schedule)), 0)
    setup = elapsed(rows.receive, rows.start)
    threads = thread_budgets(schedule)
    has_hits = bool((launch.phases.pop_hit >= 0).any())
    has_misses = bool((launch.phases.pop_miss >= 0).any())
    hits, misses = sum(thread.pop_hits for thread in threads), sum(thread.pop_misses for thread in threads)
    return SchedulerFigures(
        head=distribution(head[dispatched]),
        queueing=distribution(queueing[dispatched]),
        setup=distribution(setup[setup >= 0]),
        tail=distribution(np.maximum(rows.finish - rows.end, 0)[rows.finish >= 0]),
        switches=[_switches(schedule, state, *each) for each in schedule.core_types.items() if dispatched.any()],
        threads=threads,
        pop_hits=hits if has_hits else None,
        pop_misses=misses if has_misses else None,
        pop_hit_rate=ratio(hits, hits + misses) if has_hits and has_misses else None,
        fan_in=_degree(launch, launch.edges.succ),
        fan_out=_degree(launch, launch.edges.pred),
        orchestrator=orchestration(launch),
    )


def _could_start(schedule: Schedule) -> Ints:
    """When each row had its cores and, if it was staged, the word that its producers had ended."""
    noticed = np.where(is_staged(schedule), schedule.noticed[schedule.launch.rows.task], MISSING)
    return np.maximum(cores_free(schedule), noticed)


def _switches(schedule: Schedule, state: Occupancy | None, name: str, core_type: int) -> Switches:
    rows, cores, free = schedule.launch.rows, schedule.launch.cores, schedule.core_free
    only_its_core = _could_start(schedule) == free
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
