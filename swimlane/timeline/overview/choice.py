"""Choose what an overview draws in full: what is typical, then what is slow, for as long as there is room."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.stretches.intervals import time_between
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import outline_of
from swimlane.model.columns import Ints, missing, order_by
from swimlane.timeline.options import DrawOptions
from swimlane.timeline.overview.binning import bin_edges
from swimlane.timeline.overview.density import Density
from swimlane.timeline.overview.excerpts import Excerpt, Overview

_ROOM = 32_000  # events, which are about 6 MB of JSON: four layers of Qwen3
_LARGEST_EXCERPT = _ROOM // 2
_STRETCHES = 4  # of a run without layers
_MOST_EXCERPTS = 12
_BINS = 1500  # of a counter; ranks share them
_SLOW_LAUNCH = 1.05  # times the median

WHOLE_RUN = "the whole run"


class Choice(Struct, frozen=True):
    overviews: dict[str, Overview]  # by label
    without_room: list[Excerpt]

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for overview in self.overviews.values() for excerpt in overview.excerpts]


def choose_overview(parts: Sequence[Placed], options: DrawOptions) -> Choice:
    """Ranks take turns, the slowest first."""
    groups = by_label(parts)
    slowest_first = sorted(groups, key=lambda label: -sum(part.schedule.makespan for part in groups[label]))
    choosers = {label: _Chooser(groups[label], options) for label in slowest_first}
    bins = _BINS // len(groups) + 1
    choice = Choice({label: Overview([], _bin_edges(own, bins)) for label, own in groups.items()}, [])
    room = _ROOM
    for excerpt in _in_turn(chooser.candidates() for chooser in choosers.values()):
        events = choosers[excerpt.label].density.between(excerpt.start, excerpt.end)
        taken = len(choice.excerpts)
        if not taken or (events <= room and taken < _MOST_EXCERPTS):
            choice.overviews[excerpt.label].excerpts.append(excerpt)
            room -= events
        else:
            choice.without_room.append(excerpt)
    return choice


def _bin_edges(parts: Sequence[Placed], bins: int) -> Ints:
    start, end = np.array([part.extent for part in parts], np.int64).T
    if len(parts) > 1:
        repeats = np.append(np.sort(start), end.max())
    else:
        layers = outline_of(parts[0].schedule).layers
        repeats = layers.bounds + parts[0].offset_ns if layers else missing(0)
    return bin_edges(int(start.min()), int(end.max()), repeats, bins)


def _in_turn(queues: Iterable[Iterable[Excerpt]]) -> Iterator[Excerpt]:
    return (excerpt for turn in zip_longest(*queues) for excerpt in turn if excerpt)


class _Chooser:
    """Proposes excerpts of the launches under one label, the most telling first."""

    def __init__(self, parts: Sequence[Placed], options: DrawOptions) -> None:
        self.density = Density(parts)
        self._parts = parts
        self._options = options

    def candidates(self) -> Iterator[Excerpt]:
        parts = [part for part in self._parts if self._whole(part, "")]
        if len(self._parts) == 1:
            return _in_turn(self._within(part, "") for part in parts)
        return _in_turn(self._of_launch(part, title) for part, title in _telling_launches(parts))

    def _of_launch(self, part: Placed, title: str) -> Iterator[Excerpt]:
        whole = self._whole(part, title)
        if whole and self.density.between(whole.start, whole.end) <= _LARGEST_EXCERPT:
            yield whole
        else:
            yield from self._within(part, f" of {title}")

    def _within(self, part: Placed, of_launch: str) -> Iterator[Excerpt]:
        layers = outline_of(part.schedule).layers
        excerpts = list(self._of_layers(part, layers)) if layers else []
        for excerpt in excerpts or self._of_stretches(part):
            yield replace(excerpt, title=excerpt.title + of_launch)

    def _of_layers(self, part: Placed, layers: Layers) -> Iterator[Excerpt]:
        """The typical layer and the outliers. A window may hold neither, and then the stretches speak."""
        slow = [(layer, "slow") for layer in layers.outliers.tolist()]
        start, end = layers.start + part.offset_ns, layers.end + part.offset_ns
        in_window = self._options.in_window(start, end)
        for layer, remark in [(layers.typical, "typical"), *slow]:
            if in_window[layer]:
                yield self._fitted(Excerpt(part.label, f"layer {layer} ({remark})", int(start[layer]), int(end[layer])))

    def _of_stretches(self, part: Placed) -> Iterator[Excerpt]:
        """Of stretches with equally much to draw, those in which the cores idle longest, and the median one."""
        whole = self._whole(part, "the whole window" if self._options.has_window else WHOLE_RUN)
        if whole is None:
            return
        if self.density.between(whole.start, whole.end) <= _ROOM:
            yield whole
            return
        launch, rows = part.launch, part.launch.rows
        bounds = self.density.cuts(whole.start, whole.end, _ROOM // _STRETCHES * 9 // 10)
        busy = time_between(bounds - part.offset_ns, rows.start, rows.end, np.zeros(len(rows), np.int64), 1)[:, 0]
        idlest, *others = order_by(busy - len(launch.cores) * np.diff(bounds)).tolist()
        titles = {idlest: "the idlest stretch"}
        if others:
            titles[others.pop(len(others) // 2)] = "a typical stretch"
        titles |= dict.fromkeys(others[: _STRETCHES - 2], "one of the idlest stretches")
        for at, title in titles.items():
            yield Excerpt(part.label, title, int(bounds[at]), int(bounds[at + 1]))

    def _whole(self, part: Placed, title: str) -> Excerpt | None:
        """As much of a launch as lies in the window."""
        start, end = part.extent
        start = max(start, self._options.from_ns or 0)
        end = min(end + 1, self._options.to_ns or end + 1)
        return Excerpt(part.label, title, start, end) if start < end else None

    def _fitted(self, excerpt: Excerpt) -> Excerpt:
        if self.density.between(excerpt.start, excerpt.end) <= _LARGEST_EXCERPT:
            return excerpt
        end = int(self.density.cuts(excerpt.start, excerpt.end, _LARGEST_EXCERPT * 9 // 10)[1])
        return replace(excerpt, title=f"the beginning of {excerpt.title}", end=end)


def _telling_launches(parts: Sequence[Placed]) -> Iterator[tuple[Placed, str]]:
    if not parts:
        return
    by_makespan = sorted(parts, key=lambda part: -part.schedule.makespan)
    median = by_makespan[len(parts) // 2]
    yield median, f"launch {median.schedule.launch.number} (typical)"
    for part in by_makespan[:_MOST_EXCERPTS]:
        if part.schedule.makespan > _SLOW_LAUNCH * median.schedule.makespan:
            yield part, f"launch {part.launch.number} (slow)"
