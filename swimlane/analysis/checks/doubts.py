"""Which findings put the answer itself in doubt: lost rows, and a graph that is not this run's whole graph."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.integrity import check, expected_rows, graph_coverage
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Mask, count, marked, min_by
from swimlane.model.findings import FindingKind
from swimlane.model.launch import Launch
from swimlane.model.tables import TaskKind

_POOR_COVERAGE = 0.95
_SMALL_LOSS = 0.01  # of the makespan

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
    hidden_time: int | None  # in which lost rows can have run, if that is known and short

    @property
    def rows_are_unsound(self) -> bool:
        return bool(self.about_rows) and self.hidden_time is None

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
    lost_more = reports_a_loss(launch) and not _graph_lists_every_row(launch)
    about_rows = [_loss_sentence(launch, found)] if lost or lost_more else []
    if overlaps := found[FindingKind.OVERLAPPING_KERNELS.code]:
        about_rows.append(f"Kernels overlap on one core ({overlaps:,} of them), so the stamps cannot be right.")
    is_counted = not lost_more and not overlaps and not found[FindingKind.LOST_ROWS.code]
    return Doubts(
        about_rows=about_rows,
        about_graph=list(_graph_sentences(schedule, found)),
        hidden_time=_hidden_time(schedule) if lost and is_counted else None,
    )


def reports_a_loss(launch: Launch) -> bool:
    """Whether the file itself says that records of some kind were lost."""
    return any(kind.code in launch.setting.loading_codes for kind in _UNCOUNTED_LOSSES)


def _lost_rows(schedule: Schedule) -> Mask:
    """The tasks that are known to lack a row."""
    launch, tasks = schedule.launch, schedule.launch.tasks
    expected = expected_rows(launch)
    lost_rows: Mask = (schedule.row_count < expected) & (launch.timed | (tasks.kind == TaskKind.UNTIMED))
    lost_rows |= marked(len(tasks), launch.damaged_rows.task)
    return lost_rows


def _hidden_time(schedule: Schedule) -> int | None:
    """A lost row ran between its task's producers and its consumers. Without a consumer, it may be any length."""
    links, lost = schedule.binding, _lost_rows(schedule)
    until = min_by(links.pred, schedule.start[links.succ], len(lost))[lost]
    if (until < 0).any() or (schedule.launch.damaged_rows.task < 0).any():
        return None
    hidden = int(np.maximum(until - np.maximum(schedule.ready[lost], schedule.run_start), 0).sum())
    return hidden if hidden < _SMALL_LOSS * schedule.makespan else None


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
        loss = f"{without:,} of {without + timed:,} tasks {'has' if without == 1 else 'have'} no record"
    elif partial := found[FindingKind.MISSING_ROWS.code]:
        loss = f"Rows are missing from {partial:,} of {timed:,} tasks"
    elif rows := len(launch.damaged_rows) + found[FindingKind.LOST_ROWS.code]:
        loss = f"Rows are lost or damaged ({rows:,} of {rows + len(launch.rows):,})"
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
