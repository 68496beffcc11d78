"""Views of the dependency graph: whole, around one task, folded by kernel, and without implied edges."""

from collections import Counter

import numpy as np
from msgspec import Struct

from swimlane.analysis.contents.inventory import edges_by_source
from swimlane.analysis.schedule.dag import adjacency, longest_paths, topological_places
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import MISSING, Ints, Mask, factorize, fill_missing, lookup, marked, order_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import GraphSource
from swimlane.model.tables import AIC, AIV, TASK_KIND_NAMES

MAX_REDUCED_NODES = 30_000  # the reduction keeps a bit for each pair of nodes


class Node(Struct, frozen=True):
    label: str  # a task's label; in a folded view, the number of tasks
    kernel: str  # or the kind of a task that has none
    cores: str  # "aic", "aiv", "mix", or empty
    is_focus: bool = False


class GraphView(Struct, frozen=True, eq=False):
    """`task` is each node's task, unless the view is folded. `merged` counts the edges behind each edge."""

    nodes: list[Node]
    task: Ints | None
    pred: Ints
    succ: Ints
    merged: Ints
    hidden_edges: int = 0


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
    launch, edges, size = schedule.launch, schedule.launch.edges, len(schedule.launch.tasks)
    fan_in, fan_out = (np.bincount(ends, minlength=size) for ends in (edges.succ, edges.pred))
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


def task_view(schedule: Schedule, focus: int | None = None, depth: int = 1) -> GraphView:
    """All tasks, or those at most `depth` edges upstream or downstream of `focus`."""
    launch, edges, size = schedule.launch, schedule.launch.edges, len(schedule.launch.tasks)
    shown = np.ones(size, np.bool_)
    if focus is not None:
        shown = _within(size, edges.pred, edges.succ, focus, depth) | _within(
            size, edges.succ, edges.pred, focus, depth
        )
    task, inside = np.flatnonzero(shown), shown[edges.pred] & shown[edges.succ]
    slots = launch.tasks.kernel_ids >= 0
    cores = (schedule.runs_on(AIC) | slots[:, 0]) + 2 * (schedule.runs_on(AIV) | slots[:, 1:].any(axis=1))
    nodes = [
        Node(launch.labels[at], kernel, ("", "aic", "aiv", "mix")[code], at == focus)
        for at, kernel, code in zip(task.tolist(), _kernel_names(schedule, task), cores[task].tolist(), strict=True)
    ]
    pred, succ = lookup(task, edges.pred[inside]), lookup(task, edges.succ[inside])
    return GraphView(nodes, task, pred, succ, np.ones_like(pred))


def folded(view: GraphView) -> GraphView:
    """One node for each kernel."""
    members: dict[str, list[Node]] = {}
    for node in view.nodes:
        members.setdefault(node.kernel, []).append(node)
    place = {kernel: at for at, kernel in enumerate(members)}
    group = np.array([place[node.kernel] for node in view.nodes], np.int64)
    sample, pair = factorize(group[view.pred], group[view.succ])
    nodes = [
        Node(f"{len(own):,} task{'s' * (len(own) != 1)}", kernel, own[0].cores, any(node.is_focus for node in own))
        for kernel, own in members.items()
    ]
    return GraphView(nodes, None, group[view.pred[sample]], group[view.succ[sample]], np.bincount(pair))


def reduced(view: GraphView) -> GraphView:
    """Without the edges that a longer path in the view implies. Edges that close a cycle stay."""
    size = len(view.nodes)
    if size > MAX_REDUCED_NODES:
        raise SwimlaneError(
            f"{size:,} tasks are too many for --reduce (at most {MAX_REDUCED_NODES:,}). Add --task or --fold."
        )
    proper = view.pred != view.succ
    place = topological_places(view.pred[proper], view.succ[proper], np.arange(size))
    forward = np.flatnonzero(place[view.pred] < place[view.succ])
    # Last producer first and nearest consumer first: whatever a longer path could reach is known by then.
    forward = forward[order_by(-place[view.pred[forward]], place[view.succ[forward]])]
    reaches, kept = [0] * size, np.ones(len(view.pred), np.bool_)
    for edge, pred, succ in zip(
        forward.tolist(), view.pred[forward].tolist(), view.succ[forward].tolist(), strict=True
    ):
        if reaches[pred] >> succ & 1:
            kept[edge] = False
        else:
            reaches[pred] |= reaches[succ] | 1 << succ
    return GraphView(view.nodes, view.task, view.pred[kept], view.succ[kept], view.merged[kept], int((~kept).sum()))


def _within(size: int, source: Ints, target: Ints, start: int, depth: int) -> Mask:
    bounds, targets = adjacency(size, source, target)
    seen, frontier = {start}, {start}
    while frontier and (depth := depth - 1) >= 0:
        frontier = {other for node in frontier for other in targets[bounds[node] : bounds[node + 1]]} - seen
        seen |= frontier
    return marked(size, np.array(list(seen), np.int64))


def _kernel_names(schedule: Schedule, task: Ints) -> list[str]:
    """From its rows; else from the graph's kernel ids; else its kind."""
    launch = schedule.launch
    aic, aiv0, aiv1 = launch.tasks.kernel_ids[task].T
    listed = fill_missing(aic, fill_missing(aiv0, aiv1)).tolist()
    by_id = {func_id: launch.kernel_name(func_id) for func_id in set(listed)}
    kinds = TASK_KIND_NAMES if len(launch.rows) else [name.replace("untimed", "task") for name in TASK_KIND_NAMES]
    return [
        launch.kernels.names[kernel] if kernel != MISSING else by_id[func_id] if func_id != MISSING else kinds[kind]
        for kernel, func_id, kind in zip(
            schedule.kernel[task].tolist(), listed, launch.tasks.kind[task].tolist(), strict=True
        )
    ]
