"""The dependency graph as text: its summary, and a view of it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from swimlane.analysis.contents.graph_view import GraphSummary
from swimlane.model.values import Count, Option, Text
from swimlane.reports.graph.wording import (
    KEEPS_ALIVE,
    GraphDrawing,
    excerpt_sentence,
    member_list,
    node_name,
    view_sentence,
)
from swimlane.reports.page import Element, Facts, Heading, Sentences, Table, tally

_LISTED_KERNELS = 12
_LISTED_ROWS = 2000


def summary_page(summary: GraphSummary) -> Iterator[Element]:
    kernels = dict(list(summary.tasks_by_kernel.items())[:_LISTED_KERNELS])
    more = len(summary.tasks_by_kernel) - len(kernels)
    caveat = "" if summary.edges_complete else ", incomplete"
    rest = f", and those of {Count(more, 'more kernel')}" if more else ""
    facts = [
        ("Tasks", f"{summary.tasks:,}: {tally(kernels)}{rest}"),
        ("Edges", f"{summary.edges:,} from {summary.edge_source}{caveat}; by source: {tally(summary.edges_by_source)}"),
        (
            "Shape",
            f"{Count(summary.roots, 'root')}, {Count(summary.leaves, 'leaf', 'leaves')}, "
            f"longest chain {Count(summary.longest_chain, 'task')}",
        ),
    ]
    if summary.edges:
        facts.append(("Largest fan-in", f"{summary.max_fan_in:,} ({summary.max_fan_in_task})"))
        facts.append(("Largest fan-out", f"{summary.max_fan_out:,} ({summary.max_fan_out_task})"))
    yield Heading("Graph")
    yield Facts(facts)


def view_page(drawing: GraphDrawing) -> Iterator[Element]:
    view = drawing.view
    if view.hidden:
        yield from _hidden(drawing)
    yield Heading(f"View: {view_sentence(view)}")
    if view.excerpt:
        yield Sentences([excerpt_sentence(view.excerpt)])
    yield from _edges(drawing)
    if view.task is None:
        yield Heading("Tasks of each kernel")
        rows = ([node_name(node), member_list(node)] for node in view.nodes)
        yield from _first_rows(["Kernel", "Tasks (a .dot or .html names all)"], rows)
    if drawing.tensors:
        yield from _arguments(drawing)


def _edges(drawing: GraphDrawing) -> Iterator[Element]:
    view = drawing.view
    last_column = "Reason" if drawing.tensors else ""
    if view.task is None:
        last_column = "Edges"
    ends = zip(view.edges.pred.tolist(), view.edges.succ.tolist(), strict=True)
    rows = (
        [node_name(view.nodes[pred]), node_name(view.nodes[succ]), "; ".join(drawing.edge_lines(at))]
        for at, (pred, succ) in enumerate(ends)
    )
    yield from _first_rows(["Producer", "Consumer", last_column], rows)


def _arguments(drawing: GraphDrawing) -> Iterator[Element]:
    yield Heading("Tensors of each task")
    rows = (
        [node_name(node), line]
        for at, node in enumerate(drawing.view.nodes)
        for line in drawing.argument_lines(at) or ["none recorded"]
    )
    yield from _first_rows(["Task", "Argument"], rows)


def _hidden(drawing: GraphDrawing) -> Iterator[Element]:
    names = [node_name(node) for node in drawing.view.nodes]
    rows = (
        [names[edge.pred], names[edge.succ], names[edge.via], KEEPS_ALIVE if edge.retains else ""]
        for edge in drawing.view.hidden
    )
    yield Heading("Hidden as implied")
    yield from _first_rows(["Producer", "Consumer", "Implied through", ""], rows)
    yield Sentences(drawing.hidden_caveats())


def _first_rows(header: Sequence[str], rows: Iterator[list[str]]) -> Iterator[Element]:
    yield Table(header, list(islice(rows, _LISTED_ROWS)), text_columns=len(header))
    if next(rows, None):
        remedy = Text("Narrow the view with {}, or write it with -o graph.dot.", Option("task"))
        yield Sentences([Text("Only the first {:,} are listed. {}", _LISTED_ROWS, remedy)])
