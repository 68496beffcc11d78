"""Whether the runs of a comparison hold all their data. A run that lost some looks faster than it was."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import Doubt, trust_of
from swimlane.analysis.comparison.kernel_changes import names_cannot_match
from swimlane.analysis.figures.kernels import by_name, distinct_by_name
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.findings import Finding, FindingKind, troubles
from swimlane.model.names import UNKNOWN_KERNEL

# Rows that only the scheduler recorded, or a rank's file without any.
_OTHER_LOSSES = (FindingKind.UNMATCHED_SCHEDULER_ROWS.code, FindingKind.NO_ROWS.code)


class RankExtent(Struct, frozen=True):
    """How much one chip recorded in a run."""

    launches: int
    rows: dict[str, int]  # of each kernel
    tasks: dict[str, int]
    outer_kernels: set[str]  # those with which a launch begins or ends
    ends_narrow: bool  # a launch's last task has fewer rows than the task of its kernel before it
    lists_tasks: bool  # a graph says what should have run, so a loss would be a finding


class Extent(Struct, frozen=True):
    ranks: dict[str, RankExtent]
    loss: Finding | Doubt | None  # what the capture itself shows to be missing


class FewerRanks(Struct, frozen=True):
    has: int
    due: int
    absent: list[str]


class FewerLaunches(Struct, frozen=True):
    rank: str
    has: int
    due: int


class CutOff(Struct, frozen=True):
    """A run without a graph holds less than another. Only the graph could tell a loss from a removal."""

    rank: str
    unit: Literal["rows", "tasks"]
    where: Literal["anywhere", "start_or_end", "last_task"]
    kernel: str = UNKNOWN_KERNEL


class Shortfall(Struct, frozen=True):
    """Why a side cannot be compared."""

    path: str | None  # None for what might have been a further repeat, and was passed over
    reason: Finding | Doubt | FewerRanks | FewerLaunches | CutOff


def extent_of(
    ranks: Mapping[str, Sequence[Placed]], findings: Sequence[Finding], passed_over: Sequence[Finding]
) -> Extent:
    """`passed_over` are the findings about files that were left out."""
    losses: list[Finding | Doubt] = [
        *passed_over,
        *(doubt for own in ranks.values() for part in own for doubt in trust_of(part.schedule).row_doubts),
        *(replace(finding, examples=()) for finding in troubles(findings) if finding.code in _OTHER_LOSSES),
    ]
    return Extent({rank: _rank_extent(own) for rank, own in ranks.items()}, losses[0] if losses else None)


def shortfalls(base: Mapping[str, Extent], new: Mapping[str, Extent]) -> tuple[list[Shortfall], list[Shortfall]]:
    """One for each base run, and for each new run, that shows a loss or holds less than it should.

    Every run should hold as much as the other repeats of its side, and a new run as much as the base runs.
    """
    base_runs = _distinct(base.values())
    due_of_new = base_runs + _distinct(new.values())
    return list(_side_shortfalls(base, base_runs)), list(_side_shortfalls(new, due_of_new))


def _distinct(runs: Iterable[Extent]) -> list[Extent]:
    kept: list[Extent] = []
    for run in runs:
        if run not in kept:
            kept.append(run)
    return kept


def _side_shortfalls(side: Mapping[str, Extent], others: Sequence[Extent]) -> Iterator[Shortfall]:
    for path, run in side.items():
        if reason := run.loss or next((lack for other in others for lack in _lacks(run, other)), None):
            yield Shortfall(path, reason)


def _rank_extent(parts: Sequence[Placed]) -> RankExtent:
    timed = [part.schedule for part in parts if len(part.launch.rows)]
    launches = [schedule.launch for schedule in timed]
    rows = Counter[str]()
    tasks = Counter[str]()
    for launch in launches:
        rows.update(by_name(launch.kernels, np.bincount(launch.kernels.of_row)))
        tasks.update(distinct_by_name(launch.kernels, launch.rows.task))
    return RankExtent(
        launches=len(launches),
        rows=dict(rows),
        tasks=dict(tasks),
        ends_narrow=any(map(_ends_narrow, timed)),
        outer_kernels={
            launch.kernels.names[launch.kernels.of_row[row]]
            for launch in launches
            for row in (0, launch.rows.end.argmax())
        },
        lists_tasks=all(launch.tasks.has_kernel_ids[launch.timed].all() for launch in launches),
    )


def _ends_narrow(schedule: Schedule) -> bool:
    task_of_row = schedule.launch.rows.task
    last = task_of_row[-1]
    earlier = task_of_row[(schedule.kernel[task_of_row] == schedule.kernel[last]) & (task_of_row != last)]
    return bool(len(earlier) and schedule.row_count[last] < schedule.row_count[earlier[-1]])


def _lacks(run: Extent, other: Extent) -> Iterator[FewerRanks | FewerLaunches | CutOff]:
    if len(run.ranks) < len(other.ranks):
        yield FewerRanks(len(run.ranks), len(other.ranks), [rank for rank in other.ranks if rank not in run.ranks])
        return
    # The same program may have run on other chips, whose ranks then answer to each other in order.
    names = list(other.ranks) if other.ranks.keys() <= run.ranks.keys() else list(run.ranks)
    for name, full in zip(names, other.ranks.values(), strict=False):
        own = run.ranks[name]
        if own.launches < full.launches:
            yield FewerLaunches(name, own.launches, full.launches)
        elif not own.lists_tasks and (cut_off := _cut_off(name, own, full)):
            yield cut_off


def _cut_off(rank: str, own: RankExtent, full: RankExtent) -> CutOff | None:
    """Without a graph, a run that lost its last rows shows it only beside a whole one.

    Tasks count as well as rows, since more blocks in each task would make up for the rows of those that are lost.
    """
    for unit in ("rows", "tasks"):
        has, due = (own.rows, full.rows) if unit == "rows" else (own.tasks, full.tasks)
        if names_cannot_match(has, due):
            if sum(has.values()) < sum(due.values()):
                return CutOff(rank, unit, "anywhere")
        elif own.outer_kernels <= due.keys():  # or else a new kernel has taken their place
            for kernel in sorted(full.outer_kernels):
                if has.get(kernel, 0) < due[kernel]:
                    return CutOff(rank, unit, "start_or_end", kernel)
    if own.ends_narrow and not full.ends_narrow and own.rows != full.rows:
        return CutOff(rank, "rows", "last_task")
    return None
