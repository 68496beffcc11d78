"""The arguments and options that several commands share, so that they mean the same everywhere."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from swimlane.cli.groups import OptionGroup, member

if TYPE_CHECKING:
    from swimlane.analysis.stretches.scope import Scope
    from swimlane.pipeline import options as parsed

_input = partial(Option, rich_help_panel="Inputs", readable=False)
_where = partial(Option, rich_help_panel="Where in time")
_drawing = partial(Option, rich_help_panel="What to draw")

_INPUTS = OptionGroup(
    "parse_inputs",
    member(
        "deps_json",
        Path | None,
        _input("--deps-json", help="The graph. Default: deps.json or submit_trace.bin beside the records."),
    ),
    member(
        "func_names",
        Path | None,
        _input("--func-names", help="A name map. Default: name_map*.json beside the records."),
    ),
    member(
        "kernel_config",
        Path | None,
        _input("--kernel-config", "-k", help="A kernel_config.py to take names from; it is never run."),
    ),
    member("launch", int | None, _input("--launch", help="Only this launch, counted from 0.")),
    member("rank", str | None, _input("--rank", metavar="NAME", help="Only this rank, such as rank1.")),
    member(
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
    member("layer", int | None, _where("--layer", metavar="N", help="Only this layer, counted from 0.")),
    member(
        "layer_by",
        str | None,
        _where("--layer-by", metavar="KERNEL", help="The kernel with which each layer begins. Default: found."),
    ),
)
_WINDOW = OptionGroup(
    "parse_scope",
    member("from_time", str | None, _where("--from", metavar="TIME", help="Only from this time on, such as 250us.")),
    member("to_time", str | None, _where("--to", metavar="TIME", help="Only until this time, such as 1.5ms.")),
    *_LAYERS,
)
_DRAWING = OptionGroup(
    "parse_drawing",
    member(
        "arrows",
        Literal["all", "gating", "critical", "none"],
        _drawing("--arrows", help="gating keeps each task's last producer, critical those of the critical path."),
        default="all",
    ),
    member("overhead", bool, _drawing("--overhead", help="Add the idle, ready and overhead counters."), default=False),
    member(
        "overview",
        bool | None,
        _drawing(
            "--overview/--no-overview",
            help="Outline the run, and draw only typical and slow parts in full. Default: only in open, by size.",
            show_default=False,
        ),
        default=False,
    ),
    member(
        "from_time",
        str | None,
        _drawing("--from", metavar="TIME", help="Leave out what ends before this time, such as 250us."),
    ),
    member(
        "to_time",
        str | None,
        _drawing("--to", metavar="TIME", help="Leave out what starts after this time, such as 1.5ms."),
    ),
    *_LAYERS,
    member(
        "kernels",
        list[str] | None,
        _drawing("--kernel", metavar="NAME", help="Only this kernel, family or glob. Repeatable."),
    ),
    member(
        "cores",
        list[str] | None,
        _drawing("--core", metavar="CORE", help="Only these cores: aic, aiv, AIC_3, 3 or 0-7. Repeatable."),
    ),
    member(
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
GraphInputs = Annotated["parsed.Inputs", _INPUTS.without("collectives")]  # a graph is one rank's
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
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the link.")]
UiUrl = Annotated[str, Option("--ui-url", metavar="URL", help="A self-hosted Perfetto UI.")]
