"""What a changed program would take, as a range. `simulate`, `--what-if` and each piece of advice have one of these."""

from collections.abc import Iterator
from functools import cached_property
from math import hypot
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import Changes, apply_changes
from swimlane.analysis.simulation.guesses import RACES, Unknown, model_under, other_guesses
from swimlane.analysis.simulation.model import Fit, Model, model_of, submissions_of
from swimlane.analysis.simulation.trial import Trial, fit_of
from swimlane.analysis.simulation.unknowns import LIKELIEST, Unknowns
from swimlane.analysis.units import us

Outlook: TypeAlias = Literal["gain", "loss", "unclear"]

LEAST_CHANGE = 0.01  # of the makespan; two runs of one program differ by as much

# With these, nine ranges in ten hold the truth in `tests.benchmarks.accuracy`.
_DEVIATIONS = 3  # of the model's scatter: two runs are compared, and five races are a small sample
_BETWEEN_RUNS = 0.015  # scatter that no model shows; on hardware, runs repeat to a deviation of 0.7 to 1.6%
_MODEL_ERROR = 0.2  # of the run's change, or of what is left of the run if that is less


class Spread(Struct, frozen=True):
    """How far below and above the likeliest change one unknown can put the true one, as shares of the makespan."""

    below: float
    above: float

    def reaching(self, offset: float) -> "Spread":
        return Spread(max(self.below, -offset), max(self.above, offset))

    @classmethod
    def even(cls, each_way: float) -> "Spread":
        return cls(each_way, each_way)


class Prediction(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    trial: Trial
    change: float  # the likeliest, as a share of the run's makespan; positive is slower
    spreads: dict[Unknown, Spread]

    @property
    def run(self) -> Schedule:
        """As it was recorded."""
        return self.trial.sample.run

    @property
    def changes(self) -> Changes:
        return self.trial.changes

    @property
    def arguments(self) -> list[str]:
        """With which `swimlane simulate` makes this prediction."""
        return [word for change in self.changes for word in change.arguments]

    @property
    def change_pct(self) -> float:
        return 100 * self.change

    @property
    def range_pct(self) -> tuple[float, float]:
        """The unknowns are independent, so their spreads add as squares: all will hardly be at their worst at once."""
        below = hypot(*(spread.below for spread in self.spreads.values()))
        above = hypot(*(spread.above for spread in self.spreads.values()))
        return 100 * max(self.change - below, -1), 100 * (self.change + above)

    @property
    def outlook(self) -> Outlook:
        low, high = self.range_pct
        if high < -100 * LEAST_CHANGE:
            return "gain"
        return "loss" if low > 100 * LEAST_CHANGE else "unclear"

    @property
    def depends_on(self) -> Unknown:
        """The unknown that widens the range most."""
        return max(self.spreads, key=lambda unknown: self.spreads[unknown].below + self.spreads[unknown].above)

    def change_pct_under(self, guess: Unknowns) -> float:
        return 100 * (self.change + self.trial.offset(guess))

    @property
    def makespan_us(self) -> float:
        """It is scaled, so that no change gives the recorded makespan and not the model's."""
        return us(self.run.makespan - self.saving)

    @property
    def saving(self) -> int:
        return round(-self.change * self.run.makespan)

    @property
    def fit(self) -> Fit:
        return fit_of(self.trial.sample)

    @property
    def model_us(self) -> float:
        """The unchanged program in the model."""
        return us(round(self.run.makespan * (1 + self.fit.error_pct / 100)))

    @property
    def changed_model_us(self) -> float:
        """The changed program in the model, under the likeliest guess."""
        return us(round(1000 * self.model_us * (1 + self.trial.change(LIKELIEST))))

    @property
    def model(self) -> Model:
        """Of the whole run, whose outcome takes long to work out if the run is long."""
        return model_of(self.run)

    @cached_property
    def changed(self) -> Model:
        """The same, changed under the likeliest guess."""
        return apply_changes(self.model, self.changes)


def predict(run: Schedule, changes: Changes, *, waits_for_peers: bool = False) -> Prediction:
    """For a run to which there is no `obstacle`. A change that cannot be made raises a `SwimlaneError`."""
    apply_changes(model_of(run), changes)  # a refusal must be about the run, and not about a stretch of it
    *_, widest = _widening(Trial(run, changes).checked())
    if waits_for_peers:  # the wait takes up whatever is gained or lost before it
        return replace(widest, spreads=widest.spreads | {"peers": Spread.even(0).reaching(-widest.change)})
    return widest


def may_gain(trial: Trial, races: int) -> bool:
    """Whether the first races gain enough for the narrowest range that there could be."""
    changes = [trial.change(race) for race in RACES[:races]]
    change = sum(changes) / races
    at_best = Prediction(trial=trial, change=change, spreads=_spreads(trial, change, scatter=0))
    return max(changes) < -LEAST_CHANGE and at_best.outlook == "gain"


def prediction_if_gain(trial: Trial) -> Prediction | None:
    """As `predict`, but given up as soon as the range is too wide, since each guess costs a run of the model."""
    if not all(may_gain(trial, races + 1) for races in range(len(RACES))):
        return None
    for prediction in _widening(trial):
        if prediction.outlook != "gain":
            return None
    return prediction


def _spreads(trial: Trial, change: float, scatter: float) -> dict[Unknown, Spread]:
    """Those that need no other guess."""
    # What the model misses of the recorded run was luck, or has a cause. The change may remove either, or add as much.
    misfit: Unknown = "luck" if submissions_of(trial.sample.run) else "level"
    return {
        "seed": Spread.even(hypot(_DEVIATIONS * scatter, _BETWEEN_RUNS * (1 + change))),
        misfit: Spread.even(abs(fit_of(trial.sample).error_pct) / 100),
        "model": Spread.even(_MODEL_ERROR * min(abs(change), 1 + change)),
    }


def _widening(trial: Trial) -> Iterator[Prediction]:
    """The likeliest change is the median over the races. Each other guess, tried alone, then widens the range."""
    run, change = trial.sample.run, sorted(map(trial.change, RACES))[len(RACES) // 2]
    spreads = _spreads(trial, change, _scatter(trial))
    yield Prediction(trial=trial, change=change, spreads=spreads)
    for unknown, guess in other_guesses(run, trial.changes):
        spread = spreads.get(unknown, Spread.even(0)).reaching(trial.offset(guess))
        spreads = spreads | {unknown: spread}
        yield Prediction(trial=trial, change=change, spreads=spreads)


def _scatter(trial: Trial) -> float:
    """A standard deviation over the races. They are few, so those of before, after and the change are pooled."""
    change = np.array([trial.change(race) for race in RACES])
    before = np.zeros(len(RACES))
    for stretch in trial.sample.stretches:
        makespans = np.array([model_under(stretch.schedule, race).makespan for race in RACES])
        before += stretch.share * makespans / max(makespans.mean(), 1)
    return float(np.sqrt(np.var([before, before * (1 + change), change], axis=1, ddof=1).mean()))
