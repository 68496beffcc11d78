"""What is wrong with the capture, and what it cannot tell."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.model.findings import troubles
from swimlane.reports.findings import findings_page
from swimlane.reports.page import (
    Element,
    Heading,
    Medium,
    Sentences,
)
from swimlane.reports.verdict.doubts import limitations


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
