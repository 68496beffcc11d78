"""`swimlane compare`."""

from math import isnan
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_bytes, show_json, tell, tell_findings, tell_if_idle, tell_trace
from swimlane.model.errors import UsageError


def command(
    base: Annotated[
        Path, Argument(metavar="BASE", help="A capture or a benchmark log, or a folder of repeats.", readable=False)
    ],
    new: Annotated[Path, Argument(metavar="NEW", help="The same, after the change.", readable=False)],
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        Option("--output", "-o", metavar="PATH", help="Also write both runs into one trace."),
    ] = None,
    fail_above: Annotated[
        float | None,
        Option(
            "--fail-above",
            metavar="PCT",
            help="Exit with 1 if the time grew by more than this, beyond jitter, or a new run lacks data.",
        ),
    ] = None,
    paired: Annotated[
        bool, Option("--paired", help="The i-th runs of the two sides, in natural order of their names, are a pair.")
    ] = False,
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help="Show this task's waits on both sides: a base label or a kernel."),
    ] = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="List every shift, and every kernel that changed.")
    ] = False,
    as_json: opt.AsJson = False,
    markdown: opt.AsMarkdown = False,
    *,
    inputs: opt.RankInputs,
    drawing: opt.PairDrawing,
) -> None:
    """Show what changed between two runs, or two folders of repeats.

    Example: swimlane compare examples/level4 examples/tuned --fail-above 5
    """
    from swimlane.api.comparison import Comparison
    from swimlane.pipeline.options import IN_FULL
    from swimlane.reports.comparison.judgement import gate_failure, gate_warning
    from swimlane.reports.text import as_markdown

    if as_json and markdown:
        raise UsageError("Choose one of --json and --markdown.")
    if fail_above is not None and isnan(fail_above):
        raise UsageError("--fail-above needs a number, such as 5.")
    tell_if_idle("--arrows or --overhead", "only -o writes a trace", drawing != IN_FULL and not output)
    tell_if_idle("-v", "the JSON holds everything", verbose and as_json)
    comparison = Comparison(base, new, inputs, paired=paired, task=task)
    change = comparison._change
    if output:
        tell_trace(comparison._write(output, drawing))
    page = comparison._page(verbose=verbose)
    if as_json:
        tell_findings(change.findings)
        show_json(comparison._document)
    elif markdown:
        show_bytes(as_markdown(page).encode() + b"\n")
    else:
        show(page)
    if fail_above is None:
        return
    if failure := gate_failure(change, fail_above):
        tell(f"error: {failure}")
        raise Exit(1)
    if warning := gate_warning(change):
        tell(f"warning: {warning}")
