"""What a change to the program would buy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from msgspec.structs import replace

from swimlane.analysis.ranks.side_by_side import compare_ranks
from swimlane.analysis.ranks.waiting import waiting_of
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.changes.kinds import KINDS, parse_changes
from swimlane.analysis.simulation.model import obstacle
from swimlane.analysis.simulation.prediction import predict
from swimlane.analysis.simulation.runtime.as_launch import as_launch
from swimlane.analysis.subject import described_launch
from swimlane.analysis.units import us
from swimlane.api import tables
from swimlane.api.arguments import public
from swimlane.api.capture import Capture, as_json_value, run_of, typical_run_of
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.values import Text
from swimlane.pipeline.options import Drawing, InputOptions, PathLike, TraceOptions, parse_drawing, parse_inputs
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace, trace_path, write_trace
from swimlane.reports.page import Element
from swimlane.reports.prediction import not_a_recording, prediction_page
from swimlane.reports.text import as_text
from swimlane.reports.verdict.prediction import DEPENDS_ON, notes_on, obstacle_sentence, prediction_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Names = str | Sequence[str]
_Pairs = str | Sequence[str | tuple[str, str]]

_RECORDED = "recorded"
_PREDICTED = "predicted (simulated)"


class Simulation:
    """What `swimlane.simulate` returns. With several launches, it is about the one that `analyze` describes."""

    def __init__(self, run: Run, changes: Changes) -> None:
        self._run = run
        self._placed = described_launch(run.placed, run.rank_group, compare_ranks(run.rank_group))
        schedule = self._placed.schedule
        if reason := obstacle(schedule):
            raise SwimlaneError(f"{self._placed.recording.files.records}: {obstacle_sentence(reason, schedule)}")
        waiting = waiting_of(run.analysed_group, self._placed)
        self._prediction = predict(schedule, changes, waits_for_peers=waiting.is_notable)
        self._notes = notes_on(self._prediction, run.analysed_group.collectives.all)
        if repeats := run.other_runs:
            self._notes.append(Text("This is of {}, the median of {} runs.", repeats.chosen, repeats.count))

    @property
    def recorded_us(self) -> float:
        """The recorded makespan."""
        return us(self._prediction.run.makespan)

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
        """The likeliest change of the makespan. Positive is slower."""
        return self._prediction.change_pct

    @property
    def range_pct(self) -> tuple[float, float]:
        """The lowest and the highest change, over what the capture does not tell."""
        return self._prediction.range_pct

    @property
    def outlook(self) -> str:
        """`gain` or `loss` if the whole range lies beyond 1% on that side, or else `unclear`."""
        return self._prediction.outlook

    @property
    def depends_on(self) -> str:
        """What widens the range most, and the capture that would settle it."""
        return DEPENDS_ON[self._prediction.depends_on]

    @property
    def notes(self) -> list[str]:
        """What limits this prediction."""
        return tables.sentences(self._notes)

    @cached_property
    def predicted(self) -> Capture:
        """The model's run of the changed program, unscaled, for `analyze`, `convert`, `compare` and `report`."""
        changed = self._prediction.changed
        launch = as_launch(changed.schedule, changed.program, changed.outcome)
        recording = replace(
            self._placed.recording,
            setting=launch.setting,
            launches=[launch],
            findings=make_finding(FindingKind.PREDICTED, str(not_a_recording(self._prediction))),
            label=_PREDICTED,
            offset_ns=0,
        )
        return Capture(Run(self._run.folder, [recording], []))

    def to_dict(self) -> dict[str, Any]:
        """What `swimlane simulate --json` prints."""
        return as_json_value(prediction_json(self._prediction, self._placed.rank, self.notes))

    @public(TraceOptions)
    def convert(self, output: PathLike, **options: Unpack[TraceOptions]) -> Trace:
        """Write the recorded run above the predicted one in one trace. Options are `swimlane.convert`'s."""
        return self._write(output, parse_drawing(options))

    def _write(self, output: PathLike, drawing: Drawing) -> Trace:
        parts = [replace(self._placed, label=_RECORDED, offset_ns=0), *run_of(self.predicted).placed]
        return write_trace(parts, trace_path(output, self._run.folder), drawing, self._run.inputs)

    def _page(self, *, verbose: bool = False) -> Iterator[Element]:
        of_launch = self._placed if len(self._run.placed) > 1 else None
        return prediction_page(self._prediction, self._notes, of_launch=of_launch, verbose=verbose)

    def __str__(self) -> str:
        return as_text(self._page())

    def __repr__(self) -> str:
        return f"<Simulation: makespan {self.makespan_us} us, {self.change_pct:+.1f}%>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.notebook import fragment

        return fragment(self._page())


class SimulationOptions(InputOptions, total=False):
    """See `swimlane.simulate`."""

    scale: Mapping[str, float] | None
    drop_edge: _Pairs | None
    add_edge: _Pairs | None
    group: _Names | Mapping[str, int | None] | None
    fuse: _Pairs | None
    blocks: Mapping[str, int] | None
    balance: _Names | None
    sync_start: Mapping[str, bool] | None
    flag: _Names | None
    early: _Names | None
    ungroup: _Names | None
    cores: Mapping[str, int] | None


@public(InputOptions, self_checking=lambda: [kind.keyword() for kind in KINDS])
def simulate(
    capture: Capture | PathLike | None = None, change: str | Sequence[str] = (), **options: Unpack[SimulationOptions]
) -> Simulation:
    """Predict the makespan of a changed program. A kernel is given by its name, its family or a glob.

    `change` is that of a piece of advice, or arguments of the command as one string. Each kind of change is also a
    keyword, which is how advice prints it:

    - one with `=` is a dictionary, as in `scale={"gate_proj": 0.5}` or `sync_start={"norm": False}`;
    - one with a producer and its consumer is a list of pairs, as in `drop_edge=[("norm", "quant")]`;
    - any other is a list of names, as in `early=["attention"]`. `group` is a list or a dictionary.

    The other options are `load`'s.
    """
    others = dict(options)
    changes = parse_changes(change, {kind: others.pop(kind.keyword(), None) for kind in KINDS})
    return Simulation(typical_run_of(capture, parse_inputs(cast(InputOptions, others))), changes)
