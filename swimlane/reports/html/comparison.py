"""What `--base` adds to the report: the change of the program, the answer, its tables, and the base's panels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from swimlane.analysis.comparison.change import MeasuredChange, Side
from swimlane.model.paths import valid_text
from swimlane.model.values import Count, Text, Time, Words
from swimlane.reports.comparison.captures import answer_section, table_sections
from swimlane.reports.comparison.structure import change_words
from swimlane.reports.html.subject import ShownRun, Subject
from swimlane.reports.html.timeline.panels import (
    Panel,
    counterpart,
    launches_of,
    panels_of,
    turn_of,
    with_bands,
    with_shifts,
)
from swimlane.reports.page import Element, Facts, Heading, Place, Sentences

_CHANGES_ON_TOP = 5  # more would push the timeline off the first screen


class Base(NamedTuple):
    """The base side's typical run, and the change from that side."""

    run: ShownRun
    change: MeasuredChange


def program_changes(change: MeasuredChange) -> Iterator[Element]:
    """The first few; `comparison_details` has the others."""
    if not change.structure or change.is_of_different_programs:
        return
    yield Heading("What changed in the program")
    yield _listed(change, slice(_CHANGES_ON_TOP))
    if others := change.structure[_CHANGES_ON_TOP:]:
        yield Sentences([f"Under the timeline: {Count(len(others), 'more change')}."])


def _listed(change: MeasuredChange, part: slice) -> Sentences:
    shown = change.structure[part]
    places = [Place(kernels=[each.kernel]) for each in shown]
    return Sentences(list(map(change_words, shown)), bulleted=True, places=places)


def comparison_answer(subject: Subject, change: MeasuredChange) -> list[Element]:
    return [*answer_section(change), Sentences(list(_scope(subject, change)))]


def _scope(subject: Subject, change: MeasuredChange) -> Iterator[Words]:
    """Why the makespan of the comparison is not that of the verdict, where it is not."""
    if len(change.base.captures) > 1 or len(change.new.captures) > 1:
        yield "These are means. The timeline shows each side's median run, and the verdict describes the new one."
    launches = len(launches_of(subject.run.placed, subject.described.rank))
    if launches > 1:
        yield Text(
            "A run's makespan here adds up its {launches} launches. The timeline opens on launch {launch} alone, "
            "which takes {time}; the verdict describes that launch.",
            launches=launches,
            launch=subject.figures.launch,
            time=Time(subject.figures.makespan_us),
        )


def comparison_details(subject: Subject, change: MeasuredChange) -> Iterator[Element]:
    others = _listed(change, slice(_CHANGES_ON_TOP, None))
    if others.lines and not change.is_of_different_programs:
        yield from (Heading("More changes in the program"), others)
    yield Heading("The two sides")
    yield Facts([("Base", ", ".join(change.base.captures)), ("New", ", ".join(change.new.captures))])
    yield from table_sections(change, None)
    yield Heading("The new run")
    yield Sentences([f"All that follows describes {valid_text(subject.described.recording.files.records)}."])


def with_base(panels: Sequence[Panel], subject: Subject, base: Base) -> list[Panel]:
    """The base run lies above the new one, and starts with it."""
    run, change = base
    compared = counterpart(run.placed, change.base.typical_rank or "", turn_of(subject.run.placed, subject.described))
    base_panels = [
        replace(with_shifts(with_bands(panel), change.shifts), side="base")
        for panel in panels_of(run.placed, compared, run.arguments_for, start_at=subject.described.start)
    ]
    return [
        *(_named(each, "Base", run, change.base) for each in base_panels),
        *(each if each.side == "predicted" else _named(each, "New", subject.run, change.new) for each in panels),
    ]


def _named(panel: Panel, side_name: str, run: ShownRun, side: Side) -> Panel:
    notes = panel.notes
    if len(side.captures) > 1:
        notes = [f"the median of {len(side.captures):,} runs", *notes]
    return replace(panel, title=f"{side_name}: {run.title} {panel.title}".strip(), notes=notes)
