"""`swimlane graph`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_wrote, tell_findings


def command(
    capture: opt.CaptureArgument = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write .dot, .svg or .html, or the whole graph as a deps .json.", readable=False),
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="Only the tasks around this one, by label (r2t93) or id.")
    ] = None,
    depth: Annotated[int, Option("--depth", min=0, help="How many edges upstream and downstream of --task.")] = 1,
    fold: Annotated[bool, Option("--fold", help="One node for each kernel.")] = False,
    reduce: Annotated[
        bool, Option("--reduce", help="Hide the edges that a longer path implies, and list them.")
    ] = False,
    tensors: Annotated[
        bool, Option("--tensors", help="Show each edge's source, and each edge's and task's tensors.")
    ] = False,
    *,
    inputs: opt.GraphInputs,
) -> None:
    """Show the dependency graph of a capture, or of a lone deps.json or submit_trace.bin.

    Example: swimlane graph examples/level4 --fold --reduce -o layer.dot
    """
    from swimlane.cli.inputs import given_or_newest
    from swimlane.pipeline.graphing import Graph, ViewOptions, graph_format

    view = ViewOptions(task, depth, fold, reduce, tensors)
    if output:
        graph_format(output, view)
    graph = Graph(given_or_newest(capture), inputs)
    if output:
        show_wrote(output, graph.write(output, view))
    else:
        show(graph.page(view))
    tell_findings(graph.findings)
