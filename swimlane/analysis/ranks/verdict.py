"""Applies `Waiting` to figures that are already made, until `Analysis` is given it."""

from msgspec.structs import replace

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.side_by_side import RankComparison
from swimlane.analysis.ranks.waiting import waiting_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.verdict.sentences import verdict
from swimlane.model.values import Text
from swimlane.reports.rank_verdict import among_ranks


class AmongRanks:
    def __init__(self, group: RankGroup, ranks: RankComparison | None) -> None:
        self._group = group
        self._causes = ranks.late_causes if ranks else []

    def judge(
        self, figures: LaunchFigures, schedule: Schedule, rank: str, window: tuple[int, int] | None = None
    ) -> tuple[LaunchFigures, list[str]]:
        if len(self._group.launches) < 2:
            return figures, verdict(figures, schedule)
        own = self._group.launches.get(rank) or next(iter(self._group.launches.values()))
        waiting = waiting_of(self._group, replace(own[0], schedule=schedule), window)
        lead = None
        if figures.ledger and figures.limit == "shape":
            (_, shape_us), (_, next_us), *_ = figures.ledger.largest_first()
            lead = shape_us - next_us
        hidden = waiting.why_hidden(lead, {k.kernel: k.critical_us or 0 for k in figures.kernels}, figures.makespan_us)
        doubts = doubts_about(schedule)
        caveats = [*doubts.about_rows, *doubts.about_graph]
        families = waiting.families
        figures = replace(
            figures,
            tuning=[each for each in figures.tuning if each.family not in families],
            advice=[each for each in figures.advice if families.isdisjoint(each.kernels)],
        )
        tunable = replace(figures, kernels=[each for each in figures.kernels if each.family not in families])
        alone = [Text("{}", each) for each in verdict(tunable, schedule) if each not in caveats]
        if hidden:
            figures = replace(figures, limit="unknown", ledger=None, tuning=[], advice=[], advice_basis=None)
        return figures, [*caveats, *map(str, among_ranks(alone, waiting, self._causes, hidden, bool(figures.ledger)))]
