"""The report: one offline page with the warnings, the answer and the timeline on its first screen."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.comparison.change import Change
from swimlane.analysis.contents.inventory import inventory
from swimlane.analysis.placed import Placed, by_label
from swimlane.model.findings import troubles
from swimlane.model.paths import valid_text
from swimlane.model.values import Count, Text, Time, Words
from swimlane.reports.comparison.captures import comparison_page
from swimlane.reports.html.documents import render
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import (
    Panel,
    Stretch,
    counterpart,
    launches_of,
    panels_of,
    turn_of,
    with_bands,
    with_shifts,
)
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Element, Facts, Heading, Medium, Sentences, Table
from swimlane.reports.sections.contents import SECTIONS, sections_page
from swimlane.reports.sections.time import REMEDIES

_MAX_BYTES = 2_950_000
_LEAST_TIMELINE_BYTES = 200_000


class Subject(NamedTuple):
    """The run that a report is about, and the figures of one of its launches."""

    title: str
    placed: Sequence[Placed]
    figures: Analysis

    @property
    def described(self) -> Placed:
        return next(each for each in self.placed if each.launch.number == self.figures.launch)

    @property
    def window(self) -> Stretch | None:
        """If the figures are of a part of the launch. The timeline still holds all of it."""
        span = self.figures.window
        return None if span is None else (round(1000 * span.start_us), round(1000 * span.end_us))


class Base(NamedTuple):
    """The base side's typical run, and the change from that side."""

    title: str
    placed: Sequence[Placed]
    change: Change


class _LedgerPart(NamedTuple):
    name: str
    time_us: float
    share: float
    remedy: str
    is_limit: bool


def report_html(subject: Subject, base: Base | None = None) -> str:
    figures = subject.figures
    opening = list(sections_page(figures, Medium.REPORT, [each for each in SECTIONS if each.above_timeline]))
    details = list(sections_page(figures, Medium.REPORT, [each for each in SECTIONS if not each.above_timeline]))
    details += [Heading("Capture"), *overview_page(inventory(by_label(subject.placed)[subject.described.label], []))]
    comparison: list[Element] = []
    if base:
        whole_comparison = list(comparison_page(base.change, None))
        conclusion = list(takewhile(lambda element: not isinstance(element, Table), whole_comparison))
        comparison = [*whole_comparison[len(conclusion) :], *_sides(subject, base), *opening]
        opening = [*conclusion, Sentences(list(_scope_of_comparison(subject, base)))]
    page = partial(
        render,
        "report.html",
        title=subject.title,
        subject=list(_subject_line(subject)),
        warnings=troubles(figures.findings),
        opening=opening,
        ledger=[] if base else _ledger_parts(figures),
        comparison=comparison,
        details=details,
    )
    without_timeline = page(timeline="")
    if not (panels := _panels(subject, base)):
        return without_timeline
    room = max(_MAX_BYTES - len(without_timeline.encode()), _LEAST_TIMELINE_BYTES)
    return page(timeline=packed_timeline(panels, room))


def _subject_line(subject: Subject) -> Iterator[str]:
    """What exactly the page describes."""
    recording = subject.described.recording
    if recording.rank:
        yield recording.rank
    yield f"launch {subject.figures.launch}"
    if subject.window:
        since, until = subject.window
        yield f"from {since / 1000:,.2f} to {until / 1000:,.2f} µs"
    yield valid_text(recording.files.records.name)
    yield f"level {recording.setting.level}"
    yield str(Count(subject.figures.rows, "row"))


def _ledger_parts(figures: Analysis) -> list[_LedgerPart]:
    """Always in the ledger's own order, so that two reports can be held side by side."""
    if figures.ledger is None or not figures.makespan_us:
        return []
    times: dict[str, float] = {name: time for name, time in figures.ledger.largest_first() if time}
    return [
        _LedgerPart(name, times[name], times[name] / figures.makespan_us, remedy, is_limit=name == figures.limit)
        for name, remedy in REMEDIES.items()
        if name in times
    ]


def _scope_of_comparison(subject: Subject, base: Base) -> Iterator[Words]:
    """Why the makespan of the comparison is not that of the verdict, where it is not."""
    change = base.change
    if len(change.base.captures) > 1 or len(change.new.captures) > 1:
        yield "These are means. The timeline shows each side's median run, and the verdict describes the new one."
    launches = len(launches_of(subject.placed, subject.described.rank))
    if launches > 1:
        yield Text(
            "A run's makespan here adds up its {launches} launches. The timeline opens on launch {launch} alone, "
            "which takes {time}; the verdict describes that launch.",
            launches=launches,
            launch=subject.figures.launch,
            time=Time(subject.figures.makespan_us),
        )


def _sides(subject: Subject, base: Base) -> Iterator[Element]:
    yield Facts([("Base", ", ".join(base.change.base.captures)), ("New", ", ".join(base.change.new.captures))])
    yield Heading("The new run")
    yield Sentences([f"All that follows describes {valid_text(subject.described.recording.files.records)}."])


def _panels(subject: Subject, base: Base | None) -> list[Panel]:
    """The base run lies above the new one, and starts with it."""
    panels = [
        _described_panel(panel, subject) if panel.is_described else with_bands(panel)
        for panel in panels_of(subject.placed, subject.described)
    ]
    if ranks := subject.figures.ranks:
        late = ["the other ranks wait for it" if ranks.collectives else "it ends last"]
        panels = [replace(each, notes=each.notes + late) if each.rank == ranks.late else each for each in panels]
    if base is None:
        return panels
    compared = counterpart(base.placed, base.change.base.typical_rank or "", turn_of(subject.placed, subject.described))
    base_panels = panels_of(base.placed, compared, start_at=subject.described.schedule.run_start)
    base_panels = [with_shifts(with_bands(panel), base.change.shifts) for panel in base_panels]
    return [
        *(replace(each, is_base=True, title=f"Base: {base.title} {each.title}".strip()) for each in base_panels),
        *(replace(each, title=f"New: {subject.title} {each.title}".strip()) for each in panels),
    ]


def _described_panel(panel: Panel, subject: Subject) -> Panel:
    """In a long run, it keeps the window's rows before any others, and also those that the idle gaps lead to."""
    panel = with_bands(replace(panel, window=subject.window))
    window = [subject.window] if subject.window else []
    gap_ends = [round(1000 * (gap.start_us + gap.duration_us)) for gap in subject.figures.idle_gaps]
    return replace(panel, wanted=[*window, *panel.wanted, *((end, end) for end in gap_ends)])
