"""Which launch of a capture, and which span of it, an analysis describes."""

from collections.abc import Sequence

from swimlane.analysis.analysis import Analysis, Inquiry
from swimlane.analysis.figures.window import Span
from swimlane.analysis.placed import Placed
from swimlane.analysis.ranks.group import RankGroup, by_rank
from swimlane.analysis.ranks.side_by_side import RankComparison
from swimlane.analysis.simulation.what_if import scale_in
from swimlane.analysis.stretches.scope import Scope
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.names import kernels_named
from swimlane.model.values import Option


def analysis_of(inquiry: Inquiry, scope: Scope) -> Analysis:
    """The launches must have the scope's layers already."""
    if not scope.is_window:
        placed = described_launch(inquiry.launches, inquiry.group, inquiry.ranks)
        _refuse_kernels_of_other_launches(inquiry, placed)
        analysis = Analysis(placed, None, inquiry)
    elif inquiry.what_if:
        raise UsageError(f"An estimate is for the whole run. Leave out {Option('what_if')}, or the window.")
    else:
        spans = _fullest_spans(inquiry.launches, scope)
        placed = described_launch(list(spans), inquiry.group, inquiry.ranks)
        analysis = Analysis(placed, spans[placed], inquiry)
    _ = analysis.what_if, analysis.task  # a name that fits nothing is refused now, not halfway through a page
    return analysis


def described_launch(launches: Sequence[Placed], group: RankGroup | None, ranks: RankComparison | None) -> Placed:
    """The longest launch of the late or else the slowest rank; one that it shares with the others if there is any."""
    shared = {part.launch.number for launch in group.shared for part in launch.values()} if group else set()
    present = [placed.rank for placed in launches]
    preferred = [ranks.late, ranks.slowest] if ranks else []
    rank = next(rank for rank in (*preferred, *present) if rank in present)
    own = [placed for placed in launches if placed.rank == rank]
    return max(own, key=lambda placed: (placed.launch.number in shared, placed.schedule.makespan))


def _fullest_spans(launches: Sequence[Placed], scope: Scope) -> dict[Placed, Span]:
    """For each rank that has the window, the launch with the most of it."""
    spans = {each: Span(*stretch, scope.layer) for each in launches if (stretch := scope.stretch_in(each.schedule))}
    if not spans:
        raise scope.missed([placed.schedule for placed in launches])
    fullest = [max(own, key=lambda placed: spans[placed].length) for own in by_rank(spans).values()]
    return {placed: spans[placed] for placed in fullest}


def _refuse_kernels_of_other_launches(inquiry: Inquiry, described: Placed) -> None:
    patterns = [*scale_in(inquiry.what_if).values, *([] if inquiry.task is None else [str(inquiry.task)])]
    for pattern in patterns:
        homes = [each.launch.number for each in inquiry.launches if kernels_named(pattern, each.launch.kernels.names)]
        if homes and described.launch.number not in homes:
            raise SwimlaneError(
                f"Kernel '{pattern}' ran in launch {homes[0]}, but not in launch {described.launch.number}, "
                f"which is the one described. Add {Option('launch', homes[0])}."
            )
