"""What `swimlane graph --json` prints."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.contents.graph_view import GraphSummary, ImpliedEdge, Node
from swimlane.model.findings import Finding
from swimlane.model.paths import valid_text
from swimlane.model.tensors import EdgeReason, TaskArgument
from swimlane.reports.graph.wording import GraphDrawing


class NodeJson(Node, frozen=True, kw_only=True):
    arguments: list[TaskArgument] | None  # with --tensors


class EdgeJson(Struct, frozen=True):
    pred: int
    succ: int
    merged: int  # how many edges between tasks it stands for
    reasons: list[EdgeReason] | None  # with --tensors


class ViewJson(Struct, frozen=True):
    """An edge names its ends by their places in `nodes`."""

    folded: bool
    nodes: list[NodeJson]
    edges: list[EdgeJson]
    hidden: list[ImpliedEdge]  # by --reduce


class GraphDocument(GraphSummary, frozen=True, kw_only=True):
    view: ViewJson | None  # what an option picked out, or what was written
    path: str | None  # of the file that was written
    findings: list[Finding]


def graph_document(
    summary: GraphSummary, drawing: GraphDrawing | None, written: Path | None, findings: list[Finding]
) -> GraphDocument:
    return GraphDocument(
        **asdict(summary),
        view=_view(drawing) if drawing else None,
        path=valid_text(written) if written else None,
        findings=findings,
    )


def _view(drawing: GraphDrawing) -> ViewJson:
    view, tensors = drawing.view, drawing.tensors
    edges = zip(view.edges.pred.tolist(), view.edges.succ.tolist(), view.edges.merged.tolist(), strict=True)
    return ViewJson(
        folded=view.task is None,
        nodes=[
            NodeJson(**asdict(node), arguments=tensors.of_node[at] if tensors else None)
            for at, node in enumerate(view.nodes)
        ],
        edges=[EdgeJson(*edge, tensors.of_edge[at] if tensors else None) for at, edge in enumerate(edges)],
        hidden=view.hidden,
    )
