"""Place a recording on the host's clock by the host's logs, and say how exactly."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.folders.companions import CompanionFile, CompanionReader, logs_of
from swimlane.loaders.host import logs
from swimlane.loaders.host.clocks import is_too_wide, readable_time
from swimlane.loaders.host.logs import (
    CallIndex,
    LoggedCall,
    Match,
    TimeRange,
    device_extents,
    epoch_of,
    possible_calls,
    read_host_log,
)
from swimlane.model.columns import Ints
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import DispatchIdentity, HostCall, HostClock, Launch, Recording
from swimlane.model.values import Option

_MOST_DRIFT_PPM = 100  # of two ordinary crystals


class _NotPlacedError(Exception):
    """Its text completes the sentence "The host's log does not place the device: ..."."""


class HostLogs:
    """The logs of a run. Its files mostly have the same ones, which are then indexed once."""

    def __init__(self) -> None:
        self._indexed: dict[tuple[Path, ...], tuple[CallIndex, list[Finding]]] = {}

    def place(self, recording: Recording, identity: DispatchIdentity | None) -> Recording:
        records = recording.files.records
        paths = logs_of(records, knows_process=identity is not None and identity.host_pid is not None)
        if not paths:
            return recording
        if tuple(paths) not in self._indexed:
            self._indexed[tuple(paths)] = _index(CompanionReader(records), paths)
        index, findings = self._indexed[tuple(paths)]
        try:
            recording = _placed(recording, _match_launches(recording, identity, index))
        except _NotPlacedError as reason:
            message = f"The host's log does not place the device: {reason}."
            findings = findings + make_finding(FindingKind.NOT_PLACED_ON_HOST, message)
        return replace(recording, findings=recording.findings + findings)


def _index(companions: CompanionReader, paths: Sequence[Path]) -> tuple[CallIndex, list[Finding]]:
    """A call can be in two logs, since one is an excerpt of the other; the fuller account counts."""
    calls: dict[tuple[int, int], LoggedCall] = {}
    for log in companions.read(CompanionFile.HOST_LOG, read_host_log, among=paths):
        for key, call in log.calls.items():
            calls[key] = max(calls.get(key, call), call, key=lambda each: len(each.spans))
        message = f"{log.path.name} has [STRACE] lines that are cut or garbled; they are not used. Copy the log again."
        lines = (f"line {line}" for line in log.broken_lines)
        companions.findings += make_finding(FindingKind.UNREADABLE_COMPANION, message, len(log.broken_lines), lines)
    return CallIndex(calls.values()), companions.findings


def _match_launches(recording: Recording, identity: DispatchIdentity | None, index: CallIndex) -> dict[int, Match]:
    """By each launch's place in the recording. They share the device's clock, so one match places them all."""
    if not index.calls:
        raise _NotPlacedError("it has no [STRACE] line, which the runtime writes when it logs its timing")
    if len(recording.launches) > 1 and not (index.has_epochs and epoch_of(recording.launches[0]) is not None):
        raise _NotPlacedError("the file has several launches, and no run_epoch ties them to the log's")
    possible = [possible_calls(launch, identity, index) for launch in recording.launches]
    claims = Counter(matches[0].call for matches in possible if len(matches) == 1)
    certain = {at: each[0] for at, each in enumerate(possible) if len(each) == 1 and claims[each[0].call] == 1}
    if certain:
        return certain
    if any(possible):
        raise _NotPlacedError("several launches fit, and no dispatch_identity.json or run_epoch tells them apart")
    raise _NotPlacedError("none of its launches has these ids and room for these records, so it may be another run's")


def _placed(recording: Recording, matches: dict[int, Match]) -> Recording:
    if clock := recording.setting.host_clock:  # the file's own anchors are better
        return _with_calls(recording, matches, clock, too_wide=False)
    extents = [device_extents(recording.launches[at])[logs.DEVICE_WALL] for at in matches]
    origin = _common_origin(list(matches.values()), extents)
    too_wide = is_too_wide(origin.width, max(extent.width for extent in extents))
    domain = recording.setting.metadata.get("host_clock_domain_id")
    clock = HostClock(origin.earliest, origin.width, None if domain is None else str(domain))
    if (host_zero := recording.setting.host_zero_ns) is None:
        recording = _with_clock(recording, clock)
    elif not too_wide:
        recording, matches = _join_clocks(recording, matches, origin.earliest - host_zero)
        clock = replace(clock, origin_ns=host_zero)
        recording = _with_clock(recording, clock)
    recording = _with_calls(recording, matches, clock, too_wide=too_wide)
    return replace(recording, findings=recording.findings + _state_width(origin.width, matches, too_wide=too_wide))


def _common_origin(matches: list[Match], extents: list[TimeRange]) -> TimeRange:
    """What all launches allow, so they narrow each other. A later one says less, since the two clocks drift apart."""
    allowed = []
    for match, extent in zip(matches, extents, strict=True):
        drift = (extent.earliest - extents[0].earliest) * _MOST_DRIFT_PPM // 10**6
        allowed.append(TimeRange(match.origin.earliest - drift, match.origin.latest + drift))
    if origin := TimeRange.common(allowed):
        return origin
    raise _NotPlacedError("its launches are not spaced like those of the records")


def _with_clock(recording: Recording, clock: HostClock) -> Recording:
    setting = replace(recording.setting, host_clock=clock)
    launches = [replace(launch, setting=setting) for launch in recording.launches]
    return replace(recording, setting=setting, launches=launches)


def _join_clocks(recording: Recording, matches: dict[int, Match], shift_ns: int) -> tuple[Recording, dict[int, Match]]:
    """Move the device's records, which were put right after the host's, to where they lie."""
    if len(recording.launches) > 1:
        raise _NotPlacedError("the host's records do not say which of the file's launches they belong to")
    launch = recording.launches[0]
    if device_extents(launch)[logs.DEVICE_WALL].earliest + shift_ns < 0:
        raise _NotPlacedError("by it, the device would begin before the host's first record")

    def shift(stamps: Ints) -> Ints:
        return np.where(stamps >= 0, np.maximum(stamps + shift_ns, 0), stamps)

    moved = replace(
        launch,
        rows=launch.rows.with_stamps(shift),
        damaged_rows=launch.damaged_rows.with_stamps(shift),
        phases=launch.phases.with_stamps(shift),
        lifecycle=launch.lifecycle.with_stamps(shift),
    )
    room = matches[0].records_on_device
    match = replace(matches[0], records_on_device=TimeRange(room.earliest - shift_ns, room.latest - shift_ns))
    findings = [finding for finding in recording.findings if finding.code != FindingKind.CLOCKS_APART.code]
    return replace(recording, launches=[moved], findings=findings), {0: match}


def _with_calls(recording: Recording, matches: dict[int, Match], clock: HostClock, *, too_wide: bool) -> Recording:
    launches = list(recording.launches)
    for at, match in matches.items():
        launches[at] = replace(launches[at], host_call=_host_call(launches[at], match, clock, too_wide=too_wide))
    return replace(recording, launches=launches)


def _host_call(launch: Launch, match: Match, clock: HostClock, *, too_wide: bool) -> HostCall:
    """The call's spans in the launch's time. Those of the host stay true to the host's records, if there are any."""
    host_zero = clock.origin_ns if launch.setting.host_zero_ns is None else launch.setting.host_zero_ns
    device_zero = match.records_on_device.earliest
    return HostCall(
        spans=[span.moved(-device_zero if span.on_device else -host_zero) for span in match.call.spans],
        device_begins_ns=clock.origin_ns - host_zero + device_extents(launch)[logs.DEVICE_WALL].earliest,
        width_ns=clock.uncertainty_ns,
        is_too_wide=too_wide,
    )


def _state_width(width_ns: int, matches: dict[int, Match], *, too_wide: bool) -> list[Finding]:
    """The message is the same for every rank, so that theirs merge; the figures are the example."""
    match = min(matches.values(), key=lambda each: each.origin.width)
    figures = (
        f"to within {readable_time(width_ns)} ({readable_time(match.device_on_host.width)} for the device's work "
        f"in the host's wait + {readable_time(match.records_on_device.width)} for the records in that work)"
    )
    if too_wide:
        message = (
            "The host's log places the device so loosely, beside the length of the run, that this is no measurement. "
            f"The host's spans are drawn only if {Option('views')} names `host`."
        )
    else:
        message = "The host's log places the device on the host's clock. It is drawn at the earliest."
    return make_finding(FindingKind.PLACED_ON_HOST, message, examples=[figures])
