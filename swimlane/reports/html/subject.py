"""What a report is about."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.placed import Placed
from swimlane.reports.html.timeline.panels import Stretch


class ShownRun(Protocol):
    """What a page needs of the pipeline's `Run`."""

    @property
    def title(self) -> str: ...

    @property
    def placed(self) -> Sequence[Placed]: ...

    def arguments_for(self, placed: Placed) -> list[str]: ...


class Subject(NamedTuple):
    """A run, and the figures of one of its launches."""

    run: ShownRun
    figures: Analysis

    @property
    def described(self) -> Placed:
        return next(each for each in self.run.placed if each.launch.number == self.figures.launch)

    @property
    def window(self) -> Stretch | None:
        """If the figures are of a part of the launch. The timeline still holds all of it."""
        span = self.figures.window
        return None if span is None else (round(1000 * span.start_us), round(1000 * span.end_us))
