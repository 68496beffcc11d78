"""The bounds, the ledger that splits the makespan by remedy, and the limit that follows from it."""

from typing import Literal, NamedTuple

from msgspec import Struct

from swimlane.analysis.bounds.ideal import ideal_schedule
from swimlane.analysis.bounds.lower import dependency_bound, lower_bound
from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.utilization import work_per_core
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.analysis.units import us

Limit = Literal["work", "shape", "submission", "scheduling", "unknown"]


class Bounds(Struct, frozen=True, kw_only=True):
    """A perfect scheduler on these cores would take between `lower_us` and `ideal_us`."""

    work_us: float | None = None
    work_core_type: str | None = None
    dependency_us: float | None = None
    lower_us: float | None = None
    ideal_us: float | None = None
    max_saving_us: float | None = None  # the makespan minus `lower_us`
    no_delay_makespan_us: float | None = None  # the recorded order on each core, without hand-over delays


class Ledger(Struct, frozen=True, kw_only=True):
    """Parts of the makespan, which are never negative and add up to it."""

    work_us: float
    shape_us: float
    submission_us: float
    scheduling_us: float

    def largest_first(self) -> list[tuple[Limit, float]]:
        parts: dict[Limit, float] = {
            "work": self.work_us,
            "shape": self.shape_us,
            "submission": self.submission_us,
            "scheduling": self.scheduling_us,
        }
        return sorted(parts.items(), key=lambda part: -part[1])


class Account(NamedTuple):
    bounds: Bounds
    ledger: Ledger | None
    limit: Limit


def account_for(schedule: Schedule, *, in_depth: bool) -> Account:
    """Without a sound graph and all rows, only what they cannot change is told."""
    work_by_type = work_per_core(schedule)
    if not len(schedule.launch.rows):
        return Account(Bounds(), None, "unknown")
    busiest = max(work_by_type, key=work_by_type.__getitem__)
    work = work_by_type[busiest]
    workload, doubts, has_graph = workload_of(schedule), doubts_about(schedule), schedule.launch.has_graph
    lower = max(work, lower_bound(workload, schedule.graph_place, in_depth=in_depth))

    ideal = ledger = no_delay = None
    if has_graph:
        no_delay = max(lower, replay_of(schedule).makespan(with_delays=False))
    if has_graph and not doubts.are_serious:
        ideal = ideal_schedule(schedule).makespan
        ledger = _ledger(schedule, work, ideal)
    limit = _limit(schedule, work, ledger)
    if limit == "unknown":
        ideal = ledger = None
    bounds = Bounds(
        work_us=work / 1000,
        work_core_type=busiest,
        dependency_us=us(dependency_bound(workload)) if has_graph else None,
        lower_us=lower / 1000,
        ideal_us=None if ideal is None else us(ideal),
        max_saving_us=None if limit == "unknown" or doubts.are_serious else (schedule.makespan - lower) / 1000,
        no_delay_makespan_us=None if no_delay is None else no_delay / 1000,
    )
    return Account(bounds, ledger, limit)


def _ledger(schedule: Schedule, work: float, ideal: int) -> Ledger:
    """The replay keeps the ideal schedule's rules, so it is never shorter, and no part is negative."""
    submitted_at_once = schedule.makespan
    if (schedule.submitted >= 0).any():
        submitted_at_once = replay_of(schedule).makespan(with_submissions=False)
    return Ledger(
        work_us=work / 1000,
        shape_us=(ideal - work) / 1000,
        submission_us=us(schedule.makespan - submitted_at_once),
        scheduling_us=us(submitted_at_once - ideal),
    )


def _limit(schedule: Schedule, work: float, ledger: Ledger | None) -> Limit:
    doubts = doubts_about(schedule)
    if doubts.rows_are_unsound or not schedule.makespan:
        return "unknown"
    margin = 2 * (doubts.hidden_time or 0)  # what one part gains, another loses
    if ledger is None:
        return "work" if work > schedule.makespan - work + margin else "unknown"
    (limit, largest), (_, second), *_ = ledger.largest_first()
    return limit if largest - second >= us(margin) else "unknown"
