"""The early-dispatch audit: which tasks were staged on their cores ahead of time, and what kept the others back.

The flag is on the producer. A task may be staged if every direct producer has the flag or only allocates, and at
least one does more than allocate.
"""

from collections import defaultdict
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.holds import is_staged
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.model.columns import MISSING, Ints, Mask, marked
from swimlane.model.launch import Launch
from swimlane.model.tables import TaskKind

StagedShare = Literal["full", "partial", "none"]


class Staging(Struct, frozen=True, kw_only=True):
    """A figure is null where the capture lacks the stamps or the flags."""

    staged: StagedShare | None
    staged_rows: int | None
    rows: int
    unflagged_producers: list[str] | None
    unflagged_kernels: list[str] | None  # of those producers, each once; for a task without a row, its kind


def staged_rows(schedule: Schedule) -> Ints:
    """How many of each task's rows were staged. Missing without a graph, or without the task's dispatch stamps."""
    rows = schedule.launch.rows
    staged = np.bincount(rows.task[is_staged(schedule)], minlength=len(schedule.start))
    return np.where((schedule.dispatch >= 0) & schedule.launch.has_graph, staged, MISSING)


def extent(staged: int, rows: int) -> StagedShare | None:
    if staged == MISSING:
        return None
    if not staged:
        return "none"
    return "full" if staged == rows else "partial"


def has_flags(launch: Launch) -> bool:
    return bool((launch.tasks.early_dispatch >= 0).any())


def misses_flags(schedule: Schedule) -> bool:
    """Whether flags that the capture lacks may matter: it staged rows, or has no stamps that would tell."""
    launch = schedule.launch
    return not has_flags(launch) and bool(is_staged(schedule).any() or not launch.rows.has_scheduler_timing.any())


def unflagged_edges(launch: Launch) -> Links:
    """The edges whose producer keeps its consumer from being staged."""
    edges = _deciding_edges(launch)
    return edges.where(launch.tasks.early_dispatch[edges.pred] != 1)


def may_be_staged(schedule: Schedule) -> Mask:
    launch, size = schedule.launch, len(schedule.start)
    return marked(size, _deciding_edges(launch).succ) & ~marked(size, unflagged_edges(launch).succ)


def stagings(schedule: Schedule, tasks: Ints) -> list[Staging]:
    launch = schedule.launch
    is_told = has_flags(launch)
    lacking = unflagged_edges(launch)
    lacking = lacking.where(marked(len(launch.tasks), tasks)[lacking.succ] & is_told)
    producers = defaultdict[int, list[int]](list)
    for producer, task in zip(lacking.pred.tolist(), lacking.succ.tolist(), strict=True):
        producers[task].append(producer)
    columns = (tasks, staged_rows(schedule)[tasks], schedule.row_count[tasks])
    return [
        Staging(
            staged=extent(staged, rows),
            staged_rows=None if staged == MISSING else staged,
            rows=rows,
            unflagged_producers=[launch.labels[each] for each in producers[task]] if is_told else None,
            unflagged_kernels=list(dict.fromkeys(map(schedule.kernel_name, producers[task]))) if is_told else None,
        )
        for task, staged, rows in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _deciding_edges(launch: Launch) -> Links:
    edges = launch.edges
    return Links(edges.pred, edges.succ).where(edges.orders & (launch.tasks.kind[edges.pred] != TaskKind.ALLOC))
