"""The commands that say where the time went: `analyze` and `report`."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_bytes, show_json, show_wrote, tell_findings, tell_if_idle
from swimlane.model.errors import UsageError
from swimlane.model.findings import troubles

# One KERNEL=FACTOR of a list with commas, which a kernel's name may hold too; or a malformed rest, to be refused.
_ASSIGNMENT = re.compile(r",?(.*?=[^,=]*(?=,|$)|.+)")


def analyze(
    capture: opt.CaptureArgument = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="Explain this task's start, by label (r2t93), id or kernel.")
    ] = None,
    what_if: Annotated[
        list[str] | None,
        Option(
            "--what-if",
            metavar="CHANGE",
            help="Predict KERNEL=FACTOR, or changes of simulate, such as '--group norm'. Repeatable.",
        ),
    ] = None,
    verbose: Annotated[
        bool,
        Option("--verbose", "-v", help="Add the bounds, the scheduler, and every kernel and row of the path."),
    ] = False,
    brief: Annotated[
        bool, Option("--brief", help="Only the verdict, what to change, the ledger and findings; at most 6 KB of JSON.")
    ] = False,
    as_json: opt.AsJson = False,
    markdown: opt.AsMarkdown = False,
    *,
    window: opt.Window,
    inputs: opt.Inputs,
) -> None:
    """Say why a run is slow: its limit, layers, stages, critical path and kernels.

    Example: swimlane analyze examples/level4 --what-if gate_proj=0.5
    """
    from swimlane.analysis.simulation.changes.kinds import parse_changes
    from swimlane.api.analysis import summary_of
    from swimlane.cli.inputs import working_on
    from swimlane.pipeline.repeats import load_typical
    from swimlane.reports.sections.contents import analysis_page
    from swimlane.reports.text import as_markdown
    from swimlane.reports.verdict.brief import brief_document
    from swimlane.reports.verdict.document import analysis_document

    if as_json and markdown:
        raise UsageError("Choose one of --json and --markdown.")
    if brief and (verbose or task or what_if):
        raise UsageError("--brief has no room for what -v, --task and --what-if add. Leave out one or the other.")
    changes = parse_changes(" ".join(map(_as_arguments, what_if or [])))
    tell_if_idle("-v", "the JSON holds everything", verbose and as_json)
    with working_on(capture, inputs, load_typical) as (run, progress):
        progress("Analysing", 0, None)
        summary = summary_of(run.with_layers(window), changes, task, window)
        # Figures are worked out as they are asked for, which is to happen while the progress shows.
        document = (brief_document if brief else analysis_document)(summary) if as_json else None
        page = [] if as_json else list(analysis_page(summary, verbose=verbose, brief=brief))
    tell_findings(troubles(summary.findings))
    if as_json:
        show_json(document)
    elif markdown:
        show_bytes(as_markdown(page).encode() + b"\n")
    else:
        show(page)


def report(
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
    from swimlane.api.reporting import write_report
    from swimlane.cli.inputs import given_or_newest, progress_on

    capture = given_or_newest(capture)
    with progress_on(capture) as progress:
        written = write_report(capture, output, base, inputs, window, progress)
    tell_findings(written.findings)
    show_wrote(written.path, "open it in a browser")


def _as_arguments(what_if: str) -> str:
    """Those of `swimlane simulate`, for which a list of KERNEL=FACTOR is short."""
    if what_if.startswith("--"):
        return what_if
    return shlex.join(word for each in _ASSIGNMENT.findall(what_if) for word in ("--scale", _require_factor(each)))


def _require_factor(text: str) -> str:
    kernel, _, factor = text.rpartition("=")
    with suppress(ValueError):
        if kernel:
            return f"{kernel}={float(factor)}"
    raise UsageError(
        f"--what-if '{text}' is neither KERNEL=FACTOR, such as gate_proj=0.5, nor changes of `swimlane simulate`, "
        "such as '--group gate_proj'."
    )
