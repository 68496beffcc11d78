"""Check a launch against itself: its stamps, its completeness, and its graph."""

from collections.abc import Iterator

import numpy as np

from swimlane.analysis.schedule.chip import core_threads
from swimlane.analysis.schedule.recorded import Links, Schedule, once_per_schedule
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    count,
    distinct,
    elapsed,
    lookup,
    marked,
    max_by,
    pick,
    run_starts,
)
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


@once_per_schedule
def check(schedule: Schedule) -> list[Finding]:
    launch = schedule.launch
    checks = (_stamps(schedule), _lost_records(schedule), _graph_shape(schedule), _graph_fit(schedule), _names(launch))
    found = [finding for findings in checks for group in findings for finding in group]
    if FindingKind.PARTIAL_TRACE.code in launch.setting.loading_codes:
        return [finding for finding in found if finding.code not in _CAUSED_BY_FILTERING]
    return found


def check_graph(schedule: Schedule) -> list[Finding]:
    """The checks that need no records."""
    return [finding for group in _graph_shape(schedule) for finding in group]


def _of_rows(
    launch: Launch, rows: Rows, mask: Mask, kind: FindingKind, message: str, *, harmless: bool = False
) -> list[Finding]:
    def example(at: int) -> str:
        task = launch.label(rows.task[at]) if rows.task[at] >= 0 else "a row"
        return f"{task} on {core_name(rows.core_type[at], rows.core_id[at])}"

    examples = map(example, np.flatnonzero(mask).tolist())
    return make_finding(kind, message, count(mask), examples, harmless=harmless)


def _of_tasks(launch: Launch, mask: Mask, kind: FindingKind, message: str, *, harmless: bool = False) -> list[Finding]:
    return make_finding(kind, message, count(mask), map(launch.label, np.flatnonzero(mask).tolist()), harmless=harmless)


def _of_links(launch: Launch, links: Links, kind: FindingKind, message: str) -> list[Finding]:
    examples = (
        f"{launch.label(pred)} -> {launch.label(succ)}" for pred, succ in zip(links.pred, links.succ, strict=True)
    )
    return make_finding(kind, message, len(links.pred), examples)


def _stamps(schedule: Schedule) -> Iterator[list[Finding]]:
    launch, rows, damaged = schedule.launch, schedule.launch.rows, schedule.launch.damaged_rows
    has_task, written = damaged.task_id != NO_TASK, (damaged.start >= 0) & (damaged.end >= 0)
    kept = "They stay out of the figures; what is left of them is drawn."
    message = f"Rows have a start or an end that was never written. {kept}"
    yield _of_rows(launch, damaged, has_task & ~written, FindingKind.UNWRITTEN_STAMPS, message)
    yield _of_rows(
        launch, damaged, has_task & written, FindingKind.END_BEFORE_START, f"Rows end before they start. {kept}"
    )
    nameless = ~has_task & ((damaged.start >= 0) | (damaged.end >= 0) | launch.setting.has_joined_rows)
    yield _of_rows(launch, damaged, nameless, FindingKind.ROWS_WITHOUT_TASK, f"Rows have no task id. {kept}")

    late = launch.setting.stamps_dispatch_late
    message = "Rows start before their dispatch stamp" + (
        ", as happens in sound files of this runtime." if late else "."
    )
    yield _of_rows(launch, rows, rows.dispatch > rows.start, FindingKind.DISPATCH_AFTER_START, message, harmless=late)
    yield from _early_finishes(launch)
    early = (rows.receive >= 0) & (rows.receive + _CLOCK_SKEW_NS < rows.dispatch) & (rows.dispatch <= rows.start)
    message = "Rows were received long before their dispatch, so their set-up time is wrong, and time 0 may be."
    yield _of_rows(launch, rows, early, FindingKind.RECEIVE_BEFORE_DISPATCH, message)
    two_types = np.sort(launch.cores.id)[~run_starts(np.sort(launch.cores.id))]
    message = "Cores appear both as AIC and as AIV. Each is drawn on two lanes."
    yield make_finding(FindingKind.CORES_OF_TWO_TYPES, message, len(two_types), (f"core {core}" for core in two_types))
    message = "Kernels overlap on one core, which cannot happen. They are drawn on further lanes."
    yield _of_rows(launch, rows, schedule.core_free > rows.start, FindingKind.OVERLAPPING_KERNELS, message)


def _early_finishes(launch: Launch) -> Iterator[list[Finding]]:
    rows, kind = launch.rows, FindingKind.FINISH_BEFORE_END
    lead = elapsed(rows.finish, rows.end)
    yield _of_rows(launch, rows, lead >= _FINISH_TOLERANCE_NS, kind, "The scheduler saw rows finish before they ended.")
    slight = (lead > 0) & (lead < _FINISH_TOLERANCE_NS)
    message = (
        f"Rows finish up to {lead[slight].max(initial=0) / 1000:g} us before their end. "
        f"Sound hardware runs show this below {_FINISH_TOLERANCE_NS / 1000:g} us."
    )
    yield _of_rows(launch, rows, slight, kind, message, harmless=True)


def _lost_records(schedule: Schedule) -> Iterator[list[Finding]]:
    launch, rows, tasks = schedule.launch, schedule.launch.rows, schedule.launch.tasks
    level = launch.setting.level
    untimed = ((rows.dispatch < 0) | (rows.finish < 0)) & (level >= 2)
    if len(rows) and untimed.all():
        message = f"Level {level} promises dispatch and finish stamps, and no row has them. Capture the run again."
        yield make_finding(FindingKind.MISSING_SCHEDULER_STAMPS, message, len(rows))
    else:
        message = f"Rows lack a dispatch or finish stamp. They are drawn and counted, but have no latency. {_SHORTER}"
        yield _of_rows(launch, rows, untimed, FindingKind.ROWS_WITHOUT_SCHEDULER_STAMPS, message)
    message = "There is no usable task row, so only other records are drawn."
    yield make_finding(FindingKind.NO_ROWS, message, not len(rows))

    dispatched = int(np.maximum(launch.phases.tasks_processed[launch.phases.is_kind(phase_kinds.DISPATCH)], 0).sum())
    lost = max(0, dispatched - len(rows) - len(launch.damaged_rows)) if launch.setting.has_joined_rows else 0
    yield make_finding(
        FindingKind.LOST_ROWS, f"The scheduler's phases count more dispatches than there are rows. {_SHORTER}", lost
    )

    damaged = launch.damaged_rows.task
    recorded = schedule.row_count + np.bincount(damaged[damaged >= 0], minlength=len(tasks))
    expected = expected_rows(launch)
    message = f"Tasks have fewer rows than their kernels and block_num imply. {_SHORTER}"
    yield _of_tasks(launch, (recorded > 0) & (recorded < expected), FindingKind.MISSING_ROWS, message)
    message = f"Tasks have more rows than their kernels and block_num imply. {_OTHER_RUN}"
    yield _of_tasks(
        launch, (tasks.block_num > 0) & tasks.has_kernel_ids & (recorded > expected), FindingKind.EXTRA_ROWS, message
    )
    or_skipped = "" if len(launch.phases) else ", or they were predicated off, which level 3 would show"
    message = (
        "Tasks of the graph have kernels but no row: their records are lost, "
        f"or the graph is another run's{or_skipped}."
    )
    yield _of_tasks(launch, (tasks.kind == TaskKind.UNTIMED) & (expected > 0), FindingKind.TASKS_WITHOUT_ROWS, message)

    if len(launch.steps) and (launch.steps.task >= 0).any():
        unsubmitted = launch.timed & (tasks.parent < 0) & ~marked(len(tasks), launch.steps.task)
        if count(unsubmitted) < _BUFFER_SWITCH_SHARE * count(launch.timed):
            message = "A few tasks have no orchestrator record, as happens in long runs when its buffer is changed."
            yield _of_tasks(launch, unsubmitted, FindingKind.MISSING_SUBMISSIONS, message, harmless=True)
        else:
            yield _of_tasks(
                launch, unsubmitted, FindingKind.MISSING_SUBMISSIONS, f"Tasks have no orchestrator record. {_SHORTER}"
            )
    if len(launch.phases) and not launch.setting.scheduler_cores:  # those steal work, so no core is theirs alone
        threads, thread = distinct(launch.phases.thread), core_threads(launch)[launch.cores.of_row]
        last = max_by(lookup(threads, launch.phases.thread), launch.phases.end, len(threads))
        beyond = (thread >= 0) & (rows.dispatch > pick(last, lookup(threads, thread)))
        message = f"Rows were dispatched after their scheduler thread's last recorded phase. {_SHORTER}"
        yield _of_rows(launch, rows, beyond, FindingKind.PHASES_STOP_EARLY, message)


def _graph_shape(schedule: Schedule) -> Iterator[list[Finding]]:
    launch, edges = schedule.launch, schedule.launch.edges
    links = Links(edges.pred, edges.succ)
    yield _of_links(
        launch,
        links.where(edges.pred == edges.succ),
        FindingKind.SELF_EDGES,
        "Tasks depend on themselves; such edges are ignored.",
    )
    closing = edges.orders & (schedule.graph_place[edges.pred] > schedule.graph_place[edges.succ])
    yield _of_links(
        launch,
        links.where(closing),
        FindingKind.CYCLES,
        "The graph has cycles; the edges that close them are left out of the analysis.",
    )
    message = (
        f"Order violations: consumers start before their producer ends. They are marked in the trace. {_OTHER_RUN}"
    )
    yield _of_links(launch, schedule.violations, FindingKind.ORDER_VIOLATIONS, message)


def _graph_fit(schedule: Schedule) -> Iterator[list[Finding]]:
    launch, rows, tasks = schedule.launch, schedule.launch.rows, schedule.launch.tasks
    if launch.graph_source in ("none", "fanout"):
        return
    known, nodes = in_graph(launch), launch.timed & (tasks.parent >= 0)
    message = "Tasks are nodes of recorded sub-graphs, for which the runtime writes no edges and no kernel ids."
    yield _of_tasks(launch, nodes & ~known, FindingKind.SUB_GRAPH_NODES, message)

    # Without a task list, a task that no edge touches may just be independent.
    outside = launch.timed & ~known & ~nodes
    if (tasks.listed_at >= 0).any() or 2 * count(outside) > count(launch.timed) > 2 * count(known):
        has_list = bool((tasks.listed_at >= 0).any())
        share = 1 - count(outside) / max(1, count(launch.timed))
        message = (
            f"The graph covers only {int(share * 100)}% of the timed tasks; the others have no arrows. {_OTHER_RUN}"
        )
        yield _of_tasks(launch, outside, FindingKind.POOR_GRAPH_COVERAGE, message, harmless=not has_list)
    seen = launch.timed | marked(len(tasks), launch.steps.task, launch.damaged_rows.task)
    strangers = known & ~seen & ~tasks.has_kernel_ids & (tasks.kind == TaskKind.UNTIMED)
    tolerated = 0 if len(launch.steps) else count(known & seen)  # without submissions, dummy tasks leave no trace
    if count(strangers) > tolerated:
        yield _of_tasks(
            launch, strangers, FindingKind.FOREIGN_TASKS, f"Tasks of the graph left no trace in the run. {_OTHER_RUN}"
        )

    slots = tasks.kernel_ids[rows.task]
    fits = np.where(
        rows.core_type == AIC, slots[:, 0] == rows.func_id, (slots[:, 1:] == rows.func_id[:, None]).any(axis=1)
    )
    differs = tasks.has_kernel_ids[rows.task] & ~(fits & (rows.func_id >= 0))
    message = f"Rows ran a kernel, or on a type of core, that the graph does not give their task. {_OTHER_RUN}"
    yield _of_rows(launch, rows, differs, FindingKind.KERNEL_MISMATCH, message)


def _names(launch: Launch) -> Iterator[list[Finding]]:
    rows = launch.rows
    message = "Rows carry no kernel id, and no deps.json supplies one, so their kernel is shown as unknown."
    yield _of_rows(
        launch, rows, (rows.func_id < 0) & (launch.tasks.parent[rows.task] < 0), FindingKind.UNKNOWN_KERNELS, message
    )
    message = (
        "Tasks have two different AIV kernels, and the file does not show which core ran which. "
        "Their rows take the first's name."
    )
    yield _of_tasks(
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
