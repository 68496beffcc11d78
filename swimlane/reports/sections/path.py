"""The critical path: its rows, and its waits by cause."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.path import PathStep, ValueRead
from swimlane.analysis.schedule.critical_path import CAUSES, causes_that_took_time
from swimlane.analysis.schedule.staging import Staging
from swimlane.model.values import US, Count, Number, Share, Text, Time, Words, joined, listed, time_with_share
from swimlane.reports.page import Cell, Column, Element, Fact, Facts, Heading, Medium, Place, Table
from swimlane.reports.record_frames import records_frame, spread_waits
from swimlane.reports.sections.section import Frames, Section

if TYPE_CHECKING:
    import pandas as pd

_TOP_FAMILIES = 4
_LISTED_KERNELS = 3
_STEP_COLUMNS = (
    Column("Task", "The task of this row."),
    Column("Kernel", "The kernel that this row ran."),
    Column("Core", "Where it ran."),
    Column("After", "What held it last: its producer, the row before it on a core, its submission, or a value."),
)
_STAGED = Column("Staged", "Whether its task's rows were dispatched early, to wait on their cores.")
_UNFLAGGED = Column("Producers without the flag", "They lack allow_early_resolve, so its task cannot be staged.")
_WAITS = Column("Waits", "The wait before it, by cause, in microseconds.")
_TIME_COLUMNS = (
    Column(Text("Start{}", US), "When it started."),
    Column(Text("Compute{}", US), "How long it ran."),
    Column(Text("Wait{}", US), "From the end of the row before it on the path."),
)


def _path(figures: Analysis, medium: Medium) -> Iterator[Element]:
    path = figures.critical_path
    if path.waits_us is None:
        return
    extent = f"{Count(len(path.steps), 'row')} of {Count(path.task_count or 0, 'task')}"
    yield Heading(f"Critical path: {'one wait' if figures.window and not path.compute_us else extent}")
    facts = list(_facts(figures, causes_that_took_time(path.waits_us)))
    if medium.lists_everything:
        facts += _details(figures)
    if path.value_reads:
        facts.append(("Value reads", _reads(path.value_reads)))
    yield Facts(facts, places=[Place(path=True)] * len(facts))
    if medium.lists_everything:
        yield _table(path.steps, has_room=medium is Medium.REPORT)


def _table(steps: list[PathStep], *, has_room: bool) -> Table:
    """With room, each cause of waits has a column. A column of which the capture tells nothing is left out."""
    texts: dict[Column, list[Cell]] = {
        _STAGED: [_staged(step.staging) for step in steps],
        _UNFLAGGED: [_unflagged(step.staging) for step in steps],
        _WAITS: [None if has_room else _causes(step.waits_us, Number) for step in steps],
    }
    texts = {column: cells for column, cells in texts.items() if any(cell is not None for cell in cells)}
    causes = [cause for cause in CAUSES if has_room and any(step.waits_us.get(cause) for step in steps)]
    cause_columns = [Column(CAUSES[cause], "A part of the wait.") for cause in causes]
    rows: list[list[Cell]] = [
        [
            *(step.task, step.kernel, step.core, f"value of {step.value_of}" if step.value_of else step.after),
            *(cells[at] for cells in texts.values()),
            *map(Time, (step.start_us, step.compute_us, step.wait_us)),
            *(Time(step.waits_us[cause]) if step.waits_us.get(cause) else "" for cause in causes),
        ]
        for at, step in enumerate(steps)
    ]
    places = [Place(step.start_us - step.wait_us, step.end_us, task=step.task, core=step.core) for step in steps]
    header = [*_STEP_COLUMNS, *texts, *_TIME_COLUMNS, *cause_columns]
    return Table(header, rows, text_columns=len(_STEP_COLUMNS) + len(texts), places=places)


def _staged(staging: Staging) -> str | None:
    if staging.staged == "partial":
        return f"{staging.staged_rows} of {staging.rows}"
    return staging.staged and ("yes" if staging.staged == "full" else "no")


def _unflagged(staging: Staging) -> Words | None:
    kernels = staging.unflagged_kernels
    return None if kernels is None else listed(kernels, most=_LISTED_KERNELS) if kernels else ""


def _facts(figures: Analysis, waits_us: dict[str, float]) -> Iterator[Fact]:
    path = figures.critical_path
    families = joined(Text("{} {}", each.family, Share(each.share)) for each in path.families[:_TOP_FAMILIES])
    yield "Kernels", Text("{}: {}", time_with_share(path.compute_us, figures.makespan_us), families or "none")
    causes = _causes(dict(sorted(waits_us.items(), key=lambda item: -item[1])), Time)
    yield "Waits", Text("{}: {}", time_with_share(path.wait_us, figures.makespan_us), causes or "none")


def _reads(reads: list[ValueRead]) -> Text:
    longest = max(reads, key=lambda read: read.end_us - read.start_us)
    pause = Time(longest.end_us - longest.start_us)
    waits = "seems to wait" if longest.is_guess else "waits"
    story = Text("the orchestrator {} {} for the value of {}({})", waits, pause, longest.kernel, longest.task)
    story += f", the longest of {len(reads):,} such waits" if len(reads) > 1 else ""
    return story + ("; it does if the program reads that with pl.read" if longest.is_guess else "")


def _details(figures: Analysis) -> Iterator[Fact]:
    path = figures.critical_path
    kinds_of_wait = {
        "  after a producer": path.wait_after_producer_us,
        "  after a core": path.wait_after_core_us,
        "  after a submission or the start": path.wait_at_start_us,
        "  of all these, between blocks": path.between_blocks_us,
    }
    for label, time in kinds_of_wait.items():
        if time:
            yield label, time_with_share(time, figures.makespan_us)


def _causes(waits_us: dict[str, float], written: Callable[[float], Words]) -> Text:
    return joined((Text("{} {}", CAUSES[cause], written(time)) for cause, time in waits_us.items()), "; ")


SECTIONS = (Section(_path),)


class PathFrames(Frames):
    @cached_property
    def critical_path(self) -> pd.DataFrame:
        """A line for each row of the critical path, with its wait by cause and whether its task was staged."""
        steps = self._figures.critical_path.steps
        table = spread_waits(records_frame(PathStep, steps, launch=self._figures.launch))
        totals = self._figures.critical_path.waits_us or {}
        table = table.assign(**{f"{cause}_us": np.nan for cause, time in totals.items() if time is None})
        staging = records_frame(Staging, [step.staging for step in steps])
        ids = np.array([int(step.task_id) for step in steps], np.uint64)
        return table.drop(columns="staging").assign(task_id=ids).join(staging)

    @cached_property
    def task_waits(self) -> pd.DataFrame:
        """A line for each timed task: its last producer, its wait by cause, and its slack."""
        from swimlane.reports.capture_frames import task_waits_frame

        frame = task_waits_frame(self._figures.whole)
        if window := self._figures.window:
            starts_within = frame["start_us"].between(window.start_us, window.end_us, inclusive="left")
            return frame.loc[starts_within].reset_index(drop=True)
        return frame
