"""What a topic's module offers: its `SECTIONS` of the pages, and its DataFrames as a subclass of `Frames`."""

from collections.abc import Callable
from typing import NamedTuple

from swimlane.analysis.analysis import Analysis
from swimlane.reports.page import Medium, Page


class Section(NamedTuple):
    """`write` yields nothing if it has nothing to say."""

    write: Callable[[Analysis, Medium], Page]
    media: Medium = Medium.TEXT | Medium.VERBOSE | Medium.NOTEBOOK | Medium.REPORT
    above_timeline: bool = False  # in the HTML report


class Frames:
    """Each `cached_property` of a subclass is a DataFrame of `swimlane.Analysis`, and a file of its `export`."""

    def __init__(self, figures: Analysis) -> None:
        self._figures = figures
