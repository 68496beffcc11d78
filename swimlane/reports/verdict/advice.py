"""A piece of advice in words, and as `--json` gives it. Its evidence and assumption come from its kind of change."""

from collections.abc import Iterator

from msgspec.structs import asdict

from swimlane.analysis.simulation.advice import Advice
from swimlane.analysis.simulation.changes.change import LedgerPart
from swimlane.analysis.units import us
from swimlane.model.source import SourceLine
from swimlane.model.values import PercentChange, Share, Text, Time, joined
from swimlane.reports.verdict.prediction import DEPENDS_ON, Forecast, forecast, range_words


def advice_sentence(advice: Advice, *, in_full: bool) -> Text:
    """What to do and what it gains. In full, also why, and what makes the gain uncertain."""
    candidate, prediction = advice.candidate, advice.prediction
    gain = Text("{}: {} ({}).", imperative(advice), PercentChange(prediction.change_pct), range_words(prediction))
    edit = [Text("Edit: {}.", candidate.edit.words)] if candidate.edit.source or in_full else []
    if not in_full:
        return joined([gain, *_odd_row(advice), *edit], " ")
    depends_on = Text("The range depends on {}.", DEPENDS_ON[prediction.depends_on])
    return joined([gain, evidence_of(advice), *edit, depends_on], " ")


def imperative(advice: Advice) -> Text:
    """What to do, and on which condition."""
    candidate = advice.candidate
    verb, *rest = candidate.action.parts
    action = joined([str(verb)[0].upper() + str(verb)[1:], *rest], "")
    return Text("{}, {}", action, candidate.assumption) if candidate.assumption else action


def first_to_try(advice: Advice, opening: str) -> Text:
    saving = Share(-advice.prediction.change, 0)
    proviso = "" if advice.odd_row is None else ", judging by one row"
    return Text("{} to {}, which saves about {}{}.", opening, advice.candidate.action, saving, proviso)


def evidence_of(advice: Advice) -> Text:
    where = [] if advice.seen_in is None else [Text("In a stretch of {}:", Time(us(advice.seen_in)))]
    return joined([*where, advice.candidate.evidence, *_odd_row(advice)], " ")


def _odd_row(advice: Advice) -> Iterator[Text]:
    if advice.odd_row is not None:
        yield Text("This rests on one row, of {}; capture again to confirm it.", Time(us(advice.odd_row)))


class AdviceJson(Forecast, frozen=True, kw_only=True):
    """`change` holds the arguments with which `swimlane simulate` reproduces the saving."""

    kind: str
    against: LedgerPart
    target: str
    saving_us: float
    saving_pct: float
    kernels: list[str]  # the families concerned
    producers: list[str]  # for `early`, the families that must get the flag
    evidence: str
    assumption: str
    edit: str  # in PyPTO's own spelling
    source: list[SourceLine]  # where to make it; empty if that is not known


def advice_json(advice: Advice) -> AdviceJson:
    candidate, prediction = advice.candidate, advice.prediction
    return AdviceJson(
        **asdict(forecast(prediction)),
        kind=advice.kind,
        against=candidate.against,
        target=candidate.target,
        saving_us=us(prediction.saving),
        saving_pct=-prediction.change_pct,
        kernels=advice.kernels,
        producers=candidate.producers,
        evidence=str(evidence_of(advice)),
        assumption=str(candidate.assumption),
        edit=str(candidate.edit.words),
        source=candidate.edit.source,
    )
