"""What each kernel costs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.kernels import KernelCost
from swimlane.model.values import TIMES_IN_US, Number, Share, Text, Time
from swimlane.reports.page import Cell, Column, Element, Heading, Medium, Place, Sentences, Table
from swimlane.reports.record_frames import records_frame
from swimlane.reports.sections.section import Frames, Section

if TYPE_CHECKING:
    import pandas as pd

_TOP_KERNELS = 5
_HEADER = (
    Column("Kernel", "Its name in the name map."),
    Column("Core", "The type of core that it runs on: AIC (matrix) or AIV (vector)."),
    Column("Rows", "How often it was dispatched to a core."),
    Column("Busy", "The time of its rows, added up over all cores."),
    Column("Share", "Its part of all kernels' busy time."),
    Column("Wall", "From its first start to its last end, within a layer if there are layers."),
    Column("p50", "The median time of a row."),
    Column("p90", "Nine rows in ten take no longer than this."),
    Column("Max", "Its longest row."),
    Column("Setup", "The mean time from a core receiving a row to its start."),
    Column("On path", "Its time on the critical path."),
    Column("Slack", "How much later its most pressing task could end without delaying the run."),
    Column("SPMD", "The longest block over the mean block, in its most uneven task; 1 is even."),
    Column("MIX", "The longer AIV half over the shorter, in its most uneven task; 1 is even."),
)
_DETAILS = ("p90", "Slack", "SPMD")
_IMBALANCE = "Imbalance in the worst task. SPMD: longest block / mean block. MIX: longer AIV half / shorter."


def _kernels(figures: Analysis, medium: Medium) -> Iterator[Element]:
    kernels = figures.kernels
    if figures.window and not kernels:
        return
    shown = kernels if medium.lists_everything else _notable(kernels)
    selection = f", {len(shown)} of {len(kernels)}" if len(shown) < len(kernels) else ""
    yield Heading(Text("Kernels by busy time{}{}", selection, TIMES_IN_US))
    places = [Place(kernels=[kernel.kernel]) for kernel in shown]
    kept = [medium.lists_everything or column.title not in _DETAILS for column in _HEADER]
    rows = [list(compress(_cells(kernel), kept)) for kernel in shown]
    yield Table(list(compress(_HEADER, kept)), rows, text_columns=2, places=places)
    if medium.lists_everything and any(kernel.spmd_imbalance or kernel.mix_imbalance for kernel in shown):
        yield Sentences([_IMBALANCE])


def _notable(kernels: list[KernelCost]) -> list[KernelCost]:
    """The busiest kernels, and those that a reader must not miss: the path's largest and the most uneven."""
    largest_on_path = max(kernels, key=lambda kernel: kernel.critical_us or 0, default=None)
    most_uneven = max(kernels, key=lambda kernel: kernel.mix_imbalance or 0, default=None)
    others = [kernel for kernel in kernels[_TOP_KERNELS:] if kernel in (largest_on_path, most_uneven)]
    return kernels[:_TOP_KERNELS] + others


def _cells(kernel: KernelCost) -> list[Cell]:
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
        kernel.rows,
        Time(kernel.busy_us),
        Share(kernel.busy_share),
        *map(Time, times),
        Number(kernel.spmd_imbalance),
        Number(kernel.mix_imbalance),
    ]


SECTIONS = (Section(_kernels),)


class KernelFrames(Frames):
    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each kernel, the busiest first."""
        return records_frame(KernelCost, self._figures.kernels, launch=self._figures.launch)
