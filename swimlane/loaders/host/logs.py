"""The `[STRACE]` lines of a host log as calls, and which of them can have run a launch."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.model.columns import Ints, grouped
from swimlane.model.launch import DispatchIdentity, HostSpan, Launch

CALL = "chip.run"
RUNNER = f"{CALL}.runner_run"
LAUNCH_MARKER = f"{RUNNER}.aicpu_launch"
DEVICE_WALL = f"{RUNNER}.device_wall"
SCHEDULER = f"{DEVICE_WALL}.sched"
ORCHESTRATOR = f"{DEVICE_WALL}.orch"

_MARKER = b"[STRACE]"
_LINE = re.compile(rb"\[STRACE\]([^\r\n]*)")
_WORD = re.compile(r"(?<!\S)(\w+)=(\S+)")
_NUMBER = re.compile(r"[0-9]{1,18}")
_REQUIRED_NUMBERS = ("pid", "inv", "ts", "dur")
_IDENTIFYING = ("run_id", "dispatch_id", "slot_id", "generation", "run_epoch")

_REMEMBERED_LOGS = 64  # a run has one or two for each rank
_ROUNDING_NS = 1000  # the log and the records round the device's counter apart


class LoggedCall(Struct, frozen=True, eq=False):
    """One launch in a log. `ids` holds its `pid`, and those of `run_id`, `run_epoch` and so on that the log gives."""

    spans: list[HostSpan]
    ids: dict[str, int]

    def span(self, name: str) -> HostSpan | None:
        return next((span for span in self.spans if span.name == name), None)


class HostLog(Struct, frozen=True, eq=False):
    path: Path
    calls: dict[tuple[int, int], LoggedCall]  # by process and invocation
    broken_lines: list[int]


def read_host_log(path: Path, limit: SizeLimit) -> HostLog:
    """The files of a run share their logs, so a log is parsed again only when it has changed."""
    try:
        status = path.stat()
    except OSError:
        return _parse(path, limit)  # which says what is wrong
    return _parse_once(path, limit, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(_REMEMBERED_LOGS)
def _parse_once(path: Path, limit: SizeLimit, _version: tuple[int, ...]) -> HostLog:
    return _parse(path, limit)


def _parse(path: Path, limit: SizeLimit) -> HostLog:
    log = HostLog(path, {}, [])
    for line, words in _marked_lines(read_utf8(path, limit)):
        numbers = {key: int(value) for key, value in words.items() if _NUMBER.fullmatch(value)}
        if "name" not in words or not all(key in numbers for key in _REQUIRED_NUMBERS):
            log.broken_lines.append(line)
            continue
        span = HostSpan(words["name"], numbers["ts"], numbers["ts"] + numbers["dur"], words.get("clk") == "dev")
        call = log.calls.setdefault((numbers["pid"], numbers["inv"]), LoggedCall([], {"pid": numbers["pid"]}))
        call.spans.append(span)
        if span.name == CALL:
            call.ids.update({key: numbers[key] for key in _IDENTIFYING if key in numbers})
    return log


def _marked_lines(text: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its `key=value` words. Lines that two threads wrote into each other have none."""
    line = 1
    counted_to = 0
    for match in _LINE.finditer(text):
        line += text.count(b"\n", counted_to, match.start())
        counted_to = match.start()
        yield line, {} if _MARKER in match[1] else dict(_WORD.findall(match[1].decode(errors="replace")))


class TimeRange(Struct, frozen=True):
    """Two instants: the limits of one that is not known exactly, or the first and the last of some stamps."""

    earliest: int
    latest: int

    @property
    def width(self) -> int:
        return self.latest - self.earliest

    @classmethod
    def common(cls, ranges: Sequence["TimeRange"]) -> "TimeRange | None":
        earliest = max(each.earliest for each in ranges)
        latest = min(each.latest for each in ranges)
        return cls(earliest, max(earliest, latest)) if earliest <= latest + _ROUNDING_NS else None


class Match(Struct, frozen=True):
    """The records lie somewhere in the device's work, and that lies somewhere in the host's wait for it.

    So the width of a placement is the sum of both slacks.
    """

    call: LoggedCall
    device_on_host: TimeRange  # the zero of the log's device spans, on the host's clock
    records_on_device: TimeRange  # the records' time 0, from that zero

    @property
    def origin(self) -> TimeRange:
        """The records' time 0 on the host's clock."""
        return TimeRange(
            self.device_on_host.earliest + self.records_on_device.earliest,
            self.device_on_host.latest + self.records_on_device.latest,
        )


class CallIndex:
    """The calls of some logs, by each of their ids, so that a file of many launches takes linear time."""

    def __init__(self, calls: Iterable[LoggedCall]) -> None:
        self.calls = list(calls)
        self.has_epochs = any("run_epoch" in call.ids for call in self.calls)
        self._by_id: dict[str, dict[int | None, list[LoggedCall]]] = {}

    def agreeing_with(self, ids: dict[str, int]) -> list[LoggedCall]:
        """An id that a call does not give speaks neither for nor against it."""
        fewest = min((self._with(key, value) for key, value in ids.items()), key=_total, default=(self.calls,))
        return [
            call
            for calls in fewest
            for call in calls
            if all(call.ids.get(key, value) == value for key, value in ids.items())
        ]

    def _with(self, key: str, value: int) -> Sequence[list[LoggedCall]]:
        if key not in self._by_id:
            self._by_id[key] = grouped(self.calls, lambda call: call.ids.get(key))
        return self._by_id[key].get(value, []), self._by_id[key].get(None, [])


def _total(lists: Sequence[list[LoggedCall]]) -> int:
    return sum(map(len, lists))


def possible_calls(launch: Launch, identity: DispatchIdentity | None, index: CallIndex) -> list[Match]:
    """The calls that nothing speaks against; the search ends at the second. A log usually holds a warm-up too.

    A call is ruled out if its ids differ from the identity file's or in `run_epoch`, if the host's records lie outside
    it, or if the device's do not fit into its spans.
    """
    extents = device_extents(launch)
    matches: list[Match] = []
    for call in index.agreeing_with(_known_ids(launch, identity or DispatchIdentity())):
        on_host = _device_on_host(call)
        on_device = _records_on_device(call, extents)
        if on_host and on_device and _holds_host_records(call, launch):
            matches.append(Match(call, on_host, on_device))
        if len(matches) > 1:
            break
    return matches


def device_extents(launch: Launch) -> dict[str, TimeRange]:
    """The first and last stamp of the records that each device span must contain."""
    rows = launch.rows
    scheduled = [rows.dispatch, rows.start, rows.end, rows.finish, launch.phases.start, launch.phases.end]
    submitted = [] if launch.setting.host_orchestrated else [launch.steps.start, launch.steps.end]
    extents = {
        SCHEDULER: _extent(scheduled),
        ORCHESTRATOR: _extent(submitted),
        DEVICE_WALL: _extent(scheduled + submitted),
    }
    return {name: extent for name, extent in extents.items() if extent}


def _extent(columns: list[Ints]) -> TimeRange | None:
    written = [column[column >= 0] for column in columns]
    if not any(map(len, written)):
        return None
    stamps = np.concatenate(written)
    return TimeRange(int(stamps.min()), int(stamps.max()))


def epoch_of(launch: Launch) -> int | None:
    """The numbers in `run_boundaries` are no epochs."""
    return None if launch.setting.metadata.get("run_boundaries") else launch.epoch


def _known_ids(launch: Launch, identity: DispatchIdentity) -> dict[str, int]:
    ids = {
        "pid": identity.host_pid,
        "run_id": identity.run_id,
        "dispatch_id": identity.endpoint_dispatch_id,
        "slot_id": identity.pipeline_slot,
        "generation": identity.pipeline_generation,
        "run_epoch": epoch_of(launch),
    }
    return {key: value for key, value in ids.items() if value is not None}


def _device_on_host(call: LoggedCall) -> TimeRange | None:
    runner = call.span(RUNNER)
    wall = call.span(DEVICE_WALL)
    if not runner or not wall:
        return None
    marker = call.span(LAUNCH_MARKER) or runner
    begins = max(runner.start_ns, marker.start_ns)
    return TimeRange.common([TimeRange(begins - wall.start_ns, runner.end_ns - wall.end_ns)])


def _records_on_device(call: LoggedCall, extents: dict[str, TimeRange]) -> TimeRange | None:
    room = [_room_in(span, extent) for name, extent in extents.items() if (span := call.span(name))]
    return TimeRange.common(room) if room else None


def _room_in(span: HostSpan, extent: TimeRange) -> TimeRange:
    return TimeRange(span.start_ns - extent.earliest, span.end_ns - extent.latest)


def _holds_host_records(call: LoggedCall, launch: Launch) -> bool:
    zero = launch.setting.host_zero_ns
    whole = call.span(CALL)
    if zero is None or not whole:
        return True
    extent = _extent([launch.steps.start, launch.steps.end]) or TimeRange(0, 0)
    return whole.start_ns <= zero + extent.earliest and zero + extent.latest <= whole.end_ns
