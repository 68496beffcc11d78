"""A piece of advice in words, and as `--json` gives it. Its evidence and assumption come from its kind of change."""

from collections.abc import Callable

from msgspec import Struct

from swimlane.analysis.simulation.advice import LEAST_SAVING, AdviceBasis
from swimlane.analysis.simulation.changes.change import LedgerPart
from swimlane.analysis.simulation.model import Fit, Submissions
from swimlane.analysis.simulation.prediction import Advice, Prediction
from swimlane.analysis.units import us
from swimlane.model.values import PercentChange, Share, Text, Time
from swimlane.reports.verdict.prediction import SUBMISSIONS_DO, misfit_sentence

_WHOLE_FROM_US = 10  # decimals of a larger saving would claim a precision that the model lacks


def advice_sentence(advice: Advice) -> Text:
    candidate = advice.candidate
    return Text("{} {}: {}.", candidate.evidence, candidate.assumption, _savings(advice.prediction, _as_change))


def first_step(advice: list[Advice], basis: AdviceBasis, limit: str) -> Text:
    """The end of the verdict: the largest saving, and the best change against the limit if that is another."""
    if not basis.is_trusted:
        return misfit_sentence(Fit(basis.model_error_pct, basis.model_drift_pct)) + " So there is no advice."
    if not advice:
        return Text(
            "Faster kernels gain little: no change to the kernels that was tried saves {}{}.",
            Share(LEAST_SAVING, 0),
            f", if submissions {SUBMISSIONS_DO[basis.submissions]}" if basis.submissions else "",
        )
    first = advice[0]
    remedy = next((each for each in advice if each.candidate.against == limit), None)
    if first.kind == "tune":
        opening = Text(
            "Tune {} first" if remedy is first else "The largest single saving found is to tune {}",
            first.candidate.target,
        )
        largest = Text("{}: at half its time, the run would be {}.", opening, _savings(first.prediction, _as_share))
    else:
        largest = Text(
            "{}: {}", "Try this first" if remedy is first else "The largest single saving found", advice_sentence(first)
        )
    if remedy is None or remedy is first:
        return largest
    return Text("{} Against the limit itself: {}", largest, advice_sentence(remedy))


def _savings(prediction: Prediction, worded: Callable[[float, float], Text]) -> Text:
    """The saving and its alternative, in the same form."""
    saving, other = Text("about {}", worded(*_saving(prediction, prediction.change))), prediction.alternative
    if other is None:
        return saving
    return Text(
        "{}, or {} {} if submissions {}",
        saving,
        "at best" if other.at_most else "about",
        worded(*_saving(prediction, other.change)),
        SUBMISSIONS_DO[other.submissions],
    )


def _saving(prediction: Prediction, change: float) -> tuple[float, float]:
    """In microseconds, and in percent of the recorded run."""
    saving = round(-change * prediction.run.makespan)
    return us(saving), 100 * saving / prediction.run.makespan


def _as_change(saving_us: float, saving_pct: float) -> Text:
    decimals = 0 if abs(saving_us) >= _WHOLE_FROM_US else 2
    return Text("{} ({})", Time(0 - saving_us, decimals, signed=True), PercentChange(0 - saving_pct, 0))


def _as_share(saving_us: float, saving_pct: float) -> Text:
    return Text("{:.1f}% {}", abs(saving_pct), "longer" if saving_us < 0 else "shorter")


class OtherSaving(Struct, frozen=True):
    """The saving if submissions did the other thing."""

    submissions: Submissions
    saving_us: float
    saving_pct: float
    at_most: bool  # it is only a bound, in a run too long to be simulated whole


class AdviceJson(Struct, frozen=True, kw_only=True):
    """`change` holds the arguments with which `swimlane simulate` reproduces the saving."""

    kind: str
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


def advice_json(advice: Advice) -> AdviceJson:
    candidate, prediction, other = advice.candidate, advice.prediction, advice.prediction.alternative
    saving_us, saving_pct = _saving(prediction, prediction.change)
    return AdviceJson(
        kind=advice.kind,
        against=candidate.against,
        target=candidate.target,
        saving_us=saving_us,
        saving_pct=saving_pct,
        alternative=OtherSaving(other.submissions, *_saving(prediction, other.change), other.at_most)
        if other
        else None,
        change=prediction.arguments,
        kernels=advice.kernels,
        producers=candidate.producers,
        evidence=str(candidate.evidence),
        assumption=str(candidate.assumption),
    )
