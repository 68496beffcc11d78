"""A view of the dependency graph as text and as DOT."""

from collections.abc import Iterator, Sequence

from swimlane.analysis.contents.graph_view import GraphSummary, GraphView, Node
from swimlane.model.tensors import EdgeReason
from swimlane.reports.page import Element, Facts, Heading, Sentences, Table, counted, tally
from swimlane.reports.text import printable

_FILLS = {"aic": "#c9d8fb", "aiv": "#fbe7b2", "mix": "#cdebd3", "": "#eceef1"}
_LISTED_KERNELS = 12
_LISTED_EDGES = 2000
_LONGEST_LABEL = 200  # Graphviz fails on very long strings


def summary_page(summary: GraphSummary) -> Iterator[Element]:
    kernels = dict(list(summary.tasks_by_kernel.items())[:_LISTED_KERNELS])
    more = len(summary.tasks_by_kernel) - len(kernels)
    caveat = "" if summary.edges_complete else ", incomplete"
    rest = f", and those of {counted(more, 'more kernel')}" if more else ""
    facts = [
        ("Tasks", f"{summary.tasks:,}: {tally(kernels)}{rest}"),
        ("Edges", f"{summary.edges:,} from {summary.edge_source}{caveat}; by source: {tally(summary.edges_by_source)}"),
        (
            "Shape",
            f"{counted(summary.roots, 'root')}, {counted(summary.leaves, 'leaf', 'leaves')}, "
            f"longest chain {counted(summary.longest_chain, 'task')}",
        ),
    ]
    if summary.edges:
        facts.append(("Largest fan-in", f"{summary.max_fan_in:,} ({summary.max_fan_in_task})"))
        facts.append(("Largest fan-out", f"{summary.max_fan_out:,} ({summary.max_fan_out_task})"))
    yield Heading("Graph")
    yield Facts(facts)


def view_sentence(view: GraphView) -> str:
    nodes = counted(len(view.nodes), "kernel" if view.task is None else "task")
    hidden = f", {view.hidden_edges:,} more hidden as implied" if view.hidden_edges else ""
    return f"{nodes}, {counted(len(view.pred), 'edge')}{hidden}"


def edges_page(view: GraphView, reasons: Sequence[Sequence[EdgeReason]] | None) -> Iterator[Element]:
    def named(node: Node) -> str:
        return f"{node.kernel}({node.label})"

    yield Heading(f"View: {view_sentence(view)}")
    edges = zip(view.pred.tolist()[:_LISTED_EDGES], view.succ.tolist(), strict=False)
    rows = [
        [named(view.nodes[pred]), named(view.nodes[succ]), "; ".join(_edge_lines(view, reasons, at))]
        for at, (pred, succ) in enumerate(edges)
    ]
    last_column = "" if reasons is None else "Reason"
    if view.task is None:
        last_column = "Edges"
    yield Table(["Producer", "Consumer", last_column], rows, text_columns=3)
    if len(view.pred) > _LISTED_EDGES:
        yield Sentences(
            [
                f"Only the first {_LISTED_EDGES:,} edges are listed. "
                "Narrow the view with --task, or write it with -o graph.dot."
            ]
        )


def as_dot(view: GraphView, reasons: Sequence[Sequence[EdgeReason]] | None) -> str:
    lines = [
        "digraph swimlane {",
        "  graph [rankdir=LR, nodesep=0.15, ranksep=0.6];",
        '  node [shape=box, style="rounded,filled", color="#566070", fontname="Helvetica", fontsize=11];',
        '  edge [color="#7a8494", arrowsize=0.7, fontname="Helvetica", fontsize=9];',
    ]
    for at, node in enumerate(view.nodes):
        focus = ', color="#e5383b", penwidth=3' if node.is_focus else ""
        lines.append(f'  n{at} [label={_label([node.kernel, node.label])}, fillcolor="{_FILLS[node.cores]}"{focus}];')
    for at, (pred, succ) in enumerate(zip(view.pred.tolist(), view.succ.tolist(), strict=True)):
        label = _edge_lines(view, reasons, at)
        lines.append(f"  n{pred} -> n{succ}" + (f" [label={_label(label)}];" if label else ";"))
    return "\n".join([*lines, "}", ""])


def _edge_lines(view: GraphView, reasons: Sequence[Sequence[EdgeReason]] | None, edge: int) -> list[str]:
    if view.task is None:
        return [str(view.merged[edge])]
    return list(dict.fromkeys(map(_reason, reasons[edge]))) if reasons else []


def _reason(reason: EdgeReason) -> str:
    def listed(numbers: Sequence[int] | None) -> str | None:
        return None if numbers is None else str(list(numbers))

    figures = {
        "shape": listed(reason.shape),
        "buffer_numel": reason.buffer_numel,
        "start_offset": reason.start_offset,
        "strides": listed(reason.strides),
    }
    return " ".join(
        filter(
            None,
            [reason.source, reason.dtype, *(f"{name}={value}" for name, value in figures.items() if value is not None)],
        )
    )


def _label(lines: Sequence[str]) -> str:
    """In a quoted label, Graphviz reads backslash escapes and HTML entities."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line)[:_LONGEST_LABEL].translate(escapes) for line in lines[:20]) + '"'
