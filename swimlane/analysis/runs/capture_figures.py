"""The analysis of a whole capture: one launch in depth, and a line for each launch and each rank."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from swimlane.analysis.figures.launch_figures import LaunchFigures, launch_figures
from swimlane.analysis.figures.ledger import Bounds, Limit
from swimlane.analysis.figures.limitations import limitations
from swimlane.analysis.figures.verdict import verdict
from swimlane.analysis.runs.headline import Headline, profile
from swimlane.analysis.runs.other_launches import refuse_kernels_of_other_launches
from swimlane.analysis.runs.ranks import RankComparison, compare_ranks
from swimlane.analysis.schedule.recorded import Schedule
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
    """The inherited figures are those of the longest launch, which with several ranks is the slowest rank's."""

    verdict: list[str]
    limitations: list[str]
    launches: list[LaunchBrief]
    ranks: RankComparison | None
    findings: list[Finding]


def summarize(
    by_rank: Mapping[str, Sequence[Schedule]],
    findings: list[Finding],
    *,
    factors: Mapping[str, float] | None = None,
    task: str | int | None = None,
) -> CaptureFigures:
    ranked = [(rank, schedule) for rank, own in by_rank.items() for schedule in own]
    ranks = compare_ranks({rank: profile(own) for rank, own in by_rank.items()}) if len(by_rank) > 1 else None
    chosen = max(by_rank[ranks.slowest if ranks else ranked[0][0]], key=lambda schedule: schedule.makespan)
    refuse_kernels_of_other_launches(factors or (), chosen.launch, [schedule.launch for _, schedule in ranked])
    in_depth = launch_figures(chosen, factors=factors, task=task)
    briefs = [
        launch_brief(rank, schedule, in_depth if schedule is chosen else launch_figures(schedule, in_depth=False))
        for rank, schedule in ranked
    ]
    return CaptureFigures(
        **asdict(in_depth),
        verdict=verdict(in_depth, chosen),
        limitations=limitations(in_depth, chosen.launch),
        launches=briefs,
        ranks=ranks,
        findings=findings,
    )


def launch_brief(rank: str, schedule: Schedule, own: LaunchFigures) -> LaunchBrief:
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
        verdict=verdict(own, schedule),
    )
