"""`swimlane simulate`."""

from typing import Annotated, Any

from typer import Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json, tell_findings, tell_trace
from swimlane.model.findings import troubles

_Repeated = list[str] | None


def _change(option: str, metavar: str, meaning: str) -> Any:
    return Option(option, metavar=metavar, help=meaning, rich_help_panel="Changes (they repeat and combine)")


def command(
    capture: opt.CaptureArgument = None,
    scale: Annotated[_Repeated, _change("--scale", "K=F", "The rows of kernel K take F times as long.")] = None,
    blocks: Annotated[
        _Repeated, _change("--blocks", "K=N", "Each task of K has N blocks, and the same work in all.")
    ] = None,
    fuse: Annotated[
        _Repeated, _change("--fuse", "A,B", "A task of B that directly follows one task of A joins it.")
    ] = None,
    drop_edge: Annotated[
        _Repeated, _change("--drop-edge", "A:B", "No task of B waits directly for one of A. Labels work too.")
    ] = None,
    early: Annotated[
        _Repeated, _change("--early", "K,...", "The tasks of K are staged early where there is room.")
    ] = None,
    cores: Annotated[_Repeated, _change("--cores", "TYPE=N", "There are N cores of type aic or aiv.")] = None,
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        Option("--output", "-o", metavar="PATH", help="Also write the recorded and the predicted run into one trace."),
    ] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Add the costs that were measured.")] = False,
    as_json: opt.AsJson = False,
    *,
    drawing: opt.PairDrawing,
    inputs: opt.Inputs,
) -> None:
    """Predict what a change to the program would buy. A kernel is a name, a family or a glob.

    Example: swimlane simulate examples/level4 --scale gate_proj=0.8 --early attention
    """
    from swimlane.analysis.simulation.changes.options import parse_changes
    from swimlane.api.simulation import Simulation
    from swimlane.cli.inputs import working_on

    given = {
        "--scale": scale,
        "--blocks": blocks,
        "--fuse": fuse,
        "--drop-edge": drop_edge,
        "--early": early,
        "--cores": cores,
    }
    changes = parse_changes([word for option, own in given.items() for value in own or [] for word in (option, value)])
    with working_on(capture, inputs) as (run, progress):
        progress("Simulating", 0, None)
        simulation = Simulation(run, changes)
        trace = simulation._write(output, drawing) if output else None
    tell_findings(troubles(run.findings))
    if trace:
        tell_trace(trace)
    if as_json:
        show_json(simulation.to_dict())
    else:
        show(simulation._page(verbose=verbose))
