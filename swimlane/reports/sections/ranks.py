"""A line for each rank, and the kernels in which the slowest differs."""

from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.runs.ranks import RankLine
from swimlane.reports.page import (
    Element,
    Heading,
    Medium,
    Sentences,
    Table,
    number,
    percent,
    whole,
)

_TOP_KERNELS = 5


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    ranks = figures.ranks
    if ranks is None:
        return
    excess = number(ranks.slower_than_others_pct, 1, signed=True)
    yield Heading("Ranks (times in us)")
    yield Sentences([f"The slowest is {ranks.slowest}: {excess}% against the median of the others."])
    header = ["Rank", "Rows", "Makespan", "AIC", "AIV", "Path tasks", "Path waits"]
    yield Table(header, [_cells(line) for line in ranks.lines])
    rows = [
        [each.kernel, number(each.slowest_us), number(each.others_us), number(each.difference_us, signed=True)]
        for each in ranks.kernels[:_TOP_KERNELS]
        if each.difference_us
    ]
    yield Table(["Kernel that differs most", f"Busy on {ranks.slowest}", "Median of the others", "Difference"], rows)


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
