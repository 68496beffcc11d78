"""What each kernel costs, where it is written, and what bounds it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.kernels import KernelCost, UnevenKernel
from swimlane.model.source import short_places
from swimlane.model.values import TIMES_IN_US, Number, Share, Text, Time, joined
from swimlane.reports.page import Cell, Column, Element, Heading, Medium, Place, Sentences, Table
from swimlane.reports.record_frames import records_frame
from swimlane.reports.sections.section import Frames, Section
from swimlane.reports.verdict.counters import counters_notes, counters_sentence
from swimlane.reports.verdict.kernels import worth_tuning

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
    Column("Setup", "The mean time from a core receiving a row to its start, without a staged wait."),
    Column("On path", "Its time on the critical path."),
    Column("Slack", "How much later its most pressing task could end without delaying the run."),
    Column("SPMD", "The longest block over the mean block, in its most uneven task; 1 is even."),
    Column("MIX", "The longer AIV half over the shorter, in its most uneven task; 1 is even."),
)
_SOURCE = Column("Source", "Where it is written in the program, or all candidates.")
_DETAILS = ("p90", "Slack", "SPMD")
_IMBALANCE = "Imbalance in the worst task. SPMD: longest block / mean block. MIX: longer AIV half / shorter."


def _kernels(figures: Analysis, medium: Medium) -> Iterator[Element]:
    kernels = figures.kernels
    if figures.window and not kernels:
        return
    shown = kernels if medium.lists_everything else _notable(kernels)
    selection = f", {len(shown)} of {len(kernels)}" if len(shown) < len(kernels) else ""
    if not figures.trust.tells_idle_time:
        selection += ", of the recorded rows only"
    yield Heading(Text("Kernels by busy time{}{}", selection, TIMES_IN_US))
    places = [Place(kernels=[kernel.kernel], exact=True) for kernel in shown]
    kept = [medium.lists_everything or column.title not in _DETAILS for column in _HEADER]
    header = list(compress(_HEADER, kept))
    rows = [list(compress(_cells(kernel), kept)) for kernel in shown]
    if sources := short_places(figures.whole.launch.sites):
        header.insert(1, _SOURCE)
        for kernel, row in zip(shown, rows, strict=True):
            row.insert(1, sources.get(kernel.kernel))
    yield Table(header, rows, text_columns=3 if sources else 2, places=places)
    if uneven := figures.uneven_on_path:
        yield Sentences([_imbalance(uneven)], places=[Place(kernels=[uneven.kernel], exact=True)])
    if medium.lists_everything and any(kernel.spmd_imbalance or kernel.mix_imbalance for kernel in shown):
        yield Sentences([_IMBALANCE])


def _imbalance(uneven: UnevenKernel) -> Text:
    return Text(
        "Imbalance on the path: the longest block of {} takes {} times the mean of its task.",
        uneven.kernel,
        Number(uneven.imbalance, decimals=1),
    )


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


def tuning_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    """Where the kernels that are worth tuning are written, and what their counters say."""
    sources = short_places(figures.whole.launch.sites)
    known = worth_tuning(figures)
    if not known:
        return
    counted = [kernel.counters for kernel in known if kernel.counters]
    heading = Text("Kernels to tune")
    if counted and counted[0].group:
        heading += Text(", by counter group {}{}", counted[0].group, "" if counted[0].same_run else " of another run")
    yield Heading(heading)
    lines = [_tuning_line(kernel, sources.get(kernel.kernel)) for kernel in known]
    yield Sentences(lines, bulleted=True, places=[Place(kernels=[kernel.kernel], exact=True) for kernel in known])
    if counted and (notes := counters_notes(counted)):
        yield Sentences([joined(notes, " ")])


def _tuning_line(kernel: KernelCost, source: str | None) -> Text:
    subject = Text("{} at {}", kernel.kernel, source) if source else Text("{}", kernel.kernel)
    return Text("{}: {}.", subject, counters_sentence(kernel.counters)) if kernel.counters else subject


SECTIONS = (Section(_kernels),)


class KernelFrames(Frames):
    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each kernel, the busiest first."""
        kernels = self._figures.kernels
        frame = records_frame(KernelCost, kernels, launch=self._figures.launch).drop(columns="counters")
        frame["source"] = np.array([" or ".join(map(str, kernel.source)) or None for kernel in kernels], object)
        return frame

    @cached_property
    def kernel_counters(self) -> pd.DataFrame:
        """A line for each kernel that has hardware counters: their sums, then the ratios of those."""
        import pandas as pd

        lines = [
            {"launch": self._figures.launch, "kernel": kernel.kernel, "rows": own.rows, **own.sums, **own.ratios}
            for kernel in self._figures.kernels
            if (own := kernel.counters)
        ]
        return pd.DataFrame(lines) if lines else pd.DataFrame(columns=["launch", "kernel", "rows"])
