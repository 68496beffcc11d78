"""What `swimlane compare --json` prints."""

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.comparison.attribution import ShiftKind
from swimlane.analysis.comparison.benchmarks import BenchmarkChange, BenchmarkFigures
from swimlane.analysis.comparison.change import ChangeFigures, MeasuredChange
from swimlane.analysis.comparison.expectation import Unpredicted
from swimlane.analysis.comparison.structure import StructureChange
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.reports.comparison.doubts import flaw_sentence, shortfall_sentence
from swimlane.reports.comparison.structure import change_words, holds
from swimlane.reports.comparison.tables import shift_name
from swimlane.reports.verdict.prediction import Forecast, forecast, notes_on


class ShiftLine(Struct, frozen=True, kw_only=True):
    """A `Shift` with its name."""

    start_us: float
    end_us: float
    change_us: float
    what: str
    kind: ShiftKind
    kernel: str
    cause: str | None
    places: int
    launch: int | None


class StructureLine(StructureChange, frozen=True):
    """A change in the program. See the manual for what `base` and `new` hold for each `what`."""

    text: str


class Predicted(Forecast, frozen=True, kw_only=True):
    """What `simulate` predicts from the base's median run, for the whole change of structure."""

    holds: bool  # whether the measured change lies in the range
    notes: list[str]


class ComparisonDocument(ChangeFigures, frozen=True, kw_only=True, tag_field="measure", tag="makespan"):
    """For captures."""

    structure: list[StructureLine]
    predicted: Predicted | None
    unpredicted: Unpredicted | None  # why a change of structure has no prediction
    doubts: list[str]  # which runs lack data; with any, the verdict is `unknown`
    shifts: list[ShiftLine]  # the largest first; they add up to the change in mean makespan


class BenchmarkDocument(BenchmarkFigures, frozen=True, kw_only=True, tag_field="measure", tag="effective_time"):
    """For benchmark logs."""

    doubts: list[str]  # which logs are flawed; with any, the verdict is `unknown`


def comparison_document(change: MeasuredChange) -> ComparisonDocument:
    figures = [name for name in ShiftLine.__struct_fields__ if name != "what"]
    return ComparisonDocument(
        **{name: getattr(change, name) for name in ChangeFigures.__struct_fields__},
        structure=[StructureLine(**asdict(each), text=change_words(each)) for each in change.structure],
        predicted=_predicted(change.predicted, change) if isinstance(change.predicted, Prediction) else None,
        unpredicted=change.predicted if isinstance(change.predicted, str) else None,
        doubts=[str(shortfall_sentence(each)) for each in change.shortfalls],
        shifts=[
            ShiftLine(what=shift_name(shift), **{name: getattr(shift, name) for name in figures})
            for shift in change.shifts
        ],
    )


def benchmark_document(change: BenchmarkChange) -> BenchmarkDocument:
    figures = {name: getattr(change, name) for name in BenchmarkFigures.__struct_fields__}
    return BenchmarkDocument(**figures, doubts=list(map(flaw_sentence, change.flawed)))


def _predicted(prediction: Prediction, change: MeasuredChange) -> Predicted:
    return Predicted(
        **asdict(forecast(prediction)),
        holds=holds(prediction, change),
        notes=list(map(str, notes_on(prediction))),
    )
