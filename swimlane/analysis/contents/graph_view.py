"""Views of the dependency graph: whole, around one task, folded by kernel, and without implied edges."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from swimlane.analysis.contents.inventory import edges_by_source
from swimlane.analysis.schedule.dag import adjacency, longest_paths, topological_places
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import MISSING, Ints, Mask, factorize, fill_missing, lookup, marked, missing, order_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import GraphSource
from swimlane.model.tables import AIC, AIV, TASK_KIND_NAMES, Table

MAX_REDUCED_NODES = 30_000  # the reduction keeps a bit for each pair of nodes


class Node(Struct, frozen=True):
    label: str  # a task's label; in a folded view, the number of tasks
    kernel: str  # or the kind of a task that has none
    cores: str  # "aic", "aiv", "mix", or empty
    is_focus: bool = False
    members: tuple[str, ...] = ()  # in a folded view, the labels of its tasks
    # In an excerpt, its edges from and to tasks that are not shown.
    edges_from_outside: int = 0
    edges_to_outside: int = 0


class ViewEdges(Table, frozen=True, eq=False, kw_only=True):
    """Edges between nodes. In a folded view, each stands for several of the launch's."""

    pred: Ints
    succ: Ints
    edge: Ints  # its index among the launch's edges; in a folded view, that of one of them
    merged: Ints  # how many it stands for
    orders: Mask  # the consumer waits for the producer
    retains: Mask  # it keeps the producer's buffers alive


class ImpliedEdge(Struct, frozen=True, gc=False):
    """An edge that is hidden, since a longer path leads from `pred` through `via` to `succ`."""

    pred: int
    succ: int
    via: int
    retains: bool


class Excerpt(Struct, frozen=True):
    """A view holds only `tasks` of the graph's `of_tasks`: those at most `depth` edges before or after `focus`."""

    focus: Node
    depth: int
    tasks: int
    of_tasks: int


class GraphView(Struct, frozen=True, eq=False):
    """`task` is each node's task, unless the view is folded."""

    nodes: list[Node]
    task: Ints | None
    edges: ViewEdges
    hidden: list[ImpliedEdge] = []
    excerpt: Excerpt | None = None


class GraphSummary(Struct, frozen=True, kw_only=True):
    tasks: int
    edges: int
    edge_source: GraphSource
    edges_complete: bool
    edges_by_source: dict[str, int]
    roots: int
    leaves: int
    longest_chain: int  # in tasks
    max_fan_in: int
    max_fan_in_task: str | None
    max_fan_out: int
    max_fan_out_task: str | None
    tasks_by_kernel: dict[str, int]


def graph_summary(schedule: Schedule) -> GraphSummary:
    launch = schedule.launch
    edges = launch.edges
    size = len(launch.tasks)
    fan_in = np.bincount(edges.succ, minlength=size)
    fan_out = np.bincount(edges.pred, minlength=size)
    ones = np.ones(size, np.int64)
    return GraphSummary(
        tasks=size,
        edges=len(edges),
        edge_source=launch.graph_source,
        edges_complete=launch.graph_is_complete,
        edges_by_source=edges_by_source(edges.sources),
        roots=int((fan_in == 0).sum()),
        leaves=int((fan_out == 0).sum()),
        longest_chain=int(longest_paths(schedule.acyclic.pred, schedule.acyclic.succ, ones, ones).max(initial=0)),
        max_fan_in=int(fan_in.max(initial=0)),
        max_fan_in_task=launch.label(int(fan_in.argmax())) if len(edges) else None,
        max_fan_out=int(fan_out.max(initial=0)),
        max_fan_out_task=launch.label(int(fan_out.argmax())) if len(edges) else None,
        tasks_by_kernel=dict(Counter(_kernel_names(schedule, np.arange(size))).most_common()),
    )


def task_view(schedule: Schedule, retains: Mask, focus: int | None = None, depth: int = 1) -> GraphView:
    """All tasks, or those at most `depth` edges upstream or downstream of `focus`. `retains` is by edge."""
    launch = schedule.launch
    edges = launch.edges
    size = len(launch.tasks)
    shown = np.ones(size, np.bool_)
    if focus is not None:
        downstream = _within(size, edges.pred, edges.succ, focus, depth)
        shown = downstream | _within(size, edges.succ, edges.pred, focus, depth)
    task = np.flatnonzero(shown)
    described = zip(task.tolist(), _kernel_names(schedule, task), _core_kinds(schedule, task), strict=True)
    from_outside = np.bincount(edges.succ[~shown[edges.pred]], minlength=size).tolist()
    to_outside = np.bincount(edges.pred[~shown[edges.succ]], minlength=size).tolist()
    nodes = [
        Node(
            launch.labels[at],
            kernel,
            cores,
            at == focus,
            edges_from_outside=from_outside[at],
            edges_to_outside=to_outside[at],
        )
        for at, kernel, cores in described
    ]
    edge = np.flatnonzero(shown[edges.pred] & shown[edges.succ])
    inside = ViewEdges(
        pred=lookup(task, edges.pred[edge]),
        succ=lookup(task, edges.succ[edge]),
        edge=edge,
        merged=np.ones_like(edge),
        orders=edges.orders[edge],
        retains=retains[edge],
    )
    if len(nodes) == size:
        return GraphView(nodes, task, inside)
    centre = next(node for node in nodes if node.is_focus)
    return GraphView(nodes, task, inside, excerpt=Excerpt(centre, depth, len(nodes), size))


def folded(view: GraphView) -> GraphView:
    """One node for each kernel."""
    members: dict[str, list[Node]] = {}
    for node in view.nodes:
        members.setdefault(node.kernel, []).append(node)
    place = {kernel: at for at, kernel in enumerate(members)}
    group = np.array([place[node.kernel] for node in view.nodes], np.int64)
    edges = view.edges
    sample, pair = factorize(group[edges.pred], group[edges.succ])
    between_groups = ViewEdges(
        pred=group[edges.pred[sample]],
        succ=group[edges.succ[sample]],
        edge=edges.edge[sample],
        merged=np.bincount(pair),
        orders=marked(len(sample), pair[edges.orders]),
        retains=marked(len(sample), pair[edges.retains]),
    )
    return GraphView([_fold(own) for own in members.values()], None, between_groups, excerpt=view.excerpt)


def reduced(view: GraphView) -> GraphView:
    """Without the edges that a longer path of ordering edges in the view implies. Edges that close a cycle stay."""
    size = len(view.nodes)
    if size > MAX_REDUCED_NODES:
        raise SwimlaneError(
            f"{size:,} tasks are too many for --reduce (at most {MAX_REDUCED_NODES:,}). Add --task or --fold."
        )
    via = _detours(view.edges, size)
    gone = view.edges.take(via != MISSING)
    columns = (gone.pred, gone.succ, via[via != MISSING], gone.retains)
    hidden = list(map(ImpliedEdge, *(column.tolist() for column in columns)))
    return GraphView(view.nodes, view.task, view.edges.take(via == MISSING), hidden, view.excerpt)


def _detours(edges: ViewEdges, size: int) -> Ints:
    """For each edge, the first node of a longer path between its ends; missing if there is none.

    Sets of nodes are the bits of an integer. Producers are taken last first, and their consumers nearest first,
    so whatever a longer path could reach is known by the time an edge is looked at.
    """
    proper = edges.pred != edges.succ
    place = topological_places(edges.pred[proper], edges.succ[proper], np.arange(size))
    forward = np.flatnonzero(place[edges.pred] < place[edges.succ])
    forward = forward[order_by(-place[edges.pred[forward]], place[edges.succ[forward]])]
    outgoing: dict[int, dict[int, int]] = {}
    for edge, pred, succ in np.column_stack([forward, edges.pred[forward], edges.succ[forward]]).tolist():
        outgoing.setdefault(pred, {})[succ] = edge
    via = missing(len(edges)).copy()
    reaches = [0] * size
    for pred, edge_to in outgoing.items():
        consumers = sum(1 << succ for succ in edge_to)
        for succ, edge in edge_to.items():
            if edges.orders[edge] and via[edge] == MISSING:
                for implied in _set_bits(consumers & reaches[succ]):
                    via[edge_to[implied]] = succ
                consumers &= ~reaches[succ]
                reaches[pred] |= reaches[succ] | 1 << succ
    return via


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest


def _fold(tasks: list[Node]) -> Node:
    return Node(
        label="1 task" if len(tasks) == 1 else f"{len(tasks):,} tasks",
        kernel=tasks[0].kernel,
        cores=tasks[0].cores,
        is_focus=any(task.is_focus for task in tasks),
        members=tuple(task.label for task in tasks),
        edges_from_outside=sum(task.edges_from_outside for task in tasks),
        edges_to_outside=sum(task.edges_to_outside for task in tasks),
    )


def _within(size: int, source: Ints, target: Ints, start: int, depth: int) -> Mask:
    bounds, targets = adjacency(size, source, target)
    seen = {start}
    frontier = {start}
    for _ in range(min(depth, size)):
        frontier = {other for node in frontier for other in targets[bounds[node] : bounds[node + 1]]} - seen
        seen |= frontier
    return marked(size, np.array(list(seen), np.int64))


def _core_kinds(schedule: Schedule, task: Ints) -> list[str]:
    slots = schedule.launch.tasks.kernel_ids[task] >= 0
    on_aic = schedule.runs_on(AIC)[task] | slots[:, 0]
    on_aiv = schedule.runs_on(AIV)[task] | slots[:, 1:].any(axis=1)
    return list(np.select([on_aic & on_aiv, on_aic, on_aiv], ["mix", "aic", "aiv"], "").tolist())


def _kernel_names(schedule: Schedule, task: Ints) -> list[str]:
    """From its rows; else from the graph's kernel ids; else its kind."""
    launch = schedule.launch
    aic, aiv0, aiv1 = launch.tasks.kernel_ids[task].T
    listed = fill_missing(aic, fill_missing(aiv0, aiv1))
    kinds = TASK_KIND_NAMES if len(launch.rows) else [name.replace("untimed", "task") for name in TASK_KIND_NAMES]

    def name(kernel: int, func_id: int, kind: int) -> str:
        if kernel != MISSING:
            return launch.kernels.names[kernel]
        return kinds[kind] if func_id == MISSING else launch.kernel_name(func_id)

    return list(map(name, schedule.kernel[task].tolist(), listed.tolist(), launch.tasks.kind[task].tolist()))
