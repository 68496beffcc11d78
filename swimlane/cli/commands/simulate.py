"""`swimlane simulate`."""

from functools import cached_property
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand, TyperOption

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_json, tell_findings, tell_if_idle, tell_trace
from swimlane.model.findings import troubles

_CHANGES = "changes"  # the key in the context under which their arguments are gathered

# An option for each of `changes.kinds.KINDS`. Reading this from the kinds would add 0.1 s to `--help`.
CHANGE_OPTIONS = {
    "--scale": ("K=F", "The rows of kernel K take F times as long."),
    "--drop-edge": ("A:B", "No task of B waits directly for one of A. Labels work too."),
    "--add-edge": ("A:B", "The tasks of B wait for those of A that are submitted next to them. Labels work too."),
    "--group": ("K[=N]", "Tasks of K that stand side by side in the graph become one task, or tasks of N blocks."),
    "--fuse": (
        "A,B",
        "Tasks of B join the tasks of A that they directly follow. A cube and a vector kernel become MIX.",
    ),
    "--blocks": ("K=N", "Each task of K has N blocks, and the same work in all."),
    "--balance": ("K,...", "Each task of K shares its work equally among its blocks."),
    "--sync-start": ("K=on|off", "The blocks of each task of K start together, or no longer do."),
    "--flag": ("K,...", "The tasks of K get the early-dispatch flag, which lets their consumers be staged."),
    "--early": ("K,...", "All producers of K that can take the flag get it, so that K is staged where there is room."),
    "--ungroup": ("K,...", "Each block of K becomes a task, with all the edges of its task."),
    "--cores": ("TYPE=N", "There are N cores of type aic or aiv."),
}


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return [*self._changes, *super().get_params(ctx)]

    @cached_property
    def _changes(self) -> list[TyperOption]:
        return [
            TyperOption(
                param_decls=[option],
                metavar=metavar,
                help=meaning,
                rich_help_panel="Changes (they repeat and combine)",
                multiple=True,
                expose_value=False,
                callback=_gather,
            )
            for option, (metavar, meaning) in CHANGE_OPTIONS.items()
        ]


def _gather(context: Context, option: TyperOption, texts: list[str] | None) -> None:
    context.meta.setdefault(_CHANGES, []).extend(word for text in texts or [] for word in (option.opts[0], text))


def command(
    context: Context,
    capture: opt.CaptureArgument = None,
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
    from swimlane.analysis.simulation.changes.kinds import parse_changes
    from swimlane.api.simulation import Simulation
    from swimlane.cli.inputs import working_on
    from swimlane.pipeline.options import IN_FULL
    from swimlane.pipeline.repeats import load_typical

    changes = parse_changes(context.meta[_CHANGES])
    tell_if_idle("--arrows or --overhead", "only -o writes a trace", drawing != IN_FULL and not output)
    tell_if_idle("-v", "the JSON holds everything", verbose and as_json)
    with working_on(capture, inputs, load_typical) as (run, progress):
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
