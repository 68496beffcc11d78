"""A run that is too large to open, as an outline with a few excerpts in full.

The excerpts are what is typical, then what is slow, for as long as there is room.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.intervals import time_between
from swimlane.analysis.stretches.outline import outline_of
from swimlane.model.columns import Ints, distinct, missing, order_by
from swimlane.timeline.excerpts import Excerpt, Overview, bin_edges
from swimlane.timeline.options import DrawOptions

_ROOM = 32_000  # events, which are about 6 MB of JSON: four layers of Qwen3
_LARGEST_EXCERPT = _ROOM // 2  # so that a slow layer always fits beside the typical one
_STRETCHES = 4  # of a run without layers: the three idlest and a typical one
_FILL = 0.9  # of the room for a stretch, since a cut cannot part events of one instant
_MOST_EXCERPTS = 12  # the message names each
_BINS = 1500  # of a counter, about one for each pixel; ranks share them
_SLOW_LAUNCH = 1.05  # times the median; less is the usual noise between launches

# The events that each record brings:
_PER_ROW = 3  # a bar in each view of the cores, and samples of the busy cores
_PER_PHASE = 2  # a slice, and samples of the queues
_PER_TASK = 3  # the arrows of its submit, dispatch and completion
_PER_EDGE = 2  # an arrow in each view of the cores

WHOLE_RUN = "the whole run"


class Choice(Struct, frozen=True):
    overviews: dict[str, Overview]  # by label
    without_room: list[Excerpt]

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for overview in self.overviews.values() for excerpt in overview.excerpts]


def choose_overview(launches: Sequence[Placed], options: DrawOptions) -> Choice:
    """Ranks take turns, the slowest first."""
    groups = by_label(launches)
    slowest_first = sorted(groups, key=lambda label: -sum(placed.schedule.makespan for placed in groups[label]))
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


def _bin_edges(launches: Sequence[Placed], bins: int) -> Ints:
    start, end = np.array([placed.extent for placed in launches], np.int64).T
    if len(launches) > 1:
        repeats = np.append(np.sort(start), end.max())
    else:
        layers = outline_of(launches[0].schedule).layers
        repeats = layers.bounds + launches[0].offset_ns if layers else missing(0)
    return bin_edges(int(start.min()), int(end.max()), repeats, bins)


def _in_turn(queues: Iterable[Iterable[Excerpt]]) -> Iterator[Excerpt]:
    return (excerpt for turn in zip_longest(*queues) for excerpt in turn if excerpt)


class _Chooser:
    """Proposes excerpts of the launches under one label, the most telling first."""

    def __init__(self, launches: Sequence[Placed], options: DrawOptions) -> None:
        self.density = _Density(launches)
        self._launches = launches
        self._options = options

    def candidates(self) -> Iterator[Excerpt]:
        launches = [placed for placed in self._launches if self._whole(placed, "")]
        if len(self._launches) == 1:
            return _in_turn(self._within(placed, "") for placed in launches)
        return _in_turn(self._of_launch(placed, title) for placed, title in _telling_launches(launches))

    def _of_launch(self, placed: Placed, title: str) -> Iterator[Excerpt]:
        whole = self._whole(placed, title)
        if whole and self.density.between(whole.start, whole.end) <= _LARGEST_EXCERPT:
            yield whole
        else:
            yield from self._within(placed, f" of {title}")

    def _within(self, placed: Placed, of_launch: str) -> Iterator[Excerpt]:
        for excerpt in list(self._of_layers(placed)) or self._of_stretches(placed):
            yield replace(excerpt, title=excerpt.title + of_launch)

    def _of_layers(self, placed: Placed) -> Iterator[Excerpt]:
        """The typical layer and the outliers. A window may hold neither, and then the stretches speak."""
        outline = outline_of(placed.schedule)
        if outline.layers is None:
            return
        start, end = outline.layers.start + placed.offset_ns, outline.layers.end + placed.offset_ns
        in_window = self._options.in_window(start, end)
        for turn, layer in enumerate(outline.notable_layers):
            if in_window[layer]:
                title = f"layer {layer} ({'slow' if turn else 'typical'})"
                yield self._fitted(Excerpt(placed.label, title, int(start[layer]), int(end[layer])))

    def _of_stretches(self, placed: Placed) -> Iterator[Excerpt]:
        """Of stretches with equally much to draw, those in which the cores idle longest, and the median one."""
        whole = self._whole(placed, "the whole window" if self._options.has_window else WHOLE_RUN)
        if whole is None:
            return
        if self.density.between(whole.start, whole.end) <= _ROOM:
            yield whole
            return
        launch, rows = placed.launch, placed.launch.rows
        bounds = self.density.cuts(whole.start, whole.end, int(_FILL * _ROOM / _STRETCHES))
        busy = time_between(bounds - placed.offset_ns, rows.start, rows.end, np.zeros(len(rows), np.int64), 1)[:, 0]
        idlest, *others = order_by(busy - len(launch.cores) * np.diff(bounds)).tolist()
        titles = {idlest: "the idlest stretch"}
        if others:
            titles[others.pop(len(others) // 2)] = "a typical stretch"
        titles |= dict.fromkeys(others[: _STRETCHES - 2], "one of the idlest stretches")
        for at, title in titles.items():
            yield Excerpt(placed.label, title, int(bounds[at]), int(bounds[at + 1]))

    def _whole(self, placed: Placed, title: str) -> Excerpt | None:
        """As much of a launch as lies in the window."""
        start, end = placed.extent
        start = max(start, self._options.from_ns or 0)
        end = min(end + 1, self._options.to_ns or end + 1)
        return Excerpt(placed.label, title, start, end) if start < end else None

    def _fitted(self, excerpt: Excerpt) -> Excerpt:
        if self.density.between(excerpt.start, excerpt.end) <= _LARGEST_EXCERPT:
            return excerpt
        end = int(self.density.cuts(excerpt.start, excerpt.end, int(_FILL * _LARGEST_EXCERPT))[1])
        return replace(excerpt, title=f"the beginning of {excerpt.title}", end=end)


def _telling_launches(launches: Sequence[Placed]) -> Iterator[tuple[Placed, str]]:
    if not launches:
        return
    by_makespan = sorted(launches, key=lambda placed: -placed.schedule.makespan)
    median = by_makespan[len(launches) // 2]
    yield median, f"launch {median.launch.number} (typical)"
    for placed in by_makespan[:_MOST_EXCERPTS]:
        if placed.schedule.makespan > _SLOW_LAUNCH * median.schedule.makespan:
            yield placed, f"launch {placed.launch.number} (slow)"


def estimated_events(launches: Sequence[Placed]) -> int:
    return sum(int(events.sum()) for placed in launches for _, events in _events_at(placed.schedule))


class _Density:
    """How many events the launches under one label have in any stretch of the trace, without drawing them."""

    def __init__(self, launches: Sequence[Placed]) -> None:
        on_axis = [
            (time + placed.offset_ns, events) for placed in launches for time, events in _events_at(placed.schedule)
        ]
        time, events = map(np.concatenate, zip(*on_axis, strict=True))
        in_time = order_by(time)
        self._time: Ints = time[in_time]
        self._before: Ints = np.concatenate([[0], np.cumsum(events[in_time])])

    def between(self, since: int, until: int) -> int:
        return self._events_before(until) - self._events_before(since)

    def cuts(self, since: int, until: int, events: int) -> Ints:
        """Bounds from `since` to `until`, with about so many events between each two."""
        totals = np.arange(self._events_before(since), self._events_before(until), events)[1:]
        inner = self._time[np.searchsorted(self._before, totals, "right") - 1]
        return distinct(np.concatenate([[since], inner, [until]]))

    def _events_before(self, time: int) -> int:
        return int(self._before[np.searchsorted(self._time, time)])


def _events_at(schedule: Schedule) -> Iterator[tuple[Ints, Ints]]:
    """Instants, and the number of events that each brings."""
    launch = schedule.launch
    for table, events in ((launch.rows, _PER_ROW), (launch.phases, _PER_PHASE), (launch.steps, 1)):
        yield table.start, np.full(len(table), events)
    producers = np.bincount(launch.edges.succ, minlength=len(launch.tasks))
    yield schedule.start[launch.timed], _PER_TASK + _PER_EDGE * producers[launch.timed]
