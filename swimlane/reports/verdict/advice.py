"""A piece of advice in words, and as `--json` gives it. Its evidence and assumption come from its kind of change."""

from msgspec import Struct

from swimlane.analysis.simulation.advice import Advice
from swimlane.analysis.simulation.changes.change import LedgerPart
from swimlane.analysis.simulation.prediction import Outlook
from swimlane.analysis.units import us
from swimlane.model.values import PercentChange, Share, Text, Time, joined
from swimlane.reports.verdict.prediction import DEPENDS_ON, range_words

# Each kind of advice as the verdict names it. The details are left to the advice itself.
GISTS = {
    "blocks": "another number of blocks for {}",
    "fuse": "fusing {}",
    "early": "early dispatch of {}",
    "edge": "breaking the chain of {}",
}
_MOST_NAMED = 2  # kernels in the verdict


def advice_sentence(advice: Advice) -> Text:
    candidate, prediction = advice.candidate, advice.prediction
    gain = Text("{}: {} ({}).", candidate.assumption, PercentChange(prediction.change_pct), range_words(prediction))
    return joined([gain, _evidence(advice)], " ")


def first_to_try(advice: Advice, opening: str) -> Text:
    gist = Text(GISTS[advice.kind], _named(advice.kernels))
    return Text("{} {}, to save about {}.", opening, gist, Share(-advice.prediction.change, 0))


def _named(kernels: list[str]) -> Text:
    if len(kernels) > _MOST_NAMED:
        return Text("{} and {} other kernels", kernels[0], len(kernels) - 1)
    return joined(kernels, " and ")


def _evidence(advice: Advice) -> Text:
    if advice.odd_row is None:
        return advice.candidate.evidence
    odd = Text("This rests on one row, of {}; capture again to confirm it.", Time(us(advice.odd_row)))
    return joined([advice.candidate.evidence, odd], " ")


class AdviceJson(Struct, frozen=True, kw_only=True):
    """`change` holds the arguments with which `swimlane simulate` reproduces the saving."""

    kind: str
    against: LedgerPart
    target: str
    saving_us: float
    saving_pct: float
    change_pct: float
    range_pct: tuple[float, float]
    outlook: Outlook
    depends_on: str
    change: list[str]
    kernels: list[str]  # the families concerned
    producers: list[str]  # for `early`, the families that must get the flag
    evidence: str
    assumption: str


def advice_json(advice: Advice) -> AdviceJson:
    candidate, prediction = advice.candidate, advice.prediction
    return AdviceJson(
        kind=advice.kind,
        against=candidate.against,
        target=candidate.target,
        saving_us=us(prediction.saving),
        saving_pct=-prediction.change_pct,
        change_pct=prediction.change_pct,
        range_pct=prediction.range_pct,
        outlook=prediction.outlook,
        depends_on=DEPENDS_ON[prediction.depends_on],
        change=prediction.arguments,
        kernels=advice.kernels,
        producers=candidate.producers,
        evidence=str(_evidence(advice)),
        assumption=str(candidate.assumption),
    )
