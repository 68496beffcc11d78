"""The critical path: its rows, and its waits by cause."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.figures.path import PathStep
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.reports.frames.records import records_frame, spread_waits
from swimlane.reports.page import (
    Column,
    Element,
    Facts,
    Heading,
    Medium,
    Place,
    Table,
    counted,
    micros,
    number,
    percent,
    time_and_share,
)

if TYPE_CHECKING:
    import pandas as pd

_TOP_FAMILIES = 4
_HEADER = (
    Column("Task", "The task of this row."),
    Column("Kernel", "The kernel that this row ran."),
    Column("Core", "Where it ran."),
    Column("After", "What held it last: its producer, the row before it on a core, or its submission."),
    Column("Waits", "The wait before it, by cause, in microseconds."),
    Column("Start us", "When it started.", is_time=True),
    Column("Wait us", "From the end of the row before it on the path.", is_time=True),
    Column("Compute us", "How long it ran.", is_time=True),
)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    path = figures.critical_path
    if path.waits_us is None:
        return
    extent = f"{counted(len(path.steps), 'row')} of {counted(path.task_count or 0, 'task')}"
    yield Heading(f"Critical path: {'one wait' if figures.window and not path.compute_us else extent}")
    facts = list(_facts(figures, path.waits_us))
    if medium.lists_everything:
        facts += _details(figures)
    yield Facts(facts, places=[Place(path=True)] * len(facts))
    if medium.lists_everything:
        places = [
            Place(step.start_us - step.wait_us, step.end_us, task=step.task, core=step.core) for step in path.steps
        ]
        yield Table(_HEADER, [_cells(step) for step in path.steps], text_columns=5, places=places)


def frame(figures: CaptureFigures) -> pd.DataFrame:
    steps = figures.critical_path.steps
    table = spread_waits(records_frame(PathStep, steps, launch=figures.launch))
    return table.assign(task_id=np.array([int(step.task_id) for step in steps], np.uint64))


def _facts(figures: CaptureFigures, waits_us: dict[str, float]) -> Iterator[tuple[str, str]]:
    path = figures.critical_path
    families = ", ".join(f"{each.family} {percent(each.share)}" for each in path.families[:_TOP_FAMILIES])
    yield "Kernels", f"{time_and_share(path.compute_us, figures.makespan_us)}: {families or 'none'}"
    largest_first = dict(sorted(waits_us.items(), key=lambda item: -item[1]))
    yield "Waits", f"{time_and_share(path.wait_us, figures.makespan_us)}: {_causes(largest_first, micros) or 'none'}"


def _details(figures: CaptureFigures) -> Iterator[tuple[str, str]]:
    path = figures.critical_path
    kinds_of_wait = {
        "  after a producer": path.wait_after_producer_us,
        "  after a core": path.wait_after_core_us,
        "  after neither": path.wait_at_start_us,
        "  once the task had begun": path.between_blocks_us,
    }
    for label, time in kinds_of_wait.items():
        if time:
            yield label, time_and_share(time, figures.makespan_us)
    if figures.tuning:
        gains = (f"{each.family} {number(each.change_pct, 1, signed=True)}%" for each in figures.tuning)
        yield "At half their time", ", ".join(gains)


def _cells(step: PathStep) -> list[str]:
    times = (step.start_us, step.wait_us, step.compute_us)
    return [step.task, step.kernel, step.core, step.after, _causes(step.waits_us, number), *map(number, times)]


def _causes(waits_us: dict[str, float], written: Callable[[float], str]) -> str:
    return "; ".join(f"{CAUSES[cause]} {written(time)}" for cause, time in waits_us.items() if time)
