"""A line for each launch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.analysis import LaunchBrief
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.frames.records import records_frame
from swimlane.reports.page import (
    Column,
    Element,
    Heading,
    Medium,
    Place,
    Table,
    number,
    percent,
    whole,
)

if TYPE_CHECKING:
    import pandas as pd
_LISTED_LAUNCHES = 40
HEADLINE_COLUMNS = (
    Column("Rows", "How many times a kernel was dispatched to a core."),
    Column("Makespan", "From the first kernel's start to the last one's end.", is_time=True),
    Column("AIC", "The share of that time in which the matrix cores are busy."),
    Column("AIV", "The share of that time in which the vector cores are busy."),
)
PATH_COLUMNS = (
    Column("Path tasks", "The time in which a kernel of the critical path runs.", is_time=True),
    Column("Path waits", "The time in which the critical path waits.", is_time=True),
)
_HEADER = (
    Column("Launch", "Its number for --launch, and its rank."),
    *HEADLINE_COLUMNS,
    Column("Work bound", "The busy time for each core: no schedule is shorter.", is_time=True),
    Column("Dep. bound", "The longest chain of dependencies: no schedule is shorter.", is_time=True),
    *PATH_COLUMNS,
)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    if not has_several_launches(figures):
        return
    launches = figures.launches
    longest = sorted(launches, key=lambda brief: -(brief.makespan_us or 0))[:_LISTED_LAUNCHES]
    selection = f", the {len(longest)} longest of {len(launches)}" if len(longest) < len(launches) else ""
    yield Heading(f"Launches{selection} (times in us)")
    shown = sorted(longest, key=lambda brief: brief.launch)
    places = [Place(launch=brief.launch, rank=brief.rank) for brief in shown]
    yield Table(_HEADER, [_cells(brief) for brief in shown], places=places)


def frame(figures: CaptureFigures) -> pd.DataFrame:
    briefs = figures.launches
    return (
        records_frame(LaunchBrief, briefs)
        .drop(columns=["utilization", "bounds"])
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
