"""What a changed program would take. `simulate`, `--what-if` and each piece of advice have one of these."""

from functools import cached_property

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import Candidate, Changes, apply_changes
from swimlane.analysis.simulation.luck import Reversal, counted_change, reversal
from swimlane.analysis.simulation.model import Model, Submissions
from swimlane.analysis.units import us


class Alternative(Struct, frozen=True):
    """The change of the makespan if submissions did the other thing."""

    submissions: Submissions
    change: float
    at_most: bool = False  # the gain is only a bound, which spares a long run a third simulation


class Prediction(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    run: Schedule  # as it was recorded
    changes: Changes
    model: Model  # of the run, or for advice on a long run, of an excerpt
    changed: Model
    change: float  # of the run's makespan, as a share; positive is slower
    alternative: Alternative | None = None

    @property
    def arguments(self) -> list[str]:
        """With which `swimlane simulate` makes this prediction."""
        return [word for change in self.changes for word in change.arguments]

    @property
    def change_pct(self) -> float:
        return 100 * self.change

    @property
    def makespan_us(self) -> float:
        return self.makespan_us_after(self.change)

    @property
    def saving(self) -> int:
        return round(-self.change * self.run.makespan)

    def makespan_us_after(self, change: float) -> float:
        """It is scaled, so that no change gives the recorded makespan and not the model's."""
        return us(round(self.run.makespan * (1 + change)))

    @property
    def change_in_model(self) -> float:
        return counted_change(self.model.makespan, self.changed.makespan, self.changes)

    @cached_property
    def reversal(self) -> Reversal | None:
        return reversal(self.model, self.changes, self.change)


class Advice(Struct, frozen=True, eq=False):
    """A candidate that has been tried in the model."""

    candidate: Candidate
    prediction: Prediction

    @property
    def kind(self) -> str:
        return self.candidate.change.advice_kind

    @property
    def kernels(self) -> list[str]:
        return self.candidate.families


def predict(model: Model, changes: Changes) -> Prediction:
    changed = apply_changes(model, changes)
    change = counted_change(model.makespan, changed.makespan, changes)
    return Prediction(run=model.schedule, changes=changes, model=model, changed=changed, change=change)
