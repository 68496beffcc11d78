"""How long the layers take, and what is behind each one that takes too long."""

from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.stretches.intervals import covered_time, median_by
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, argmax_by, factorize, sum_by


class LayerTime(Struct, frozen=True):
    layer: int
    kind: int  # layers of the same kernels are one kind; 0 is the commonest
    start_us: float
    end_us: float


class Outlier(Struct, frozen=True, kw_only=True):
    layer: int
    start_us: float
    end_us: float
    excess_us: float  # over the median of its kind
    kernel: str | None  # that ran longer than usual, or that the longest wait came before
    cause: Literal["kernel", "wait"]
    cause_us: float  # how much longer than usual the kernel ran, or no core worked


class LayerFigures(Struct, frozen=True, kw_only=True):
    count: int
    median_us: float
    marker: str  # the kernel with which the first layer begins
    outliers: list[Outlier]  # the largest excess first
    each: list[LayerTime]


def layer_figures(schedule: Schedule, layers: Layers | None, chosen: Ints | None = None) -> LayerFigures | None:
    """Of the chosen layers, by default all. An outlier is always one among all."""
    if layers is None:
        return None
    chosen = np.arange(len(layers)) if chosen is None else chosen
    if not len(chosen):
        return None
    outliers = layers.outliers[np.isin(layers.outliers, chosen)]
    usage = _Usage(schedule, layers) if len(outliers) else None
    times = (layers.start[chosen] / 1000, layers.end[chosen] / 1000)
    return LayerFigures(
        count=len(chosen),
        median_us=float(np.median(layers.duration[chosen])) / 1000,
        marker=layers.marker,
        outliers=[usage.explain(layer) for layer in outliers.tolist()] if usage else [],
        each=list(map(LayerTime, chosen.tolist(), layers.kind[chosen].tolist(), *(time.tolist() for time in times))),
    )


class _Usage:
    """How each layer's time differs from the usual one of its kind. A *cell* is one family in one layer."""

    def __init__(self, schedule: Schedule, layers: Layers) -> None:
        self._launch = schedule.launch
        self._layers = layers
        self._usual_duration = layers.usual_duration
        rows = schedule.launch.rows
        row = np.flatnonzero((rows.start >= layers.bounds[0]) & (rows.start < layers.bounds[-1]))
        layer = np.searchsorted(layers.bounds, rows.start[row], "right") - 1
        start = rows.start[row]
        end = np.minimum(rows.end[row], layers.end[layer])

        family = families_of(schedule).of_row[row]
        sample, cell = factorize(layer, family)
        self._cell_layer = layer[sample]
        self._cell_family = family[sample]
        self._longest_row = row[argmax_by(cell, end - start, len(sample))]
        self._extra_running = self._over_usual(covered_time(cell, start, end, len(sample)))
        self._extra_busy = self._over_usual(sum_by(cell, end - start, len(sample)))

        # Before each row, how long no core had worked.
        self._pause = np.maximum(rows.start - np.roll(np.maximum.accumulate(rows.end), 1), 0)
        idle = layers.duration - covered_time(layer, start, end, len(layers))
        self._extra_idle = idle - median_by(layers.kind, idle, len(layers))[layers.kind]

    def explain(self, layer: int) -> Outlier:
        """A slow kernel also stretches those that share the cores with it, but only its own busy time grows."""
        layers = self._layers
        cells = np.arange(*np.searchsorted(self._cell_layer, [layer, layer + 1]))
        longest = self._extra_running[cells].max(initial=0)
        excess = int(layers.duration[layer] - self._usual_duration[layer])
        cause: Literal["kernel", "wait"]
        kernel: str | None
        if longest > max(self._extra_idle[layer], 0):
            stretched = cells[2 * self._extra_running[cells] >= min(longest, excess)]
            cell = stretched[self._extra_busy[stretched].argmax()]
            cause = "kernel"
            kernel = self._kernel_of(self._longest_row[cell])
            time = self._extra_running[cell]
        else:
            cause = "wait"
            kernel = self._after_longest_pause(layer)
            time = self._extra_idle[layer]
        return Outlier(
            layer=layer,
            start_us=us(layers.start[layer]),
            end_us=us(layers.end[layer]),
            excess_us=us(excess),
            kernel=kernel,
            cause=cause,
            cause_us=us(time),
        )

    def _over_usual(self, time: Ints) -> Ints:
        """Each cell's time less its family's median in that kind of layer, which is 0 if most of them lack it."""
        kind = self._layers.kind[self._cell_layer]
        sample, peers = factorize(kind, self._cell_family)
        is_usual = 2 * np.bincount(peers) > np.bincount(self._layers.kind)[kind[sample]]
        extra: Ints = time - np.where(is_usual, median_by(peers, time, len(sample)), 0)[peers]
        return extra

    def _after_longest_pause(self, layer: int) -> str | None:
        """The wait for the next layer's first row is part of this layer."""
        first, last = np.searchsorted(self._launch.rows.start, self._layers.bounds[layer : layer + 2], "right")
        return self._kernel_of(first + self._pause[first:last].argmax()) if first < last else None

    def _kernel_of(self, row: int | np.integer) -> str:
        return str(self._launch.kernels.names[self._launch.kernels.of_row[row]])
