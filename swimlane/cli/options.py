"""The arguments and options that several commands share, so that they mean the same everywhere."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_INPUTS, _DRAWING = "Inputs", "What to draw"


class ArrowChoice(str, Enum):
    all = "all"
    gating = "gating"
    critical = "critical"
    none = "none"


CaptureArgument = Annotated[
    Path | None,
    Argument(
        metavar="[CAPTURE]",
        help="A records file, its folder, or a folder of ranks. Default: the newest under outputs/ or build_output/.",
        show_default=False,
        readable=False,
    ),
]
DepsJson = Annotated[
    Path | None,
    Option(
        "--deps-json",
        help="The graph. Default: deps.json or submit_trace.bin beside the records.",
        rich_help_panel=_INPUTS,
        readable=False,
    ),
]
FuncNames = Annotated[
    Path | None,
    Option(
        "--func-names",
        help="A name map. Default: name_map*.json beside the records.",
        rich_help_panel=_INPUTS,
        readable=False,
    ),
]
KernelConfig = Annotated[
    Path | None,
    Option(
        "--kernel-config",
        "-k",
        help="A kernel_config.py to take names from; it is never run.",
        rich_help_panel=_INPUTS,
        readable=False,
    ),
]
LaunchNumber = Annotated[
    int | None, Option("--launch", help="Only this launch, counted from 0.", rich_help_panel=_INPUTS)
]

Arrows = Annotated[
    ArrowChoice,
    Option(
        "--arrows",
        help="gating keeps each task's last producer, critical those of the critical path.",
        rich_help_panel=_DRAWING,
    ),
]
Overhead = Annotated[
    bool, Option("--overhead", help="Add the idle, ready and overhead counters.", rich_help_panel=_DRAWING)
]
FromTime = Annotated[
    str | None,
    Option(
        "--from", metavar="TIME", help="Leave out what ends before this time, such as 250us.", rich_help_panel=_DRAWING
    ),
]
ToTime = Annotated[
    str | None,
    Option(
        "--to", metavar="TIME", help="Leave out what starts after this time, such as 1.5ms.", rich_help_panel=_DRAWING
    ),
]
Kernels = Annotated[
    list[str] | None,
    Option("--kernel", metavar="NAME", help="Only this kernel, family or glob. Repeatable.", rich_help_panel=_DRAWING),
]
Cores = Annotated[
    list[str] | None,
    Option(
        "--core",
        metavar="CORE",
        help="Only these cores: aic, aiv, AIC_3, 3 or 0-7. Repeatable.",
        rich_help_panel=_DRAWING,
    ),
]
Views = Annotated[
    list[str] | None,
    Option(
        "--view",
        metavar="VIEW",
        help="Only this group: critical, violations, orchestrator, phases, graphs, worker or scheduler. Repeatable.",
        rich_help_panel=_DRAWING,
    ),
]

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the link.")]
UiUrl = Annotated[str, Option("--ui-url", metavar="URL", help="A self-hosted Perfetto UI.")]
