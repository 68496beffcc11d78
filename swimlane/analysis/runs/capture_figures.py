"""The analysis of a whole capture: one launch in depth, and a line for each launch and each rank."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from swimlane.analysis.comparison.profile import Headline
from swimlane.analysis.figures.launch_figures import LaunchFigures, launch_figures
from swimlane.analysis.figures.ledger import Bounds, Limit
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.side_by_side import RankComparison, compare_ranks
from swimlane.analysis.ranks.verdict import AmongRanks
from swimlane.analysis.runs.other_launches import refuse_kernels_of_other_launches
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.verdict.limitations import limitations
from swimlane.model.findings import Finding


class LaunchBrief(Headline, frozen=True):
    launch: int
    rank: str | None
    run_epoch: int | None
    rows: int
    makespan_us: float | None  # type: ignore[assignment]  # a launch may have no rows
    limit: Limit
    bounds: Bounds
    verdict: list[str]


class CaptureFigures(LaunchFigures, frozen=True, kw_only=True):
    """The inherited figures are those of the longest launch; with several ranks, of the late or else the slowest."""

    rank: str | None
    verdict: list[str]
    limitations: list[str]
    launches: list[LaunchBrief]
    ranks: RankComparison | None
    findings: list[Finding]


def summarize(
    by_rank: Mapping[str, Sequence[Schedule]],
    findings: list[Finding],
    chips: RankGroup,
    *,
    factors: Mapping[str, float] | None = None,
    task: str | int | None = None,
) -> CaptureFigures:
    """`by_rank` has the launches that were asked for, and `chips` the whole run of which they are part."""
    ranked = [(rank, schedule) for rank, own in by_rank.items() for schedule in own]
    ranks = compare_ranks(chips)
    judge = AmongRanks(chips, ranks).judge
    described, chosen = described_launch(by_rank, chips, ranks)
    asked_about = [*(factors or ())] if task is None else [*(factors or ()), str(task)]
    refuse_kernels_of_other_launches(asked_about, chosen.launch, [schedule.launch for _, schedule in ranked])
    in_depth, sentences = judge(launch_figures(chosen, factors=factors, task=task), chosen, described)
    briefs = [
        launch_brief(rank, schedule, in_depth, sentences)
        if schedule is chosen
        else launch_brief(rank, schedule, *judge(launch_figures(schedule, in_depth=False), schedule, rank))
        for rank, schedule in ranked
    ]
    return CaptureFigures(
        **asdict(in_depth),
        rank=described or None,
        verdict=sentences,
        limitations=limitations(in_depth, chosen.launch),
        launches=briefs,
        ranks=ranks,
        findings=findings,
    )


def _shared_numbers(chips: RankGroup) -> set[int]:
    return {part.schedule.launch.number for launch in chips.shared for part in launch.values()}


def described_launch(
    by_rank: Mapping[str, Sequence[Schedule]], chips: RankGroup, ranks: RankComparison | None
) -> tuple[str, Schedule]:
    """The longest launch of the rank that matters most, and one that it shares with the others if there is any."""
    shared = _shared_numbers(chips)
    preferred = [ranks.late, ranks.slowest] if ranks else []
    rank = next(rank for rank in (*preferred, *by_rank) if rank is not None and rank in by_rank)
    return rank, max(by_rank[rank], key=lambda schedule: (schedule.launch.number in shared, schedule.makespan))


def launch_brief(rank: str, schedule: Schedule, own: LaunchFigures, verdict: list[str]) -> LaunchBrief:
    launch, path = schedule.launch, own.critical_path
    return LaunchBrief(
        launch=launch.number,
        rank=rank or None,
        run_epoch=launch.epoch,
        rows=own.rows,
        makespan_us=own.makespan_us,
        utilization=own.utilization,
        limit=own.limit,
        bounds=own.bounds,
        critical_compute_us=path.compute_us,
        critical_wait_us=path.wait_us,
        verdict=verdict,
    )
