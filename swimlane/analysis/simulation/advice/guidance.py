"""The advice of an analysis, and how it is put into words."""

from collections.abc import Callable

from msgspec import Struct

from swimlane.analysis.simulation.advice.candidates import Kind, LedgerPart
from swimlane.analysis.simulation.model import SUBMISSIONS_DO, Fit, Submissions

LEAST_SAVING = 0.01  # of the makespan


class OtherSaving(Struct, frozen=True, kw_only=True):
    """The saving if submissions did the other thing."""

    submissions: Submissions
    saving_us: float
    saving_pct: float
    at_most: bool  # it is only a bound, in a run too long to be simulated whole


class Advice(Struct, frozen=True, kw_only=True):
    """`change` holds the arguments with which `swimlane simulate` reproduces the saving."""

    kind: Kind
    against: LedgerPart
    target: str
    saving_us: float
    saving_pct: float
    alternative: OtherSaving | None  # only where it differs by more than a point
    change: list[str]
    kernels: list[str]  # the families concerned
    producers: list[str]  # for `early`, the families that must get the flag
    evidence: str
    assumption: str

    @property
    def sentence(self) -> str:
        return f"{self.evidence} {self.assumption}: {_savings(self, _as_change)}."


class Halved(Struct, frozen=True):
    """The estimate if a family of kernels took half its time."""

    family: str
    makespan_us: float | None
    change_pct: float | None


class AdviceBasis(Struct, frozen=True, kw_only=True):
    """How far the model behind `advice` and `tuning` is from the recorded run. Past 10%, there is no advice."""

    model_error_pct: float  # at the end of the run
    model_drift_pct: float  # on average along the way
    is_trusted: bool
    submissions: Submissions | None  # what they are taken to do; null if none is recorded
    whole_run: bool  # or else a typical stretch of a long run, from which the savings are scaled up
    misses_flags: bool  # the capture has no early-dispatch flags, and they may matter


class Guidance(Struct, frozen=True, kw_only=True):
    advice: list[Advice] = []
    tuning: list[Halved] = []
    basis: AdviceBasis | None = None


def first_step(advice: list[Advice], basis: AdviceBasis, limit: str) -> str:
    """The end of the verdict: the largest saving, and the best change against the limit if that is another."""
    if doubt := Fit(basis.model_error_pct, basis.model_drift_pct).doubt:
        return f"{doubt} So there is no advice."
    if not advice:
        proviso = f", if submissions {SUBMISSIONS_DO[basis.submissions]}" if basis.submissions else ""
        return f"Faster kernels gain little: no change to the kernels that was tried saves {LEAST_SAVING:.0%}{proviso}."
    first = advice[0]
    halved = f"at half its time, the run would be {_savings(first, _as_share)}."
    if first.against == limit:
        return f"Tune {first.target} first: {halved}" if first.kind == "tune" else f"Try this first: {first.sentence}"
    what = f" is to tune {first.target}: {halved}" if first.kind == "tune" else f": {first.sentence}"
    largest = f"The largest single saving found{what}"
    remedy = next((each for each in advice if each.against == limit), None)
    return f"{largest} Against the limit itself: {remedy.sentence}" if remedy else largest


def _savings(advice: Advice, worded: Callable[[Advice | OtherSaving], str]) -> str:
    """The saving and its alternative, in the same form."""
    saving, other = f"about {worded(advice)}", advice.alternative
    if other is None:
        return saving
    figure = f"{'at best' if other.at_most else 'about'} {worded(other)}"
    return f"{saving}, or {figure} if submissions {SUBMISSIONS_DO[other.submissions]}"


def _as_change(saving: Advice | OtherSaving) -> str:
    decimals = 0 if abs(saving.saving_us) >= 10 else 2
    return f"{0 - saving.saving_us:+.{decimals}f} us ({0 - saving.saving_pct:+.0f}%)"


def _as_share(saving: Advice | OtherSaving) -> str:
    return f"{abs(saving.saving_pct):.1f}% {'longer' if saving.saving_pct < 0 else 'shorter'}"
