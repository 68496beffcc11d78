"""Sort the events of a trace into the groups of each chip, and keep of its arrows only what says something new."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Raw, Struct, field

from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.recognition import CORE_VIEWS, names_a_core_view
from swimlane.loaders.traces.events import Event, EventReader, MisshapenEventError, Slices
from swimlane.model.columns import Ints
from swimlane.model.errors import SwimlaneError
from swimlane.model.trace_notes import NOTES_KEY, TraceNotes

# Groups are told by name, since their pids moved between versions. The names of groups, lanes and arguments in this
# package are those of traces that users have stored, so they are not taken from the writer: when it changes one,
# add the new name and keep the old.
_ROLES = dict.fromkeys(CORE_VIEWS, "cores") | {
    "Scheduler View": "bars",
    "AICPU View": "bars",
    "AICPU Scheduler": "phases",
    "AICore Scheduler": "phases",
    "AICPU Orchestrator": "steps",
    "Host Orchestrator": "steps",
    "AICPU Lifecycle": "lifecycle",
    "Graph Execution": "graphs",
    "Critical Path": "path",
}
# The runtime can also name the orchestrator's group `AICPU <program>`.
_GROUP_NAME = re.compile(rf"(?:(?P<label>.+?) )??(?P<title>{'|'.join(_ROLES)}|AICPU .*)", re.DOTALL)
_DEPENDENCIES = ("dependency", "hb_violation")
_RUNTIME_MARKER_TIDS = range(19000, 20000)
_SLICES_BEFORE_GIVING_UP = 100_000  # every known converter names its groups first

_READABLE = "Give a records file, or a JSON trace that the runtime's converter (from May 2026) or swimlane wrote"

# As stored traces spell them, whatever the writer calls them today.
_OUR_GROUPS = (*CORE_VIEWS, "Scheduler View", "Critical Path", "AICPU Scheduler", "AICPU Orchestrator", "Overview")
_CANN_PYPTO = re.compile(r'rootHash|leafHash|"seqNo"|"Fake Core_')
_PYTORCH = re.compile(r'"(schemaVersion|deviceProperties|cpu_op)"')


class Points:
    """Events that are an instant on a lane, as the columns `tid`, `ts` and `value`."""

    def __init__(self) -> None:
        self._pieces = [np.zeros((3, 0), np.int64)]

    def add(self, events: list[Event], values: Sequence[float]) -> None:
        times = fields.nanoseconds(fields.values(events, "ts"))
        self._pieces.append(np.stack([fields.integers(events, "tid"), times, np.array(values, np.int64)]))

    def add_arrows(self, ends: list[Event]) -> None:
        """The value is a hash of the arrow's id, which can be text."""
        self.add(ends, [hash(end.id) for end in ends])

    def columns(self) -> tuple[Ints, Ints, Ints]:
        tid, time, value = np.concatenate(self._pieces, axis=1)
        return tid, time, value


class Group(Struct):
    name: str = ""
    slices: Slices = field(default_factory=Slices)
    arrow_starts: Points = field(default_factory=Points)  # of dependencies
    arrow_ends: Points = field(default_factory=Points)
    dispatches: Points = field(default_factory=Points)  # either end of the arrows from a thread to the rows it served
    busy_aic: Points = field(default_factory=Points)  # the counters of busy cores
    busy_aiv: Points = field(default_factory=Points)


class ChipGroups(Struct, kw_only=True):
    """The groups under one label. A group that the trace lacks is empty."""

    label: str
    cores: Group = field(default_factory=Group)
    bars: Group = field(default_factory=Group)
    phases: Group = field(default_factory=Group)
    steps: Group = field(default_factory=Group)
    lifecycle: Group = field(default_factory=Group)
    graphs: Group = field(default_factory=Group)
    path: Group = field(default_factory=Group)

    @property
    def is_from_runtime(self) -> bool:
        """Whether the runtime's converter drew it, rather than swimlane."""
        return bool(self.cores.slices.texts("hint"))


class TraceContent(Struct, frozen=True):
    chips: list[ChipGroups]
    notes: TraceNotes | None  # swimlane's
    metadata: Raw  # the runtime's; empty if there is none
    other_groups: list[str]  # the names of those that have slices, and no role here


def read_trace(path: Path) -> TraceContent:
    reader = EventReader(path)
    groups: defaultdict[int, Group] = defaultdict(Group)
    try:
        for events in reader.batches():
            _sort_events(events, groups)
            if sum(len(group.slices) for group in groups.values()) > _SLICES_BEFORE_GIVING_UP and not _chips(groups):
                break
    except MisshapenEventError:
        if _chips(groups) or names_a_core_view(path):
            raise
    chips = [chip for chip in _chips(groups) if len(chip.cores.slices)]
    if not chips:
        raise unreadable_form(path, [group.name for group in groups.values() if group.name])
    others = [group.name for group in groups.values() if len(group.slices) and not _GROUP_NAME.fullmatch(group.name)]
    return TraceContent(chips, _notes(reader), reader.metadata, others)


def _sort_events(events: list[Event], groups: defaultdict[int, Group]) -> None:
    by_place: defaultdict[tuple[str, int], list[Event]] = defaultdict(list)
    for event in events:
        by_place[event.ph, event.pid].append(event)
    for (kind, pid), own in by_place.items():
        group = groups[pid]
        if kind == "M":
            _take_names(own, group)
        elif kind == "X":
            group.slices.add(own)
        elif kind == "C":
            _take_busy_cores(own, group)
        elif kind in ("s", "f"):
            _take_arrows(own, group, is_start=kind == "s")


def _take_arrows(events: list[Event], group: Group, *, is_start: bool) -> None:
    may_be_cores = not group.name or group.name.endswith(CORE_VIEWS)
    if may_be_cores:
        (group.arrow_starts if is_start else group.arrow_ends).add_arrows(list(filter(_tells_an_edge, events)))
    if may_be_cores or is_start:
        group.dispatches.add_arrows([arrow for arrow in events if arrow.name == "dispatch"])


def _take_names(events: list[Event], group: Group) -> None:
    for event in events:
        if event.name == "process_name":
            group.name = " ".join((event.args.name or "").split())
        elif event.name == "thread_name":
            group.slices.lane_names[event.tid] = event.args.name or ""


def _take_busy_cores(events: list[Event], group: Group) -> None:
    for points, series in ((group.busy_aic, "busy_aic"), (group.busy_aiv, "busy_aiv")):
        value_of = attrgetter(f"args.{series}")
        samples = [event for event in events if event.name == "busy_cores" and value_of(event) is not None]
        points.add(samples, list(map(value_of, samples)))


def _tells_an_edge(arrow: Event) -> bool:
    """The runtime draws an arrow for each pair of rows, and its hints say the same, except between two markers."""
    return arrow.name in _DEPENDENCIES and (arrow.bind_id is None or arrow.tid in _RUNTIME_MARKER_TIDS)


def _chips(groups: dict[int, Group]) -> list[ChipGroups]:
    chips: dict[str, ChipGroups] = {}
    for _, group in sorted(groups.items()):
        if known := _GROUP_NAME.fullmatch(group.name):
            label = " ".join((known["label"] or "").replace("/", " ").split())  # the runtime writes `rank0 / <title>`
            setattr(chips.setdefault(label, ChipGroups(label=label)), _ROLES.get(known["title"], "steps"), group)
    return list(chips.values())


def _notes(reader: EventReader) -> TraceNotes | None:
    if NOTES_KEY not in reader.other_data:
        return None
    try:
        return msgspec.json.decode(reader.other_data[NOTES_KEY], type=TraceNotes, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise SwimlaneError(f"{reader.path}: in otherData.{NOTES_KEY}: {error}. Convert the capture again.") from None


def unreadable_form(path: Path, group_names: list[str]) -> SwimlaneError:
    head = read_head(path)
    if _CANN_PYPTO.search(head):
        what = "a trace of CANN PyPTO, another runtime, whose files swimlane does not read"
    elif "Machine View" in head:
        what = "a trace in the runtime's form of February 2026, with one Machine View"
    elif _PYTORCH.search(head):
        what = "a trace of the PyTorch profiler"
    elif any(name.endswith(_OUR_GROUPS) for name in group_names):
        what = "a finished trace that leaves out the kernels of the Worker View"
    else:
        what = "a Chrome trace with no view of the NPU's cores"
    if group_names:
        what += f" (its groups are {', '.join(f'`{name:.40}`' for name in group_names[:5])})"
    return SwimlaneError(f"{path}: this is {what}; open it in ui.perfetto.dev. {_READABLE}.")
