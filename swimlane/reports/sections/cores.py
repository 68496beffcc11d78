"""How busy each core was."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from swimlane.analysis.figures.cores import CoreUse
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.frames.records import records_frame
from swimlane.reports.page import (
    Element,
    Heading,
    Medium,
    Table,
    number,
    percent,
    whole,
)

if TYPE_CHECKING:
    import pandas as pd


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    rows = [[core.core, whole(core.rows), number(core.busy_us), percent(core.utilization)] for core in figures.cores]
    yield Heading("Cores")
    yield Table(["Core", "Rows", "Busy us", "Utilisation"], rows)


def frame(figures: CaptureFigures) -> pd.DataFrame:
    return records_frame(CoreUse, figures.cores, launch=figures.launch)
