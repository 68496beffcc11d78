"""A view's nodes, edges and tensors in words, which are the same in text, in DOT and on the page."""

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.contents.graph_view import Excerpt, GraphView, ImpliedEdge, Node
from swimlane.model.tensors import EdgeReason, TaskArgument, TensorView
from swimlane.model.values import Count

KEEPS_ALIVE = "keeps a buffer alive"
DASHED = "A dashed node has edges from (in) or to (out) tasks that are not shown; --depth shows more."
_LISTED_MEMBERS = 8


class Tensors(Struct, frozen=True):
    """Those of a view that is not folded: a list for each edge, and one for each node."""

    of_edge: list[list[EdgeReason]]
    of_node: list[list[TaskArgument]]


class GraphDrawing(Struct, frozen=True):
    """A view, and what was read from the graph's file to go with it."""

    view: GraphView
    tensors: Tensors | None = None
    retention_is_recorded: bool = False  # else only creator edges are known to keep a buffer alive
    has_other_launches: bool = False

    def edge_lines(self, edge: int) -> list[str]:
        if self.view.task is None:
            return [str(self.view.edges.merged[edge])]
        reasons = self.tensors.of_edge[edge] if self.tensors else []
        return list(dict.fromkeys(" ".join([each.source, *_figures(each.tensor)]) for each in reasons))

    def argument_lines(self, node: int) -> list[str]:
        arguments = self.tensors.of_node[node] if self.tensors else []
        return [" ".join([f"arg {each.index}", each.role, *_figures(each.tensor)]) for each in arguments]

    def hidden_line(self, edge: ImpliedEdge) -> str:
        pred, succ, via = (node_name(self.view.nodes[at]) for at in (edge.pred, edge.succ, edge.via))
        line = f"{pred} to {succ}, implied through {via}"
        return f"{line}; {KEEPS_ALIVE}" if edge.retains else line

    def hidden_caveats(self) -> list[str]:
        """What to know before taking a hidden edge out of the program."""
        caveats = []
        if any(edge.retains for edge in self.view.hidden):
            caveats.append(f"An edge that {KEEPS_ALIVE} adds no order, but the program may still need it for that.")
        if not self.retention_is_recorded:
            caveats.append("This graph has no flags, so only creator edges are marked; others may keep a buffer too.")
        if self.view.task is None:
            caveats.append("These edges are implied between kernels; single tasks may still need them.")
        return caveats


def node_name(node: Node) -> str:
    return f"{node.kernel}({node.label})"


def member_list(node: Node) -> str:
    listed = ", ".join(node.members[:_LISTED_MEMBERS])
    more = len(node.members) - _LISTED_MEMBERS
    return f"{listed} and {more:,} more" if more > 0 else listed


def view_sentence(view: GraphView) -> str:
    nodes = Count(len(view.nodes), "kernel" if view.task is None else "task")
    sentence = f"{nodes}, {Count(len(view.edges), 'edge')}"
    if view.hidden:
        sentence += f", {len(view.hidden):,} more hidden as implied"
    if retaining := sum(edge.retains for edge in view.hidden):
        sentence += f" ({retaining:,} keeping a buffer alive)"
    return sentence


def excerpt_sentence(excerpt: Excerpt) -> str:
    return (
        f"An excerpt: {excerpt.tasks:,} of the graph's {Count(excerpt.of_tasks, 'task')}, "
        f"at most {Count(excerpt.depth, 'edge')} before or after {node_name(excerpt.focus)}."
    )


def edges_not_shown(node: Node) -> str:
    """Such as `+3 in, +1 out`, or nothing."""
    sides = {"in": node.edges_from_outside, "out": node.edges_to_outside}
    return ", ".join(f"+{edges:,} {side}" for side, edges in sides.items() if edges)


def _figures(tensor: TensorView) -> list[str]:
    figures = []
    for name, value in asdict(tensor).items():
        if name == "dtype" and value:
            figures.append(value)
        elif value is not None:
            figures.append(f"{name}={list(value) if isinstance(value, tuple) else value}")
    return figures
