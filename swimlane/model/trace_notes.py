"""What a JSON trace says about its capture beside the events, so that it can be read back with the same figures.

Users store these files: a field may be added, with a default, but none may change.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from swimlane.model.findings import Finding

NOTES_KEY = "swimlane"  # in the trace's `otherData`

_Count = Annotated[int, Meta(ge=0, le=2**62)]
_CountOrMissing = Annotated[int, Meta(ge=-1, le=2**62)]
_Id = Annotated[str, Meta(pattern=r"^[0-9]{1,20}$")]  # as text, since other tools round large numbers

OPENING = '{"displayTimeUnit":"ns","traceEvents":['  # of every JSON trace that any version of swimlane wrote


class TaskShape(Struct, frozen=True):
    """What a graph says of a task, as in `Tasks`. Many tasks share one."""

    kernel_ids: tuple[_CountOrMissing, _CountOrMissing, _CountOrMissing] | None
    block_num: _CountOrMissing
    early_dispatch: Annotated[int, Meta(ge=-1, le=1)]


class GraphNotes(Struct, frozen=True, kw_only=True):
    """The capture's graph, of which slices and arrows show only a part."""

    source: Literal["trace", "fanout", "none"]
    is_complete: bool
    ids: list[_Id]  # first the tasks that the graph lists, then those that only its edges name
    shapes: list[TaskShape]
    shape: list[_Count]  # for each listed task, an index into `shapes`
    pred: list[_Count]  # this and the next are indices into `ids`
    succ: list[_Count]
    sources: list[_Count]  # `EdgeSource` bits
    only_retaining: list[_Count]  # the indices of the edges that order nothing

    def __post_init__(self) -> None:
        indexed = (
            (self.shape, len(self.shapes)),
            (self.pred, len(self.ids)),
            (self.succ, len(self.ids)),
            (self.only_retaining, len(self.pred)),
        )
        lengths_fit = len(self.shape) <= len(self.ids) and len(self.pred) == len(self.succ) == len(self.sources)
        if not lengths_fit or any(max(indices, default=-1) >= size for indices, size in indexed):
            raise ValueError("the lists of the graph do not fit each other")


class ChipNotes(Struct, frozen=True, kw_only=True):
    """About the groups under one label."""

    rows: _Count = 0  # of the capture; a trace with fewer is partial
    phases: _Count | None = None  # likewise
    steps: _Count | None = None
    level: _Count = 0
    epochs: tuple[_Count | None, ...] = ()  # of each launch
    offset_ns: _Count = 0  # this and the next two are as in `Recording`
    offset_uncertainty_ns: _Count | None = None
    shared_launch: str | None = None
    edges: _Count = 0
    core_types: tuple[Literal["aic", "aiv"], ...] = ()
    core_to_thread: tuple[_CountOrMissing, ...] = ()
    scheduler_cores: dict[_Count, _Count] = {}
    kernel_names: dict[int, str] = {}
    counter_zero_ns: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    host_origin_ns: _Count | None = None
    host_uncertainty_ns: _Count = 0
    stamps_dispatch_late: bool = False
    pmu_on: bool = False
    findings: tuple[Finding, ...] = ()  # those that only the records file could tell
    graph: GraphNotes | None = None  # without it, the next three tell the most of it that matters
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
