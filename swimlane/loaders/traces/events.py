"""The events of a JSON trace, read a batch at a time into columns, so that the file is never in memory."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, TypeAlias, cast

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct, field

from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import JsonFault
from swimlane.loaders.decoding.files import SizeLimit, stream_utf8
from swimlane.model.columns import MISSING, Ids, Ints, fill_missing, missing, pick
from swimlane.model.errors import SwimlaneError

TRACE_LIMIT = SizeLimit(16 * 2**30, "Give the records file that it was made from")
_MOST_UNPARSED_BYTES = 64 * 2**20  # far above any event; broken text must not pile up to the end of the file

_OPENING = re.compile(rb'\A\s*\[|"traceEvents"\s*:\s*\[')
# No string can hold this, since quotes are escaped there. Where it lies in a nested list, decoding fails.
_BETWEEN_EVENTS = re.compile(rb'.*\}\s*(,)\s*\{\s*"\w+"\s*:', re.DOTALL)
_EVENT_PLACE = re.compile(r"\$(?:\.traceEvents)?\[(\d+)\]")


_Integer: TypeAlias = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Level: TypeAlias = Annotated[float, Meta(ge=-(2**31), le=2**31)]  # of a counter; an overview has fractions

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
    "phase",
)
_TIMES = ("local_setup_us", "dispatch_us", "receive_us", "start_us", "end_us", "finish_us")
_NUMBERS = ("loop_iter", "pop_hit", "pop_miss", "tasks_processed", "submit_idx", "bytes")
_IDS = ("task_id", "marked_task_id", "outer_task_id")
_LAUNCHES = ("launch", "launch_epoch", "run_epoch")  # ours, torch mode's and the runtime's
_TEXT_ID = re.compile(r"(.*:)?(\d{1,16})", re.ASCII)


class Arguments(Struct, gc=False):
    """The arguments that are read, whichever converter wrote them."""

    name: str | None = None  # of a group or a lane
    loop_iter: _Integer | None = None
    pop_hit: _Integer | None = None
    pop_miss: _Integer | None = None
    submit_idx: _Integer | None = None
    bytes: _Integer | None = None
    task_id: int | None = field(default=None, name="taskId")

    # The runtime's converter.
    marked_task_id: int | None = field(default=None, name="task_id")
    hint: str | None = field(default=None, name="event-hint")
    fanin: str | None = field(default=None, name="fanin-hint")
    fanout: str | None = field(default=None, name="fanout-hint")
    local_setup_us: float | None = None
    phase: str | None = None
    tasks_processed: _Integer | None = None
    outer_task_id: int | None = None
    run_epoch: _Integer | None = None
    launch_epoch: _Integer | None = None

    # swimlane.
    task: str | None = None
    kernel: str | None = None
    graph: str | None = None
    launch: _Integer | None = None
    producers: str | None = None
    consumers: str | None = None
    waited_for: str | None = None
    before: str | None = None
    damage: str | None = None
    dispatch_us: float | None = None
    receive_us: float | None = None
    start_us: float | None = None
    end_us: float | None = None
    finish_us: float | None = None
    busy_aic: _Level | None = field(default=None, name="AIC")
    busy_aiv: _Level | None = field(default=None, name="AIV")


_NO_ARGUMENTS = Arguments()


class Event(Struct, gc=False):
    ph: str
    name: str = ""
    pid: _Integer = 0
    tid: _Integer = 0
    ts: float | None = None
    dur: float | None = None
    id: _Integer | str | None = None  # text, such as `r0:7`, where several launches or ranks were spliced
    bind_id: int | str | None = None
    args: Arguments = field(default_factory=lambda: _NO_ARGUMENTS)


class _Ending(Struct, rename="camel"):
    trace_events: list[Event]
    other_data: dict[str, Raw] | None = None
    metadata: Raw = Raw()


class MisshapenEventError(SwimlaneError):
    """The file is JSON, but an event is not as the known converters write it."""


class EventReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.other_data: dict[str, Raw] = {}  # this and the next are known once all batches are read
        self.metadata = Raw()
        self._events_read = 0
        self._bytes_read = 0

    def batches(self) -> Iterator[list[Event]]:
        blocks = stream_utf8(self.path, TRACE_LIMIT)
        pending = next(blocks, b"")
        opening = _OPENING.search(pending)
        if not opening:
            raise MisshapenEventError(f"{self.path}: `traceEvents` is no list. Give a trace as it was written.")
        head, pending = pending[: opening.end()], pending[opening.end() :]
        self._bytes_read = len(head)
        for block in blocks:
            events, pending = self._whole_events(pending)
            yield events
            pending += block
        yield self._last_events(head, pending)

    def _whole_events(self, text: bytes) -> tuple[list[Event], bytes]:
        """The events before the last comma that parts two, and the text after it."""
        problem: Exception = msgspec.DecodeError("an event is larger than the limit of 64 MiB")
        if between := _BETWEEN_EVENTS.match(text):
            try:
                events: list[Event] = self._decode(b"[" + text[: between.start(1)] + b"]", list[Event])
            except msgspec.DecodeError as error:
                problem = error
            else:
                self._events_read += len(events)
                self._bytes_read += between.end(1)
                return events, text[between.end(1) :]
        if len(text) > _MOST_UNPARSED_BYTES:
            raise self._malformed(problem, added_bytes=1)
        return [], text

    def _last_events(self, head: bytes, text: bytes) -> list[Event]:
        try:
            ending = self._decode(head + text, _Ending | list[Event])
        except msgspec.DecodeError as error:
            # A cut inside a number reads as a malformed last token.
            is_cut = head.lstrip().startswith((b"{", b"[")) and not text.rstrip().endswith((b"}", b"]"))
            if is_cut or JsonFault.of(error).is_truncation:
                raise SwimlaneError(
                    f"{self.path}: the trace is truncated: it stops at byte {self._bytes_read + len(text):,}, "
                    "inside the JSON. Copy it again."
                ) from None
            raise self._malformed(error, added_bytes=len(head)) from None
        if isinstance(ending, list):
            return ending
        self.other_data = ending.other_data or {}
        self.metadata = ending.metadata
        events: list[Event] = ending.trace_events
        return events

    def _decode(self, text: bytes, shape: Any) -> Any:
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except msgspec.ValidationError as error:
            problem = _EVENT_PLACE.sub(lambda at: f"traceEvents[{self._events_read + int(at[1])}]", str(error))
            raise MisshapenEventError(f"{self.path}: {problem}. Give the trace as it was written.") from None
        except UnicodeError:
            raise SwimlaneError(f"{self.path}: the text is not UTF-8. Save the file as UTF-8.") from None
        except RecursionError:
            raise SwimlaneError(f"{self.path}: nested deeper than the limit, and than any trace.") from None

    def _malformed(self, error: Exception, added_bytes: int) -> SwimlaneError:
        fault = JsonFault.of(error)
        at = self._bytes_read + (0 if fault.byte is None else fault.byte - added_bytes)
        return SwimlaneError(f"{self.path}: not valid JSON at byte {at:,}: {fault.detail}. Copy the trace again.")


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

    @property
    def epoch(self) -> Ints:
        """The launch of each slice, under whichever name."""
        return reduce(fill_missing, (self[name] for name in _LAUNCHES))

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
        self._add(events, ["tid"], _numbers)
        self._add(events, ["id"], self._serial_numbers)
        self._add(events, ("ts", "dur"), fields.nanoseconds)
        self._add(arguments, _NUMBERS + _LAUNCHES, _numbers)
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

    def _serial_numbers(self, ids: list[int | str | None]) -> Ints:
        """`r0:7` is number 7 of the series `r0:`, which goes to the column `series`."""
        if not any(isinstance(each, str) for each in ids):
            return _numbers(cast("list[int | None]", ids))
        matches = [_TEXT_ID.fullmatch(str(each)) for each in ids]
        codes = self._codes["series"]
        series = [codes.setdefault(match[1], len(codes)) if match else None for match in matches]
        self._pieces["series"][self._size] = _numbers(series)
        return _numbers([int(match[2]) if match else None for match in matches])

    def _add_text(self, records: Sequence[Any], name: str) -> None:
        codes = self._codes[name]

        def encode(texts: list[str | None]) -> Ints:
            return np.array([MISSING if text is None else codes.setdefault(text, len(codes)) for text in texts])

        self._add(records, [name], encode)


def _numbers(values: list[int | None]) -> Ints:
    return np.array([MISSING if value is None else value for value in values], np.int64)


def _ids(values: list[int | None]) -> Ints:
    return np.array([(MISSING if value is None else value) % 2**64 for value in values], np.uint64).view(np.int64)
