"""The one place where slices, arrows and counters enter a timeline, and so where its rules are kept.

It cuts by window, view and excerpt, lets no arrow dangle or point back in time, and keeps every lane flat: Perfetto
drops a slice that partly overlaps another on its lane, and binds an arrow to the wrong one of two that nest or start
together.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.dag import positions, topological_places
from swimlane.analysis.schedule.occupancy import StepFunctions
from swimlane.model.columns import (
    MISSING,
    Floats,
    Ints,
    Mask,
    count,
    distinct,
    lookup,
    max_by,
    missing,
    run_starts,
    with_ties_broken,
)
from swimlane.timeline.elements import (
    Argument,
    Arrows,
    CounterTrack,
    Group,
    Instant,
    Lane,
    LeftOut,
    Number,
    SliceSet,
    Text,
    Timeline,
    entries,
)
from swimlane.timeline.excerpts import binned, in_excerpts
from swimlane.timeline.options import ONE_ROW_LANES, DrawOptions, View
from swimlane.timeline.packing import lane_in_track, time_order

_PID_STRIDE = 10  # between the same group of two ranks

_VIEW_PLACE = {view: place for place, view in enumerate(View)}


class _GroupKey(NamedTuple):
    """Keys sort in display order."""

    label_place: int
    view_place: int


class _TrackKey(NamedTuple):
    """A track is one named row of a group. It takes several lanes where its slices overlap."""

    group: _GroupKey
    section: int
    number: int
    name: str


class _CounterKey(NamedTuple):
    group: _GroupKey
    name: str
    series: str
    on_top: bool


class Canvas:
    """Launches that are drawn under one label share their groups and lanes."""

    def __init__(self, options: DrawOptions) -> None:
        self.options = options
        self._labels: dict[str, int] = {}
        self._label = ""
        self._offset = 0
        self._launch_numbers = missing(1)
        self._groups: dict[_GroupKey, tuple[View, str]] = {}  # and its name
        self._tracks: dict[_TrackKey, int] = {}
        self._slice_sets: list[SliceSet] = []
        self._placements: list[tuple[Ints, ...]] = []  # track, start, end
        self._arrows: list[tuple[Ints, ...]] = []  # source, target
        self._arrow_names: list[str] = []  # of each of those parts
        self._counters: dict[_CounterKey, list[tuple[Ints, ...]]] = {}  # time, value
        self._size = 0
        self._left_out = LeftOut()

    def begin(self, label: str, offset_ns: int, launch_numbers: Sequence[int] = ()) -> None:
        """What follows is drawn under this label and shifted by this offset.

        Where launches share the label, `launch_numbers` are those of the stack, and become an argument of its slices.
        """
        self._labels.setdefault(label, len(self._labels))
        self._label = label
        self._offset = offset_ns
        self._launch_numbers = np.array(launch_numbers or [MISSING], np.int64)

    def in_window(self, start: Ints, end: Ints) -> Mask:
        return self.options.in_window(start + self._offset, end + self._offset)

    @property
    def is_only_launch(self) -> bool:
        """Whether what is being drawn has its label's lanes to itself."""
        return bool(self._launch_numbers[0] == MISSING)

    def numbered_tracks(self, view: View, prefix: str, number: Ints, *, section: int = 0, title: str = "") -> Ints:
        """For each number, the track `<prefix><number>`. Tracks are shown by section, then by number."""
        numbers = distinct(number)
        tracks = self._track_ids(view, title, ((section, each, f"{prefix}{each}") for each in numbers.tolist()))
        return tracks[lookup(numbers, number)]

    def named_track(self, view: View, name: str, size: int, *, section: int = 0, title: str = "") -> Ints:
        """One track, `size` times."""
        return np.repeat(self._track_ids(view, title, [(section, 0, name)] if size else []), size)

    def slices(
        self,
        track: Ints,
        start: Ints,
        end: Ints,
        *,
        launch: Ints | int,
        name: Text,
        arguments: dict[str, Argument],
        colour: Text | None = None,
        selected: Mask | bool = True,
        is_outline: bool = False,
    ) -> Ints:
        """Draw slices, and return the id of each, which is `MISSING` if it was cut away.

        `launch` is each one's place in the stack.
        An overview keeps only those in its excerpts, unless they outline the whole run and not one of many launches.
        """
        if self._offset:
            start, end = start + self._offset, end + self._offset
        kept = (track >= 0) & self.options.in_window(start, end) & selected
        outlines_the_run = is_outline and self.is_only_launch
        if self.options.overviews and not outlines_the_run:
            kept &= in_excerpts(self.options.overviews[self._label].excerpts, start, end)
        size = count(kept)
        self._left_out.slices += len(kept) - size
        slice_ids = missing(len(kept))
        if not size:
            return slice_ids
        index = slice(None) if size == len(kept) else np.flatnonzero(kept)
        slice_ids[index] = self._size + np.arange(size)
        number = MISSING if self.is_only_launch else self._launch_numbers[launch]
        arguments = arguments | {"launch": Number(np.broadcast_to(number, len(kept)))}
        cut = {key: self._placed(value, index) for key, value in arguments.items()}
        present = {key: value for key, value in cut.items() if entries(value).max() >= 0}
        self._slice_sets.append(SliceSet(self._size, name.take(index), colour.take(index) if colour else None, present))
        self._placements.append((track[index], start[index], end[index]))
        self._size += size
        return slice_ids

    def arrows(self, name: str, source: Ints, target: Ints) -> None:
        whole = (source >= 0) & (target >= 0)
        if not whole.all():
            self._left_out.arrows += len(whole) - count(whole)
            source, target = source[whole], target[whole]
        self._arrows.append((source, target))
        self._arrow_names.append(name)

    def counter(self, view: View, name: str, series: str, steps: StepFunctions, *, on_top: bool = False) -> None:
        if view not in self.options.views or not len(steps.time):
            return
        steps = _closed(StepFunctions(steps.launch, steps.time + self._offset, steps.value))
        steps = _steps_in_window(steps, self.options.from_ns, self.options.to_ns)
        if not len(steps.time):
            return
        changed = run_starts(steps.launch, steps.value)
        key = _CounterKey(self._group(view, ""), name, series, on_top)
        self._counters.setdefault(key, []).append((steps.time[changed], steps.value[changed]))

    def finish(self) -> Timeline:
        """This uses the canvas up."""
        track, start, end = _drained(self._placements, 3)
        in_time = time_order(start, end)
        lane, lane_keys = self._lanes(track, start, end, in_time)
        group_keys = sorted({key.group for key in lane_keys} | {key.group for key in self._counters})
        group = {key: place for place, key in enumerate(group_keys)}
        order, arrows = self._forward_arrows(start, in_time)
        return Timeline(
            groups=[self._finished_group(key) for key in group_keys],
            lanes=[Lane(group[key.group], key.name) for key in lane_keys],
            lane=lane,
            start=start,
            end=end,
            order=order,
            slice_sets=self._slice_sets,
            arrows=arrows,
            counters=[
                CounterTrack(group[key.group], key.name, key.series, key.on_top, *self._samples(key))
                for key in self._counters
            ],
            left_out=self._left_out,
        )

    def _finished_group(self, key: _GroupKey) -> Group:
        view, name = self._groups[key]
        return Group(group_pid(view.pid, key.label_place, len(self._labels)), name, is_one_row=view in ONE_ROW_LANES)

    def _lanes(self, track: Ints, start: Ints, end: Ints, in_time: Ints) -> tuple[Ints, list[_TrackKey]]:
        """Each slice's lane, and each lane's track. Lanes are numbered in display order."""
        keys = sorted(self._tracks)
        track = positions(np.array([self._tracks[key] for key in keys], np.int64))[track]
        within = lane_in_track(track, start, end, in_time)
        lane_count = max_by(track, within, len(keys)) + 1
        first_lane = np.cumsum(lane_count) - lane_count
        lane_keys = [key for key, lanes in zip(keys, lane_count.tolist(), strict=True) for _ in range(lanes)]
        return first_lane[track] + within, lane_keys

    def _forward_arrows(self, start: Ints, in_time: Ints) -> tuple[Ints, Arrows]:
        """The order of the slices, and the arrows that go forward in it."""
        sizes = [len(source) for source, _ in self._arrows]
        source, target = _drained(self._arrows, 2)
        order, forward = _sources_first(in_time, start, source, target)
        name = np.repeat(np.arange(len(sizes)), sizes)
        self._left_out.backward_arrows = len(forward) - count(forward)
        if self._left_out.backward_arrows:
            source, target, name = source[forward], target[forward], name[forward]
        return order, Arrows(source, target, Text(name, self._arrow_names))

    def _samples(self, key: _CounterKey) -> tuple[Ints, Ints | Floats]:
        time, value = _drained(self._counters[key], 2)
        if not self.options.overviews:
            return time, value
        label = list(self._labels)[key.group.label_place]
        return binned(time, value, self.options.overviews[label])

    def _placed(self, argument: Argument, index: Ints | slice) -> Argument:
        values = entries(argument)[index]
        if isinstance(argument, Text):
            return Text(values, argument.table)
        if isinstance(argument, Instant) and self._offset:
            return Instant(np.where(values >= 0, values + self._offset, MISSING))
        return type(argument)(values)

    def _group(self, view: View, title: str) -> _GroupKey:
        key = _GroupKey(self._labels[self._label], _VIEW_PLACE[view])
        self._groups.setdefault(key, (view, f"{self._label} {title or view.title}".lstrip()))
        return key

    def _track_ids(self, view: View, title: str, tracks: Iterable[tuple[int, int, str]]) -> Ints:
        if view not in self.options.views:
            return missing(len(list(tracks)))
        group = self._group(view, title)
        keys = [_TrackKey(group, section, number, name) for section, number, name in tracks]
        return np.array([self._tracks.setdefault(key, len(self._tracks)) for key in keys], np.int64)


def group_pid(view_pid: int, label_place: int, label_count: int) -> int:
    """Each further label repeats pids 1 to 10, ten higher. Views 11 to 20 follow those of all labels, and so on."""
    decade = (view_pid - 1) // _PID_STRIDE
    return view_pid + _PID_STRIDE * (label_place + decade * (label_count - 1))


def _closed(steps: StepFunctions) -> StepFunctions:
    """A value holds until the next sample, so a launch whose counter does not end with 0 gets one."""
    last = np.flatnonzero(np.roll(run_starts(steps.launch), -1) & (steps.value != 0))
    return StepFunctions(
        np.insert(steps.launch, last + 1, steps.launch[last]),
        np.insert(steps.time, last + 1, steps.time[last] + 1),
        np.insert(steps.value, last + 1, 0),
    )


def _steps_in_window(steps: StepFunctions, since: int | None, until: int | None) -> StepFunctions:
    """The step that holds at `since` is moved there, and each function drops to 0 at `until`."""
    if since is not None:
        is_last = np.roll(run_starts(steps.launch), -1)
        steps = steps.take(np.where(is_last, steps.time, np.roll(steps.time, -1)) > since)
        steps = StepFunctions(steps.launch, np.maximum(steps.time, since), steps.value)
    if until is not None:
        is_inside = steps.time < until
        follows_inside = np.roll(is_inside, 1) & ~run_starts(steps.launch)
        steps = StepFunctions(steps.launch, np.minimum(steps.time, until), steps.value * is_inside)
        steps = steps.take(is_inside | follows_inside)
    return steps


def _drained(parts: list[tuple[Ints, ...]], columns: int) -> list[Ints]:
    """Join the parts column by column, and let go of them: they are most of a large trace's memory."""
    joined = [np.concatenate(column) for column in zip((missing(0),) * columns, *parts, strict=True)]
    parts.clear()
    return joined


def _sources_first(in_time: Ints, start: Ints, source: Ints, target: Ints) -> tuple[Ints, Mask]:
    """The slices by start, and the arrows that go forward. Of two that start together, an arrow's source is first."""
    lead = start[target]
    lead -= start[source]
    forward, tied = lead > 0, np.flatnonzero(lead == 0)
    if not len(tied):
        return in_time, forward
    source, target = source[tied], target[tied]
    members = distinct(np.concatenate([source, target]))
    turn = np.zeros(len(start), np.int64)
    turn[members] = topological_places(lookup(members, source), lookup(members, target), np.arange(len(members)))
    forward[tied] = turn[source] < turn[target]
    return with_ties_broken(in_time, run_starts(start[in_time]), [turn]), forward
