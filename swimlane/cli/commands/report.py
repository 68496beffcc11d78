"""`swimlane report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from swimlane.cli import options as opt
from swimlane.cli.console import show_wrote, tell_findings
from swimlane.model.findings import troubles


def command(
    capture: opt.CaptureArgument = None,
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        Option("--output", "-o", metavar="PATH", help="The HTML file. Default: swimlane_report.html beside the input."),
    ] = None,
    base: Annotated[
        Path | None,
        Option("--base", help="Open with a comparison against this capture or folder of repeats.", readable=False),
    ] = None,
    *,
    window: opt.Window,
    inputs: opt.Inputs,
) -> None:
    """Write one self-contained HTML page with the verdict, an interactive timeline and its tables.

    Example: swimlane report examples/tuned --base examples/level4 -o tuned.html
    """
    from swimlane.api.reporting import write_comparison, write_report
    from swimlane.cli.inputs import given_or_newest, working_on

    if base:
        path = write_comparison(base, given_or_newest(capture), output, inputs, window)
    else:
        with working_on(capture, inputs) as (run, progress):
            progress("Analysing", 0, None)
            path = write_report(run, output, scope=window)
        tell_findings(troubles(run.findings))
    show_wrote(path, "open it in a browser")
