"""What a capture can support. Every figure and page asks here before it says something that the records cannot tell."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.integrity import check, expected_rows, graph_coverage, in_graph
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Mask, count, marked, min_by
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Launch
from swimlane.model.tables import TaskKind
from swimlane.model.values import Option

_POOR_COVERAGE = 0.95  # of the timed tasks; a few without edges seldom move the path, and only get a finding
_SMALL_LOSS = 0.01  # of the makespan; lost rows that fit in less cannot change a figure by more

_COUNTED_LOSSES = (FindingKind.TASKS_WITHOUT_ROWS, FindingKind.MISSING_ROWS, FindingKind.LOST_ROWS)
_UNCOUNTED_LOSSES = (FindingKind.LOST_BUFFERS, FindingKind.RECORDS_DROPPED, FindingKind.PARTIAL_TRACE)
_MISFITS = (
    FindingKind.KERNEL_MISMATCH,
    FindingKind.EXTRA_ROWS,
    FindingKind.FOREIGN_TASKS,
    FindingKind.CYCLES,
    FindingKind.FANOUT_BEYOND_GRAPH,
)


class Reason(Enum):
    """Why the rows, or the graph, are in doubt."""

    PARTIAL_TRACE = auto()
    TASKS_WITHOUT_ROWS = auto()
    TASKS_LACK_ROWS = auto()
    ROWS_LOST = auto()
    RECORDS_LOST = auto()
    KERNELS_OVERLAP = auto()

    POOR_COVERAGE = auto()
    SUB_GRAPHS = auto()
    GRAPH_INCOMPLETE = auto()
    EDGES_DISOBEYED = auto()
    GRAPH_MISFITS = auto()


class Doubt(Struct, frozen=True):
    reason: Reason
    count: int = 0  # of the tasks, rows or edges that the reason is about
    out_of: int = 0
    coverage: float = 0.0
    codes: tuple[str, ...] = ()  # of the findings behind it


class Trust(Struct, frozen=True, kw_only=True):
    row_doubts: list[Doubt]
    graph_doubts: list[Doubt]  # none if there is no graph
    hidden_time: int | None  # in which lost rows can have run, if that is known and short
    reports_a_loss: bool  # the file itself says that records of some kind were lost
    has_graph: bool
    has_dispatch_stamps: bool
    has_phases: bool
    has_submissions: bool
    has_one_clock: bool  # submissions are stamped on the device's clock
    lists_idle_cores: bool
    pmu_on: bool  # counting slows each hand-over and allows no second slot or early dispatch; kernel times hold
    waits_for_ranks: bool = False  # for so long that it hides the limit; only an `Analysis` sees the other ranks

    @property
    def doubts(self) -> list[Doubt]:
        return [*self.row_doubts, *self.graph_doubts]

    @property
    def rows_are_unsound(self) -> bool:
        """Rows are lost or wrong, and that may have taken any time."""
        return bool(self.row_doubts) and self.hidden_time is None

    @property
    def tells_idle_time(self) -> bool:
        """Whether a core without a row was idle: what utilisation, idle gaps and the bounds rest on."""
        loses_rows = any(doubt.reason is not Reason.KERNELS_OVERLAP for doubt in self.row_doubts)
        return not (loses_rows and self.rows_are_unsound)

    @property
    def tells_path(self) -> bool:
        """Whether there is a critical path to show, with its waits and each task's slack."""
        return self.has_graph and self.tells_idle_time

    @property
    def has_sound_graph(self) -> bool:
        return self.has_graph and not self.graph_doubts

    @property
    def is_in_doubt(self) -> bool:
        """The answer itself may be wrong, not just a little off."""
        return self.rows_are_unsound or bool(self.graph_doubts)

    @property
    def tells_causes(self) -> bool:
        """Whether the time without work can be explained: by a ledger, by the causes of waits, by advice."""
        return self.has_graph and not self.is_in_doubt


@once_per_schedule
def trust_of(schedule: Schedule) -> Trust:
    launch = schedule.launch
    found = Counter(dict.fromkeys(launch.setting.loading_codes, 1))
    for finding in check(schedule):
        found[finding.code] += finding.count
    reports_a_loss = any(kind.code in launch.setting.loading_codes for kind in _UNCOUNTED_LOSSES)
    lost = len(launch.damaged_rows) + sum(found[kind.code] for kind in _COUNTED_LOSSES)
    # The file's counters also count phases, and other launches' rows. A graph that lists every row tells better.
    lost_more = reports_a_loss and not _graph_lists_every_row(launch)
    row_doubts = [_loss(launch, found)] if lost or lost_more else []
    if overlaps := found[FindingKind.OVERLAPPING_KERNELS.code]:
        row_doubts.append(Doubt(Reason.KERNELS_OVERLAP, overlaps))
    is_counted = not lost_more and not overlaps and not found[FindingKind.LOST_ROWS.code]
    return Trust(
        row_doubts=row_doubts,
        graph_doubts=_graph_doubts(schedule, found),
        hidden_time=_hidden_time(schedule) if lost and is_counted else None,
        reports_a_loss=reports_a_loss,
        has_graph=launch.has_graph,
        has_dispatch_stamps=bool((launch.rows.dispatch >= 0).any()),
        has_phases=len(launch.phases) > 0,
        has_submissions=len(launch.steps) > 0,
        has_one_clock=launch.setting.one_clock,
        lists_idle_cores=launch.tells_launched_cores,
        pmu_on=launch.setting.pmu_on,
    )


@once_per_schedule
def has_known_past(schedule: Schedule) -> Mask:
    """The tasks of which all that they waited for is in the capture, so that their waits can be given a cause."""
    launch, tasks, edges = schedule.launch, schedule.launch.tasks, schedule.launch.edges
    segments = launch.task_segments
    known = ~marked(len(tasks), edges.succ[_lacks_rows(schedule)[edges.pred]])
    known &= in_graph(launch) | segments.where(~segments.any(tasks.listed_at >= 0))
    return known & segments.where(trusted(schedule, lambda trust: trust.tells_causes))


def trusted(schedule: Schedule, tells: Callable[[Trust], bool]) -> Mask:
    """The launches of a stack whose records can tell something."""
    return np.array([tells(trust_of(part)) for part in schedule.parts], np.bool_)


def missing_for_overhead(schedules: Sequence[Schedule]) -> list[Finding]:
    """What keeps the overhead counters from being drawn, and how to get it."""
    trusts = list(map(trust_of, schedules))
    needs = []
    if not all(trust.has_dispatch_stamps for trust in trusts):
        needs.append("dispatch stamps (capture at level 2 or above)")
    if not all(trust.has_graph for trust in trusts):
        needs.append("the graph (capture a deps.json)")
    if not all(trust.tells_idle_time for trust in trusts):
        needs.append("all rows (capture a shorter run)")
    message = f"{Option('overhead')} draws no counters without {' and '.join(needs)}."
    return make_finding(FindingKind.NO_OVERHEAD_COUNTERS, message, bool(needs))


def _lacks_rows(schedule: Schedule) -> Mask:
    """The tasks that are known to lack a row."""
    launch, tasks = schedule.launch, schedule.launch.tasks
    lacks: Mask = (schedule.row_count < expected_rows(launch)) & (launch.timed | (tasks.kind == TaskKind.UNTIMED))
    return lacks | marked(len(tasks), launch.damaged_rows.task)


def _hidden_time(schedule: Schedule) -> int | None:
    """A lost row ran between its task's producers and its consumers. Without either, it may be any length."""
    links, lost = schedule.binding, _lacks_rows(schedule)
    since, until = schedule.ready[lost], min_by(links.pred, schedule.start[links.succ], len(lost))[lost]
    if (since < 0).any() or (until < 0).any() or (schedule.launch.damaged_rows.task < 0).any():
        return None
    hidden = int(np.maximum(until - since, 0).sum())
    return hidden if hidden < _SMALL_LOSS * schedule.makespan else None


def _graph_lists_every_row(launch: Launch) -> bool:
    tasks = launch.tasks
    return bool(len(launch.rows) and (tasks.has_kernel_ids & (tasks.block_num > 0))[launch.timed].all())


def _loss(launch: Launch, found: Counter[str]) -> Doubt:
    """The most telling sign of lost rows."""
    timed = count(launch.timed)
    if found[FindingKind.PARTIAL_TRACE.code]:
        return Doubt(Reason.PARTIAL_TRACE)
    if without := found[FindingKind.TASKS_WITHOUT_ROWS.code]:
        return Doubt(Reason.TASKS_WITHOUT_ROWS, without, without + timed)
    if partial := found[FindingKind.MISSING_ROWS.code]:
        return Doubt(Reason.TASKS_LACK_ROWS, partial, timed)
    if rows := len(launch.damaged_rows) + found[FindingKind.LOST_ROWS.code]:
        return Doubt(Reason.ROWS_LOST, rows, rows + len(launch.rows))
    return Doubt(Reason.RECORDS_LOST)


def _graph_doubts(schedule: Schedule, found: Counter[str]) -> list[Doubt]:
    """The most telling sign that the graph is not this run's whole graph."""
    launch = schedule.launch
    coverage = graph_coverage(launch)
    if coverage is None:
        return []
    leaves_tasks_out = found[FindingKind.POOR_GRAPH_COVERAGE.code] or found[FindingKind.SUB_GRAPH_NODES.code]
    if leaves_tasks_out and coverage < _POOR_COVERAGE:
        reason = Reason.SUB_GRAPHS if (launch.tasks.parent >= 0).any() else Reason.POOR_COVERAGE
        return [Doubt(reason, coverage=coverage)]
    if not launch.graph_is_complete:
        return [Doubt(Reason.GRAPH_INCOMPLETE)]
    if violations := found[FindingKind.ORDER_VIOLATIONS.code]:
        return [Doubt(Reason.EDGES_DISOBEYED, violations)]
    if misfits := tuple(kind.code for kind in _MISFITS if found[kind.code]):
        return [Doubt(Reason.GRAPH_MISFITS, codes=misfits)]
    return []
