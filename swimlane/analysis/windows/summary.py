"""The analysis of a capture, narrowed to a window of one of its launches."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict, replace

from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.verdict import AmongRanks
from swimlane.analysis.runs.capture_figures import CaptureFigures, launch_brief
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.scope import Scope
from swimlane.analysis.windows.figures import window_figures
from swimlane.analysis.windows.window import Window


def launches_holding(by_rank: Mapping[str, Sequence[Schedule]], scope: Scope) -> dict[str, list[Schedule]]:
    """For each rank that has the window, the launch with the most of it."""

    def length(schedule: Schedule) -> int:
        since, until = scope.stretch_in(schedule) or (0, 0)
        return until - since

    fullest = {rank: max(own, key=length) for rank, own in by_rank.items()}
    holding = {rank: [schedule] for rank, schedule in fullest.items() if length(schedule)}
    if not holding:
        raise scope.missed([schedule for own in by_rank.values() for schedule in own])
    return holding


def narrow(
    whole: CaptureFigures, schedules: Sequence[Schedule], chips: RankGroup, scope: Scope, task: str | int | None
) -> CaptureFigures:
    """The findings, and what the capture cannot tell, stay those of the whole."""
    described = next(schedule for schedule in schedules if schedule.launch.number == whole.launch)
    stretch = scope.stretch_in(described)
    if stretch is None:
        raise scope.missed([described])
    window = Window(described, *stretch)
    figures = window_figures(window, scope.layer, task)
    rank = next(brief.rank for brief in whole.launches if brief.launch == whole.launch)
    notes = []
    if len(schedules) > 1:
        launch = f"launch {whole.launch}{f' of {rank}' if rank else ''}"
        notes.append(f"A window is of one launch, here {launch}. Choose another with --launch.")
    if window.path:
        notes.append("Advice and estimates are for whole runs. Leave out the window to get them.")
    # The shape's evidence is in the tasks as a program of their own, on which the ledger rests.
    schedule = window.as_a_run if figures.ledger else window.schedule
    figures, sentences = AmongRanks(chips, whole.ranks).judge(figures, schedule, rank or "", stretch)
    return replace(
        whole,
        **asdict(figures),
        verdict=sentences,
        limitations=whole.limitations + notes,
        launches=[launch_brief(rank or "", schedule, figures, sentences)],
        ranks=None,
    )
