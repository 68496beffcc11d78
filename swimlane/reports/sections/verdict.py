"""The answer and what it is about, what is wrong with the capture, and what it cannot tell."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.model.findings import troubles
from swimlane.model.values import Option, Text, Time, Words, joined
from swimlane.reports.findings import findings_page
from swimlane.reports.page import Element, Heading, Medium, Sentences
from swimlane.reports.sections.time import has_several_launches
from swimlane.reports.verdict.doubts import limitations
from swimlane.reports.verdict.sentences import verdict


def section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    subject: list[Words] = []
    if repeats := figures.inquiry.other_runs:
        subject.append(Text("{}, the median of {} runs", repeats.chosen, repeats.count))
    if figures.rank:
        subject.append(figures.rank)
    if has_several_launches(figures):
        longest = "its longest" if figures.rank else "the longest"
        subject.append(Text("launch {}, {} (choose another with {})", figures.launch, longest, Option("launch")))
    if figures.window:
        subject.append(Text("the time from {} to {}", Time(figures.window.start_us), Time(figures.window.end_us)))
    yield Heading(Text("Verdict for {}", joined(subject)) if subject else "Verdict")
    yield Sentences(verdict(figures))


def warnings_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    """For where nothing else shows the warnings and errors."""
    if serious := troubles(figures.findings):
        yield from findings_page(serious)


def findings_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    yield from findings_page(figures.findings)


def limitations_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    if notes := limitations(figures):
        yield Heading("What this capture cannot tell")
        yield Sentences(notes, bulleted=True)
