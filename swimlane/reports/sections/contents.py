"""What an analysis holds: its sections in the order of reading, and its DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.reports.page import Element, Medium, Page
from swimlane.reports.sections import (
    advice,
    caveats,
    cores,
    gaps,
    kernels,
    launches,
    layers,
    path,
    ranks,
    scheduler,
    stages,
    task,
    time,
    verdict,
    what_if,
)

if TYPE_CHECKING:
    import pandas as pd


class Section(NamedTuple):
    write: Callable[[CaptureFigures, Medium], Page]
    media: Medium = Medium.TEXT | Medium.VERBOSE | Medium.NOTEBOOK | Medium.REPORT
    above_timeline: bool = False  # in the HTML report


SECTIONS = (
    Section(caveats.warnings_section, Medium.NOTEBOOK),
    Section(ranks.section),
    Section(verdict.section, above_timeline=True),
    Section(advice.section),
    Section(task.section, Medium.TEXT | Medium.VERBOSE | Medium.ONE_TASK | Medium.NOTEBOOK),
    Section(what_if.section, Medium.TEXT | Medium.VERBOSE | Medium.ONE_TASK | Medium.NOTEBOOK),
    Section(launches.section),
    Section(time.section),
    Section(layers.section),
    Section(stages.section),
    Section(path.section),
    Section(kernels.section),
    Section(scheduler.section, Medium.VERBOSE | Medium.REPORT),
    Section(gaps.section, Medium.VERBOSE | Medium.REPORT),
    Section(cores.section, Medium.VERBOSE),
    Section(caveats.findings_section, Medium.REPORT),
    Section(caveats.limitations_section, Medium.ALL),
)


def sections_page(figures: CaptureFigures, medium: Medium, sections: Sequence[Section] = SECTIONS) -> Iterator[Element]:
    for section in sections:
        if medium in section.media:
            yield from section.write(figures, medium)


def analysis_page(figures: CaptureFigures, *, verbose: bool = False) -> Iterator[Element]:
    """What `swimlane analyze` prints."""
    if verbose:
        return sections_page(figures, Medium.VERBOSE)
    return sections_page(figures, Medium.ONE_TASK if figures.task else Medium.TEXT)


class AnalysisFrames:
    """The DataFrames of `swimlane.Analysis`. `Analysis.export` writes each of them."""

    def __init__(self, figures: CaptureFigures, schedule: Schedule) -> None:
        self._figures = figures
        self._schedule = schedule

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each kernel, the busiest first."""
        return kernels.frame(self._figures)

    @cached_property
    def stages(self) -> pd.DataFrame:
        """A line for each stage of the run, or of its typical layer."""
        return stages.frame(self._figures)

    @cached_property
    def layers(self) -> pd.DataFrame:
        """A line for each layer; an outlier has its excess and the kernel behind it."""
        return layers.frame(self._figures)

    @cached_property
    def cores(self) -> pd.DataFrame:
        """A line for each launched core."""
        return cores.frame(self._figures)

    @cached_property
    def critical_path(self) -> pd.DataFrame:
        """A line for each row of the critical path, with its wait by cause."""
        return path.frame(self._figures)

    @cached_property
    def idle_gaps(self) -> pd.DataFrame:
        """The largest idle gaps, and what each waited for."""
        return gaps.frame(self._figures)

    @cached_property
    def threads(self) -> pd.DataFrame:
        """A line for each scheduler thread and kind of phase."""
        return scheduler.frame(self._figures)

    @cached_property
    def launches(self) -> pd.DataFrame:
        """A line for each launch, with its rank."""
        return launches.frame(self._figures)

    @cached_property
    def task_waits(self) -> pd.DataFrame:
        """A line for each timed task: its last producer, its wait by cause, and its slack."""
        from swimlane.reports.frames.task_waits import task_waits_frame

        frame = task_waits_frame(self._schedule)
        if window := self._figures.window:
            starts_within = frame["start_us"].between(window.start_us, window.end_us, inclusive="left")
            return frame.loc[starts_within].reset_index(drop=True)
        return frame

    def _frames(self) -> dict[str, pd.DataFrame]:
        names = [name for name, member in vars(AnalysisFrames).items() if isinstance(member, cached_property)]
        return {name: getattr(self, name) for name in names}
