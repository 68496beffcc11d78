"""The answer, and which rank and launch it is about."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.reports.page import (
    Element,
    Heading,
    Medium,
    Sentences,
    micros,
)
from swimlane.reports.sections.time import has_several_launches
from swimlane.reports.verdict.sentences import verdict


def section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    subject = []
    if figures.rank:
        subject.append(figures.rank)
    if has_several_launches(figures):
        subject.append(f"launch {figures.launch}, the longest (choose another with --launch)")
    if figures.window:
        subject.append(f"the time from {micros(figures.window.start_us)} to {micros(figures.window.end_us)}")
    yield Heading(f"Verdict for {', '.join(subject)}" if subject else "Verdict")
    yield Sentences(verdict(figures))
