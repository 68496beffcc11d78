"""A launch's program with its measured costs, and its run in the model of the scheduler."""

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.holds import submission_anchor
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.engine import Outcome, run_program
from swimlane.analysis.simulation.runtime.gap_costs import costs_from_gaps
from swimlane.analysis.simulation.runtime.orchestrator import waits_of
from swimlane.analysis.simulation.runtime.program import Program, program_of
from swimlane.analysis.simulation.runtime.stamp_costs import costs_from_stamps
from swimlane.analysis.simulation.runtime.submissions import costs_between, submitted_late
from swimlane.analysis.simulation.unknowns import LIKELIEST, Submissions, Unknowns
from swimlane.model.columns import Ints, max_by, order_by
from swimlane.model.tables import CORE_TYPES

Obstacle: TypeAlias = Literal["no_time", "no_graph", "too_many_cores", "unsound_rows"]

MAX_CORES = 1024  # of each type; a set of cores is one integer, so each step of the model slows as it grows

_TRUSTED_DISTANCE_PCT = 10  # twice the worst distance on a capture from hardware


class Fit(Struct, frozen=True):
    """How far the unchanged program in the model is from the recorded run, in percent of the latter's makespan."""

    error_pct: float  # at the end
    drift_pct: float  # on average along the way, since errors can cancel

    @property
    def distance_pct(self) -> float:
        return max(abs(self.error_pct), self.drift_pct)

    @property
    def is_trusted(self) -> bool:
        return self.distance_pct <= _TRUSTED_DISTANCE_PCT


class Model(Struct, frozen=True, eq=False, dict=True):
    """The recorded program, or one that was made from it."""

    schedule: Schedule
    costs: Costs
    program: Program
    unknowns: Unknowns = LIKELIEST

    @cached_property
    def outcome(self) -> Outcome:
        return run_program(self.program, self.costs, self.unknowns.seed)

    @property
    def makespan(self) -> int:
        return self.outcome.makespan

    def with_waits(self, anchor: Ints, reads: Ints) -> "Model":
        """The same run, in which the orchestrator waits for these tasks in place of its own."""
        tasks = replace(self.program.tasks, anchor=anchor, reads=reads)
        waits = waits_of(replace(self.program, tasks=tasks))
        waited_until = max_by(waits.succ, self.outcome.done[waits.pred], len(tasks))
        cost = costs_between(order_by(tasks.submit_order), self.outcome.submitted, waited_until)
        same = replace(self, program=replace(self.program, tasks=replace(tasks, submit_cost=cost)))
        vars(same)["outcome"] = self.outcome
        return same

    @cached_property
    def fit(self) -> Fit:
        recorded, outcome = self.schedule, self.outcome
        makespan = max(recorded.makespan, 1)
        in_model = _progress(outcome.end - outcome.start.min())
        apart = in_model - _progress(recorded.launch.rows.end - recorded.run_start)
        return Fit(
            error_pct=100 * (outcome.makespan - recorded.makespan) / makespan,
            drift_pct=100 * float(np.abs(apart).mean()) / makespan,
        )


@once_per_schedule
def model_of(schedule: Schedule) -> Model:
    """For a launch to which there is no `obstacle`."""
    measure = costs_from_stamps if has_stamps(schedule) else costs_from_gaps
    costs = measure(schedule, np.zeros(len(schedule.start), np.bool_))
    if (late := submitted_late(schedule, costs)).any():  # their waits are no cost of the scheduler's
        costs = measure(schedule, late)
    return Model(schedule, costs, program_of(schedule, costs))


@once_per_schedule
def submissions_of(schedule: Schedule) -> Submissions | None:
    """What the model takes submissions to do when the run changes. None if none is recorded."""
    if not (schedule.submitted >= 0).any():
        return None
    return "follow" if (submission_anchor(schedule) >= 0).any() else "keep"


def has_stamps(schedule: Schedule) -> bool:
    """Whether most rows have a dispatch and a finish."""
    return bool(schedule.launch.rows.has_scheduler_timing.mean() > 0.5)


def obstacle(schedule: Schedule, *, tolerate_small_loss: bool = False) -> Obstacle | None:
    """Why the launch's program cannot be run in the model."""
    launch, trust = schedule.launch, trust_of(schedule)
    if not (launch.rows.end > launch.rows.start).any():
        return "no_time"
    if not trust.has_graph:
        return "no_graph"
    if len(launch.launched) > len(CORE_TYPES) * MAX_CORES:
        return "too_many_cores"
    if trust.rows_are_unsound or (trust.row_doubts and not tolerate_small_loss):
        return "unsound_rows"
    return None


def _progress(end: Ints) -> Ints:
    """When each hundredth of the rows had ended."""
    return np.sort(end)[len(end) * np.arange(100) // 100]
