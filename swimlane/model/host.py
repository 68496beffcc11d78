"""What the host says about a launch."""

from msgspec import Struct


class DispatchIdentity(Struct, frozen=True, kw_only=True):
    """The keys of `dispatch_identity.json` that match a capture with other ranks' and with the host's log."""

    run_id: int | None = None
    task_slot: int | None = None
    group_size: int | None = None
    endpoint_dispatch_id: int | None = None
    pipeline_slot: int | None = None
    pipeline_generation: int | None = None
    host_pid: int | None = None


class HostClock(Struct, frozen=True):
    """Where time 0 lies on the host's monotonic clock."""

    origin_ns: int
    uncertainty_ns: int
    domain: str | None


class HostSpan(Struct, frozen=True):
    """A named stretch of a host log, such as `chip.run.bind`. One on the device counts from its launch's own zero."""

    name: str
    start_ns: int
    end_ns: int
    on_device: bool = False

    def moved(self, by_ns: int) -> "HostSpan":
        return HostSpan(self.name, self.start_ns + by_ns, self.end_ns + by_ns, self.on_device)


class HostCall(Struct, frozen=True, kw_only=True):
    """The host's call that ran a launch. Times are the launch's, so they are negative before its time 0."""

    spans: list[HostSpan]
    device_begins_ns: int  # at the earliest, which is where it is drawn
    width_ns: int  # how much later it may have begun
    is_too_wide: bool
