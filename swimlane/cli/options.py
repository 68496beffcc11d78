"""The options that several commands share, so that they mean the same everywhere.

A command takes a group of them as one parameter, such as `inputs: opt.Inputs`, and is handed the parsed value.
"""

from collections.abc import Callable
from functools import partial
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Argument, Option
from typer.models import OptionInfo

if TYPE_CHECKING:
    from swimlane.analysis.stretches.scope import Scope
    from swimlane.pipeline import options as parsed


class OptionGroup:
    """Goes into a parameter's `Annotated`. Its options' names are the keywords of the Python API."""

    def __init__(self, parser: str, *parameters: Parameter) -> None:
        """`parser` names a function of `pipeline.options`, which `--help` has no time to import."""
        self._parser = parser
        self.parameters = parameters

    def only(self, *names: str) -> "OptionGroup":
        return OptionGroup(self._parser, *(each for each in self.parameters if each.name in names))

    def without(self, *names: str) -> "OptionGroup":
        return OptionGroup(self._parser, *(each for each in self.parameters if each.name not in names))

    def with_default(self, name: str, default: object) -> "OptionGroup":
        changed = (each.replace(default=default) if each.name == name else each for each in self.parameters)
        return OptionGroup(self._parser, *changed)

    def take_from(self, arguments: dict[str, Any]) -> object:
        """Remove the group's arguments, and return the value that they stand for."""
        from swimlane.pipeline import options

        return getattr(options, self._parser)({each.name: arguments.pop(each.name) for each in self.parameters})


def _member(name: str, kind: object, option: OptionInfo, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each option of its groups."""
    groups: dict[str, OptionGroup] = {}
    parameters: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        match get_args(parameter.annotation):
            case (_, OptionGroup() as group):
                groups[parameter.name] = group
                parameters += group.parameters
            case _:
                parameters.append(parameter)

    def expanded(**arguments: Any) -> None:
        # Every command needs it. Imported from deep within our own imports, it costs 3,000 more page faults, or 25 ms.
        import numpy  # noqa: F401

        grouped = {name: group.take_from(arguments) for name, group in groups.items()}
        command(**arguments, **grouped)

    expanded.__doc__ = command.__doc__
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    expanded.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    return expanded


_input = partial(Option, rich_help_panel="Inputs", readable=False)
_where = partial(Option, rich_help_panel="Where in time")
_drawing = partial(Option, rich_help_panel="What to draw")

_INPUTS = OptionGroup(
    "parse_inputs",
    _member(
        "deps_json",
        Path | None,
        _input("--deps-json", help="The graph. Default: deps.json or submit_trace.bin beside the records."),
    ),
    _member(
        "func_names",
        Path | None,
        _input("--func-names", help="A name map. Default: name_map*.json beside the records."),
    ),
    _member(
        "kernel_config",
        Path | None,
        _input("--kernel-config", "-k", help="A kernel_config.py to take names from; it is never run."),
    ),
    _member("pmu", Path | None, _input("--pmu", help="Hardware counters. Default: pmu.csv beside the records.")),
    _member(
        "source",
        Path | None,
        _input("--source", help="The PyPTO program's entry file or folder; it is never run. Default: as built."),
    ),
    _member("launch", int | None, _input("--launch", help="Only this launch, counted from 0.")),
    _member(
        "rank",
        str | None,
        _input("--rank", metavar="NAME", help="Only this rank, such as rank1, or the fastest: --rank fastest."),
    ),
    _member(
        "collectives",
        list[str] | None,
        _input(
            "--collective",
            metavar="KERNEL",
            help="A kernel that all ranks leave together, besides all_reduce and the like. Repeatable.",
        ),
    ),
)
_LAYERS = (
    _member("layer", int | None, _where("--layer", metavar="N", help="Only this layer, counted from 0.")),
    _member(
        "layer_by",
        str | None,
        _where("--layer-by", metavar="KERNEL", help="The kernel with which each layer begins. Default: found."),
    ),
)
_WINDOW = OptionGroup(
    "parse_scope",
    _member("from_time", str | None, _where("--from", metavar="TIME", help="Only from this time on, such as 250us.")),
    _member("to_time", str | None, _where("--to", metavar="TIME", help="Only until this time, such as 1.5ms.")),
    *_LAYERS,
)
_DRAWING = OptionGroup(
    "parse_drawing",
    _member(
        "arrows",
        Literal["all", "gating", "critical", "none"],
        _drawing("--arrows", help="gating keeps each task's last producer, critical those of the critical path."),
        default="all",
    ),
    _member("overhead", bool, _drawing("--overhead", help="Add the idle, ready and overhead counters."), default=False),
    _member(
        "overview",
        bool | None,
        _drawing(
            "--overview/--no-overview",
            help="Outline the run, and draw only typical and slow parts in full. Default: only in open, by size.",
            show_default=False,
        ),
        default=False,
    ),
    _member(
        "from_time",
        str | None,
        _drawing("--from", metavar="TIME", help="Leave out what ends before this time, such as 250us."),
    ),
    _member(
        "to_time",
        str | None,
        _drawing("--to", metavar="TIME", help="Leave out what starts after this time, such as 1.5ms."),
    ),
    *_LAYERS,
    _member(
        "kernels",
        list[str] | None,
        _drawing("--kernel", metavar="NAME", help="Only this kernel, family or glob. Repeatable."),
    ),
    _member(
        "cores",
        list[str] | None,
        _drawing("--core", metavar="CORE", help="Only these cores: aic, aiv, AIC_3, 3 or 0-7. Repeatable."),
    ),
    _member(
        "views",
        list[str] | None,
        _drawing(
            "--view",
            metavar="VIEW",
            help="Only this group: layers, stages, critical, worker, violations, graphs, orchestrator, phases, "
            "scheduler or host. "
            "Repeatable.",
        ),
    ),
)

Inputs = Annotated["parsed.Inputs", _INPUTS]
GraphInputs = Annotated["parsed.Inputs", _INPUTS.without("collectives", "pmu", "source")]  # one rank's, and no bars
RankInputs = Annotated["parsed.Inputs", _INPUTS.only("rank", "collectives")]
Window = Annotated["Scope", _WINDOW]
Drawing = Annotated["parsed.Drawing", _DRAWING]
DrawingBySize = Annotated["parsed.Drawing", _DRAWING.with_default("overview", None)]
PairDrawing = Annotated["parsed.Drawing", _DRAWING.only("arrows", "overhead")]

CaptureArgument = Annotated[
    Path | None,
    Argument(
        metavar="[CAPTURE]",
        help="A records file, its folder, or a folder of ranks. Default: the newest under outputs/ or build_output/.",
        show_default=False,
        readable=False,
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
AsMarkdown = Annotated[bool, Option("--markdown", help="Print Markdown, for a pull request.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the link.")]
UiUrl = Annotated[str, Option("--ui-url", metavar="URL", help="A self-hosted Perfetto UI.")]
