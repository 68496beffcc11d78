"""The report: one offline page with the warnings, the answer and the timeline on its first screen."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.contents.inventory import inventory
from swimlane.analysis.placed import by_label
from swimlane.analysis.units import us
from swimlane.model.findings import troubles
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.paths import valid_text
from swimlane.model.values import Count, Text, Time
from swimlane.reports.html.advice import advice_cards, predicted_panel
from swimlane.reports.html.comparison import Base, comparison_answer, comparison_details, program_changes, with_base
from swimlane.reports.html.documents import render
from swimlane.reports.html.subject import Subject
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import Panel, panels_of, with_bands
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Heading, Medium
from swimlane.reports.sections.advice import advice_section
from swimlane.reports.sections.contents import SECTIONS, sections_page
from swimlane.reports.sections.time import REMEDIES, part_name
from swimlane.reports.verdict.doubts import WITHOUT_GRAPH

_MAX_BYTES = 2_950_000
_LEAST_TIMELINE_BYTES = 200_000


class _LedgerPart(NamedTuple):
    name: str
    title: str
    time_us: float
    share: float
    remedy: str
    is_limit: bool


def report_html(subject: Subject, base: Base | None = None) -> str:
    run, figures = subject
    verdict = list(sections_page(figures, Medium.REPORT, [each for each in SECTIONS if each.above_timeline]))
    details = list(sections_page(figures, Medium.REPORT, [each for each in SECTIONS if not each.above_timeline]))
    details += [Heading("Capture"), *overview_page(inventory(by_label(run.placed)[subject.described.label], []))]
    panels = list(_panels(subject))
    predicted = next((panel for panel in panels if panel.side == "predicted"), None)
    page = partial(
        render,
        "report.html",
        title=run.title,
        subject=list(_subject_line(subject)),
        warnings=troubles(figures.findings),
        program_changes=list(program_changes(base.change)) if base else [],
        opening=comparison_answer(subject, base.change) if base else verdict,
        ledger=[] if base else _ledger_parts(figures),
        lack=_lack_of_graph(figures),
        comparison=[*comparison_details(subject, base.change), *verdict] if base else [],
        advice=list(advice_section(figures, Medium.REPORT)),
        cards=advice_cards(figures, run.arguments_for(subject.described), predicted),
        details=details,
    )
    without_timeline = page(timeline="")
    if not panels:
        return without_timeline
    room = max(_MAX_BYTES - len(without_timeline.encode()), _LEAST_TIMELINE_BYTES)
    return page(timeline=packed_timeline(with_base(panels, subject, base) if base else panels, room))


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


def _lack_of_graph(figures: Analysis) -> Text | None:
    """It stands where the ledger would."""
    if figures.trust.has_graph:
        return None
    is_nameless = UNKNOWN_KERNEL in figures.whole.launch.kernels.names
    return WITHOUT_GRAPH + (" The graph also tells which kernel each row ran." if is_nameless else "")


def _ledger_parts(figures: Analysis) -> list[_LedgerPart]:
    """Always in the ledger's own order, so that two reports can be held side by side."""
    if figures.ledger is None or not figures.makespan_us:
        return []
    times: dict[str, float] = {name: time for name, time in figures.ledger.largest_first() if time}
    return [
        _LedgerPart(
            name,
            part_name(name, figures),
            times[name],
            times[name] / figures.makespan_us,
            remedy,
            is_limit=name == figures.limit,
        )
        for name, remedy in REMEDIES.items()
        if name in times
    ]


def _panels(subject: Subject) -> Iterator[Panel]:
    for plain in panels_of(subject.run.placed, subject.described, subject.run.arguments_for):
        panel = replace(plain, notes=[*plain.notes, *_among_ranks(plain.rank, subject.figures)])
        yield _described_panel(panel, subject) if panel.is_described else with_bands(panel)
        if panel.is_described and (predicted := predicted_panel(subject.figures, panel)):
            yield predicted


def _among_ranks(rank: str, figures: Analysis) -> Iterator[Text]:
    """Only a wait that a collective shows is called one."""
    if figures.ranks is None or figures.inquiry.group is None:
        return
    lateness = figures.inquiry.group.lateness
    if rank == lateness.late:
        waiting = lateness.waiting_for_late
        who = f"{waiting[0]} waits" if len(waiting) == 1 else f"{len(waiting)} ranks wait"
        yield Text("late: {} for it", who) if waiting else Text("late" if lateness.collectives else "it ends last")
    if waited := lateness.waited.get(rank):
        launches = f" over {lateness.launches:,} launches" if lateness.launches > 1 else ""
        yield Text("waits {} in collectives{}", Time(us(waited)), launches)


def _described_panel(panel: Panel, subject: Subject) -> Panel:
    """In a long run, it keeps the window's rows before any others, and also those that the idle gaps lead to."""
    panel = with_bands(replace(panel, window=subject.window))
    window = [subject.window] if subject.window else []
    gap_ends = [round(1000 * (gap.start_us + gap.duration_us)) for gap in subject.figures.idle_gaps]
    return replace(panel, wanted=[*window, *panel.wanted, *((end, end) for end in gap_ends)])
