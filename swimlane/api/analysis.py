"""Why a run is slow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis as Figures
from swimlane.analysis.analysis import Inquiry
from swimlane.analysis.ranks.side_by_side import compare_ranks
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.what_if import parse_what_if
from swimlane.analysis.stretches.scope import WHOLE_RUN, Scope
from swimlane.analysis.subject import analysis_of
from swimlane.api import tables
from swimlane.api.arguments import public
from swimlane.api.capture import Capture, as_json_value, as_record, typical_run_of
from swimlane.model.findings import Finding
from swimlane.pipeline.options import AnalysisOptions, PathLike, as_path, inputs_and_scope
from swimlane.pipeline.run import Run
from swimlane.reports.page import Medium
from swimlane.reports.sections.contents import AnalysisFrames, analysis_page, sections_page
from swimlane.reports.sections.verdict import warnings_section
from swimlane.reports.text import as_text
from swimlane.reports.verdict.advice import advice_json
from swimlane.reports.verdict.brief import brief_document
from swimlane.reports.verdict.document import analysis_document
from swimlane.reports.verdict.prediction import what_if_json
from swimlane.reports.verdict.sentences import verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Unpack


class Analysis(AnalysisFrames):
    """What `swimlane.analyze` returns. With several launches, it describes the longest; `launches` has each."""

    def __init__(self, run: Run, figures: Figures) -> None:
        self._run = run
        self._part = replace(figures.placed, schedule=figures.schedule)
        super().__init__(figures)

    @property
    def verdict(self) -> list[str]:
        """The answer, in a few sentences."""
        return tables.sentences(verdict(self._figures))

    @property
    def findings(self) -> list[Finding]:
        """Those of the capture."""
        return tables.findings(self._figures.findings)

    @property
    def makespan_us(self) -> float | None:
        """First kernel start to last kernel end, or the length of the window."""
        return self._figures.makespan_us

    @property
    def utilization(self) -> dict[str, float | None]:
        """The busy share of the `aic` and the `aiv` cores."""
        return as_record(self._figures.utilization)

    @property
    def limit(self) -> str:
        """The largest part of the ledger: `work`, `shape`, `submission` or `scheduling`; or `unknown`."""
        return self._figures.limit

    @property
    def ledger(self) -> dict[str, float] | None:
        """The makespan in four parts, unless lost records or a missing graph leave them in doubt."""
        return as_record(self._figures.ledger) if self._figures.ledger else None

    @property
    def bounds(self) -> dict[str, Any]:
        """`lower_us` and `ideal_us`, between which a perfect scheduler lies, and the simpler bounds."""
        return as_record(self._figures.bounds)

    @property
    def advice(self) -> list[dict[str, Any]]:
        """What to change, the largest `saving_us` first. `swimlane.simulate` takes each `change`."""
        return tables.advice(as_record(advice_json(each)) for each in self._figures.advice)

    @property
    def leverage(self) -> list[dict[str, Any]]:
        """The five kernels that are most worth tuning: the run's `gain_pct` if a `kernel` takes a tenth less time."""
        return tables.records(map(as_record, self._figures.leverage))

    @property
    def what_if(self) -> dict[str, Any] | None:
        """The estimated `makespan_us`, `change_pct` and `range_pct`, if `what_if` was given."""
        asked = self._figures.what_if
        return as_record(what_if_json(asked, self._figures.waiting.kernels)) if asked else None

    @public()
    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        """Every figure, as `swimlane analyze --json` prints them; with `brief`, the main ones in at most 6 KB."""
        return as_json_value((brief_document if brief else analysis_document)(self._figures))

    @public()
    def export(self, folder: PathLike, format: str = "csv") -> list[Path]:
        """Write the tables as `kernels.csv` and so on; `format` is `csv` or `parquet`."""
        from swimlane.pipeline.export import export_tables

        return export_tables(self._frames(), as_path(folder), format, self._run.inputs)

    @public()
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a lane for each core, under the critical path. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_lanes

        return plot_lanes([self._part], self._run.schedules, ax)

    @public()
    def plot_utilization(self, ax: Axes | None = None) -> Axes:
        """Draw the share of busy cores over time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_utilization

        return plot_utilization([self._part], ax)

    @public()
    def plot_kernels(self, ax: Axes | None = None, *, top: int = 15) -> Axes:
        """Draw the kernels with the most busy time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_kernels

        return plot_kernels([self._part.schedule], self._run.schedules, ax, top)

    def __str__(self) -> str:
        return as_text([*warnings_section(self._figures, Medium.TEXT), *analysis_page(self._figures)])

    def __repr__(self) -> str:
        return f"<Analysis of launch {self._figures.launch}: makespan {self.makespan_us} us>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.notebook import fragment

        return fragment(sections_page(self._figures, Medium.NOTEBOOK))


@public(AnalysisOptions)
def analyze(
    capture: Capture | PathLike | None = None,
    *,
    what_if: Mapping[str, float] | str | Sequence[str] | None = None,
    task: str | int | None = None,
    **options: Unpack[AnalysisOptions],
) -> Analysis:
    """Say where the time of a run went.

    `what_if` maps kernels to the share of their time that they would take, or is the `change` of
    a piece of advice. `task` is the label, the id or the kernel
    of a task whose start is to be explained. `from_time` and `to_time` (text with a unit, or microseconds), or a
    `layer` from 0, clip the figures to that window. `layer_by` names the kernel with which each layer begins.
    The other options are `load`'s.
    """
    inputs, scope = inputs_and_scope(options)
    changes = parse_what_if(what_if)
    run = typical_run_of(capture, inputs).with_layers(scope)
    return Analysis(run, summary_of(run, changes, task, scope))


def summary_of(run: Run, what_if: Changes = (), task: str | int | None = None, scope: Scope = WHOLE_RUN) -> Figures:
    """The run must have the scope's layers already."""
    inquiry = Inquiry(
        launches=run.placed,
        other_runs=run.other_runs,
        group=run.analysed_group,
        ranks=compare_ranks(run.rank_group),
        findings=run.findings,
        what_if=what_if,
        task=task,
    )
    return analysis_of(inquiry, scope)
