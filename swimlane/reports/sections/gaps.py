"""The largest idle gaps, and what each waited for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from swimlane.analysis.figures.cores import IdleGap
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.reports.frames.records import records_frame, spread_waits
from swimlane.reports.page import (
    Element,
    Facts,
    Heading,
    Medium,
    Place,
    micros,
)

if TYPE_CHECKING:
    import pandas as pd


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    shown = figures.idle_gaps
    if shown:
        yield Heading("Largest idle gaps before a kernel")
        facts = [(f"{gap.core} {micros(gap.duration_us)}", _story(gap)) for gap in shown]
        yield Facts(facts, places=[_place(gap) for gap in shown])


def frame(figures: CaptureFigures) -> pd.DataFrame:
    return spread_waits(records_frame(IdleGap, figures.idle_gaps, launch=figures.launch))


def _place(gap: IdleGap) -> Place:
    return Place(gap.start_us, gap.start_us + gap.duration_us, task=gap.next_task, core=gap.core)


def _story(gap: IdleGap) -> str:
    return f"from {micros(gap.start_us)}, until {gap.next_kernel}({gap.next_task}), which {_longest_wait(gap)}"


def _longest_wait(gap: IdleGap) -> str:
    if gap.producer_running_us >= max(gap.waits_us.values(), default=0):
        return f"waited {micros(gap.producer_running_us)} for {gap.waited_for_kernel}({gap.waited_for}) to end"
    cause = max(gap.waits_us, key=gap.waits_us.__getitem__)
    return f"waited {micros(gap.waits_us[cause])}: {CAUSES[cause]}"
