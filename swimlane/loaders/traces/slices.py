"""The slices of one group of a trace, as columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from swimlane.loaders.decoding import fields
from swimlane.loaders.traces.events import Event
from swimlane.model.columns import MISSING, Ids, Ints, missing, pick

_TEXTS = (
    "hint",
    "fanin",
    "fanout",
    "task",
    "kernel",
    "graph",
    "producers",
    "consumers",
    "waited_for",
    "before",
    "damage",
)
_TIMES = ("local_setup_us", "dispatch_us", "receive_us", "start_us", "end_us", "finish_us")
_NUMBERS = ("loop_iter", "pop_hit", "pop_miss", "submit_idx", "bytes", "launch")
_IDS = ("task_id", "marked_task_id")


class Slices:
    """Columns are named as in `Event` and `Arguments`. Times are nanoseconds, and each text is kept once."""

    def __init__(self) -> None:
        self.lane_names: dict[int, str] = {}
        self._size = 0
        self._pieces: defaultdict[str, dict[int, Ints]] = defaultdict(dict)  # by the index of their first slice
        self._codes: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> Ints:
        column = missing(self._size)
        for first, piece in self._pieces[name].items():
            column[first : first + len(piece)] = piece
        return column

    @property
    def end(self) -> Ints:
        start, duration = self["ts"], self["dur"]
        return np.where((start >= 0) & (duration >= 0), start + duration, MISSING)

    def ids(self, name: str) -> Ids:
        return self[name].view(np.uint64)

    def texts(self, name: str) -> list[str]:
        """The distinct texts of a column, which holds indices into them."""
        return list(self._codes[name])

    def parsed(self, name: str, parse: Callable[[str], int]) -> Ints:
        """A number for each slice that has the text, worked out once for each distinct text."""
        return pick(np.array(list(map(parse, self._codes[name])), np.int64), self[name])

    def of_lanes(self, parse: Callable[[str], int]) -> Ints:
        """A number for each slice, from the name of its lane."""
        tids, lane = np.unique(self["tid"], return_inverse=True)
        return np.array([parse(self.lane_names.get(tid, "")) for tid in tids.tolist()], np.int64)[lane]

    def add(self, events: Sequence[Event]) -> None:
        arguments = fields.values(events, "args")
        self._add(events, ("tid", "id"), _numbers)
        self._add(events, ("ts", "dur"), fields.nanoseconds)
        self._add(arguments, _NUMBERS, _numbers)
        self._add(arguments, _TIMES, fields.nanoseconds)
        self._add(arguments, _IDS, _ids)
        self._add_text(events, "name")
        for name in _TEXTS:
            self._add_text(arguments, name)
        self._size += len(events)

    def _add(self, records: Sequence[Any], names: Sequence[str], to_column: Callable[[list[Any]], Ints]) -> None:
        for name in names:
            values = list(map(attrgetter(name), records))
            if values.count(None) < len(values):
                self._pieces[name][self._size] = to_column(values)

    def _add_text(self, records: Sequence[Any], name: str) -> None:
        codes = self._codes[name]

        def encode(texts: list[str | None]) -> Ints:
            return np.array([MISSING if text is None else codes.setdefault(text, len(codes)) for text in texts])

        self._add(records, [name], encode)


def _numbers(values: list[int | None]) -> Ints:
    return np.array([MISSING if value is None else value for value in values], np.int64)


def _ids(values: list[int | None]) -> Ints:
    return np.array([(MISSING if value is None else value) % 2**64 for value in values], np.uint64).view(np.int64)
