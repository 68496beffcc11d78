"""A line for each launch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.runs.capture_figures import CaptureFigures, LaunchBrief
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
_LISTED_LAUNCHES = 40
_HEADER = ("Launch", "Rows", "Makespan", "AIC", "AIV", "Work bound", "Dep. bound", "Path tasks", "Path waits")


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    if not has_several_launches(figures):
        return
    launches = figures.launches
    longest = sorted(launches, key=lambda brief: -(brief.makespan_us or 0))[:_LISTED_LAUNCHES]
    selection = f", the {len(longest)} longest of {len(launches)}" if len(longest) < len(launches) else ""
    yield Heading(f"Launches{selection} (times in us)")
    yield Table(_HEADER, [_cells(brief) for brief in sorted(longest, key=lambda brief: brief.launch)])


def frame(figures: CaptureFigures) -> pd.DataFrame:
    briefs = figures.launches
    return (
        records_frame(LaunchBrief, briefs)
        .drop(columns=["utilization", "bounds", "verdict"])
        .assign(
            utilization_aic=np.array([brief.utilization.aic for brief in briefs], float),
            utilization_aiv=np.array([brief.utilization.aiv for brief in briefs], float),
            work_us=np.array([brief.bounds.work_us for brief in briefs], float),
            dependency_us=np.array([brief.bounds.dependency_us for brief in briefs], float),
        )
    )


def has_several_launches(figures: CaptureFigures) -> bool:
    """More than one for each rank."""
    ranks = len(figures.ranks.lines) if figures.ranks else 1
    return len(figures.launches) > ranks


def _cells(brief: LaunchBrief) -> list[str]:
    times = (brief.bounds.work_us, brief.bounds.dependency_us, brief.critical_compute_us, brief.critical_wait_us)
    return [
        f"{brief.launch} {brief.rank or ''}".strip(),
        whole(brief.rows),
        number(brief.makespan_us),
        percent(brief.utilization.aic),
        percent(brief.utilization.aiv),
        *map(number, times),
    ]
