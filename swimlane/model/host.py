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
