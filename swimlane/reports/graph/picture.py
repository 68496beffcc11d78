"""A view of the dependency graph as SVG, and as a page to explore."""

import re
from collections.abc import Sequence
from html import escape

from msgspec import Struct, to_builtins

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import us
from swimlane.model.columns import count
from swimlane.model.findings import Finding, FindingKind
from swimlane.model.tables import edge_source_names
from swimlane.model.values import Count, Time
from swimlane.reports.findings import finding_line
from swimlane.reports.graph import graphviz
from swimlane.reports.graph.graphviz import FILLS, as_dot
from swimlane.reports.graph.wording import (
    DASHED,
    KEEPS_ALIVE,
    GraphDrawing,
    excerpt_sentence,
    member_list,
    node_name,
    view_sentence,
)
from swimlane.reports.text import printable

# Graphviz makes a node's or an edge's name in the DOT text its tooltip: `n96`, or `n3->n96` with or without ports.
_OWN_TOOLTIP = re.compile(r">\s*<title>n(\d+)(?:(?::e)?&#45;&gt;n(\d+)(?::w)?)?</title>")
# No trouble of the capture, but the picture is not the whole graph.
_LIMITS = (
    FindingKind.INCOMPLETE_GRAPH,
    FindingKind.FANOUT_ONLY,
    FindingKind.DAMAGED_ARGUMENT_TYPES,
    FindingKind.SUB_GRAPH_NODES,
    FindingKind.FOLDED,
)


class _PageNode(Struct):
    """What the page's script knows of a node."""

    name: str
    kernel: str
    label: str
    id: str | None  # as text, since JavaScript would round it
    facts: list[str]
    tensors: list[str]
    members: tuple[str, ...]


def as_svg(drawing: GraphDrawing, schedule: Schedule, *, captioned: bool = True) -> str:
    """Each node and edge has a tooltip in words, and says in `data-` attributes which it is."""
    view = drawing.view
    names = [node_name(node) for node in view.nodes]
    edge_of = {ends: at for at, ends in enumerate(zip(view.edges.pred.tolist(), view.edges.succ.tolist(), strict=True))}

    def retitle(match: re.Match[str]) -> str:
        first = int(match[1])
        if match[2] is None:
            return f' data-node="{first}">' + _title([names[first], *_node_facts(drawing, schedule, first)])
        second = int(match[2])
        lines = [f"{names[first]} \u2192 {names[second]}", *_edge_facts(drawing, schedule, edge_of[first, second])]
        return f' data-pred="{first}" data-succ="{second}">' + _title(lines)

    svg = graphviz.lay_out(as_dot(drawing, captioned=captioned), size=len(view.nodes) + len(view.edges))
    return _OWN_TOOLTIP.sub(retitle, svg.replace("<title>swimlane</title>", ""))


def as_html(drawing: GraphDrawing, schedule: Schedule, title: str, findings: Sequence[Finding]) -> str:
    from swimlane.reports.html.documents import render

    view = drawing.view
    svg = as_svg(drawing, schedule, captioned=False)
    limits = [kind.code for kind in _LIMITS]
    warnings = [finding for finding in findings if finding.severity != "info" or finding.code in limits]
    data = {
        "nodes": [_page_node(drawing, schedule, at) for at in range(len(view.nodes))],
        "hidden": view.hidden,
        "focus": next((at for at, node in enumerate(view.nodes) if node.is_focus), None),
    }
    return render(
        "graph.html",
        title=title,
        sentence=view_sentence(view),
        excerpt=[printable(excerpt_sentence(view.excerpt)), DASHED] if view.excerpt else [],
        svg=svg[svg.index("<svg") :],
        warnings=[printable(finding_line(finding)) for finding in warnings],
        caveats=drawing.hidden_caveats(),
        keeps_alive=KEEPS_ALIVE,
        fills=FILLS,
        data=to_builtins(data),
    )


def _page_node(drawing: GraphDrawing, schedule: Schedule, at: int) -> _PageNode:
    view = drawing.view
    node = view.nodes[at]
    return _PageNode(
        name=printable(node_name(node)),
        kernel=printable(node.kernel),
        label=node.label,
        id=None if view.task is None else str(schedule.launch.tasks.id[view.task[at]]),
        facts=[] if view.task is None else _node_facts(drawing, schedule, at),
        tensors=list(map(printable, drawing.argument_lines(at))),
        members=node.members,
    )


def _node_facts(drawing: GraphDrawing, schedule: Schedule, at: int) -> list[str]:
    view = drawing.view
    node = view.nodes[at]
    if view.task is None:
        return [f"Holds {member_list(node)}"]
    task = int(view.task[at])
    launch = schedule.launch
    facts = [f"Id {launch.tasks.id[task]}"]
    if node.cores:
        blocks = int(launch.tasks.block_num[task])
        facts.append(f"{node.cores.upper()}, {Count(blocks, 'block')}" if blocks > 0 else node.cores.upper())
    if rows := int(schedule.row_count[task]):
        start, end = (Time(us(int(time[task]))) for time in (schedule.start, schedule.end))
        in_launch = f" of launch {launch.number}" if drawing.has_other_launches else ""
        facts.append(f"{Count(rows, 'row')}{in_launch}, from {start} to {end}")
    producers = Count(count(launch.edges.succ == task), "producer")
    consumers = Count(count(launch.edges.pred == task), "consumer")
    facts.append(f"{producers} and {consumers} in the whole graph")
    if node.edges_from_outside or node.edges_to_outside:
        outside = Count(node.edges_from_outside, "producer"), Count(node.edges_to_outside, "consumer")
        facts.append(f"Not in this excerpt: {outside[0]} and {outside[1]}")
    return facts


def _edge_facts(drawing: GraphDrawing, schedule: Schedule, at: int) -> list[str]:
    edges = drawing.view.edges
    if drawing.view.task is None:
        return [str(Count(int(edges.merged[at]), "edge"))]
    facts = drawing.edge_lines(at) or [", ".join(edge_source_names(int(schedule.launch.edges.sources[edges.edge[at]])))]
    if not edges.orders[at]:
        facts.append(f"It orders nothing, and only {KEEPS_ALIVE}")
    return facts


def _title(lines: Sequence[str]) -> str:
    return "<title>" + escape("\n".join(map(printable, lines))) + "</title>"
