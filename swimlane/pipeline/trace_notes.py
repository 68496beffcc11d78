"""The notes that let a JSON trace be read back as its capture."""

from collections.abc import Sequence

import msgspec
import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.staging import has_flags
from swimlane.model.columns import distinct, factorize, lookup, order_by
from swimlane.model.findings import Finding, FindingKind
from swimlane.model.launch import Launch, Recording
from swimlane.model.tables import AIC, Edges, Tasks
from swimlane.model.trace_notes import NOTES_KEY, ChipNotes, GraphNotes, Origin, TaskShape, TraceNotes

# Of tasks and edges together. The notes are read back in one piece, which must stay below the limit for an event.
_LARGEST_GRAPH = 2_000_000

# The remedies for these lie in files that do not travel with a trace, and they name the paths of those.
_ABOUT_COMPANIONS = {
    kind.code for kind in (FindingKind.UNREADABLE_COMPANION, FindingKind.AMBIGUOUS_NAMES, FindingKind.COMPUTED_NAMES)
}
_LIMITS_OF_RECORDS = {
    kind.code
    for kind in (
        FindingKind.CLOCKS_ALIGNED,
        FindingKind.CLOCKS_APART,
        FindingKind.EMPTY_LAUNCH,
        FindingKind.LOSSES_UNCOUNTED,
    )
}


def notes_about(parts: Sequence[Placed], origin: Origin, *, shows_all_rows: bool) -> dict[str, object]:
    """The trace's `otherData`."""
    by_chip = by_label(parts)
    graphs = {label: _graph_notes([part.launch for part in own]) for label, own in by_chip.items() if shows_all_rows}
    if sum(len(graph.ids) + len(graph.pred) for graph in graphs.values()) > _LARGEST_GRAPH:
        graphs = {}
    chips = {label: _chip_notes(own, graphs.get(label)) for label, own in by_chip.items()}
    # Encoded now, so that the graph's lists are gone before the trace is written.
    return {NOTES_KEY: msgspec.Raw(msgspec.json.encode(TraceNotes(chips=chips, origin=origin)))}


def _chip_notes(parts: list[Placed], graph: GraphNotes | None) -> ChipNotes:
    first = parts[0].schedule.launch
    setting, host_clock = first.setting, first.setting.host_clock
    trusts = [trust_of(part.schedule) for part in parts]
    has_sound_graph = first.has_graph and not any(each.graph_doubts for each in trusts)
    return ChipNotes(
        rows=sum(len(part.schedule.launch.rows) for part in parts),
        phases=sum(len(part.launch.phases) for part in parts),
        steps=sum(len(part.launch.steps) for part in parts),
        level=setting.level,
        epochs=tuple(part.launch.epoch for part in parts),
        offset_ns=max(0, parts[0].recording.offset_ns + parts[0].offset_ns),
        offset_uncertainty_ns=parts[0].recording.offset_uncertainty_ns,
        shared_launch=parts[0].recording.shared_launch,
        edges=max(len(part.schedule.launch.edges) for part in parts),
        core_types=tuple("aic" if code == AIC else "aiv" for code in setting.core_types),
        core_to_thread=setting.core_to_thread,
        scheduler_cores=setting.scheduler_cores,
        kernel_names=dict(sorted(first.kernel_names.items())),
        counter_zero_ns=setting.counter_zero_ns,
        host_origin_ns=max(0, host_clock.origin_ns) if host_clock else None,
        host_uncertainty_ns=host_clock.uncertainty_ns if host_clock else 0,
        stamps_dispatch_late=setting.stamps_dispatch_late,
        pmu_on=setting.pmu_on,
        findings=tuple(_findings_of_records(parts[0].recording)),
        graph=graph,
        has_sound_graph=has_sound_graph,
        lost_records=any(each.row_doubts for each in trusts),
        early_dispatch=_flagged_ids(parts) if has_sound_graph and has_flags(first) else None,
    )


def _findings_of_records(recording: Recording) -> list[Finding]:
    """The checks can run again on a trace; what reading the records brought up would be lost."""
    codes = recording.setting.loading_codes - _ABOUT_COMPANIONS
    found = [finding for finding in recording.findings if finding.code in codes]
    return [finding for finding in found if finding.severity != "info" or finding.code in _LIMITS_OF_RECORDS]


def _graph_notes(launches: list[Launch]) -> GraphNotes:
    """One graph for all launches, as they had."""
    tasks = Tasks.joined([launch.tasks.take(launch.tasks.listed_at >= 0) for launch in launches])
    edges = Edges.joined([launch.edges for launch in launches])
    preds = [launch.tasks.id[launch.edges.pred] for launch in launches]
    succs = [launch.tasks.id[launch.edges.succ] for launch in launches]
    tasks = tasks.take(factorize(tasks.id)[0])
    ends = np.concatenate([*preds, *succs])
    named = distinct(ends)
    ids = np.concatenate([tasks.id, named[lookup(tasks.id, named) < 0]])
    by_id = order_by(ids)
    pred, succ = by_id[lookup(ids[by_id], ends)].reshape(2, -1)
    once, _ = factorize(succ, pred)
    sample, shape = factorize(*tasks.kernel_ids.T, tasks.has_kernel_ids + 0, tasks.block_num, tasks.early_dispatch)
    source = launches[0].graph_source
    return GraphNotes(
        source=source if source in ("none", "fanout") else "trace",
        is_complete=all(launch.graph_is_complete for launch in launches),
        ids=list(map(str, ids.tolist())),
        shapes=[_shape(tasks, task) for task in sample.tolist()],
        shape=shape.tolist(),
        pred=pred[once].tolist(),
        succ=succ[once].tolist(),
        sources=edges.sources[once].tolist(),
        only_retaining=np.flatnonzero(~edges.orders[once]).tolist(),
    )


def _shape(tasks: Tasks, task: int) -> TaskShape:
    kernel_ids = tuple(tasks.kernel_ids[task].tolist()) if tasks.has_kernel_ids[task] else None
    return TaskShape(kernel_ids, tasks.block_num[task].item(), tasks.early_dispatch[task].item())


def _flagged_ids(parts: list[Placed]) -> tuple[str, ...]:
    """As text, since other tools round large numbers."""
    tables = [part.schedule.launch.tasks for part in parts]
    ids = {task_id for tasks in tables for task_id in tasks.id[tasks.early_dispatch == 1].tolist()}
    return tuple(map(str, sorted(ids)))
