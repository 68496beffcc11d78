"""A line for each rank, and the kernels in which the slowest differs."""

from collections.abc import Iterator

from msgspec import Struct

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.ranks.side_by_side import RankComparison, RankFigures, RankLine
from swimlane.model.findings import FindingKind
from swimlane.model.values import TIMES_IN_US, Count, Option, PercentChange, Share, Text, Time, Words, joined
from swimlane.reports.page import Cell, Column, Element, Heading, Medium, Place, Sentences, Table
from swimlane.reports.sections.time import HEADLINE_COLUMNS, PATH_COLUMNS
from swimlane.reports.verdict.ranks import spent_on

_TOP_KERNELS = 5  # the JSON has them all
_ABSENT_FILES = (FindingKind.MISSING_RECORDS.code, FindingKind.UNREADABLE_RANK.code)
_WAITING_COLUMN = Column(
    "Waits for ranks", "Its time in collectives, beyond the least of any rank. Overlaps count once."
)


class NamedCause(Struct, frozen=True):
    what: str
    kernel: str | None  # null for a later start
    excess_us: float


class RanksDocument(RankFigures, frozen=True, kw_only=True):
    """The key `ranks` of `analyze --json`."""

    late_causes: list[NamedCause]
    doubts: list[str]  # why a kernel is not counted as a collective


def ranks_document(figures: Analysis) -> RanksDocument | None:
    ranks = figures.ranks
    if ranks is None:
        return None
    return RanksDocument(
        **{name: getattr(ranks, name) for name in RankFigures.__struct_fields__},
        late_causes=[NamedCause(spent_on(cause), cause.kernel, cause.excess_us) for cause in ranks.late_causes],
        doubts=list(map(str, _doubts(ranks))),
    )


def section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    ranks = figures.ranks
    if ranks is None:
        return
    yield Heading(Text("Ranks{}", TIMES_IN_US))
    yield Sentences([*_absence(figures), *_sentences(ranks, len(figures.launches)), *_evidence(ranks), *_doubts(ranks)])
    header = [Column("Rank", "A chip, with its launches added up."), *HEADLINE_COLUMNS, *PATH_COLUMNS]
    rows = [_cells(line) for line in ranks.lines]
    if ranks.collectives:
        header.append(_WAITING_COLUMN)
        rows = [[*cells, Time(line.collective_wait_us)] for cells, line in zip(rows, ranks.lines, strict=True)]
    yield Table(header, rows, places=[Place(rank=line.rank) for line in ranks.lines])
    differ = not ranks.incomplete and any(each.difference_us for each in ranks.kernels)
    if differ and (medium.lists_everything or not ranks.late_causes):
        yield _kernel_differences(ranks)


def _absence(figures: Analysis) -> Iterator[Words]:
    if any(finding.code in _ABSENT_FILES for finding in figures.findings):
        yield "Some files of this run are missing, so the slowest or the late rank may be none of these."


def _evidence(ranks: RankComparison) -> Iterator[Words]:
    if ranks.seen:
        yield Text(
            "The time in {} counts as waiting: a rank that arrives earlier stays longer, and leaves with the others.",
            joined(ranks.seen),
        )


def _sentences(ranks: RankComparison, launches: int) -> Iterator[Words]:
    if ranks.incomplete:
        yield Text(
            "Records of {} are lost, so this capture cannot tell which rank is slowest.", joined(ranks.incomplete)
        )
        return
    yield _slowest(ranks, launches)
    if not ranks.shared_launches:
        yield "Nothing tells which launches ran together, so each rank's are added up, and none is called late."
    elif ranks.aligned_by:
        yield _skew(ranks)
    elif ranks.unpaired or ranks.local:
        yield "The clocks cannot tell the ranks' starts apart."
    else:
        yield Text(
            "The clocks cannot tell the ranks' starts apart. A kernel that all leave together can: see {}.",
            Option("collectives"),
        )


def _slowest(ranks: RankComparison, launches: int) -> Words:
    if ranks.slower_than_others_pct is None:
        return "The other ranks take no time to compare with."
    scope = ""
    if ranks.shared_launches > 1 or (ranks.shared_launches and launches > len(ranks.lines)):
        scope += f" in {Count(ranks.shared_launches, 'shared launch', 'shared launches')}"
    if ranks.collectives:
        scope += ", not counting the waiting in collectives,"
    excess = PercentChange(ranks.slower_than_others_pct)
    if not round(ranks.slower_than_others_pct, excess.decimals):
        return f"No rank{scope} is slower than the median of the others."
    return Text("The slowest{} is {}: {} against the median of the others.", scope, ranks.slowest, excess)


def _skew(ranks: RankComparison) -> Text:
    skew = Time(ranks.start_skew_us)
    start = Text("up to {} apart", skew) if round(skew.us or 0, skew.decimals) else "together"
    if ranks.counters_agree:
        return Text(
            "The ranks start {}, going by the chips' counters, on which they leave collectives together.", start
        )
    if ranks.aligned_by == "collective":
        return Text("The ranks start {}, if they leave their collectives together; no clock is fine enough.", start)
    width = Time(ranks.placement_width_us)
    return Text("The ranks start {}, going by the host's clock, which places each to within {}.", start, width)


def _doubts(ranks: RankComparison) -> Iterator[Words]:
    for kernel, counts in ranks.unpaired.items():
        reason = "some of its tasks may be lost"
        if counts:
            reason = f"{counts.fewest_on} has {counts.fewest:,} of its tasks and {counts.most_on} has {counts.most:,}"
        yield f"The waiting in {kernel} cannot be measured: {reason}."
    for kernel, apart_ns in ranks.local.items():
        yield Text("{} is not counted as a collective: the ranks leave it {} apart.", kernel, Time(apart_ns / 1000))


def _kernel_differences(ranks: RankComparison) -> Table:
    header = [
        Column("Kernel that differs most", "In busy time, between the slowest rank and the others."),
        Column(f"Busy on {ranks.slowest}", "The time of its rows, added up over that rank's cores."),
        Column("Median of the others", "The same on each other rank, and of those the median."),
        Column("Difference", "Positive where the slowest rank spends more."),
    ]
    shown = [each for each in ranks.kernels[:_TOP_KERNELS] if each.difference_us]
    rows: list[list[Cell]] = [
        [each.kernel, Time(each.slowest_us), Time(each.others_us), Time(each.difference_us, signed=True)]
        for each in shown
    ]
    return Table(header, rows, places=[Place(kernels=[each.kernel]) for each in shown])


def _cells(line: RankLine) -> list[Cell]:
    return [
        line.rank,
        line.rows,
        Time(line.makespan_us),
        Share(line.utilization.aic),
        Share(line.utilization.aiv),
        Time(line.critical_compute_us),
        Time(line.critical_wait_us),
    ]
