"""The commands that say what a capture holds: `info`, `validate` and `graph`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json, show_text, show_wrote, tell_findings, tell_if_idle
from swimlane.model.findings import Validation
from swimlane.model.values import Count
from swimlane.reports.findings import findings_page


def info(
    capture: opt.CaptureArgument = None,
    as_json: opt.AsJson = False,
    *,
    inputs: opt.Inputs,
) -> None:
    """Dump what a capture holds: files, rows, tasks, cores, phases, names, edges and findings.

    Example: swimlane info examples/level4
    """
    from swimlane.cli.inputs import working_on
    from swimlane.reports.inventory import inventory_page

    with working_on(capture, inputs) as (run, _):
        inventory = run.inventory
    if as_json:
        show_json(inventory)
    else:
        show([*inventory_page(inventory), *findings_page(inventory.findings)])


def validate(
    capture: opt.CaptureArgument = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    as_json: opt.AsJson = False,
    *,
    inputs: opt.Inputs,
) -> None:
    """Check a capture against its format and against itself. Exits with 1 if it finds an error.

    Example: swimlane validate examples/level4 --strict
    """
    from swimlane.cli.inputs import working_on

    with working_on(capture, inputs) as (run, _):
        severities = [finding.severity for finding in run.findings]
    errors = severities.count("error")
    warnings = severities.count("warning")
    passed = not errors and not (strict and warnings)
    if as_json:
        show_json(Validation(passed, run.findings))
    else:
        show(findings_page(run.findings))
        show_text(f"\n{'Passed' if passed else 'Failed'}: {Count(errors, 'error')}, {Count(warnings, 'warning')}.")
    raise Exit(0 if passed else 1)


def graph(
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
    as_json: opt.AsJson = False,
    *,
    inputs: opt.GraphInputs,
) -> None:
    """Show the dependency graph of a capture, or of a lone deps.json or submit_trace.bin.

    Example: swimlane graph examples/level4 --fold --reduce -o layer.dot
    """
    from swimlane.cli.inputs import given_or_newest
    from swimlane.pipeline.graphing import Graph, ViewOptions, graph_format
    from swimlane.reports.graph.document import graph_document
    from swimlane.reports.graph.listing import summary_page, view_page
    from swimlane.reports.graph.wording import view_sentence

    view = ViewOptions(task, depth, fold, reduce, tensors)
    if output:
        graph_format(output, view)
    tell_if_idle("--depth", "it counts edges from --task", task is None and depth != ViewOptions().depth)
    graph = Graph(given_or_newest(capture), inputs)
    drawing = None
    if output:
        drawing = graph.write(output, view)
    elif view.changes_graph or view.tensors:
        drawing = graph.draw(view)
    if as_json:
        show_json(graph_document(graph.summary, drawing, output, graph.findings))
    elif output and drawing:
        show_wrote(output, view_sentence(drawing.view))
    else:
        show([*summary_page(graph.summary), *(view_page(drawing) if drawing else ())])
    tell_findings(graph.findings)
