"""What a timeline is made of: all that a writer needs, with nothing in it about NPUs. Times are nanoseconds.

A slice is known by its id, which is its index in the columns of `Timeline`.
"""

from typing import TypeAlias

from msgspec import Struct

from swimlane.model.columns import Floats, Ints, Mask


class Text(Struct, frozen=True, eq=False):
    """`table[codes[i]]` for each slice. Columns may share one table, which writers then encode once."""

    codes: Ints
    table: list[str]

    def take(self, index: Ints | Mask | slice) -> "Text":
        return Text(self.codes[index], self.table)


class Time(Struct, frozen=True, eq=False):
    """A duration, shown in microseconds."""

    ns: Ints


class Instant(Time, frozen=True, eq=False):
    """A point in time, which moves with its slice."""


class Number(Struct, frozen=True, eq=False):
    values: Ints


# A slice has no such argument where its entry is `MISSING`.
Argument: TypeAlias = Text | Time | Number


def entries(argument: Argument) -> Ints:
    """The argument's integer for each slice, whatever its kind."""
    if isinstance(argument, Text):
        return argument.codes
    if isinstance(argument, Time):
        return argument.ns
    return argument.values


class Group(Struct, frozen=True):
    pid: int
    name: str
    is_one_row: bool  # its lanes share one name, and it has no counter


class Lane(Struct, frozen=True):
    """No two slices of a lane overlap or start together. Lanes that take the overflow repeat the name."""

    group: int
    name: str


class SliceSet(Struct, frozen=True, eq=False):
    """Slices with consecutive ids, from `first` on, which have the same arguments."""

    first: int
    name: Text
    colour: Text | None  # slices with the same text get the same colour; by default it follows the name
    arguments: dict[str, Argument]

    def __len__(self) -> int:
        return len(self.name.codes)


class Arrows(Struct, frozen=True, eq=False):
    """Arrows between slices. A source always comes before its target in `Timeline.order`."""

    source: Ints
    target: Ints
    name: Text


class CounterTrack(Struct, frozen=True, eq=False):
    group: int
    name: str
    series: str
    on_top: bool  # above its group's lanes, not below them, where the format gives a choice
    time: Ints
    value: Ints | Floats


class LeftOut(Struct):
    """What a selection cut away, and the arrows that would point back in time, which Perfetto cannot draw."""

    slices: int = 0
    arrows: int = 0
    backward_arrows: int = 0


class Timeline(Struct, frozen=True, eq=False, kw_only=True):
    """Groups and lanes are in display order. `lane`, `start` and `end` have an entry for each slice."""

    groups: list[Group]
    lanes: list[Lane]
    lane: Ints
    start: Ints
    end: Ints
    order: Ints  # by start
    slice_sets: list[SliceSet]
    arrows: Arrows
    counters: list[CounterTrack]
    left_out: LeftOut
    other_data: dict[str, object] = {}  # for programs; only JSON holds it

    @property
    def event_count(self) -> int:
        return len(self.start) + len(self.arrows.source) + sum(len(counter.time) for counter in self.counters)
