"""What each kernel costs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING

from swimlane.analysis.figures.kernels import KernelCost
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.frames.records import records_frame
from swimlane.reports.page import (
    Column,
    Element,
    Heading,
    Medium,
    Place,
    Sentences,
    Table,
    number,
    percent,
    whole,
)

if TYPE_CHECKING:
    import pandas as pd
_TOP_KERNELS = 5
_HEADER = (
    Column("Kernel", "Its name in the name map."),
    Column("Core", "The type of core that it runs on: AIC (matrix) or AIV (vector)."),
    Column("Rows", "How often it was dispatched to a core."),
    Column("Busy", "The time of its rows, added up over all cores.", is_time=True),
    Column("Share", "Its part of all kernels' busy time."),
    Column("Wall", "From its first start to its last end, within a layer if there are layers.", is_time=True),
    Column("p50", "The median time of a row.", is_time=True),
    Column("p90", "Nine rows in ten take no longer than this.", is_time=True),
    Column("Max", "Its longest row.", is_time=True),
    Column("Setup", "The mean time from a core receiving a row to its start.", is_time=True),
    Column("On path", "Its time on the critical path.", is_time=True),
    Column("Slack", "How much later its most pressing task could end without delaying the run.", is_time=True),
    Column("SPMD", "The longest block over the mean block, in its most uneven task; 1 is even."),
    Column("MIX", "The longer AIV half over the shorter, in its most uneven task; 1 is even."),
)
_DETAILS = ("p90", "Slack", "SPMD")
_IMBALANCE = "Imbalance in the worst task. SPMD: longest block / mean block. MIX: longer AIV half / shorter."


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    kernels = figures.kernels
    if figures.window and not kernels:
        return
    shown = kernels if medium.lists_everything else _notable(kernels)
    selection = f", {len(shown)} of {len(kernels)}" if len(shown) < len(kernels) else ""
    yield Heading(f"Kernels by busy time{selection} (times in us)")
    places = [Place(kernels=[kernel.kernel]) for kernel in shown]
    kept = [medium.lists_everything or column.title not in _DETAILS for column in _HEADER]
    rows = [list(compress(_cells(kernel), kept)) for kernel in shown]
    yield Table(list(compress(_HEADER, kept)), rows, text_columns=2, places=places)
    if medium.lists_everything and any(kernel.spmd_imbalance or kernel.mix_imbalance for kernel in shown):
        yield Sentences([_IMBALANCE])


def frame(figures: CaptureFigures) -> pd.DataFrame:
    return records_frame(KernelCost, figures.kernels, launch=figures.launch)


def _notable(kernels: list[KernelCost]) -> list[KernelCost]:
    """The busiest kernels, and those that a reader must not miss: the path's largest and the most uneven."""
    largest_on_path = max(kernels, key=lambda kernel: kernel.critical_us or 0, default=None)
    most_uneven = max(kernels, key=lambda kernel: kernel.mix_imbalance or 0, default=None)
    others = [kernel for kernel in kernels[_TOP_KERNELS:] if kernel in (largest_on_path, most_uneven)]
    return kernels[:_TOP_KERNELS] + others


def _cells(kernel: KernelCost) -> list[str]:
    times = (
        kernel.wall_us,
        kernel.p50_us,
        kernel.p90_us,
        kernel.max_us,
        kernel.setup_us,
        kernel.critical_us,
        kernel.slack_us,
    )
    return [
        kernel.kernel,
        kernel.core_type,
        whole(kernel.rows),
        number(kernel.busy_us),
        percent(kernel.busy_share),
        *map(number, times),
        number(kernel.spmd_imbalance),
        number(kernel.mix_imbalance),
    ]
