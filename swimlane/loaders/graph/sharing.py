"""One graph for several launches, at a cost that follows their records and not launches times graph."""

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent, merge_repeated_edges
from swimlane.model.columns import Ids, Ints, count, distinct, expand_ranges, factorize, lookup, marked, max_by
from swimlane.model.findings import Finding, FindingKind, make_finding

# A launch is joined with at most this many tasks of the graph for each task of its own, so that time and memory
# follow the records.
_MOST_PER_OWN_TASK = 16


def share_graph(graph: GraphContent, recorded: list[Ids]) -> tuple[list[GraphContent], list[Finding]]:
    """The graph of each launch, given the distinct tasks that it has records of.

    Launches of one program each get the whole graph, so that a task that one of them lost is missed. They count as
    that if the average launch has over half of the tasks that ran. Others get their own tasks, and the rowless ones
    that those wait for.
    """
    if not len(graph.pred) and not len(graph.listed):
        return [graph] * len(recorded), []
    findings = _conflicting_listings(graph)
    graph = _without_repeats(graph)
    index = _GraphIndex(graph, distinct(np.concatenate(recorded)))
    own = [index.tasks_among(ids) for ids in recorded]
    mean_size = sum(map(len, own)) / len(own)
    run_one_program = 2 * mean_size > count(index.is_recorded)
    if run_one_program and len(index.ids) <= _MOST_PER_OWN_TASK * max(mean_size, 1):
        return [graph] * len(recorded), findings

    message = (
        "The launches run different parts of the graph, so each is joined with its own part. "
        "A task that one launch lacks and another has does not count as lost."
    )
    findings += make_finding(FindingKind.GRAPH_SPLIT, message)
    lost = index.ids[index.has_kernel & ~index.is_recorded]
    message = (
        "Tasks of the graph have kernels but no row in any launch: "
        "their records are lost, or the graph is another run's."
    )
    findings += make_finding(FindingKind.TASKS_WITHOUT_ROWS, message, len(lost), (f"task {each}" for each in lost))
    return [index.part(tasks, may_lack_tasks=len(lost) > 0) for tasks in own], findings


class _GraphIndex:
    """A graph whose edges are sorted by consumer, with its tasks numbered."""

    def __init__(self, graph: GraphContent, recorded: Ids) -> None:
        self._graph = graph
        self.ids = distinct(np.concatenate([graph.listed, graph.pred, graph.succ]))
        self.is_recorded = marked(len(self.ids), lookup(self.ids, recorded))
        listed = lookup(self.ids, graph.listed)
        self.has_kernel = marked(len(self.ids), listed[(graph.kernel_ids >= 0).any(axis=1)])
        self._listed_at = max_by(listed, np.arange(len(listed)), len(self.ids))
        self._producer = lookup(self.ids, graph.pred)
        self._first_edge = np.searchsorted(lookup(self.ids, graph.succ), np.arange(len(self.ids) + 1))

    def tasks_among(self, ids: Ids) -> Ints:
        tasks = lookup(self.ids, ids)
        return tasks[tasks >= 0]

    def part(self, own: Ints, *, may_lack_tasks: bool) -> GraphContent:
        tasks, is_closed = self._with_unrecorded_producers(own)
        edges = self._edges_into(tasks)
        edges = edges[lookup(tasks, self._producer[edges]) >= 0]
        listings = self._listed_at[tasks]
        part = _select(self._graph, edges, np.sort(listings[listings >= 0]))
        return replace(part, is_complete=part.is_complete and is_closed and not may_lack_tasks)

    def _with_unrecorded_producers(self, own: Ints) -> tuple[Ints, bool]:
        """Dummy and alloc tasks leave no record, yet order their consumers. False if there are too many to follow."""
        tasks = set(own.tolist())
        newest = own
        while len(newest):
            producers = self._producer[self._edges_into(newest)]
            found = set(producers[~self.is_recorded[producers]].tolist()) - tasks
            if len(tasks) + len(found) > _MOST_PER_OWN_TASK * len(own):
                break
            tasks |= found
            newest = np.fromiter(found, np.int64)
        return np.sort(np.fromiter(tasks, np.int64)), not len(newest)

    def _edges_into(self, tasks: Ints) -> Ints:
        first = self._first_edge[tasks]
        return expand_ranges(first, self._first_edge[tasks + 1] - first)


def _without_repeats(graph: GraphContent) -> GraphContent:
    """A window's graph lists each task and edge once for every launch. The edges come out sorted by consumer."""
    edges, pair = factorize(graph.succ, graph.pred)
    sources, orders = merge_repeated_edges(pair, len(edges), graph.edge_sources, graph.orders)
    sample, task = factorize(graph.listed)
    last_listings = np.sort(max_by(task, np.arange(len(task)), len(sample)))
    return replace(_select(graph, edges, last_listings), edge_sources=sources, orders=orders)


def _select(graph: GraphContent, edges: Ints, listings: Ints) -> GraphContent:
    return replace(
        graph,
        pred=graph.pred[edges],
        succ=graph.succ[edges],
        edge_sources=graph.edge_sources[edges],
        orders=graph.orders[edges],
        listed=graph.listed[listings],
        kernel_ids=graph.kernel_ids[listings],
        has_kernel_ids=graph.has_kernel_ids[listings],
        block_num=graph.block_num[listings],
        early_dispatch=graph.early_dispatch[listings],
    )


def _conflicting_listings(graph: GraphContent) -> list[Finding]:
    sample, task = factorize(graph.listed)
    differs = (graph.kernel_ids != graph.kernel_ids[sample[task]]).any(axis=1)
    tasks = distinct(graph.listed[differs])
    message = (
        "The graph lists tasks several times with different kernels, so the launches ran different programs. "
        "The last listing is used for all, and may name the wrong kernel. Capture one program at a time."
    )
    return make_finding(FindingKind.KERNEL_MISMATCH, message, len(tasks), (f"task {each}" for each in tasks))
