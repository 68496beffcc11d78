"""Check a launch against itself: its stamps, its completeness, and its graph.

All launches of a stack are checked at once, so each check says in which of them it found what.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TypeAlias

import numpy as np

from swimlane.analysis.schedule.chip import known_row_threads
from swimlane.analysis.schedule.recorded import Links, Schedule, once_per_schedule
from swimlane.analysis.schedule.threads import thread_lanes
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, Mask, elapsed, marked, max_by, pick, run_starts, split_by, sum_by
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.launch import Launch, core_name
from swimlane.model.tables import AIC, AIV, Rows, TaskKind

_BUFFER_SWITCH_SHARE = 0.01  # sound long runs lose a few submissions whenever the orchestrator's buffer is changed
_CLOCK_SKEW_NS = 10**6  # a receive may be stamped a little before its dispatch, but never by a millisecond
_FINISH_TOLERANCE_NS = 1000  # the scheduler and the core read the counter a little apart
# A filtered trace has these too, and their remedies would mislead.
_CAUSED_BY_FILTERING = {
    kind.code
    for kind in (
        FindingKind.LOST_ROWS,
        FindingKind.MISSING_SUBMISSIONS,
        FindingKind.PHASES_STOP_EARLY,
        FindingKind.FOREIGN_TASKS,
    )
}
_SHORTER = "Buffers may have overflowed: capture a shorter run, or at a lower level."
_OTHER_RUN = "The graph may belong to another run: capture it again from the same program and inputs."

_Found: TypeAlias = Iterator[tuple[int, Finding]]  # with the launch's place in the stack
_Message: TypeAlias = str | Callable[[int], str]  # of that place


def check(schedule: Schedule) -> list[Finding]:
    return _check_stack(schedule.stack)[schedule.place_in_stack]


def check_graph(schedule: Schedule) -> list[Finding]:
    """The checks that need no records."""
    return [finding for _, finding in _graph_shape(schedule)]


@once_per_schedule
def _check_stack(schedule: Schedule) -> list[list[Finding]]:
    launch = schedule.launch
    checks = (_stamps(schedule), _lost_records(schedule), _graph_shape(schedule), _graph_fit(schedule), _names(launch))
    is_filtered = FindingKind.PARTIAL_TRACE.code in launch.setting.loading_codes
    found: list[list[Finding]] = [[] for _ in launch.parts]
    for place, finding in chain(*checks):
        if not (is_filtered and finding.code in _CAUSED_BY_FILTERING):
            found[place].append(finding)
    return found


def _of_entries(
    by_launch: list[tuple[int, Ints]],
    example: Callable[[int], str],
    kind: FindingKind,
    message: _Message,
    harmless: bool,
) -> _Found:
    for place, own in by_launch:
        text = message if isinstance(message, str) else message(place)
        for finding in make_finding(kind, text, len(own), map(example, own.tolist()), harmless=harmless):
            yield place, finding


def _of_rows(launch: Launch, mask: Mask, kind: FindingKind, message: _Message, *, harmless: bool = False) -> _Found:
    by_launch = launch.row_segments.split(np.flatnonzero(mask))
    return _of_entries(by_launch, partial(_row_example, launch, launch.rows), kind, message, harmless)


def _of_damaged_rows(launch: Launch, mask: Mask, kind: FindingKind, message: str) -> _Found:
    by_launch = launch.damaged_segments.split(np.flatnonzero(mask))
    return _of_entries(by_launch, partial(_row_example, launch, launch.damaged_rows), kind, message, harmless=False)


def _row_example(launch: Launch, rows: Rows, at: int) -> str:
    task = launch.label(rows.task[at]) if rows.task[at] >= 0 else "a row"
    return f"{task} on {core_name(rows.core_type[at], rows.core_id[at])}"


def _of_tasks(launch: Launch, mask: Mask, kind: FindingKind, message: _Message, *, harmless: bool = False) -> _Found:
    return _of_entries(launch.task_segments.split(np.flatnonzero(mask)), launch.label, kind, message, harmless)


def _of_links(launch: Launch, links: Links, kind: FindingKind, message: str) -> _Found:
    def example(at: int) -> str:
        return f"{launch.label(links.pred[at])} -> {launch.label(links.succ[at])}"

    by_launch = split_by(launch.task_segments.launch[links.pred], len(launch.parts)) if len(links.pred) else []
    return _of_entries(list(enumerate(by_launch)), example, kind, message, harmless=False)


def _of_launches(counts: Ints | Mask, kind: FindingKind, message: str) -> _Found:
    for place in np.flatnonzero(counts).tolist():
        for finding in make_finding(kind, message, int(counts[place])):
            yield place, finding


def _stamps(schedule: Schedule) -> _Found:
    launch, rows, damaged = schedule.launch, schedule.launch.rows, schedule.launch.damaged_rows
    has_task, written = damaged.task_id != NO_TASK, (damaged.start >= 0) & (damaged.end >= 0)
    kept = "They stay out of the figures; what is left of them is drawn."
    message = f"Rows have a start or an end that was never written. {kept}"
    yield from _of_damaged_rows(launch, has_task & ~written, FindingKind.UNWRITTEN_STAMPS, message)
    yield from _of_damaged_rows(
        launch, has_task & written, FindingKind.END_BEFORE_START, f"Rows end before they start. {kept}"
    )
    nameless = ~has_task & ((damaged.start >= 0) | (damaged.end >= 0) | launch.setting.has_joined_rows)
    yield from _of_damaged_rows(launch, nameless, FindingKind.ROWS_WITHOUT_TASK, f"Rows have no task id. {kept}")

    late = launch.setting.stamps_dispatch_late
    message = "Rows start before their dispatch stamp" + (
        ", as happens in sound files of this runtime." if late else "."
    )
    yield from _of_rows(launch, rows.dispatch > rows.start, FindingKind.DISPATCH_AFTER_START, message, harmless=late)
    yield from _early_finishes(launch)
    early = (rows.receive >= 0) & (rows.receive + _CLOCK_SKEW_NS < rows.dispatch) & (rows.dispatch <= rows.start)
    message = "Rows were received long before their dispatch, so their set-up time is wrong, and time 0 may be."
    yield from _of_rows(launch, early, FindingKind.RECEIVE_BEFORE_DISPATCH, message)
    yield from _cores_of_two_types(launch)
    message = "Kernels overlap on one core, which cannot happen. They are drawn on further lanes."
    yield from _of_rows(launch, schedule.core_free > rows.start, FindingKind.OVERLAPPING_KERNELS, message)


def _cores_of_two_types(launch: Launch) -> _Found:
    def repeated(ids: Ints) -> Ints:
        return np.sort(ids)[~run_starts(np.sort(ids))]

    suspects = launch.parts if len(repeated(launch.cores.id)) else []
    by_launch = [(place, repeated(part.cores.id)) for place, part in enumerate(suspects)]
    message = "Cores appear both as AIC and as AIV. Each is drawn on two lanes."
    return _of_entries(by_launch, "core {}".format, FindingKind.CORES_OF_TWO_TYPES, message, harmless=False)


def _early_finishes(launch: Launch) -> _Found:
    rows, kind = launch.rows, FindingKind.FINISH_BEFORE_END
    lead = elapsed(rows.finish, rows.end)
    yield from _of_rows(launch, lead >= _FINISH_TOLERANCE_NS, kind, "The scheduler saw rows finish before they ended.")
    slight = (lead > 0) & (lead < _FINISH_TOLERANCE_NS)
    most = max_by(launch.row_segments.launch[slight], lead[slight], len(launch.parts))

    def message(place: int) -> str:
        return (
            f"Rows finish up to {most[place] / 1000:g} us before their end. "
            f"Sound hardware runs show this below {_FINISH_TOLERANCE_NS / 1000:g} us."
        )

    yield from _of_rows(launch, slight, kind, message, harmless=True)


def _lost_records(schedule: Schedule) -> _Found:
    launch = schedule.launch
    return chain(_lost_rows(launch), _rows_of_tasks(schedule), _lost_submissions(launch), _lost_phases(launch))


def _lost_rows(launch: Launch) -> _Found:
    rows, phases, segments, level = launch.rows, launch.phases, launch.row_segments, launch.setting.level
    untimed = ((rows.dispatch < 0) | (rows.finish < 0)) & (level >= 2)
    has_none = ~segments.any(~untimed)
    message = f"Level {level} promises dispatch and finish stamps, and no row has them. Capture the run again."
    yield from _of_launches(segments.sizes * has_none, FindingKind.MISSING_SCHEDULER_STAMPS, message)
    message = f"Rows lack a dispatch or finish stamp. They are drawn and counted, but have no latency. {_SHORTER}"
    yield from _of_rows(launch, untimed & segments.where(~has_none), FindingKind.ROWS_WITHOUT_SCHEDULER_STAMPS, message)
    message = "There is no usable task row, so only other records are drawn."
    yield from _of_launches(segments.sizes == 0, FindingKind.NO_ROWS, message)

    if launch.setting.has_joined_rows:
        counted = np.maximum(phases.tasks_processed, 0) * phases.is_kind(phase_kinds.DISPATCH)
        dispatched = sum_by(launch.phase_segments.launch, counted, len(launch.parts))
        lost = np.maximum(dispatched - segments.sizes - launch.damaged_segments.sizes, 0)
        message = f"The scheduler's phases count more dispatches than there are rows. {_SHORTER}"
        yield from _of_launches(lost, FindingKind.LOST_ROWS, message)


def _rows_of_tasks(schedule: Schedule) -> _Found:
    launch, tasks = schedule.launch, schedule.launch.tasks
    damaged = launch.damaged_rows.task
    recorded = schedule.row_count + np.bincount(damaged[damaged >= 0], minlength=len(tasks))
    expected = expected_rows(launch)
    message = f"Tasks have fewer rows than their kernels and block_num imply. {_SHORTER}"
    yield from _of_tasks(launch, (recorded > 0) & (recorded < expected), FindingKind.MISSING_ROWS, message)
    message = f"Tasks have more rows than their kernels and block_num imply. {_OTHER_RUN}"
    yield from _of_tasks(
        launch, (tasks.block_num > 0) & tasks.has_kernel_ids & (recorded > expected), FindingKind.EXTRA_ROWS, message
    )

    def without_rows(place: int) -> str:
        has_phases = launch.phase_segments.sizes[place]
        or_skipped = "" if has_phases else ", or they were predicated off, which level 3 would show"
        return (
            "Tasks of the graph have kernels but no row: their records are lost, "
            f"or the graph is another run's{or_skipped}."
        )

    has_none = (tasks.kind == TaskKind.UNTIMED) & (expected > 0)
    yield from _of_tasks(launch, has_none, FindingKind.TASKS_WITHOUT_ROWS, without_rows)


def _lost_submissions(launch: Launch) -> _Found:
    segments, kind = launch.task_segments, FindingKind.MISSING_SUBMISSIONS
    submitted = marked(len(launch.tasks), launch.steps.task)
    unsubmitted = launch.timed & (launch.tasks.parent < 0) & ~submitted & segments.where(segments.any(submitted))
    are_few = segments.where(segments.count(unsubmitted) < _BUFFER_SWITCH_SHARE * segments.count(launch.timed))
    message = "A few tasks have no orchestrator record, as happens in long runs when its buffer is changed."
    yield from _of_tasks(launch, unsubmitted & are_few, kind, message, harmless=True)
    yield from _of_tasks(launch, unsubmitted & ~are_few, kind, f"Tasks have no orchestrator record. {_SHORTER}")


def _lost_phases(launch: Launch) -> _Found:
    rows, phases = launch.rows, launch.phases
    if not len(phases) or launch.setting.scheduler_cores:  # those steal work, so no core is theirs alone
        return
    thread = known_row_threads(launch)
    lane, lane_of_row = thread_lanes(launch, np.arange(len(phases)), np.arange(len(rows)), thread)
    last = pick(max_by(lane, phases.end, int(lane[-1]) + 1), lane_of_row)
    beyond = (thread >= 0) & (rows.dispatch > last) & launch.row_segments.where(launch.phase_segments.sizes > 0)
    message = f"Rows were dispatched after their scheduler thread's last recorded phase. {_SHORTER}"
    yield from _of_rows(launch, beyond, FindingKind.PHASES_STOP_EARLY, message)


def _graph_shape(schedule: Schedule) -> _Found:
    launch, edges = schedule.launch, schedule.launch.edges
    links = Links(edges.pred, edges.succ)
    yield from _of_links(
        launch,
        links.where(edges.pred == edges.succ),
        FindingKind.SELF_EDGES,
        "Tasks depend on themselves; such edges are ignored.",
    )
    closing = edges.orders & (schedule.graph_place[edges.pred] > schedule.graph_place[edges.succ])
    yield from _of_links(
        launch,
        links.where(closing),
        FindingKind.CYCLES,
        "The graph has cycles; the edges that close them are left out of the analysis.",
    )
    message = (
        f"Order violations: consumers start before their producer ends. They are marked in the trace. {_OTHER_RUN}"
    )
    yield from _of_links(launch, schedule.violations, FindingKind.ORDER_VIOLATIONS, message)


def _graph_fit(schedule: Schedule) -> _Found:
    launch, rows, tasks = schedule.launch, schedule.launch.rows, schedule.launch.tasks
    if launch.graph_source in ("none", "fanout"):
        return
    known, nodes = in_graph(launch), launch.timed & (tasks.parent >= 0)
    message = "Tasks are nodes of recorded sub-graphs, for which the runtime writes no edges and no kernel ids."
    yield from _of_tasks(launch, nodes & ~known, FindingKind.SUB_GRAPH_NODES, message)

    # Without a task list, a task that no edge touches may just be independent.
    outside = launch.timed & ~known & ~nodes
    segments, kind = launch.task_segments, FindingKind.POOR_GRAPH_COVERAGE
    has_list, timed = segments.any(tasks.listed_at >= 0), segments.count(launch.timed)
    left_out = segments.count(outside)
    is_mostly_outside = (2 * left_out > timed) & (timed > 2 * segments.count(known))

    def covers(place: int) -> str:
        share = 1 - left_out[place] / max(1, timed[place])
        return f"The graph covers only {int(share * 100)}% of the timed tasks; the others have no arrows. {_OTHER_RUN}"

    yield from _of_tasks(launch, outside & segments.where(has_list), kind, covers)
    yield from _of_tasks(launch, outside & segments.where(is_mostly_outside & ~has_list), kind, covers, harmless=True)
    seen = launch.timed | marked(len(tasks), launch.steps.task, launch.damaged_rows.task)
    strangers = known & ~seen & ~tasks.has_kernel_ids & (tasks.kind == TaskKind.UNTIMED)
    # Without submissions, dummy tasks leave no trace.
    tolerated = np.where(launch.step_segments.sizes > 0, 0, segments.count(known & seen))
    strangers &= segments.where(segments.count(strangers) > tolerated)
    message = f"Tasks of the graph left no trace in the run. {_OTHER_RUN}"
    yield from _of_tasks(launch, strangers, FindingKind.FOREIGN_TASKS, message)

    slots = tasks.kernel_ids[rows.task]
    fits = np.where(
        rows.core_type == AIC, slots[:, 0] == rows.func_id, (slots[:, 1:] == rows.func_id[:, None]).any(axis=1)
    )
    differs = tasks.has_kernel_ids[rows.task] & ~(fits & (rows.func_id >= 0))
    message = f"Rows ran a kernel, or on a type of core, that the graph does not give their task. {_OTHER_RUN}"
    yield from _of_rows(launch, differs, FindingKind.KERNEL_MISMATCH, message)


def _names(launch: Launch) -> _Found:
    rows = launch.rows
    message = "Rows carry no kernel id, and no deps.json supplies one, so their kernel is shown as unknown."
    yield from _of_rows(
        launch, (rows.func_id < 0) & (launch.tasks.parent[rows.task] < 0), FindingKind.UNKNOWN_KERNELS, message
    )
    message = (
        "Tasks have two different AIV kernels, and the file does not show which core ran which. "
        "Their rows take the first's name."
    )
    yield from _of_tasks(
        launch,
        marked(len(launch.tasks), rows.task[other_aiv_kernel(launch) >= 0]),
        FindingKind.AMBIGUOUS_AIV_KERNELS,
        message,
    )


def other_aiv_kernel(launch: Launch) -> Ints:
    """For an AIV row that may have run either of its task's two AIV kernels, the one that it is not named for."""
    rows = launch.rows
    _, first, second = launch.tasks.kernel_ids.T
    told_apart = marked(len(first), rows.task[(rows.core_type != AIC) & (rows.func_id == second[rows.task])])
    told_apart |= AIV in launch.setting.core_types
    other = np.where((first >= 0) & (first != second) & ~told_apart, second, MISSING)
    return np.where(rows.core_type == AIC, MISSING, other[rows.task])


def in_graph(launch: Launch) -> Mask:
    """The tasks that the graph lists, or that an edge touches."""
    return (launch.tasks.listed_at >= 0) | marked(len(launch.tasks), launch.edges.pred, launch.edges.succ)


def graph_coverage(launch: Launch) -> float | None:
    """The share of the timed tasks that are in the graph."""
    return float(in_graph(launch)[launch.timed].mean()) if launch.has_graph and len(launch.rows) else None


def expected_rows(launch: Launch) -> Ints:
    """How many rows the graph gives each task: one for each kernel of each block. 0 if it names no kernel."""
    tasks = launch.tasks
    rows: Ints = np.maximum(tasks.block_num, 1) * (tasks.kernel_ids >= 0).sum(axis=1)
    return rows
