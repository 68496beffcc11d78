"""Why a run is slow."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swimlane.analysis.runs.capture_figures import CaptureFigures, summarize
from swimlane.api.capture import Capture, as_json_value, run_of
from swimlane.model.findings import Finding
from swimlane.pipeline.arguments import InputOptions, PathLike, as_path
from swimlane.pipeline.run import Run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from typing_extensions import Unpack


class Analysis:
    """What `swimlane.analyze` returns. With several launches, it describes the longest; `launches` has each."""

    def __init__(self, run: Run, summary: CaptureFigures) -> None:
        self._summary = summary
        self._part = next(part for part in run.parts if part.schedule.launch.number == summary.launch)

    @property
    def verdict(self) -> list[str]:
        """The answer, in a few sentences."""
        return list(self._summary.verdict)

    @property
    def findings(self) -> list[Finding]:
        """Those of the capture."""
        return list(self._summary.findings)

    @property
    def makespan_us(self) -> float | None:
        """First kernel start to last kernel end."""
        return self._summary.makespan_us

    @property
    def utilization(self) -> dict[str, float | None]:
        """The busy share of the `aic` and the `aiv` cores."""
        return as_json_value(self._summary.utilization)

    @property
    def bounds(self) -> dict[str, Any]:
        """`work_us`, `dependency_us`, and the `max_saving_us` that they leave."""
        return as_json_value(self._summary.bounds)

    @property
    def what_if(self) -> dict[str, Any] | None:
        """The estimated `makespan_us` and `change_pct`, if `what_if` was given."""
        return as_json_value(self._summary.what_if) if self._summary.what_if else None

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each kernel, the busiest first."""
        return self._frame("kernels")

    @cached_property
    def cores(self) -> pd.DataFrame:
        """A line for each core that has rows."""
        return self._frame("cores")

    @cached_property
    def critical_path(self) -> pd.DataFrame:
        """A line for each task of the observed path, with its wait by cause."""
        return self._frame("critical_path")

    @cached_property
    def task_waits(self) -> pd.DataFrame:
        """A line for each timed task: its last producer, its wait by cause, and its slack."""
        from swimlane.reports.analysis_frames import waits_frame

        return waits_frame(self._part.schedule)

    @cached_property
    def idle_gaps(self) -> pd.DataFrame:
        """The largest idle gaps, and what each waited for."""
        return self._frame("idle_gaps")

    @cached_property
    def threads(self) -> pd.DataFrame:
        """A line for each scheduler thread and kind of phase."""
        return self._frame("threads")

    @cached_property
    def launches(self) -> pd.DataFrame:
        """A line for each launch, with its rank."""
        return self._frame("launches")

    def to_dict(self) -> dict[str, Any]:
        """Every figure: what `swimlane analyze --json` prints."""
        return as_json_value(self._summary)

    def export(self, folder: PathLike, format: str = "csv") -> list[Path]:
        """Write the tables as `kernels.csv` and so on; `format` is `csv` or `parquet`."""
        from swimlane.pipeline.export import export_tables

        tables = {
            name: getattr(self, name)
            for name in ("kernels", "cores", "critical_path", "idle_gaps", "threads", "launches", "task_waits")
        }
        return export_tables(tables, as_path(folder), format)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a lane for each core, under the critical path. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_lanes

        return plot_lanes([self._part], ax)

    def plot_utilization(self, ax: Axes | None = None) -> Axes:
        """Draw the share of busy cores over time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_utilization

        return plot_utilization([self._part], ax)

    def plot_kernels(self, ax: Axes | None = None, *, top: int = 15) -> Axes:
        """Draw the kernels with the most busy time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_kernels

        return plot_kernels([self._part.schedule], ax, top)

    def __str__(self) -> str:
        from swimlane.reports.analysis import analysis_page, troubles_page
        from swimlane.reports.text import as_text

        return as_text([*troubles_page(self._summary), *analysis_page(self._summary)])

    def __repr__(self) -> str:
        return f"<Analysis of launch {self._summary.launch}: makespan {self.makespan_us} us>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html import analysis_fragment

        return analysis_fragment(self._summary)

    def _frame(self, name: str) -> pd.DataFrame:
        from swimlane.reports.analysis_frames import analysis_frame

        return analysis_frame(name, self._summary)


def analyze(
    capture: Capture | PathLike | None = None,
    *,
    what_if: Mapping[str, float] | None = None,
    task: str | int | None = None,
    **options: Unpack[InputOptions],
) -> Analysis:
    """Say where the time of a run went.

    `what_if` maps kernels to the share of their time that they would take; `task` is the label or id of a task
    whose start is to be explained. The other options are `load`'s.
    """
    run = run_of(capture, options)
    return Analysis(run, summary_of(run, what_if, task))


def summary_of(run: Run, what_if: Mapping[str, float] | None = None, task: str | int | None = None) -> CaptureFigures:
    return summarize(run.by_rank, run.findings, factors=what_if, task=task)
