"""The loaded capture."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from swimlane.api import tables
from swimlane.api.arguments import public
from swimlane.model.defaults import PERFETTO_UI
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind
from swimlane.model.values import Option
from swimlane.pipeline.options import (
    AS_FOUND,
    InputOptions,
    Inputs,
    PathLike,
    TraceOptions,
    as_path,
    parse_drawing,
    parse_inputs,
)
from swimlane.pipeline.run import Run, load_run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from typing_extensions import Unpack

    from swimlane.reports.html.notebook import LiveView
    from swimlane.viewer.ui import PerfettoButton


class Capture:
    """One run, as `swimlane.load` returns it. Times are microseconds, and task ids are exact `uint64`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def path(self) -> Path:
        """The records file; for several ranks, their folder."""
        recording = self._run.recordings[0]
        return self._run.path if recording.label else recording.files.records

    @property
    def generation(self) -> str:
        """`R1` to `R6`."""
        return self._run.recordings[0].setting.generation

    @property
    def level(self) -> int:
        """The profiling level, 1 to 4."""
        return self._run.recordings[0].setting.level

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the capture or limits it, worst first."""
        return tables.findings(self._run.findings)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A line for each dispatch to a core."""
        return self._frame("rows")

    @cached_property
    def damaged_rows(self) -> pd.DataFrame:
        """The rows that have no usable kernel time or no task, and so are not in `rows`."""
        return self._frame("damaged_rows")

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """A line for each task, with or without rows."""
        return self._frame("tasks")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """A line for each distinct dependency."""
        return self._frame("edges")

    @cached_property
    def phases(self) -> pd.DataFrame:
        """A line for each record of the scheduler, the orchestrator and the host."""
        return self._frame("phases")

    @cached_property
    def counters(self) -> pd.DataFrame:
        """A line for each row that has hardware counters, with a column for each counter."""
        return self._frame("counters")

    def info(self) -> dict[str, Any]:
        """What `swimlane info --json` prints."""
        return as_json_value(self._run.inventory)

    @public()
    def export(self, folder: PathLike, format: str = "csv") -> list[Path]:
        """Write the tables as `rows.csv` and so on; `format` is `csv` or `parquet`."""
        from swimlane.pipeline.export import export_tables

        names = ["rows", "tasks", "edges", "phases"]
        names += [name for name in ("damaged_rows", "counters") if len(getattr(self, name))]
        return export_tables({name: getattr(self, name) for name in names}, as_path(folder), format, self._run.inputs)

    @public()
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a lane for each core. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_lanes

        return plot_lanes(self._run.placed, self._run.schedules, ax)

    @public()
    def plot_utilization(self, ax: Axes | None = None) -> Axes:
        """Draw the share of busy cores over time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_utilization

        return plot_utilization(self._run.placed, ax)

    @public()
    def plot_kernels(self, ax: Axes | None = None, *, top: int = 15) -> Axes:
        """Draw the kernels with the most busy time. Needs the `plot` extra."""
        from swimlane.reports.plots import plot_kernels

        return plot_kernels(self._run.schedules, self._run.schedules, ax, top)

    @public(TraceOptions)
    def open_in_perfetto(self, *, ui_url: str = PERFETTO_UI, **options: Unpack[TraceOptions]) -> PerfettoButton:
        """A button for a notebook. It carries the trace, so it works with a remote kernel. Options are `convert`'s."""
        from swimlane.viewer.ui import perfetto_button

        return perfetto_button(self._run, ui_url, parse_drawing(options))

    def __repr__(self) -> str:
        rows = sum(len(schedule.launch.rows) for schedule in self._run.schedules)
        codes = {finding.code for recording in self._run.recordings for finding in recording.findings}
        origin = "predicted" if FindingKind.PREDICTED.code in codes else self.generation
        return f"<Capture {str(self.path)!r}: {origin}, level {self.level}, {rows:,} rows>"

    def _repr_html_(self) -> str:
        return self._view().html

    def _ipython_display_(self) -> None:
        from swimlane.reports.html.notebook import display

        display(repr(self), self._view)

    def _view(self) -> LiveView:
        from swimlane.reports.html.notebook import capture_view

        return capture_view(self._run.inventory, self._run.placed, self._run.arguments_for)

    def _frame(self, name: str) -> pd.DataFrame:
        from swimlane.reports.capture_frames import capture_frame

        return capture_frame(name, self._run.placed)


@public(InputOptions)
def load(path: PathLike | None = None, **options: Unpack[InputOptions]) -> Capture:
    """Read a records file of any generation, or its folder, or a folder of ranks.

    Without a path, take the newest capture under `outputs/` or `build_output/`. The graph and the kernel names are
    found nearby unless `deps_json`, `func_names` or `kernel_config` name them. `launch` keeps one launch, from 0,
    and `rank` one chip. `collectives` are kernels that all ranks leave together, besides those with a usual name.
    `pmu` names the hardware counters, also those of another run, and `source` the program's entry file or folder.
    """
    return Capture(load_run(path, parse_inputs(options)))


def run_of(capture: Capture | PathLike | None, inputs: Inputs = AS_FOUND) -> Run:
    """What lies behind a capture or a path."""
    if not isinstance(capture, Capture):
        return load_run(capture, inputs)
    if inputs.given:
        raise SwimlaneError(f"The capture is already loaded; give {Option(inputs.given[0])} to swimlane.load.")
    return capture._run


def typical_run_of(capture: Capture | PathLike | None, inputs: Inputs) -> Run:
    """The same, but a folder of repeats stands for its median run."""
    from swimlane.pipeline.repeats import load_typical

    return run_of(capture, inputs) if isinstance(capture, Capture) else load_typical(capture, inputs)


def as_record(result: msgspec.Struct) -> tables.Record:
    return tables.Record(as_json_value(result))


def as_json_value(result: msgspec.Struct) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(result), type=dict[str, Any])
