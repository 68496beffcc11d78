"""Whether the runs of a comparison hold all their data. A run that lost some looks faster than it was."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from swimlane.analysis.runs.headline import Profile
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.catalogue import FindingKind
from swimlane.model.findings import Finding, troubles

_ROWLESS = FindingKind.TASKS_WITHOUT_ROWS.code
_LOSSES = {
    kind.code
    for kind in (
        FindingKind.UNREADABLE_RANK,
        FindingKind.LOST_BUFFERS,
        FindingKind.LOST_ROWS,
        FindingKind.MISSING_ROWS,
        FindingKind.TASKS_WITHOUT_ROWS,
        FindingKind.UNMATCHED_SCHEDULER_ROWS,
        FindingKind.RECORDS_DROPPED,
        FindingKind.UNWRITTEN_STAMPS,
        FindingKind.NO_ROWS,
    )
}


class RankExtent(Struct, frozen=True):
    """How much one chip recorded in a run."""

    launches: int
    rows: dict[str, int]  # of each kernel
    outer_kernels: set[str]  # those with which a launch begins or ends
    lists_tasks: bool  # a graph says what should have run, so a loss would be a finding


class Extent(Struct, frozen=True):
    ranks: dict[str, RankExtent]
    losses: dict[str, int]  # the count of each finding that reports lost rows or files


def extent_of(
    by_rank: Mapping[str, Sequence[Schedule]], profiles: Mapping[str, Profile], findings: Sequence[Finding]
) -> Extent:
    ranks = {rank: _rank_extent(schedules, profiles[rank]) for rank, schedules in by_rank.items()}
    return Extent(ranks, {finding.code: finding.count for finding in troubles(findings) if finding.code in _LOSSES})


def shortfalls(
    base: Mapping[str, Extent], new: Mapping[str, Extent], renamed: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """A sentence for each base run, and for each new run, that reports a loss or holds less than it should.

    Every run should hold as much as the other repeats of its side, and a new run as much as the base runs.
    """
    # Below level 3, a task that was predicated off looks like one that lost its rows. But losses are not that regular.
    rowless = {run.losses.get(_ROWLESS) for run in (*base.values(), *new.values())}
    excused = {_ROWLESS} if len(rowless) == 1 else set()
    of_base: list[tuple[Extent, Mapping[str, str]]] = [(run, {}) for run in _distinct(base.values())]
    of_both = [(run, renamed) for run in _distinct(base.values())] + [(run, {}) for run in _distinct(new.values())]
    return list(_side_shortfalls(base, of_base, excused)), list(_side_shortfalls(new, of_both, excused))


def _distinct(runs: Iterable[Extent]) -> list[Extent]:
    kept: list[Extent] = []
    for run in runs:
        if run not in kept:
            kept.append(run)
    return kept


def _side_shortfalls(
    side: Mapping[str, Extent], others: Sequence[tuple[Extent, Mapping[str, str]]], excused: set[str]
) -> Iterator[str]:
    """Each of `others` comes with the side's names for its kernels."""
    for path, run in side.items():
        if lack := next((lack for other, renamed in others for lack in _lacks(run, other, renamed)), None):
            yield f"{path} {lack}."
        elif losses := sorted(run.losses.keys() - excused):
            yield f"{path} lacks records ({', '.join(losses)}); `swimlane validate` says which."


def _rank_extent(schedules: Sequence[Schedule], profile: Profile) -> RankExtent:
    launches = [schedule.launch for schedule in schedules if len(schedule.launch.rows)]
    return RankExtent(
        launches=len(launches),
        rows={name: kernel.rows for name, kernel in profile.kernels.items()},
        outer_kernels={
            launch.kernels.names[launch.kernels.of_row[row]]
            for launch in launches
            for row in (0, launch.rows.end.argmax())
        },
        lists_tasks=all(launch.tasks.has_kernel_ids[launch.timed].all() for launch in launches),
    )


def _lacks(run: Extent, other: Extent, renamed: Mapping[str, str]) -> Iterator[str]:
    if len(run.ranks) < len(other.ranks):
        absent = ", ".join(rank for rank in other.ranks if rank not in run.ranks)
        yield f"has {len(run.ranks)} of the {len(other.ranks)} ranks: it lacks {absent}"
        return
    # The same program may have run on other chips, whose ranks then answer to each other in order.
    names = list(other.ranks) if other.ranks.keys() <= run.ranks.keys() else list(run.ranks)
    for name, full in zip(names, other.ranks.values(), strict=False):
        own = run.ranks[name]
        on_rank = f" on {name}" if name else ""
        if own.launches < full.launches:
            yield f"has {own.launches} of the {full.launches} launches{on_rank}"
        elif kernel := _cut_off_kernel(own, full, renamed):
            yield (
                f"lacks rows of {kernel} at its start or end{on_rank} and has none in their place; "
                "only its deps.json could tell whether they were lost or removed"
            )


def _cut_off_kernel(own: RankExtent, full: RankExtent, renamed: Mapping[str, str]) -> str | None:
    expected = {renamed.get(name, name): rows for name, rows in full.rows.items()}
    if own.lists_tasks or any(rows > expected.get(name, 0) for name, rows in own.rows.items()):
        return None
    outer = sorted(renamed.get(name, name) for name in full.outer_kernels)
    return next((name for name in outer if own.rows.get(name, 0) < expected[name]), None)
