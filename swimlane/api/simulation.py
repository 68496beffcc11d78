"""What a change to the program would buy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec.structs import replace

from swimlane.analysis.ranks.side_by_side import compare_ranks
from swimlane.analysis.simulation.changes.options import Changes, as_dict, parse_changes
from swimlane.analysis.simulation.model import model_of, obstacle
from swimlane.analysis.simulation.prediction import predict
from swimlane.analysis.simulation.runtime.as_launch import as_launch
from swimlane.analysis.subject import described_launch
from swimlane.api.capture import Capture, as_json_value, run_of
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import FindingKind, make_finding
from swimlane.pipeline.options import Drawing, InputOptions, PathLike, TraceOptions, parse_drawing, parse_inputs
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace, trace_path, write_trace
from swimlane.reports.page import Element
from swimlane.reports.prediction import not_a_recording, prediction_page
from swimlane.reports.text import as_text

if TYPE_CHECKING:
    from typing_extensions import Unpack

Pairs: TypeAlias = str | Iterable[str | tuple[str, str]]

_RECORDED = "recorded"
_PREDICTED = "predicted (simulated)"


class Simulation:
    """What `swimlane.simulate` returns. With several launches, it is about the one that `analyze` describes."""

    def __init__(self, run: Run, changes: Changes) -> None:
        self._run = run
        self._placed = described_launch(run.placed, run.chips, compare_ranks(run.chips))
        rank, schedule = self._placed.rank, self._placed.schedule
        if reason := obstacle(schedule):
            raise SwimlaneError(f"{self._placed.recording.files.records}: {reason}")
        self._model = model_of(schedule)
        self._trial = self._model.try_out(changes)
        self._prediction = predict(self._model, changes, self._trial, rank=rank, collectives=run.chips.collectives)

    @property
    def recorded_us(self) -> float:
        """The recorded makespan."""
        return self._prediction.recorded_us

    @property
    def model_us(self) -> float:
        """The makespan of the unchanged program in the model. The nearer to `recorded_us`, the better the model."""
        return self._prediction.model_us

    @property
    def makespan_us(self) -> float:
        """The prediction, scaled so that no change gives `recorded_us`."""
        return self._prediction.makespan_us

    @property
    def change_pct(self) -> float:
        """Positive is slower."""
        return self._prediction.change_pct

    @property
    def notes(self) -> list[str]:
        """What limits this prediction."""
        return list(self._prediction.notes)

    @cached_property
    def predicted(self) -> Capture:
        """The model's run of the changed program, unscaled, for `analyze`, `convert`, `compare` and `report`."""
        launch = as_launch(self._model.schedule, self._trial.program, self._trial.outcome)
        recording = replace(
            self._placed.recording,
            setting=launch.setting,
            launches=[launch],
            findings=make_finding(FindingKind.PREDICTED, not_a_recording(self._prediction)),
            label=_PREDICTED,
            offset_ns=0,
        )
        return Capture(Run(self._run.folder, [recording], []))

    def to_dict(self) -> dict[str, Any]:
        """What `swimlane simulate --json` prints."""
        return as_json_value(self._prediction)

    def convert(self, output: PathLike, **options: Unpack[TraceOptions]) -> Trace:
        """Write the recorded run above the predicted one in one trace. Options are `swimlane.convert`'s."""
        return self._write(output, parse_drawing(options))

    def _write(self, output: PathLike, drawing: Drawing) -> Trace:
        parts = [replace(self._placed, label=_RECORDED, offset_ns=0), *run_of(self.predicted).placed]
        return write_trace(parts, trace_path(output, self._run.folder), drawing, self._run.inputs)

    def _page(self, *, verbose: bool = False) -> Iterator[Element]:
        return prediction_page(self._prediction, names_launch=len(self._run.placed) > 1, verbose=verbose)

    def __str__(self) -> str:
        return as_text(self._page())

    def __repr__(self) -> str:
        return f"<Simulation: makespan {self.makespan_us} us, {self.change_pct:+.1f}%>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.documents import fragment

        return fragment(self._page())


def simulate(
    capture: Capture | PathLike | None = None,
    change: Sequence[str] = (),
    *,
    scale: Mapping[str, float] | None = None,
    blocks: Mapping[str, int] | None = None,
    fuse: Pairs = (),
    drop_edge: Pairs = (),
    early: str | Iterable[str] = (),
    cores: Mapping[str, int] | None = None,
    **options: Unpack[InputOptions],
) -> Simulation:
    """Predict the makespan of a changed program. A kernel is given by its name, its family or a glob.

    - `change`: arguments of `swimlane simulate`, such as the `change` of a piece of advice.
    - `scale`: the share of their time that kernels would take. `blocks`: how many blocks their tasks would have.
    - `fuse`, `drop_edge`: pairs of a producer and its consumer.
    - `early`: kernels whose tasks would be staged early. `cores`: how many of `aic` and `aiv` there would be.

    The other options are `load`'s.
    """
    changes = parse_changes(change) | Changes(
        scale=as_dict("scale", scale),
        blocks=as_dict("blocks", blocks),
        fuse=_as_texts(fuse, ","),
        drop_edge=_as_texts(drop_edge, ":"),
        early=[early] if isinstance(early, str) else list(early),
        cores=as_dict("cores", cores),
    )
    return Simulation(run_of(capture, parse_inputs(options)), changes)


def _as_texts(pairs: Pairs, separator: str) -> list[str]:
    if isinstance(pairs, str):
        return [pairs]
    return [pair if isinstance(pair, str) else separator.join(pair) for pair in pairs]
