"""`swimlane validate`."""

from typing import Annotated

from typer import Exit, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json, show_text
from swimlane.model.findings import Validation
from swimlane.reports.findings import findings_page
from swimlane.reports.page import counted


def command(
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
        show_text(f"\n{'Passed' if passed else 'Failed'}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    raise Exit(0 if passed else 1)
