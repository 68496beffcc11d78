"""The bounds, the ledger that splits the makespan by remedy, and the limit that follows from it."""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.bounds.ideal import ideal_schedule
from swimlane.analysis.bounds.lower import dependency_bounds, lower_bound
from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.cores import work_per_core
from swimlane.analysis.figures.window import Window
from swimlane.analysis.schedule.critical_path import time_by_cause
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.analysis.stretches.intervals import clip_path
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


class Account:
    """Of a whole run. Without a sound graph and all rows, it tells only what they cannot change."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._tells_work = trust_of(schedule).tells_idle_time
        self.program = schedule  # the tasks of which the ideal schedule is made

    @cached_property
    def _work(self) -> tuple[str | None, float]:
        """The busiest type of core, and the nanoseconds of work for each core of it."""
        by_type = work_per_core(self._schedule)
        return max(by_type.items(), key=lambda each: each[1], default=(None, 0))

    @property
    def work_us(self) -> float | None:
        return self._work[1] / 1000 if self._tells_work and len(self._schedule.launch.rows) else None

    @property
    def dependency_us(self) -> float | None:
        schedule = self._schedule
        is_told = trust_of(schedule).tells_path and len(schedule.launch.rows)
        return us(dependency_bounds(schedule)[0]) if is_told else None

    @cached_property
    def _ideal(self) -> int:
        return ideal_schedule(self._schedule).makespan

    @cached_property
    def _parts(self) -> Ledger | None:
        """The replay keeps the ideal schedule's rules, so it is never shorter, and no part is negative."""
        schedule, (_, work) = self._schedule, self._work
        if not schedule.makespan or not trust_of(schedule).tells_causes:
            return None
        submitted_at_once = schedule.makespan
        if (schedule.submitted >= 0).any():
            submitted_at_once = replay_of(schedule).makespan(with_submissions=False)
        return Ledger(
            work_us=work / 1000,
            shape_us=(self._ideal - work) / 1000,
            submission_us=us(schedule.makespan - submitted_at_once),
            scheduling_us=us(submitted_at_once - self._ideal),
        )

    @cached_property
    def limit(self) -> Limit:
        """The largest part, if lost rows cannot change which that is. Work that fills over half always is."""
        makespan, trust, (_, work) = self._schedule.makespan, trust_of(self._schedule), self._work
        if trust.rows_are_unsound or not makespan:
            return "unknown"
        margin = 2 * (trust.hidden_time or 0)  # what one part gains, another loses
        if self._parts is None:
            return "work" if work > makespan - work + margin else "unknown"
        (limit, largest), (_, second), *_ = self._parts.largest_first()
        if trust.pmu_on and limit == "scheduling":  # counting slows each hand-over, by an amount that nothing shows
            return "unknown"
        return limit if largest - second >= us(margin) else "unknown"

    @property
    def ledger(self) -> Ledger | None:
        return None if self.limit == "unknown" else self._parts

    @property
    def shape_lead_us(self) -> float | None:
        """If the shape is the limit, by how much it exceeds the next part."""
        if self.ledger is None or self.limit != "shape":
            return None
        (_, shape_us), (_, next_us), *_ = self.ledger.largest_first()
        return shape_us - next_us

    @cached_property
    def bounds(self) -> Bounds:
        schedule, (busiest, work) = self._schedule, self._work
        if self.work_us is None:
            return Bounds()
        lower = max(work, lower_bound(workload_of(schedule), schedule.graph_place))
        no_delay = max(lower, replay_of(schedule).makespan(with_delays=False)) if schedule.launch.has_graph else None
        tells_saving = self.limit != "unknown" and not trust_of(schedule).is_in_doubt
        return Bounds(
            work_us=self.work_us,
            work_core_type=busiest,
            dependency_us=self.dependency_us,
            lower_us=lower / 1000,
            ideal_us=us(self._ideal) if self.ledger else None,
            max_saving_us=(schedule.makespan - lower) / 1000 if tells_saving else None,
            no_delay_makespan_us=None if no_delay is None else no_delay / 1000,
        )


class WindowAccount(Account):
    """A window's whole tasks are a program of their own, to which the waits at its two ends are added."""

    def __init__(self, window: Window) -> None:
        super().__init__(window.schedule)
        self.program = window.as_a_run
        self._window = window
        self._inner = Account(self.program)
        self._ends_us = us(window.schedule.makespan - self.program.makespan)

    @property
    def work_us(self) -> float | None:
        """A window in which nothing runs has a work bound all the same."""
        return self._work[1] / 1000 if self._tells_work else None

    @property
    def dependency_us(self) -> float | None:
        return self._inner.dependency_us if self.ledger else None

    @cached_property
    def _parts(self) -> Ledger | None:
        window = self._window
        if window.path is None or window.cuts_tasks or (inner := self._inner.ledger) is None:
            return None
        ends = [(window.since, self.program.run_start), (self.program.run_end, window.until)]
        at_ends = np.concatenate([clip_path(window.path, *end).waits_by_cause for end in ends])
        waits = time_by_cause(window.whole, at_ends)
        if waits["async"]:  # the transfer of a task outside the window, which belongs to no part
            return None
        submitting = (waits["awaits_value"] or 0) + (waits["not_submitted"] or 0)
        return replace(
            inner,
            submission_us=inner.submission_us + submitting,
            scheduling_us=inner.scheduling_us + (self._ends_us - submitting),
        )

    @cached_property
    def bounds(self) -> Bounds:
        if self.work_us is None:
            return Bounds()
        if self.ledger is None:
            return Bounds(work_us=self.work_us, work_core_type=self._work[0], lower_us=self.work_us)
        inner = self._inner.bounds
        return replace(inner, max_saving_us=(inner.max_saving_us or 0) + self._ends_us)
