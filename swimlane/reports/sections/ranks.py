"""A line for each rank, and the kernels in which the slowest differs."""

from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.runs.ranks import RankComparison, RankLine
from swimlane.reports.page import (
    Column,
    Element,
    Heading,
    Medium,
    Place,
    Sentences,
    Table,
    number,
    percent,
    whole,
)
from swimlane.reports.sections.launches import HEADLINE_COLUMNS, PATH_COLUMNS

_TOP_KERNELS = 5


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    ranks = figures.ranks
    if ranks is None:
        return
    excess = number(ranks.slower_than_others_pct, 1, signed=True)
    yield Heading("Ranks (times in us)")
    yield Sentences([f"The slowest is {ranks.slowest}: {excess}% against the median of the others."])
    header = [Column("Rank", "A chip, with its launches added up."), *HEADLINE_COLUMNS, *PATH_COLUMNS]
    places = [Place(rank=line.rank) for line in ranks.lines]
    yield Table(header, [_cells(line) for line in ranks.lines], places=places)
    yield _kernel_differences(ranks)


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
