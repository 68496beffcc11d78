"""The topics of an analysis, in the order of reading. Each lists its own sections and DataFrames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from inspect import getmembers
from typing import TYPE_CHECKING

from swimlane.analysis.analysis import Analysis
from swimlane.reports.page import Element, Medium
from swimlane.reports.sections import advice, kernels, layers, path, ranks, scheduler, task, time, verdict
from swimlane.reports.sections.section import Section

if TYPE_CHECKING:
    import pandas as pd


SECTIONS = (
    Section(verdict.warnings_section, Medium.NOTEBOOK),
    Section(ranks.section),
    Section(verdict.section, above_timeline=True),
    Section(advice.advice_section, Medium.TEXT | Medium.VERBOSE | Medium.NOTEBOOK),
    Section(advice.leverage_section),
    Section(kernels.tuning_section),
    Section(task.section, Medium.TEXT | Medium.VERBOSE | Medium.ONE_TASK | Medium.NOTEBOOK),
    Section(advice.what_if_section, Medium.TEXT | Medium.VERBOSE | Medium.ONE_TASK | Medium.NOTEBOOK),
    *time.SECTIONS,
    *layers.SECTIONS,
    *path.SECTIONS,
    *kernels.SECTIONS,
    *scheduler.SECTIONS,
    Section(verdict.findings_section, Medium.REPORT),
    Section(verdict.limitations_section, Medium.ALL),
)
BRIEF_SECTIONS = (
    Section(verdict.section),
    Section(advice.advice_section),
    Section(advice.leverage_section),
    Section(kernels.tuning_section),
    Section(time.ledger_section),
    Section(verdict.limitations_section),
)


def sections_page(figures: Analysis, medium: Medium, sections: Sequence[Section] = SECTIONS) -> Iterator[Element]:
    for section in sections:
        if medium in section.media:
            yield from section.write(figures, medium)


def analysis_page(figures: Analysis, *, verbose: bool = False, brief: bool = False) -> Iterator[Element]:
    """What `swimlane analyze` prints."""
    if brief:
        return sections_page(figures, Medium.TEXT, BRIEF_SECTIONS)
    if verbose:
        return sections_page(figures, Medium.VERBOSE)
    return sections_page(figures, Medium.ONE_TASK if figures.task else Medium.TEXT)


class AnalysisFrames(
    time.TimeFrames, layers.LayerFrames, path.PathFrames, kernels.KernelFrames, scheduler.SchedulerFrames
):
    """The DataFrames of `swimlane.Analysis`."""

    def _frames(self) -> dict[str, pd.DataFrame]:
        properties = getmembers(AnalysisFrames, lambda member: isinstance(member, cached_property))
        return {name: getattr(self, name) for name, _ in properties}
