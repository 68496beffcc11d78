"""The critical path: its tasks, and its waits by cause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.figures.launch_figures import PathStep
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.schedule.waits import CAUSES
from swimlane.reports.frames.records import records_frame, spread_waits
from swimlane.reports.page import (
    Element,
    Facts,
    Heading,
    Medium,
    Table,
    counted,
    number,
    percent,
    time_and_share,
)

if TYPE_CHECKING:
    import pandas as pd
_TOP_FAMILIES = 5


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    path = figures.critical_path
    if path.waits_us is None:
        return
    yield Heading(f"Critical path: {counted(len(path.steps), 'task')}")
    yield Facts(list(_facts(figures, path.waits_us)))
    if medium is Medium.VERBOSE:
        header = ["Task", "Kernel", "After", "Waits", "Start us", "Wait us", "Compute us"]
        yield Table(header, [_cells(step) for step in path.steps], text_columns=4)


def frame(figures: CaptureFigures) -> pd.DataFrame:
    steps = figures.critical_path.steps
    table = spread_waits(records_frame(PathStep, steps, launch=figures.launch))
    return table.assign(task_id=np.array([int(step.task_id) for step in steps], np.uint64))


def _facts(figures: CaptureFigures, waits_us: dict[str, float]) -> Iterator[tuple[str, str]]:
    def share(time: float | None) -> str:
        return time_and_share(time, figures.makespan_us)

    path = figures.critical_path
    families = ", ".join(f"{each.family} {percent(each.share)}" for each in path.families[:_TOP_FAMILIES])
    yield "Tasks", f"{share(path.compute_us)}: {families}"
    links = f"{share(path.wait_after_producer_us)} after a producer, {share(path.wait_after_core_us)} after a core"
    if path.wait_at_start_us:
        links += f", {share(path.wait_at_start_us)} at the start"
    yield "Waits", f"{share(path.wait_us)}: {links}"
    for cause, time in waits_us.items():
        if time:
            yield f"  {CAUSES[cause]}", share(time)
    if path.between_blocks_us:
        yield "Between blocks", f"{share(path.between_blocks_us)} of the tasks' time"
    if figures.tuning:
        gains = (f"{each.family} {number(each.change_pct, 1, signed=True)}%" for each in figures.tuning)
        yield "At half their time", ", ".join(gains)


def _cells(step: PathStep) -> list[str]:
    causes = "; ".join(f"{CAUSES[cause]} {number(time)}" for cause, time in step.waits_us.items() if time)
    times = (step.start_us, step.wait_us, step.compute_us)
    return [step.task, step.kernel, step.after, causes, *map(number, times)]
