"""The graph that goes with a trace: its own, or one that the user named."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import NO_GRAPH, GraphContent, RecordsContent
from swimlane.loaders.graph.choice import read_graph_file
from swimlane.loaders.traces.edges import read_edges
from swimlane.loaders.traces.groups import ChipGroups
from swimlane.loaders.traces.labels import Labels
from swimlane.loaders.traces.rows import NamedRows
from swimlane.model.columns import MISSING, Ids, Ints, distinct, fill_missing, lookup, min_by, missing, order_by
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.tables import EdgeSource
from swimlane.model.trace_notes import ChipNotes


def own_graph(chip: ChipGroups, content: RecordsContent, labels: Labels, notes: ChipNotes | None) -> GraphContent:
    edges = read_edges(chip.cores, labels, is_from_runtime=chip.is_from_runtime)
    is_sound = notes is not None and notes.has_sound_graph
    had_graph = is_sound if notes else len(chip.path.slices) > 0  # the path was once drawn only with a graph
    if not len(edges.pred) and not had_graph:
        message = "The trace has no dependencies. Give the run's deps.json with --deps-json."
        return replace(NO_GRAPH, findings=make_finding(FindingKind.NO_GRAPH, message))
    is_complete = edges.is_complete
    if notes:
        is_complete = is_sound and (edges.is_complete or len(edges.pred) == notes.edges)
    message = (
        "The trace does not show every dependency: it was drawn with few arrows or from a doubtful graph, "
        "or they pass through tasks that it does not draw. Give the run's deps.json with --deps-json."
    )
    # Only a graph that was known to cover the run may say that a task without edges is independent.
    listed = _in_submission_order(content, [edges.pred, edges.succ]) if is_sound else NO_GRAPH.listed
    graph = GraphContent(
        source="trace",
        pred=edges.pred,
        succ=edges.succ,
        edge_sources=np.full(len(edges.pred), EdgeSource.UNSPECIFIED, np.int64),
        orders=np.ones(len(edges.pred), np.bool_),
        is_complete=is_complete,
        listed=listed,
        early_dispatch=_flags(listed, notes),
        findings=make_finding(FindingKind.INCOMPLETE_GRAPH, message, not is_complete),
    )
    return _without_kernels(graph)


def given_graph(path: Path, named: NamedRows) -> GraphContent:
    """Its kernel ids are of no use beside ids that were made up."""
    graph = read_graph_file(path)
    return _without_kernels(graph) if named.made_up_ids else graph


def _flags(listed: Ids, notes: ChipNotes | None) -> Ints:
    if notes is None or notes.early_dispatch is None:
        return missing(len(listed))
    flagged = set(notes.early_dispatch)
    return np.array([str(task_id) in flagged for task_id in listed.tolist()], np.int64)


def _without_kernels(graph: GraphContent) -> GraphContent:
    size = len(graph.listed)
    return replace(
        graph, kernel_ids=np.full((size, 3), MISSING), has_kernel_ids=np.zeros(size, np.bool_), block_num=missing(size)
    )


def _in_submission_order(content: RecordsContent, others: list[Ids]) -> Ids:
    """All tasks; without the orchestrator's records, in the order in which they began."""
    rows, steps = content.rows, content.steps
    ids = distinct(np.concatenate([rows.task_id, *others]))
    ids = ids[ids != NO_TASK]

    def earliest(task_id: Ids, time: Ints) -> Ints:
        task = lookup(ids, task_id)
        return min_by(task[task >= 0], time[task >= 0], len(ids))

    began = earliest(rows.task_id, fill_missing(rows.dispatch, rows.start))
    ordered: Ids = ids[order_by(fill_missing(earliest(steps.task_id, steps.start), began))]
    return ordered
