"""The HTML report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from swimlane.analysis.stretches.scope import WHOLE_RUN, Scope
from swimlane.api.analysis import summary_of
from swimlane.api.capture import Capture, run_of
from swimlane.api.comparison import Repeats, Runs, change_between
from swimlane.model.errors import UsageError
from swimlane.pipeline.destination import output_path, settle_path
from swimlane.pipeline.options import AnalysisOptions, Inputs, PathLike, inputs_and_scope
from swimlane.pipeline.origin import as_html_comment, origin_of
from swimlane.pipeline.run import Run
from swimlane.reports.html.report import Base, Subject, report_html
from swimlane.writers.output import write_file

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_REPORT = "swimlane_report.html"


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
    if base is None:
        return write_report(run_of(capture, inputs), output, scope=scope)
    return write_comparison(base, capture, output, inputs, scope)


def write_comparison(base: Runs, capture: Runs, output: PathLike | None, inputs: Inputs, scope: Scope) -> Path:
    if scope != WHOLE_RUN:
        raise UsageError("A comparison is of whole runs. Leave out --from, --to, --layer and --layer-by, or --base.")
    if inputs.given:
        raise UsageError("In a comparison, each capture brings its own graph and names. Leave out the input options.")
    before, after = Repeats("base", base), Repeats("new", capture)
    typical_base = before.typical()
    compared = Base(typical_base.title, typical_base.placed, change_between(before, after))
    return write_report(after.typical(), output, compared, before.inputs + after.inputs)


def write_report(
    run: Run,
    output: PathLike | None,
    base: Base | None = None,
    other_inputs: Sequence[Path] = (),
    scope: Scope = WHOLE_RUN,
) -> Path:
    launches = [placed.launch for placed in (*run.placed, *(base.placed if base else ()))]
    origin = origin_of(launches, None if scope == WHOLE_RUN else scope)
    path, _ = settle_path(output_path(output, run.folder, DEFAULT_REPORT, (".html", ".htm")), origin)
    run = run.with_layers(scope)
    html = report_html(Subject(run.title, run.placed, summary_of(run, scope=scope)), base)
    write_file(path, [html.encode(), as_html_comment(origin)], inputs=[*run.inputs, *other_inputs])
    return path
