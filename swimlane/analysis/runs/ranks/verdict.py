"""What the other ranks mean for the verdict on one. Waiting in a collective only looks like work."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.analysis.figures.verdict import verdict
from swimlane.analysis.runs.ranks.side_by_side import RankComparison
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.names import kernel_family

_NOTABLE_WAITING = 0.1  # of a rank's makespan, or of a collective's cost


def judged_among_ranks(
    figures: LaunchFigures, schedule: Schedule, rank: str, ranks: RankComparison | None, *, is_shared: bool
) -> tuple[LaunchFigures, list[str]]:
    """A launch's figures without the advice that waiting would falsify, and its verdict."""
    if ranks is None or not is_shared:
        return figures, verdict(figures, schedule)
    doubts = doubts_about(schedule)
    caveats = [*doubts.about_rows, *doubts.about_graph]
    waiting = list(_own_waiting(rank, ranks))
    if waiting and ranks.late is not None and ranks.late != rank:
        option = f"--rank {shlex.quote(ranks.late)}"
        remedy = f"Nothing on {rank} can shorten that wait: look at the late rank, with {option}."
        held_up = replace(figures, limit="unknown", ledger=None, tuning=[], advice=[], advice_basis=None)
        return held_up, [*caveats, *waiting, *_lateness(ranks), remedy]
    waited_in = {
        kernel_family(each.kernel) for each in ranks.collectives if each.wait_us > _NOTABLE_WAITING * each.cost_us
    }
    figures = replace(
        figures,
        tuning=[each for each in figures.tuning if each.family not in waited_in],
        advice=[each for each in figures.advice if waited_in.isdisjoint(each.kernels)],
    )
    tunable = replace(figures, kernels=[each for each in figures.kernels if each.family not in waited_in])
    own = [sentence for sentence in verdict(tunable, schedule) if sentence not in caveats]
    return figures, [*caveats, *_lateness(ranks), *waiting, *own]


def runs_a_collective(figures: LaunchFigures, ranks: RankComparison | None) -> bool:
    """A stretch of a launch that does not is none of the other ranks' business."""
    collectives = {each.kernel for each in ranks.collectives} if ranks else set()
    return any(each.kernel in collectives for each in figures.kernels)


def _lateness(ranks: RankComparison) -> Iterator[str]:
    if ranks.late is None:
        return
    if ranks.collectives:
        sentence = (
            f"{ranks.late} is late: the others wait {ranks.late_by_us:.2f} us for it in {_main_collective(ranks)}."
        )
    else:
        sentence = f"{ranks.late} is late: it ends {ranks.late_by_us:.2f} us after the others."
    if causes := " and ".join(f"{cause.excess_us:.2f} us to {cause.what}" for cause in ranks.late_causes):
        sentence += f" Against them, it loses {causes}."
    yield sentence


def _own_waiting(rank: str, ranks: RankComparison) -> Iterator[str]:
    line = next(line for line in ranks.lines if line.rank == rank)
    if line.collective_wait_us and line.collective_wait_us >= _NOTABLE_WAITING * line.makespan_us:
        launches = f" over {ranks.shared_launches:,} launches" if ranks.shared_launches > 1 else ""
        yield (
            f"Of its {line.makespan_us:.2f} us{launches}, {rank} waits {line.collective_wait_us:.2f} us "
            f"({line.collective_wait_us / line.makespan_us:.1%}) for other ranks in {_main_collective(ranks)}."
        )


def _main_collective(ranks: RankComparison) -> str:
    main, *others = ranks.collectives
    return main.kernel + (" and other collectives" if any(each.wait_us for each in others) else "")
