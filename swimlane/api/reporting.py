"""The HTML report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from swimlane.analysis.stretches.scope import WHOLE_RUN, Scope
from swimlane.api.analysis import summary_of
from swimlane.api.arguments import public
from swimlane.api.capture import Capture, typical_run_of
from swimlane.api.comparison import change_between
from swimlane.api.repeats import Found, Repeats, Runs
from swimlane.model.caller import serving
from swimlane.model.errors import UsageError
from swimlane.model.findings import Finding, troubles
from swimlane.model.values import Option, Subcommand
from swimlane.pipeline.destination import as_html_comment, origin_of, output_path, settle_path
from swimlane.pipeline.options import AnalysisOptions, Inputs, PathLike, inputs_and_scope
from swimlane.reports.html.comparison import Base
from swimlane.reports.html.report import report_html
from swimlane.reports.html.subject import Subject
from swimlane.reports.progress import ShowProgress, silent
from swimlane.writers.output import write_file

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEFAULT_NAME = "swimlane_report.html"


class WrittenReport(NamedTuple):
    path: Path
    findings: list[Finding]  # the capture's troubles, and why the report has another name, if it has


@public(AnalysisOptions)
def report(
    capture: Capture | PathLike,
    output: PathLike | None = None,
    *,
    base: Runs | None = None,
    **options: Unpack[AnalysisOptions],
) -> Path:
    """Write one self-contained HTML file, by default `swimlane_report.html` beside the capture.

    With `base`, the report opens with the comparison against it, and `capture` may be a folder of repeats.
    The window and `layer_by` are `analyze`'s, and the other options `load`'s.
    """
    inputs, scope = inputs_and_scope(options)
    return write_report(capture, output, base, inputs, scope).path


def write_report(
    capture: Capture | PathLike,
    output: PathLike | None,
    base: Runs | None,
    inputs: Inputs,
    scope: Scope,
    progress: ShowProgress = silent,
) -> WrittenReport:
    progress("Reading", 0, None)
    if base is None:
        run = typical_run_of(capture, inputs)
        compared, files_read = None, run.inputs
    else:
        _refuse_in_comparison(inputs, scope)
        sides = Found("base", base), Found("new", capture)
        if logs := sides[0].logs + sides[1].logs:
            raise UsageError(
                f"{logs[0]}: a benchmark log has no rows to report on. Give it to {Subcommand('compare')}."
            )
        before, after = (Repeats(side, inputs) for side in sides)
        run = after.typical
        compared = Base(before.typical, change_between(before, after))
        files_read = before.inputs + after.inputs
    progress("Analysing", 0, None)
    launches = [placed.launch for placed in (*run.placed, *(compared.run.placed if compared else ()))]
    origin = origin_of(launches, None if scope == WHOLE_RUN else scope)
    path, renamed = settle_path(output_path(output, run.folder, _DEFAULT_NAME, (".html", ".htm")), origin)
    run = run.with_layers(scope)
    subject = Subject(run, summary_of(run, scope=scope))
    with serving(command=True):  # the page is read by others, and its commands are the shell's
        html = report_html(subject, compared)
    write_file(path, [html.encode(), as_html_comment(origin)], inputs=files_read)
    return WrittenReport(path, troubles(run.findings) + renamed)


def _refuse_in_comparison(inputs: Inputs, scope: Scope) -> None:
    if scope != WHOLE_RUN:
        raise UsageError(
            f"A comparison is of whole runs. Leave out {Option('from_time')}, {Option('to_time')}, "
            f"{Option('layer')} and {Option('layer_by')}, or {Option('base')}."
        )
    if set(inputs.given) - {"rank", "launch", "collectives"}:
        raise UsageError(
            "In a comparison, each capture brings its own graph and names. "
            f"Of the input options, give only {Option('rank')}, {Option('launch')} and {Option('collectives')}."
        )
