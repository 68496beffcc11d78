"""What a JSON trace says about its capture beside the events, so that it can be read back with the same figures.

Users store these files: a field may be added, with a default, but none may change.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

NOTES_KEY = "swimlane"  # in the trace's `otherData`

_Count = Annotated[int, Meta(ge=0, le=2**62)]
_Thread = Annotated[int, Meta(ge=-1, le=2**62)]

OPENING = '{"displayTimeUnit":"ns","traceEvents":['  # of every JSON trace that any version of swimlane wrote


class ChipNotes(Struct, frozen=True, kw_only=True):
    """About the groups under one label."""

    rows: _Count = 0  # of the capture; a trace with fewer is partial
    offset_ns: _Count = 0  # this and the next two are as in `Recording`
    offset_uncertainty_ns: _Count | None = None
    shared_launch: str | None = None
    edges: _Count = 0
    core_types: tuple[Literal["aic", "aiv"], ...] = ()
    core_to_thread: tuple[_Thread, ...] = ()
    kernel_names: dict[int, str] = {}
    host_origin_ns: _Count | None = None
    host_uncertainty_ns: _Count = 0
    stamps_dispatch_late: bool = False
    pmu_on: bool = False
    has_sound_graph: bool = False
    lost_records: bool = False
    early_dispatch: tuple[str, ...] | None = None  # the ids of the tasks that have the flag, if that is known


class Origin(Struct, frozen=True, kw_only=True):
    """Which records an output shows, and how much it had from the files beside them."""

    records: str = ""  # the number of rows, and a checksum of their times
    selection: str = ""  # a checksum of the options that left something out, if any did
    graphs: _Count = 0
    edges: _Count = 0
    names: _Count = 0
    host_clocks: _Count = 0
    counters: _Count = 0
    sources: _Count = 0


class TraceNotes(Struct, frozen=True, kw_only=True):
    chips: dict[str, ChipNotes] = {}
    origin: Origin | None = None  # stays last: it is looked for at the end of the file
