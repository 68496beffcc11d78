"""Counter ticks to nanoseconds, and the device's clock to the host's. All arithmetic is in integers."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from swimlane.loaders.content import LONGEST_RUN_NS
from swimlane.model.columns import MISSING, Ids, Ints, missing
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import HostClock
from swimlane.model.tables import Intervals

_SECOND = 10**9
_UNIT_UNCERTAINTY_NS = {"syscnt_cycles": 0, "device_uptime_us": 1000}

Stamp: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]

_LATEST_NS = 2**62  # on the host's clock; the stamps after a later origin could overflow
_HARMLESS_NS = 10**6  # however short the run, a placement this narrow still shows it within the host's call


class AnchorSample(Struct, kw_only=True):
    position: str
    sample_idx: int = 0
    host_before_ns: Stamp | None = None
    host_after_ns: Stamp | None = None
    device_cycles: Stamp | None = None
    error: Any = None


class Anchors(Struct, kw_only=True):
    device_timestamp_unit: str | None = None
    raw_device_timestamp_unit: str | None = None
    samples: tuple[AnchorSample, ...] = ()


class BoundedAlignment(Struct, kw_only=True):
    status: str
    reason: str | None = None
    device_anchor_cycles: Stamp | None = None
    host_anchor_ns: Stamp | None = None
    host_anchor_min_ns: Stamp | None = None
    host_anchor_max_ns: Stamp | None = None


def ticks(column: Ids) -> Ints:
    """Counter values as signed numbers; 0 was not recorded, and no counter has reached 2^63."""
    signed = column.view(np.int64)
    return np.where(signed > 0, signed, MISSING)


class Clock(Struct, frozen=True):
    """A counter, and the range of its values that belongs to the run."""

    hz: int
    first: int
    last: int

    @classmethod
    def fitting(cls, stamps: list[Ints], hz: int) -> "Clock":
        written = np.concatenate([missing(0), *(column[column >= 0] for column in stamps)])
        if not len(written):
            return cls(hz, 0, MISSING)
        longest_run = LONGEST_RUN_NS * hz // _SECOND
        if int(np.ptp(written)) > longest_run:
            middle = np.partition(written, len(written) // 2)[len(written) // 2]
            written = written[abs(written - middle) <= longest_run]
        return cls(hz, int(written.min()), int(written.max()))

    @property
    def first_ns(self) -> int:
        """Since the counter's own zero."""
        return self.first * _SECOND // self.hz

    def ns_since(self, origin: int, stamps: Ints) -> Ints:
        """Nanoseconds from the tick `origin` to each stamp of the run, and `MISSING` for the others."""
        valid = (stamps >= self.first) & (stamps <= self.last)
        elapsed = np.where(valid, stamps - origin, 0)
        if _SECOND % self.hz:
            seconds, rest = np.divmod(elapsed, self.hz)
            return np.where(valid, seconds * _SECOND + rest * _SECOND // self.hz, MISSING)
        return np.where(valid, elapsed * (_SECOND // self.hz), MISSING)

    def ns(self, stamps: Ints) -> Ints:
        return self.ns_since(self.first, stamps)


class _Alignment(Struct, frozen=True):
    """The tick `device` is the host's `host_ns`, and the host gains `drift_ns` in `span` ticks."""

    device: int
    host_ns: int
    uncertainty_ns: int
    drift_ns: int = 0
    span: int = 1

    def host_time(self, clock: Clock, stamps: Ints) -> Ints:
        ns = clock.ns_since(self.device, stamps)
        elapsed = np.where(ns >= 0, stamps - self.device, 0)
        wide = elapsed if abs(self.drift_ns) * self.span < 2**63 else elapsed.astype(object)
        drift = (wide * abs(self.drift_ns) // self.span).astype(np.int64) * (1 if self.drift_ns > 0 else -1)
        return np.where(ns >= 0, self.host_ns + ns + drift, MISSING)


class Clocks(Struct, frozen=True):
    """How stamps of either clock become the times of the capture."""

    device_ns: Callable[[Ints], Ints]
    host_ns: Callable[[Ints], Ints]
    host_clock: HostClock | None
    findings: list[Finding]
    host_zero_ns: int | None = None


def align_with_host(
    clock: Clock,
    *,
    host_tables: tuple[Intervals, ...] | None,
    stored_origin_ns: int,
    anchors: Anchors | None,
    bounded: BoundedAlignment | None,
    quantization_ns: int,
    domain: str | None,
) -> Clocks:
    """`host_tables` holds the records on the host's clock, and is None when the device orchestrates."""
    host = Clock.fitting([side for table in host_tables or () for side in (table.start, table.end)], _SECOND)
    alignment = _from_bounds(clock, bounded) or _from_anchors(clock, anchors)
    if alignment and host.last >= 0 and abs(alignment.host_ns - host.first) > LONGEST_RUN_NS:
        alignment = None
    if alignment is None:
        return _kept_apart(clock, host, bounded.reason if bounded else None, report=host_tables is not None)

    uncertainty = alignment.uncertainty_ns + quantization_ns
    if host_tables is not None and is_too_wide(uncertainty, (clock.last - clock.first) * _SECOND // clock.hz):
        reason = f"the file places the device only to within {readable_time(uncertainty)}"
        return _kept_apart(clock, host, reason, report=True)
    device_begins = int(alignment.host_time(clock, np.array([clock.first]))[0])
    if host_tables is None:
        return Clocks(clock.ns, host.ns, HostClock(device_begins, uncertainty, domain), [])
    beginnings = [time for time in (device_begins, host.first if host.last >= 0 else MISSING) if time >= 0]
    origin = min(beginnings, default=alignment.host_ns)
    if 0 < stored_origin_ns <= origin <= stored_origin_ns + LONGEST_RUN_NS:
        origin = stored_origin_ns

    def device_ns(stamps: Ints) -> Ints:
        return np.maximum(alignment.host_time(clock, stamps) - origin, MISSING)

    message = f"Host and device clocks are aligned with an uncertainty of {uncertainty / 1000:g} us."
    findings = make_finding(FindingKind.CLOCKS_ALIGNED, message)
    return Clocks(
        device_ns, lambda stamps: host.ns_since(origin, stamps), HostClock(origin, uncertainty, domain), findings
    )


def _kept_apart(clock: Clock, host: Clock, reason: str | None, *, report: bool) -> Clocks:
    host_lasts = max(0, host.last - host.first)

    def device_ns(stamps: Ints) -> Ints:
        ns = clock.ns(stamps)
        return np.where(ns >= 0, ns + host_lasts, MISSING)

    message = (
        "Host and device clocks could not be aligned. The device's records are drawn after the host's; "
        "the gap between them is no measurement, and no arrow or figure crosses it."
    )
    findings = make_finding(FindingKind.CLOCKS_APART, message, report, [reason] if reason else [])
    return Clocks(device_ns, host.ns, None, findings, host_zero_ns=host.first if host.last >= 0 else None)


def _from_bounds(clock: Clock, bounded: BoundedAlignment | None) -> _Alignment | None:
    if not bounded or bounded.status != "bounded" or not bounded.device_anchor_cycles or not bounded.host_anchor_ns:
        return None
    anchor = bounded.host_anchor_ns
    limits = (bounded.host_anchor_min_ns or anchor, bounded.host_anchor_max_ns or anchor)
    # The anchor can lie anywhere in the run; the first stamp takes its place, so that no difference is negative.
    first_ns = anchor + (clock.first - bounded.device_anchor_cycles) * _SECOND // clock.hz
    if not 0 <= first_ns < _LATEST_NS:
        return None
    return _Alignment(clock.first, first_ns, max(*limits, anchor) - min(*limits, anchor))


def _from_anchors(clock: Clock, anchors: Anchors | None) -> _Alignment | None:
    if not anchors or anchors.device_timestamp_unit != "syscnt_cycles":
        return None
    unit_uncertainty = _UNIT_UNCERTAINTY_NS.get(anchors.raw_device_timestamp_unit or "")
    before, after = (_best_sample(anchors, at) for at in ("pre_host_orchestration", "post_device_execution"))
    if unit_uncertainty is None or before is None or after is None:
        return None
    host_lasts = after.host_ns - before.host_ns
    span = after.device_ticks - before.device_ticks
    device_lasts = span * _SECOND // clock.hz
    covers_run = clock.last < 0 or (before.device_ticks <= clock.first and clock.last <= after.device_ticks)
    is_plausible = (
        0 < host_lasts <= LONGEST_RUN_NS and 0 < device_lasts <= LONGEST_RUN_NS and before.host_ns < _LATEST_NS
    )
    if not (covers_run and is_plausible):
        return None
    uncertainty = (max(before.round_trip_ns, after.round_trip_ns) + 1) // 2 + unit_uncertainty
    return _Alignment(before.device_ticks, before.host_ns, uncertainty, host_lasts - device_lasts, span)


class _Reading(Struct, frozen=True, order=True):
    """Both clocks at one instant. The quickest reading sorts first."""

    round_trip_ns: int
    index: int
    host_ns: int
    device_ticks: int


def _best_sample(anchors: Anchors, position: str) -> _Reading | None:
    usable = [
        _Reading(after - before, sample.sample_idx, before + (after - before) // 2, sample.device_cycles)
        for sample in anchors.samples
        if sample.position == position and sample.error is None and sample.device_cycles
        if (before := sample.host_before_ns) and (after := sample.host_after_ns) and before <= after
    ]
    return min(usable, default=None)


def is_too_wide(width_ns: int, run_ns: int) -> bool:
    """Whether a picture that used the placement would show mostly its error."""
    return width_ns > max(run_ns, _HARMLESS_NS)


def readable_time(ns: int) -> str:
    return f"{ns / 10**6:,.1f} ms" if ns >= 10**7 else f"{ns / 1000:,g} us"
