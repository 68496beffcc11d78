"""The events of a JSON trace, a batch at a time, so that the file is never in memory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Raw, Struct, field

from swimlane.loaders.decoding.files import SizeLimit, stream_utf8
from swimlane.loaders.decoding.problems import JsonFault
from swimlane.model.errors import SwimlaneError

TRACE_LIMIT = SizeLimit(16 * 2**30, "Give the records file that it was made from")
_MOST_UNPARSED_BYTES = 64 * 2**20

_OPENING = re.compile(rb'\A\s*\[|"traceEvents"\s*:\s*\[')
# No string can hold this, since quotes are escaped there. Where it lies in a nested list, decoding fails.
_BETWEEN_EVENTS = re.compile(rb'.*\}\s*(,)\s*\{\s*"\w+"\s*:', re.DOTALL)
_EVENT_PLACE = re.compile(r"\$(?:\.traceEvents)?\[(\d+)\]")


_Integer: TypeAlias = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Level: TypeAlias = Annotated[float, Meta(ge=-(2**31), le=2**31)]  # of a counter; an overview has fractions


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
    id: _Integer | None = None
    bind_id: int | None = None
    args: Arguments = field(default_factory=lambda: _NO_ARGUMENTS)


class _Ending(Struct, rename="camel"):
    trace_events: list[Event]
    other_data: dict[str, Raw] | None = None


class MisshapenEventError(SwimlaneError):
    """The file is JSON, but an event is not as the known converters write it."""


class EventReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.other_data: dict[str, Raw] = {}  # known once all batches are read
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
