"""Which call of a host log ran a launch, and where that call lets the launch lie."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from swimlane.loaders.host import logs
from swimlane.loaders.host.logs import LoggedCall
from swimlane.model.columns import Ints
from swimlane.model.host import DispatchIdentity, HostSpan
from swimlane.model.launch import Launch

_ROUNDING_NS = 1000  # the log and the records round the device's counter apart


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
    """The records lie somewhere in the device's work, and that lies somewhere in the host's wait for it."""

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
            self._by_id[key] = {}
            for call in self.calls:
                self._by_id[key].setdefault(call.ids.get(key), []).append(call)
        return self._by_id[key].get(value, []), self._by_id[key].get(None, [])


def _total(lists: Sequence[list[LoggedCall]]) -> int:
    return sum(map(len, lists))


def possible_calls(launch: Launch, identity: DispatchIdentity | None, index: CallIndex) -> list[Match]:
    """The calls that nothing speaks against; the search ends at the second."""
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
        logs.SCHEDULER: _extent(scheduled),
        logs.ORCHESTRATOR: _extent(submitted),
        logs.DEVICE_WALL: _extent(scheduled + submitted),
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
    runner = call.span(logs.RUNNER)
    wall = call.span(logs.DEVICE_WALL)
    if not runner or not wall:
        return None
    marker = call.span(logs.LAUNCH_MARKER) or runner
    begins = max(runner.start_ns, marker.start_ns)
    return TimeRange.common([TimeRange(begins - wall.start_ns, runner.end_ns - wall.end_ns)])


def _records_on_device(call: LoggedCall, extents: dict[str, TimeRange]) -> TimeRange | None:
    room = [_room_in(span, extent) for name, extent in extents.items() if (span := call.span(name))]
    return TimeRange.common(room) if room else None


def _room_in(span: HostSpan, extent: TimeRange) -> TimeRange:
    return TimeRange(span.start_ns - extent.earliest, span.end_ns - extent.latest)


def _holds_host_records(call: LoggedCall, launch: Launch) -> bool:
    zero = launch.setting.host_zero_ns
    whole = call.span(logs.CALL)
    if zero is None or not whole:
        return True
    extent = _extent([launch.steps.start, launch.steps.end]) or TimeRange(0, 0)
    return whole.start_ns <= zero + extent.earliest and zero + extent.latest <= whole.end_ns
