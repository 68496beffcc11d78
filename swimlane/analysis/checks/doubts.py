"""Which findings put the answer itself in doubt: lost rows, and a graph that is not this run's whole graph."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.coverage import expected_rows, graph_coverage, in_graph
from swimlane.analysis.checks.integrity import check
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.catalogue import FindingKind
from swimlane.model.columns import Mask, count, marked
from swimlane.model.launch import Launch
from swimlane.model.tables import TaskKind

_POOR_COVERAGE = 0.95
_SMALL_LOSS = 0.01  # of the tasks

_COUNTED_LOSSES = (
    FindingKind.TASKS_WITHOUT_ROWS,
    FindingKind.MISSING_ROWS,
    FindingKind.LOST_ROWS,
)
_UNCOUNTED_LOSSES = (FindingKind.LOST_BUFFERS, FindingKind.RECORDS_DROPPED, FindingKind.PARTIAL_TRACE)
_MISFITS = (
    FindingKind.KERNEL_MISMATCH,
    FindingKind.EXTRA_ROWS,
    FindingKind.FOREIGN_TASKS,
    FindingKind.CYCLES,
    FindingKind.FANOUT_BEYOND_GRAPH,
)
_RECAPTURE = "Capture deps.json from the same program and inputs."


class Doubts(Struct, frozen=True):
    """Sentences for the user. A launch without a graph has no doubt about it; see `Launch.has_graph`."""

    about_rows: list[str]
    about_graph: list[str]
    small_loss: int  # how many tasks lost rows, if that is known and they are few; else 0

    @property
    def rows_are_unsound(self) -> bool:
        return bool(self.about_rows) and not self.small_loss

    @property
    def are_serious(self) -> bool:
        return self.rows_are_unsound or bool(self.about_graph)


@once_per_schedule
def doubts_about(schedule: Schedule) -> Doubts:
    launch = schedule.launch
    found = Counter(dict.fromkeys(launch.setting.loading_codes, 1))
    for finding in check(schedule):
        found[finding.code] += finding.count
    lost = len(launch.damaged_rows) + sum(found[kind.code] for kind in _COUNTED_LOSSES)
    # The file's counters also count phases, and other launches' rows. A graph that lists every row tells better.
    lost_more = any(found[kind.code] for kind in _UNCOUNTED_LOSSES) and not _graph_lists_every_row(launch)
    about_rows = [_loss_sentence(launch, found)] if lost or lost_more else []
    if overlaps := found[FindingKind.OVERLAPPING_KERNELS.code]:
        about_rows.append(f"Kernels overlap on one core ({overlaps:,} of them), so the stamps cannot be right.")
    is_small = not lost_more and not overlaps and lost < _SMALL_LOSS * count(launch.timed)
    return Doubts(
        about_rows=about_rows,
        about_graph=list(_graph_sentences(schedule, found)),
        small_loss=lost if is_small else 0,
    )


@once_per_schedule
def has_known_past(schedule: Schedule) -> Mask:
    """The tasks of which all that they waited for is in the capture, so that their waits can be given a cause."""
    launch, tasks, edges = schedule.launch, schedule.launch.tasks, schedule.launch.edges
    if not launch.has_graph or doubts_about(schedule).are_serious:
        return np.zeros(len(tasks), np.bool_)
    expected = expected_rows(launch)
    lost_rows = (schedule.row_count < expected) & (launch.timed | (tasks.kind == TaskKind.UNTIMED))
    lost_rows |= marked(len(tasks), launch.damaged_rows.task)
    known: Mask = ~marked(len(tasks), edges.succ[lost_rows[edges.pred]])
    return known & in_graph(launch) if (tasks.listed_at >= 0).any() else known


def _graph_lists_every_row(launch: Launch) -> bool:
    tasks = launch.tasks
    return bool(len(launch.rows) and (tasks.has_kernel_ids & (tasks.block_num > 0))[launch.timed].all())


def _loss_sentence(launch: Launch, found: Counter[str]) -> str:
    if found[FindingKind.PARTIAL_TRACE.code]:
        return (
            "The trace shows only a part of its run, so cores that look idle may have been working. Give its records."
        )
    timed = count(launch.timed)
    if without := found[FindingKind.TASKS_WITHOUT_ROWS.code]:
        loss = f"{without:,} of {without + timed:,} tasks have no record"
    elif partial := found[FindingKind.MISSING_ROWS.code]:
        loss = f"{partial:,} of {timed:,} tasks lack some of their rows"
    elif rows := len(launch.damaged_rows) + found[FindingKind.LOST_ROWS.code]:
        loss = f"{rows:,} of {rows + len(launch.rows):,} rows are lost or damaged"
    else:
        loss = "Records were lost"
    return f"{loss}, so cores that look idle may have been working. Capture a shorter run, or at a lower level."


def _graph_sentences(schedule: Schedule, found: Counter[str]) -> Iterator[str]:
    launch = schedule.launch
    unreliable = "so the critical path and the bounds that rest on it are unreliable."
    coverage = graph_coverage(launch)
    if coverage is None:
        return
    if coverage < _POOR_COVERAGE and (
        found[FindingKind.POOR_GRAPH_COVERAGE.code] or found[FindingKind.SUB_GRAPH_NODES.code]
    ):
        remedy = (
            "The nodes of recorded sub-graphs never have edges." if (launch.tasks.parent >= 0).any() else _RECAPTURE
        )
        yield f"The graph covers only {coverage:.1%} of the timed tasks, {unreliable} {remedy}"
    elif not launch.graph_is_complete:
        yield f"The graph is incomplete, {unreliable} {_RECAPTURE}"
    elif violations := len(schedule.violations.pred):
        yield f"The run did not obey {violations:,} of the graph's edges, {unreliable} {_RECAPTURE}"
    elif misfits := [kind.code for kind in _MISFITS if found[kind.code]]:
        yield f"The graph does not fit the rows ({', '.join(misfits)}), {unreliable} {_RECAPTURE}"
