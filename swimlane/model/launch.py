"""The launch, which is the unit of every analysis, and the records file that holds one or more."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.model.columns import Ints, Mask, factorize, marked
from swimlane.model.counters import Counters
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding
from swimlane.model.ids import IdLayout, task_labels
from swimlane.model.names import kernel_name
from swimlane.model.segments import Segments
from swimlane.model.source import Site
from swimlane.model.tables import CORE_TYPES, Edges, Intervals, Phases, Rows, Steps, Tasks, Uploads

GraphSource = Literal["deps", "submit_trace", "fanout", "trace", "none"]

LOCAL_RANK = "rank_local"  # holds the launches that are tied to no chip


class DispatchIdentity(Struct, frozen=True, kw_only=True):
    """The keys of `dispatch_identity.json` that match a capture with other ranks' and with the host's log."""

    run_id: int | None = None
    task_slot: int | None = None
    group_index: int | None = None
    group_size: int | None = None
    owner_instance_id: str | None = None
    callable_digest: str | None = None  # equal for equal programs, which have the same kernel ids
    endpoint_dispatch_id: int | None = None
    pipeline_slot: int | None = None
    pipeline_generation: int | None = None
    host_pid: int | None = None


class HostSpan(Struct, frozen=True):
    """A named stretch of a host log, such as `chip.run.bind`. One on the device counts from its launch's own zero."""

    name: str
    start_ns: int
    end_ns: int
    on_device: bool = False

    def moved(self, by_ns: int) -> "HostSpan":
        return HostSpan(self.name, self.start_ns + by_ns, self.end_ns + by_ns, self.on_device)


class HostClock(Struct, frozen=True):
    """Where time 0 lies on the host's monotonic clock."""

    origin_ns: int
    uncertainty_ns: int
    domain: str | None


class HostCall(Struct, frozen=True, kw_only=True):
    """The host's call that ran a launch. Times are the launch's, so they are negative before its time 0."""

    spans: list[HostSpan]
    device_begins_ns: int  # at the earliest, which is where it is drawn
    width_ns: int  # how much later it may have begun
    is_too_wide: bool

    def moved(self, by_ns: int) -> "HostCall":
        spans = [span.moved(by_ns) for span in self.spans]
        return replace(self, spans=spans, device_begins_ns=self.device_begins_ns + by_ns)


class OrchestratorSummary(Struct, frozen=True):
    """The totals that early files hold in place of, or beside, a record for each step."""

    submissions: int
    step_ns: dict[str, int]


class Setting(Struct, frozen=True, kw_only=True):
    """What the launches of one file share."""

    generation: str
    level: int
    id_layout: IdLayout = IdLayout.RINGS
    core_to_thread: tuple[int, ...] = ()
    launched_cores: int | None = None
    core_types: tuple[int, ...] = ()  # `AIC` or `AIV` for each launched core, by its id, where the file tells
    scheduler_cores: dict[int, int] = {}  # the core of each scheduler thread that runs on one
    clock_hz: int | None = None
    counter_zero_ns: int | None = None  # what the chip's counter read at the file's time 0
    host_orchestrated: bool = False
    rows_have_fanout: bool = False
    stamps_dispatch_late: bool = False  # the dispatch stamp is not known to precede the hand-over
    pmu_on: bool = False  # the run counted hardware events
    host_clock: HostClock | None = None
    host_zero_ns: int | None = None  # time 0 on the host's clock, where the file has host records and no anchors
    orchestrator_summary: OrchestratorSummary | None = None
    metadata: dict[str, Any] = {}
    loading_codes: frozenset[str] = frozenset()  # of the findings that reading the file brought up

    @property
    def has_joined_rows(self) -> bool:
        """Whether the runtime itself joined each row's stamps, so that a lost row leaves no half behind."""
        return self.clock_hz is None

    @property
    def one_clock(self) -> bool:
        """Whether the orchestrator's stamps can be compared with the device's."""
        return not self.host_orchestrated or self.host_clock is not None


class Cores(Struct, frozen=True, eq=False):
    """AIC before AIV, in numeric order."""

    id: Ints
    type: Ints
    of_row: Ints

    def __len__(self) -> int:
        return len(self.id)

    @property
    def names(self) -> list[str]:
        return [core_name(*core) for core in zip(self.type.tolist(), self.id.tolist(), strict=True)]


class Kernels(Struct, frozen=True, eq=False):
    """The kernels that have rows. Kernel ids that share a name are one kernel."""

    names: list[str]
    of_row: Ints

    def rows_named(self, names: Collection[str]) -> Mask:
        return np.array([name in names for name in self.names], np.bool_)[self.of_row]


def core_name(core_type: int, core_id: int) -> str:
    return f"{CORE_TYPES[core_type].upper()}_{core_id}"


def _cores_of(rows: Rows) -> Cores:
    sample, of_row = factorize(rows.core_type, rows.core_id)
    return Cores(rows.core_id[sample], rows.core_type[sample], of_row)


class Launch(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """One run of a program on one chip, with dense task indices of its own."""

    setting: Setting
    number: int  # its place among the launches of its file
    epoch: int | None
    rows: Rows  # sorted by start; every row has 0 <= start <= end
    damaged_rows: Rows  # the rows without such an interval
    phases: Phases
    steps: Steps
    uploads: Uploads
    lifecycle: Intervals
    tasks: Tasks
    edges: Edges
    graph_source: GraphSource
    graph_is_complete: bool
    kernel_names: Mapping[int, str]
    host_call: HostCall | None = None
    counters: Counters | None = None
    sites: Mapping[str, tuple[Site, ...]] = {}  # by kernel name: where it is written, or all candidates

    @property
    def has_graph(self) -> bool:
        return self.graph_source != "none"

    @property
    def parts(self) -> Sequence["Launch"]:
        """The launches of a stack (see `model/stack.py`). Any other launch is a stack of one."""
        return (self,)

    @cached_property
    def row_segments(self) -> Segments:
        return Segments(len(part.rows) for part in self.parts)

    @cached_property
    def damaged_segments(self) -> Segments:
        return Segments(len(part.damaged_rows) for part in self.parts)

    @cached_property
    def phase_segments(self) -> Segments:
        return Segments(len(part.phases) for part in self.parts)

    @cached_property
    def step_segments(self) -> Segments:
        return Segments(len(part.steps) for part in self.parts)

    @cached_property
    def task_segments(self) -> Segments:
        return Segments(len(part.tasks) for part in self.parts)

    def moved(self, by_ns: int) -> "Launch":
        """The same launch with every stamp that much later."""
        if not by_ns:
            return self

        def move(stamps: Ints) -> Ints:
            return np.where(stamps >= 0, stamps + by_ns, stamps)

        return replace(
            self,
            rows=self.rows.with_stamps(move),
            damaged_rows=self.damaged_rows.with_stamps(move),
            phases=self.phases.with_stamps(move),
            steps=self.steps.with_stamps(move),
            uploads=self.uploads.with_stamps(move),
            lifecycle=self.lifecycle.with_stamps(move),
            host_call=self.host_call and self.host_call.moved(by_ns),
        )

    @cached_property
    def timed(self) -> Mask:
        """Which tasks have a row."""
        return marked(len(self.tasks), self.rows.task)

    @cached_property
    def labels(self) -> list[str]:
        return task_labels(self.tasks.id, self.setting.id_layout)

    @cached_property
    def cores(self) -> Cores:
        """The cores that have rows."""
        return _cores_of(self.rows)

    def cores_of(self, rows: Rows) -> Cores:
        return self.cores if rows is self.rows else _cores_of(rows)

    @cached_property
    def launched(self) -> Cores:
        """The cores that the run had, idle ones included, as far as the file tells."""
        stated = np.array(self.setting.core_types, np.int64)
        core_type = np.concatenate([self.cores.type, stated])
        core_id = np.concatenate([self.cores.id, np.arange(len(stated))])
        sample, place = factorize(core_type, core_id)
        return Cores(core_id[sample], core_type[sample], place[self.cores.of_row])

    @property
    def tells_launched_cores(self) -> bool:
        return bool(self.setting.core_types)

    @cached_property
    def kernels(self) -> Kernels:
        return self.kernels_of(self.rows)

    @property
    def make_up(self) -> tuple[int, int, frozenset[str]]:
        """What repeats of one program have in common: the numbers of rows and of their tasks, and the kernels."""
        return len(self.rows), int(self.timed.sum()), frozenset(self.kernels.names)

    def kernels_of(self, rows: Rows) -> Kernels:
        sample, codes = factorize(rows.func_id)
        index: dict[str, int] = {}
        merged = [index.setdefault(self.kernel_name(func_id), len(index)) for func_id in rows.func_id[sample].tolist()]
        return Kernels(list(index), np.array(merged, np.int64)[codes])

    def kernel_name(self, func_id: int) -> str:
        return kernel_name(func_id, self.kernel_names)

    def label(self, task: int) -> str:
        """One task's label, without making all of them."""
        return task_labels(self.tasks.id[task : task + 1], self.setting.id_layout)[0]

    def find_task(self, name: str | int) -> int:
        """The index of the task with this label, slice name or decimal id."""
        text = str(name).strip().removesuffix(")").rpartition("(")[2].lower()
        for label in (text, text.removeprefix("r0"), f"r0{text}"):
            if label in self.labels:
                return self.labels.index(label)
        if text.isascii() and text.isdecimal() and len(text) <= 20 and int(text) in (ids := self.tasks.id.tolist()):
            return int(ids.index(int(text)))
        hint = f"such as {self.labels[-1]} or {self.tasks.id[-1]}" if len(self.tasks) else "but this input has none"
        raise SwimlaneError(f"There is no task '{name}'. Give a task's label or id, {hint}.")


class Files(Struct, frozen=True):
    """The files that a recording was read from."""

    records: Path
    graph: Path | None = None
    names: tuple[Path, ...] = ()
    companions: tuple[Path, ...] = ()  # the graph, the names, and any other
    sought: tuple[Path, ...] = ()  # where source that the build names was looked for, also in vain

    @property
    def all(self) -> list[Path]:
        return [self.records, *self.companions]


class Recording(Struct, frozen=True, eq=False):
    """One records file with its companions. `findings` are those that reading them brought up."""

    files: Files
    setting: Setting
    launches: list[Launch]
    findings: list[Finding]
    rank: str = ""  # in a run on several chips
    label: str = ""  # what tells it from the other files of that run
    offset_ns: int = 0  # where its time 0 lies in that run
    offset_uncertainty_ns: int | None = None  # None unless the host's clock gives the offset
    is_aligned_at_collectives: bool = False  # the kernels that the ranks leave together give it
    shared_launch: str | None = None  # equal for the files of different ranks that are one launch
