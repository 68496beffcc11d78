"""`swimlane info`."""

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json
from swimlane.reports.findings import findings_page


def command(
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
