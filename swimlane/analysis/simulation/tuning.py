"""What the run would gain if a family of kernels took half its time."""

from collections.abc import Iterator

from msgspec import Struct

from swimlane.analysis.simulation.changes.blocks import Blocks
from swimlane.analysis.simulation.changes.change import Candidate
from swimlane.analysis.simulation.changes.evidence import PathByFamily
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.prediction import Advice
from swimlane.model.values import Share, Text

_FAMILIES_HALVED = 4  # those with most time on the path; each costs a run of the model
_NEARLY_AS_MUCH = 0.75  # of the saving; see `is_matched_by_dividing`


class Halved(Struct, frozen=True):
    """The estimate if a family of kernels took half its time."""

    family: str
    makespan_us: float | None
    change_pct: float | None


def halvings(path: PathByFamily) -> Iterator[Candidate]:
    for family, time in path.largest(path.compute, path.is_tunable)[:_FAMILIES_HALVED]:
        name = path.names[family]
        yield Candidate(
            change=Scale({name: 0.5}),
            against="work",
            target=name,
            families=[name],
            evidence=Text("{} is {} of the critical path.", name, Share(time / path.schedule.makespan, 0)),
            assumption=Text("Tuned to half its time"),
            promise=time // 2,
        )


def halved(tried: Advice) -> Halved:
    return Halved(tried.candidate.target, tried.prediction.makespan_us, tried.prediction.change_pct)


def is_matched_by_dividing(advice: Advice, tried: list[Advice]) -> bool:
    """Halving a kernel asks far more than dividing it anew, so it is left out where that gains nearly as much."""
    return isinstance(advice.candidate.change, Scale) and any(
        other.kernels == advice.kernels and other.prediction.saving >= _NEARLY_AS_MUCH * advice.prediction.saving
        for other in tried
        if isinstance(other.candidate.change, Blocks)
    )
