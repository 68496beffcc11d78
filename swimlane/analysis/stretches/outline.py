"""The outline of a launch: its layers, which of them are worth a look, and the stages of any stretch."""

from copy import copy
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.stretches.intervals import median_by
from swimlane.analysis.stretches.layers import Layers, find_layers, layers_by
from swimlane.analysis.stretches.stages import Stages, find_stages
from swimlane.model.columns import Ints, factorize, fill_missing, max_by, min_by, order_by
from swimlane.model.launch import Launch


class Outline:
    """The figures, the trace, its overview and the report all read this, so they agree and search only once."""

    def __init__(self, schedule: Schedule, layers: Layers | None) -> None:
        self.layers = layers  # None if nothing repeats
        self._schedule = schedule
        self._stages: dict[tuple[int, int], Stages] = {}

    @cached_property
    def notable_layers(self) -> list[int]:
        """The typical layer, then the outliers, the worst first."""
        return [self.layers.typical, *self.layers.outliers.tolist()] if self.layers else []

    @property
    def stages(self) -> Stages:
        """Those of the typical layer, or of the whole run if it has no layers."""
        if self.layers:
            return self.stages_of_layer(self.layers.typical)
        return self.stages_between(self._schedule.run_start, self._schedule.run_end)

    def stages_of_layer(self, layer: int) -> Stages:
        assert self.layers
        return replace(self.stages_between(*self.layers.stretch(layer)), layer=layer)

    def stages_between(self, since: int, until: int) -> Stages:
        if (since, until) not in self._stages:
            self._stages[since, until] = find_stages(self._schedule, since, until)
        return self._stages[since, until]

    def stages_in_window(self, since: int, until: int) -> Stages:
        """Those of the window, or of its median layer if it holds several."""
        held = self.layers_within(since, until)
        if self.layers is None or len(held) < 2:
            return self.stages_between(since, until)
        by_duration = held[order_by(self.layers.duration[held])]
        return self.stages_of_layer(int(by_duration[(len(held) - 1) // 2]))

    def layers_within(self, since: int, until: int) -> Ints:
        """Those that lie wholly between the two instants."""
        if self.layers is None:
            return np.zeros(0, np.int64)
        return np.flatnonzero((self.layers.start >= since) & (self.layers.end <= until))


@once_per_schedule
def outline_of(schedule: Schedule) -> Outline:
    return Outline(schedule, find_layers(schedule))


def layered_by(schedule: Schedule, pattern: str) -> Schedule:
    """The same schedule, outlined by the layers that begin with this kernel, family or glob."""
    layered = copy(schedule)
    layered.derived = {outline_of: Outline(layered, layers_by(schedule, pattern))}
    return layered


def wall_time(launch: Launch) -> Ints:
    """First start to last end."""
    kernel, size = launch.kernels.of_row, len(launch.kernels.names)
    return max_by(kernel, launch.rows.end, size) - min_by(kernel, launch.rows.start, size)


def wall_time_in_layer(schedule: Schedule) -> Ints:
    """Each kernel's first start to last end: the median over the layers that have it, or else over the whole run."""
    rows, kernels, layers = schedule.launch.rows, schedule.launch.kernels, outline_of(schedule).layers
    size = len(kernels.names)
    in_run = wall_time(schedule.launch)
    if layers is None:
        return in_run
    row = np.flatnonzero(layers.of_task[rows.task] >= 0)
    sample, cell = factorize(layers.of_task[rows.task[row]], kernels.of_row[row])
    in_layer = max_by(cell, rows.end[row], len(sample)) - min_by(cell, rows.start[row], len(sample))
    return fill_missing(median_by(kernels.of_row[row[sample]], in_layer, size), in_run)
