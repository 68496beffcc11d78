"""`swimlane info`."""

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json
from swimlane.reports.findings import findings_page


def command(
    capture: opt.CaptureArgument = None,
    as_json: opt.AsJson = False,
    deps_json: opt.DepsJson = None,
    func_names: opt.FuncNames = None,
    kernel_config: opt.KernelConfig = None,
    launch: opt.LaunchNumber = None,
) -> None:
    """Dump what a capture holds: files, rows, tasks, cores, phases, names, edges and findings.

    Example: swimlane info examples/level4
    """
    from swimlane.cli.inputs import input_options, working_on
    from swimlane.reports.inventory import inventory_page

    with working_on(capture, input_options(deps_json, func_names, kernel_config, launch)) as (run, _):
        inventory = run.inventory
    if as_json:
        show_json(inventory)
    else:
        show([*inventory_page(inventory), *findings_page(inventory.findings)])
