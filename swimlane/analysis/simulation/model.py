"""A launch's program with its measured costs, on which changes can be tried."""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.schedule.holds import submission_anchor
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.simulation.changes.apply import apply_changes
from swimlane.analysis.simulation.changes.options import MAX_CORES, Changes
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.engine import Outcome, run_program
from swimlane.analysis.simulation.runtime.gap_costs import costs_from_gaps
from swimlane.analysis.simulation.runtime.program import Program, program_of
from swimlane.analysis.simulation.runtime.stamp_costs import costs_from_stamps
from swimlane.analysis.simulation.runtime.submissions import following_the_run, keeping_their_times
from swimlane.model.columns import Ints
from swimlane.model.tables import CORE_TYPES

Submissions = Literal["keep", "follow"]
SUBMISSIONS_DO: dict[Submissions, str] = {"keep": "keep their times", "follow": "follow the run"}
THE_OTHER: dict[Submissions, Submissions] = {"keep": "follow", "follow": "keep"}
NOTABLE_DIFFERENCE = 0.01  # of the makespan, between the two

_TRUSTED_DISTANCE_PCT = 10


class Fit(Struct, frozen=True):
    """How far the unchanged program in the model is from the recorded run, in percent of the latter's makespan."""

    error_pct: float  # at the end
    drift_pct: float  # on average along the way, since errors can cancel

    @property
    def distance_pct(self) -> float:
        return max(abs(self.error_pct), self.drift_pct)

    @property
    def doubt(self) -> str | None:
        if self.distance_pct <= _TRUSTED_DISTANCE_PCT:
            return None
        return (
            f"The scheduler's model is {self.distance_pct:.0f}% away from the recorded run, "
            "whose waits or placement it does not reproduce."
        )


class Trial(Struct, frozen=True, eq=False):
    """A changed program and its run in the model."""

    program: Program
    outcome: Outcome
    change: float  # of the makespan, as a share of the unchanged program's in the model


class Model:
    def __init__(self, schedule: Schedule, costs: Costs, program: Program, unchanged: Outcome | None = None) -> None:
        self.schedule = schedule
        self.costs = costs
        self.program = program
        self._unchanged = unchanged

    @cached_property
    def unchanged(self) -> Outcome:
        return self._unchanged or run_program(self.program, self.costs)

    @cached_property
    def fit(self) -> Fit:
        recorded, unchanged = self.schedule, self.unchanged
        makespan = max(recorded.makespan, 1)
        in_model = _progress(unchanged.end - unchanged.start.min())
        apart = in_model - _progress(recorded.launch.rows.end - recorded.run_start)
        return Fit(
            error_pct=100 * (unchanged.makespan - recorded.makespan) / makespan,
            drift_pct=100 * float(np.abs(apart).mean()) / makespan,
        )

    @cached_property
    def otherwise(self) -> "Model":
        """The same model, in which submissions do the other thing."""
        retimed = keeping_their_times if submissions_of(self.schedule) == "follow" else following_the_run
        return Model(self.schedule, self.costs, retimed(self.program, self.unchanged), self.unchanged)

    def try_out(self, changes: Changes) -> Trial:
        program = apply_changes(self.program, self.schedule.launch, changes)
        outcome = run_program(program, self.costs) if changes.arguments else self.unchanged
        change = (outcome.makespan - self.unchanged.makespan) / max(self.unchanged.makespan, 1)
        return Trial(program, outcome, 0.0 if _is_anomaly(changes, change) else change)


@once_per_schedule
def model_of(schedule: Schedule) -> Model:
    """For a launch to which there is no `obstacle`."""
    costs = costs_from_stamps(schedule) if has_stamps(schedule) else costs_from_gaps(schedule)
    return Model(schedule, costs, program_of(schedule, costs))


def submissions_of(schedule: Schedule) -> Submissions | None:
    """What the model takes submissions to do when the run changes. None if none is recorded."""
    if not (schedule.submitted >= 0).any():
        return None
    return "follow" if (submission_anchor(schedule) >= 0).any() else "keep"


def has_stamps(schedule: Schedule) -> bool:
    """Whether most rows have a dispatch and a finish."""
    return bool(schedule.launch.rows.has_scheduler_timing.mean() > 0.5)


def obstacle(schedule: Schedule, *, tolerate_small_loss: bool = False) -> str | None:
    """Why the launch's program cannot be run in the model, and the remedy."""
    rows, doubts = schedule.launch.rows, doubts_about(schedule)
    if not (rows.end > rows.start).any():
        return "No kernel took any time, so there is nothing to simulate. Check the capture with `swimlane validate`."
    if not schedule.launch.has_graph:
        return (
            "A prediction needs the dependency graph. Run the program with dependency capture (dep_gen) on, "
            "and put deps.json beside the records or give it with --deps-json."
        )
    if len(schedule.launch.launched) > len(CORE_TYPES) * MAX_CORES:
        return f"The model takes up to {MAX_CORES:,} cores of each type. Check the capture with `swimlane validate`."
    if doubts.rows_are_unsound or (doubts.about_rows and not tolerate_small_loss):
        return " ".join(["A prediction needs every row, whole and sound.", *doubts.about_rows])
    return None


def _progress(end: Ints) -> Ints:
    """When each hundredth of the rows had ended."""
    return np.sort(end)[len(end) * np.arange(100) // 100]


def _is_anomaly(changes: Changes, change: float) -> bool:
    """A greedy scheduler can lose time because a row ends sooner, and gain because one ends later.

    Such a result turns on the exact order of events, which the next run will not repeat. So it counts as no change.
    """
    if not changes.only_scale:
        return False
    factors = changes.scale.values()
    return all(factor <= 1 for factor in factors) if change > 0 else all(factor >= 1 for factor in factors)
