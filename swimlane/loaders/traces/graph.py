"""The graph of a trace: as its notes state it, or from the neighbours that its slices list and from its arrows.

The runtime's converter lists all neighbours of each kernel: in May only the consumers. swimlane lists the first few,
and draws every edge, but joins the two sides of a task that it does not draw.
"""

import re
from array import array

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.content import NO_GRAPH, GraphContent
from swimlane.loaders.traces.events import Slices
from swimlane.loaders.traces.groups import ChipGroups, Group, Points
from swimlane.loaders.traces.tables import Labels, task_ids
from swimlane.model.columns import (
    MISSING,
    Ids,
    Ints,
    Mask,
    distinct,
    expand_ranges,
    factorize,
    lookup,
    marked,
    match,
    missing,
    order_by,
    pick,
)
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.tables import EdgeSource, Rows
from swimlane.model.trace_notes import ChipNotes, GraphNotes
from swimlane.model.values import Option

_LABEL = re.compile(r"\b[a-z]\d+(?:[a-z]\d+)?\b", re.ASCII)
_MORE = re.compile(r" and (\d{1,9}) more$", re.ASCII)


def _absent() -> GraphContent:
    message = f"The trace has no dependencies. Give the run's deps.json with {Option('deps_json')}."
    return replace(NO_GRAPH, findings=make_finding(FindingKind.NO_GRAPH, message))


def stated_graph(notes: GraphNotes) -> GraphContent:
    if notes.source == "none":
        return _absent()
    ids = np.array([int(text) % 2**64 for text in notes.ids], np.uint64)
    shapes, shape = notes.shapes, np.array(notes.shape, np.int64)
    message = f"The graph of the trace's capture was incomplete. Give the run's deps.json with {Option('deps_json')}."
    return GraphContent(
        source=notes.source,
        pred=ids[notes.pred],
        succ=ids[notes.succ],
        edge_sources=np.array(notes.sources, np.int64),
        orders=~marked(len(notes.pred), np.array(notes.only_retaining, np.int64)),
        is_complete=notes.is_complete,
        listed=ids[: len(shape)],
        kernel_ids=np.array([each.kernel_ids or (MISSING,) * 3 for each in shapes], np.int64).reshape(-1, 3)[shape],
        has_kernel_ids=np.array([each.kernel_ids is not None for each in shapes], np.bool_)[shape],
        block_num=np.array([each.block_num for each in shapes], np.int64)[shape],
        early_dispatch=np.array([each.early_dispatch for each in shapes], np.int64)[shape],
        findings=make_finding(FindingKind.INCOMPLETE_GRAPH, message, not notes.is_complete),
    )


def drawn_graph(chip: ChipGroups, rows: Rows, labels: Labels, notes: ChipNotes | None) -> GraphContent:
    edges = _read_edges(chip.cores, labels, is_from_runtime=chip.is_from_runtime)
    is_sound = notes is not None and notes.has_sound_graph
    had_graph = is_sound if notes else len(chip.path.slices) > 0  # the path was once drawn only with a graph
    if not len(edges.pred) and not had_graph:
        return _absent()
    is_complete = edges.is_complete
    if notes:
        is_complete = is_sound and (edges.is_complete or len(edges.pred) == notes.edges)
    message = (
        "The trace does not show every dependency: it was drawn with few arrows or from a doubtful graph, "
        f"or they pass through tasks that it does not draw. Give the run's deps.json with {Option('deps_json')}."
    )
    # Only a graph that was known to cover the run may say that a task without edges is independent.
    tasks = distinct(np.concatenate([rows.task_id, edges.pred, edges.succ]))
    listed = tasks[tasks != NO_TASK] if is_sound else NO_GRAPH.listed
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
    return graph.without_kernels()


def _flags(listed: Ids, notes: ChipNotes | None) -> Ints:
    if notes is None or notes.early_dispatch is None:
        return missing(len(listed))
    flagged = set(notes.early_dispatch)
    return np.array([str(task_id) in flagged for task_id in listed.tolist()], np.int64)


class _Edges(Struct, frozen=True, eq=False):
    pred: Ids
    succ: Ids
    is_complete: bool


class _Neighbours(Struct, frozen=True, eq=False):
    """One entry for each listed neighbour, and the tasks whose list is cut short, with the length it would have."""

    owner: Ids
    member: Ids
    cut_owner: Ids
    cut_length: Ints


def _read_edges(cores: Group, labels: Labels, *, is_from_runtime: bool) -> _Edges:
    slices = cores.slices
    producers = _neighbours(slices, "fanin" if is_from_runtime else "producers", labels)
    consumers = _neighbours(slices, "fanout" if is_from_runtime else "consumers", labels)
    arrow_pred, arrow_succ = _arrows(cores, labels)
    named = [producers.member, consumers.member, arrow_pred, arrow_succ]
    ids = distinct(np.concatenate([task_ids(slices), *named]))
    graph = _Graph(ids, drawn=marked(len(ids), lookup(ids, task_ids(slices))))
    listed = graph.pairs(
        np.concatenate([producers.member, consumers.owner]), np.concatenate([producers.owner, consumers.member])
    )
    arrows = graph.pairs(arrow_pred, arrow_succ)

    pred, succ = graph.ends(distinct(np.concatenate([listed, graph.without_bridges(arrows, listed)])))
    if not is_from_runtime and graph.draws_every_edge(arrows, listed):
        return _Edges(ids[pred], ids[succ], is_complete=True)
    has_all_listed = _has_all(producers, ids, succ) and _has_all(consumers, ids, pred)
    lists_producers = not is_from_runtime or bool(slices.texts("fanin"))
    is_complete = has_all_listed and not graph.has_broken_chain(pred, succ, lists_producers=lists_producers)
    return _Edges(ids[pred], ids[succ], is_complete)


class _Graph:
    """Sets of edges among the tasks of a trace, with each edge as one number."""

    def __init__(self, ids: Ids, drawn: Mask) -> None:
        self._ids = ids
        self._drawn = drawn

    def pairs(self, pred: Ids, succ: Ids) -> Ints:
        real = (pred != NO_TASK) & (succ != NO_TASK)
        return distinct(lookup(self._ids, pred[real]) * len(self._ids) + lookup(self._ids, succ[real]))

    def ends(self, pairs: Ints) -> tuple[Ints, Ints]:
        pred, succ = np.divmod(pairs, len(self._ids))
        return pred, succ

    def without_bridges(self, arrows: Ints, listed: Ints) -> Ints:
        """The arrows, less those that only stand for two listed edges through a task that is not drawn."""
        arrows = arrows[lookup(listed, arrows) < 0]
        source, target = self.ends(arrows)
        pred, succ = self.ends(listed)
        to_undrawn = ~self._drawn[succ]
        pred, succ = pred[to_undrawn], succ[to_undrawn]
        first = np.searchsorted(pred, source)
        ways = np.searchsorted(pred, source, "right") - first
        arrow = np.repeat(np.arange(len(arrows)), ways)
        second_leg = succ[expand_ranges(first, ways)] * len(self._ids) + target[arrow]
        return arrows[~marked(len(arrows), arrow[lookup(listed, second_leg) >= 0])]

    def draws_every_edge(self, arrows: Ints, listed: Ints) -> bool:
        pred, succ = self.ends(listed)
        drawable = listed[self._drawn[pred] & self._drawn[succ]]
        return len(arrows) > 0 and bool((lookup(arrows, drawable) >= 0).all())

    def has_broken_chain(self, pred: Ints, succ: Ints, *, lists_producers: bool) -> bool:
        """Whether edges lead into a task that is not drawn, and may go on where no slice lists them."""
        has_consumer, has_producer = marked(len(self._ids), pred), marked(len(self._ids), succ)
        dead_ends = ~self._drawn & has_producer & ~has_consumer
        loose_starts = ~self._drawn & has_consumer & ~has_producer
        return bool(dead_ends.any() and (loose_starts.any() or not lists_producers))


def _neighbours(slices: Slices, argument: str, labels: Labels) -> _Neighbours:
    """Each distinct list is parsed once, and counted once for each task that has it."""
    members = array("Q")
    lengths, omitted = [], []
    for text in slices.texts(argument):
        listed = _LABEL.findall(text)
        members.extend(map(labels.id_of, listed))
        lengths.append(len(listed))
        omitted.append(int(more[1]) if (more := _MORE.search(text)) else 0)
    owner, text_code = task_ids(slices), slices[argument]
    sample, _ = factorize(owner, text_code)
    sample = sample[text_code[sample] >= 0]
    owner, text_code = owner[sample], text_code[sample]

    length = np.array(lengths, np.int64)
    first = np.cumsum(length) - length
    left_out = np.array(omitted, np.int64)[text_code]
    return _Neighbours(
        owner=np.repeat(owner, length[text_code]),
        member=np.array(members, np.uint64)[expand_ranges(first[text_code], length[text_code])],
        cut_owner=owner[left_out > 0],
        cut_length=(length[text_code] + left_out)[left_out > 0],
    )


def _has_all(neighbours: _Neighbours, ids: Ids, edge_owner: Ints) -> bool:
    found = np.bincount(edge_owner, minlength=len(ids))[lookup(ids, neighbours.cut_owner)]
    return bool((found >= neighbours.cut_length).all())


def _arrows(cores: Group, labels: Labels) -> tuple[Ids, Ids]:
    """The arrows of a recorded sub-graph are drawn on its nodes, and belong to its outer task."""
    slices = cores.slices
    owner = np.where(slices["graph"] >= 0, labels.ids_in(slices, "graph"), task_ids(slices))
    start_id, source = _tasks_under(cores.arrow_starts, slices, owner)
    end_id, target = _tasks_under(cores.arrow_ends, slices, owner)
    order = order_by(start_id)
    start = pick(order, lookup(start_id[order], end_id))
    return source[start[start >= 0]], target[start >= 0]


def _tasks_under(arrow_ends: Points, slices: Slices, owner: Ids) -> tuple[Ints, Ids]:
    """The id of each arrow, and the task of the slice at whose start this end of it lies."""
    tid, time, arrow_id = arrow_ends.columns()
    slice_at = match((tid, time), (slices["tid"], slices["ts"]))
    return arrow_id, np.where(slice_at != MISSING, owner[slice_at], NO_TASK)
