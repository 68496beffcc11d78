"""The page of a comparison of captures."""

from collections.abc import Iterator

from swimlane.analysis.comparison.change import MeasuredChange, Side
from swimlane.analysis.ranks.lateness import NOTABLE_SHARE_OF_RUN
from swimlane.model.findings import MAX_EXAMPLES
from swimlane.model.values import Option, PercentChange, Text, Time, Words
from swimlane.reports.comparison.doubts import shortfall_sentence
from swimlane.reports.comparison.judgement import against_jitter, verdict_heading
from swimlane.reports.comparison.structure import prediction_sentences, structure_section
from swimlane.reports.comparison.tables import kernels_section, means_table, minus, shifts_section
from swimlane.reports.comparison.task import task_section
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Element, Sentences


def comparison_page(change: MeasuredChange, limit: int | None) -> Iterator[Element]:
    """`limit` is the number of changes of structure, of shifts, and of kernels that both sides have."""
    if not change.is_of_different_programs:
        yield from structure_section(change.structure, limit)
    yield from answer_section(change)
    yield from table_sections(change, limit)


def answer_section(change: MeasuredChange) -> Iterator[Element]:
    runs = len(change.base.captures), len(change.new.captures)
    yield verdict_heading(change, *runs, lacks_data=bool(change.shortfalls))
    yield Sentences(list(_answer(change)))
    if change.findings:
        yield Sentences(list(map(finding_line, change.findings)), bulleted=True)


def table_sections(change: MeasuredChange, limit: int | None) -> Iterator[Element]:
    yield means_table(change)
    if change.task:
        yield from task_section(change.task, has_repeats=change.has_repeats)
    yield from shifts_section(change, limit)
    yield from kernels_section(change, limit)


def _answer(change: MeasuredChange) -> Iterator[Words]:
    base, new = change.base, change.new
    percent = PercentChange(change.makespan_change_pct)
    moved = Text("from {} to {}: {}.", Time(base.makespan_us), Time(new.makespan_us), percent)
    if change.shortfalls:
        yield from map(shortfall_sentence, change.shortfalls[:MAX_EXAMPLES])
        yield Text("So the two sides cannot be compared. In what was recorded, the makespan went {}", moved)
        return
    yield Text("The makespan went {}", moved)
    yield from against_jitter(change, len(base.captures), len(new.captures), (base.median_us, new.median_us))
    yield from prediction_sentences(change)
    yield from _about_ranks(change)


def _about_ranks(change: MeasuredChange) -> Iterator[Words]:
    base, new = change.base, change.new
    if base.typical_rank and new.typical_rank:
        ranks = " against ".join(dict.fromkeys([base.typical_rank, new.typical_rank]))
        yield f"A run counts by one rank: {ranks}{' in the median runs' if change.has_repeats else ''}."
    if abs(minus(new.start_skew_us, base.start_skew_us) or 0) > NOTABLE_SHARE_OF_RUN * base.makespan_us:
        yield Text("The ranks' start skew went from {} to {}.", Time(base.start_skew_us), Time(new.start_skew_us))
    before, after = _late_rank(base), _late_rank(new)
    sides = {"both sides": after} if str(before) == str(after) else {"the base side": before, "the new side": after}
    yield from (Text("On {}, {}", where, late) for where, late in sides.items() if late)


def _late_rank(side: Side) -> Text | None:
    """If it is another than the one whose figures are shown."""
    rank = side.late_rank
    if rank is None or rank == side.typical_rank:
        return None
    late = f"{side.typical_rank} waits for {rank}" if side.waits_for_late else f"{rank} is late"
    return Text("{}. To see what changed there, add {}.", late, Option("rank", rank))
