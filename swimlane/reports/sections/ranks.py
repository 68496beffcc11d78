"""A line for each rank, and the kernels in which the slowest differs."""

from collections.abc import Iterator

from swimlane.analysis.ranks.side_by_side import RankComparison, RankLine
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.page import (
    Column,
    Element,
    Heading,
    Medium,
    Place,
    Sentences,
    Table,
    counted,
    micros,
    number,
    percent,
    whole,
)
from swimlane.reports.sections.launches import HEADLINE_COLUMNS, PATH_COLUMNS

_TOP_KERNELS = 5
_WAITING_COLUMN = Column("Waits for ranks", "Its time in collectives, beyond the least of any rank.", is_time=True)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    ranks = figures.ranks
    if ranks is None:
        return
    yield Heading("Ranks (times in us)")
    yield Sentences([*_sentences(ranks, len(figures.launches)), *ranks.doubts])
    header = [Column("Rank", "A chip, with its launches added up."), *HEADLINE_COLUMNS, *PATH_COLUMNS]
    rows = [_cells(line) for line in ranks.lines]
    if ranks.collectives:
        header.append(_WAITING_COLUMN)
        rows = [[*cells, number(line.collective_wait_us)] for cells, line in zip(rows, ranks.lines, strict=True)]
    yield Table(header, rows, places=[Place(rank=line.rank) for line in ranks.lines])
    differ = not ranks.incomplete and any(each.difference_us for each in ranks.kernels)
    if differ and (medium.lists_everything or not ranks.late_causes):
        yield _kernel_differences(ranks)


def _sentences(ranks: RankComparison, launches: int) -> Iterator[str]:
    if ranks.incomplete:
        yield f"Records of {', '.join(ranks.incomplete)} are lost, so this capture cannot tell which rank is slowest."
        return
    scope = []
    if ranks.shared_launches and launches > len(ranks.lines):
        scope.append(f" in {counted(ranks.shared_launches, 'shared launch', 'shared launches')}")
    if ranks.collectives:
        scope.append(", not counting the waiting in collectives,")
    excess = number(ranks.slower_than_others_pct, 1, signed=True)
    if ranks.slower_than_others_pct is None:
        yield "The other ranks take no time to compare with."
    elif excess == "+0.0":
        yield f"No rank{''.join(scope)} is slower than the median of the others."
    else:
        yield f"The slowest{''.join(scope)} is {ranks.slowest}: {excess}% against the median of the others."
    if not ranks.shared_launches:
        yield "Nothing tells which launches ran together, so each rank's are added up, and none is called late."
    elif ranks.aligned_by:
        yield _skew(ranks)
    else:
        remedy = "" if ranks.doubts else " A kernel that all leave together can: see --collective."
        yield f"The clocks cannot tell the ranks' starts apart.{remedy}"


def _skew(ranks: RankComparison) -> str:
    skew = micros(ranks.start_skew_us)
    start = "together" if skew == micros(0) else f"up to {skew} apart"
    if ranks.aligned_by == "collective":
        return f"The ranks start {start}, going by the end of their first collective."
    width = micros(ranks.placement_width_us)
    return f"The ranks start {start}, going by the host's clock, which places each to within {width}."


def _kernel_differences(ranks: RankComparison) -> Table:
    header = [
        Column("Kernel that differs most", "In busy time, between the slowest rank and the others."),
        Column(f"Busy on {ranks.slowest}", "The time of its rows, added up over that rank's cores.", is_time=True),
        Column("Median of the others", "The same on each other rank, and of those the median.", is_time=True),
        Column("Difference", "Positive where the slowest rank spends more.", is_time=True),
    ]
    shown = [each for each in ranks.kernels[:_TOP_KERNELS] if each.difference_us]
    rows = [
        [each.kernel, number(each.slowest_us), number(each.others_us), number(each.difference_us, signed=True)]
        for each in shown
    ]
    return Table(header, rows, places=[Place(kernels=[each.kernel]) for each in shown])


def _cells(line: RankLine) -> list[str]:
    return [
        line.rank,
        whole(line.rows),
        number(line.makespan_us),
        percent(line.utilization.aic),
        percent(line.utilization.aiv),
        number(line.critical_compute_us),
        number(line.critical_wait_us),
    ]
