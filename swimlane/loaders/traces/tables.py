"""The slices of a trace as the tables of a launch: rows with their stamps and names, phases, steps and markers."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding import fields
from swimlane.loaders.traces.events import Slices
from swimlane.loaders.traces.groups import ChipGroups, Group
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ids,
    Ints,
    Mask,
    factorize,
    fill_missing,
    lookup,
    match,
    max_by,
    min_by,
    missing,
    order_by,
    pick,
    run_starts,
    turns,
)
from swimlane.model.ids import NO_TASK, layout_of_labels, parse_label
from swimlane.model.names import UNKNOWN_KERNEL, kernel_name
from swimlane.model.tables import CORE_TYPES, Intervals, Phases, Rows, Steps, TaskKind, Uploads

_CORE_LANE = re.compile(r"(AIC|AIV)_(\d{1,16})", re.ASCII)
_UNNAMED = re.compile(r"func_(\d{1,16})_[a-z]+", re.ASCII)
_OFF_PATH = "\u00b7"  # the name of every other kernel in the runtime's CPM_*.json
_SPMD_SUFFIX = "_spmd"
_MOST_CORES = 1024  # far above any chip's; the name of a lane must not size a table
_LARGEST_ID = 2**53  # of a kernel; JSON keeps no larger number exact, and made-up ids need room above it
_MOST_DIGITS = 16  # of a number in a name, as in the patterns here, so that it fits a column
_SETUP_HINT = "setup:"  # of the slice that the converter of June drew before each kernel

# Lanes are told by the names that stored traces have, whatever the writer calls them today.
PHASE_LANES = ("Sched_", "Scheduler_")
_LANE_NUMBER = re.compile(r"[_ ](\d{1,16})", re.ASCII)
_SCHEDULER_ON_CORE = re.compile(r"(?:Sched_AI[CV]|Scheduler)_(\d{1,16})", re.ASCII)
_LIFECYCLE_STAGES = {"handshake_partition": "handshake", "topology_config": "config"}  # as the records name them
_MARKER_KINDS = {"alloc": TaskKind.ALLOC, "dummy": TaskKind.DUMMY, "predicated": TaskKind.PREDICATED_OFF}


class NamedRows(Struct, frozen=True, eq=False):
    rows: Rows
    names: dict[int, str]
    made_up_ids: frozenset[int] = frozenset()  # of kernels of which the trace only has the name


def is_kernel(slices: Slices) -> Mask:
    """Which slices are rows. The others are their setups, or markers of tasks without rows."""
    return (slices.of_lanes(_core_type) >= 0) & ~is_setup(slices)


def is_setup(slices: Slices) -> Mask:
    return slices.parsed("hint", lambda hint: hint.startswith(_SETUP_HINT)) > 0


def split_name(slice_name: str) -> tuple[str, str]:
    """`fa(r2t7)` as `fa` and `r2t7`."""
    prefix, bracket, inner = slice_name.rpartition("(")
    return (prefix, inner[:-1]) if bracket and inner.endswith(")") else (slice_name, "")


def own_rows(chip: ChipGroups, known_names: dict[int, str]) -> NamedRows:
    """From a trace by swimlane, whose kernel slices carry all their stamps."""
    cores, bars = chip.cores.slices, chip.bars.slices
    ids, made_up = _ids_of_names([*cores.texts("kernel"), *bars.texts("kernel")], known_names)
    rows = _own_table(cores, ids).take(is_kernel(cores))
    # A damaged row that has neither a start nor an end is drawn only as a bar.
    only_bars = (bars["damage"] >= 0) & (bars["start_us"] < 0) & (bars["end_us"] < 0) & is_kernel(bars)
    if only_bars.any():
        rows = Rows.joined([rows, _own_table(bars, ids).take(only_bars)])
    names = {func_id: name for name, func_id in ids.items() if name != kernel_name(func_id, {})}
    return NamedRows(rows, known_names | names, made_up)


def runtime_rows(chip: ChipGroups) -> NamedRows:
    """From a trace by the runtime's converter."""
    cores = chip.cores.slices
    kept = is_kernel(cores)
    receive, start = _receive_and_start(cores, kept)
    rows = Rows.of(
        len(cores),
        start=start,
        end=cores.end,
        receive=receive,
        core_id=cores.of_lanes(_core_id),
        core_type=cores.of_lanes(_core_type),
        func_id=_from_hint(cores, "FuncId"),
        task_id=cores.ids("task_id"),
        epoch=cores.epoch,
    )
    rows = _with_bars(rows.take(kept), chip.bars.slices)
    return NamedRows(rows, _runtime_names(rows, cores["name"][kept], cores.texts("name"), bool(cores.texts("fanin"))))


def _receive_and_start(cores: Slices, kernels: Mask) -> tuple[Ints, Ints]:
    """A kernel's slice holds its setup from August on. In June the setup is a slice before it, and May has none."""
    drawn_from, setup = cores["ts"], cores["local_setup_us"]
    if (setup[kernels] >= 0).any():
        is_known = (drawn_from >= 0) & (setup >= 0)
        return np.where(is_known, drawn_from, MISSING), np.where(is_known, drawn_from + setup, MISSING)
    setups, core, task = is_setup(cores), cores.of_lanes(_core_id), cores.ids("task_id")
    order = order_by(core, task, drawn_from, kernels.astype(np.int64))
    follows_setup = ~run_starts(core[order], task[order])[1:] & setups[order[:-1]]
    receive = missing(len(cores))
    receive[order[1:][follows_setup]] = drawn_from[order[:-1][follows_setup]]
    return receive, drawn_from


def _own_table(slices: Slices, ids: dict[str, int]) -> Rows:
    damaged = slices["damage"] >= 0
    return Rows.of(
        len(slices),
        start=np.where(damaged, slices["start_us"], slices["ts"]),
        end=np.where(damaged, slices["end_us"], slices.end),
        dispatch=slices["dispatch_us"],
        receive=slices["receive_us"],
        finish=slices["finish_us"],
        core_id=slices.of_lanes(_core_id),
        core_type=slices.of_lanes(_core_type),
        func_id=slices.parsed("kernel", ids.__getitem__),
        task_id=slices.ids("task_id"),
        epoch=slices.epoch,
    )


def _ids_of_names(names: list[str], known_names: dict[int, str]) -> tuple[dict[str, int], frozenset[int]]:
    """Each name's kernel id, and the ids that had to be made up."""
    lowest_last = sorted(known_names.items(), reverse=True)
    known = {name: func_id for func_id, name in lowest_last if 0 <= func_id <= _LARGEST_ID} | {UNKNOWN_KERNEL: MISSING}
    ids = {name: int(found[1]) for name in names if (found := _UNNAMED.fullmatch(name))}
    ids |= {name: known[name] for name in names if name in known}
    others = dict.fromkeys(name for name in names if name not in ids)
    first_free = max(ids.values(), default=MISSING) + 1
    made_up = dict(zip(others, range(first_free, first_free + len(others)), strict=True))
    return ids | made_up, frozenset(made_up.values())


def _with_bars(rows: Rows, bars: Slices) -> Rows:
    """In each launch, the n-th row of a task on a core has the n-th bar of that task on that core."""
    of_rows = rows.epoch, rows.task_id, rows.core_id
    of_bars = bars.epoch, bars.ids("task_id"), fill_missing(_from_hint(bars, "CoreId"), bars.of_lanes(_core_id))
    bar = match((*of_rows, turns(*of_rows, by=rows.start)), (*of_bars, turns(*of_bars, by=bars["ts"])))
    return replace(rows, dispatch=pick(bars["ts"], bar), finish=pick(bars.end, bar))


def _runtime_names(rows: Rows, name: Ints, slice_names: list[str], marks_spmd: bool) -> dict[int, str]:
    """The August converter adds `_spmd` to the name of a task of several blocks, unless the name says so itself."""
    _, task = factorize(rows.epoch, rows.task_id)
    has_several_rows = np.bincount(task)[task] > 1
    kernels: dict[str, int] = {}
    kernel = np.array([kernels.setdefault(split_name(each)[0], len(kernels)) for each in slice_names], np.int64)[name]
    shown = list(kernels)
    names: dict[int, str] = {}
    for row in factorize(has_several_rows.astype(np.int64), rows.func_id, kernel)[0].tolist():
        func_id, text = int(rows.func_id[row]), shown[kernel[row]]
        if marks_spmd and has_several_rows[row] and text.count("spmd") == 1:
            text = text.removesuffix(_SPMD_SUFFIX)
        if func_id >= 0 and text not in (_OFF_PATH, kernel_name(func_id, {})):
            names.setdefault(func_id, text)
    return names


def _from_hint(slices: Slices, key: str) -> Ints:
    """A number in `Task:r2t7, FuncId:3, CoreId:24`."""
    pattern = re.compile(rf"{key}:(\d{{1,16}})", re.ASCII)
    return slices.parsed("hint", lambda hint: int(found[1]) if (found := pattern.search(hint)) else MISSING)


def _core_type(lane: str) -> int:
    found = _CORE_LANE.match(lane)
    return CORE_TYPES.index(found[1].lower()) if found else MISSING


def _core_id(lane: str) -> int:
    found = _CORE_LANE.match(lane)
    return int(found[2]) if found else MISSING


def task_ids(slices: Slices) -> Ids:
    """The runtime's converter spells the argument in two ways."""
    ids = slices.ids("task_id")
    return np.where(ids != NO_TASK, ids, slices.ids("marked_task_id"))


class Labels:
    """A label stands for the id on its slice. That of a task which is not drawn is parsed."""

    def __init__(self, cores: Slices) -> None:
        ids, name, names = task_ids(cores), cores["name"], cores.texts("name")
        sample, _ = factorize(name)
        sample = sample[(ids[sample] != NO_TASK) & ~is_setup(cores)[sample]]
        labels = (split_name(names[code])[1] for code in name[sample].tolist())
        self._ids = dict(zip(labels, ids[sample].tolist(), strict=True))
        self.layout = layout_of_labels(label for label in self._ids if parse_label(label) is not None)

    def id_of(self, label: str) -> int:
        if label not in self._ids:
            parsed = parse_label(label)
            self._ids[label] = int(NO_TASK) if parsed is None else parsed
        return int(self._ids[label])

    def ids_in(self, slices: Slices, argument: str) -> Ids:
        """For each slice, the task that this argument names."""
        ids = np.array([*map(self.id_of, slices.texts(argument)), NO_TASK], np.uint64)
        return ids[slices[argument]]


def read_phases(chip: ChipGroups, labels: Labels) -> Phases:
    """A phase is named `<kind>(<tasks processed>)`, or `<kind>(<task>)` by a scheduler on a core."""
    slices = chip.phases.slices
    phases = Phases.of(
        len(slices),
        **_interval_columns(slices),
        tasks_processed=fill_missing(slices["tasks_processed"], slices.parsed("name", _tasks_processed)),
        loop_iter=slices["loop_iter"],
        pop_hit=slices["pop_hit"],
        pop_miss=slices["pop_miss"],
        task_id=np.minimum(labels.ids_in(slices, "task"), task_ids(slices)),  # no task is the largest id
    )
    return _with_outer_tasks(phases.take(_on_lanes(slices, *PHASE_LANES)), chip.graphs.slices)


def _with_outer_tasks(phases: Phases, graphs: Slices) -> Phases:
    """The runtime names a sub-graph's outer task only on its span, which begins with its first expansion."""
    if not len(graphs):
        return phases
    span = match((phases.thread, phases.start), (graphs.of_lanes(_lane_number), graphs["ts"]))
    is_first = (span >= 0) & phases.is_kind(phase_kinds.GRAPH_PREPARE) & (phases.task_id == NO_TASK)
    return replace(phases, task_id=np.where(is_first, graphs.ids("outer_task_id")[span], phases.task_id))


def read_lifecycle(chip: ChipGroups) -> Intervals:
    """The runtime gives it a group, and swimlane lanes among the phases."""
    slices = chip.lifecycle.slices if chip.is_from_runtime else chip.phases.slices
    stages = Intervals.of(len(slices), **_interval_columns(slices, lambda name: _LIFECYCLE_STAGES.get(name, name)))
    return stages.take(_on_lanes(slices, "Lifecycle_", "AICPU Thread "))


def read_steps(slices: Slices) -> Steps:
    columns = _interval_columns(slices, _step_kind)
    steps = Steps.of(len(slices), **columns, task_id=task_ids(slices), submit_idx=slices["submit_idx"])
    return steps.take(_on_lanes(slices, "Orch_", "Host_"))


def read_uploads(slices: Slices) -> Uploads:
    return Uploads.of(len(slices), **_interval_columns(slices), size_bytes=slices["bytes"]).take(
        _on_lanes(slices, "H2D")
    )


def scheduler_cores(slices: Slices) -> dict[int, int]:
    """Such a scheduler's lane has its core's number, which then also numbers its thread."""
    cores = [int(found[1]) for lane in slices.lane_names.values() if (found := _SCHEDULER_ON_CORE.match(lane))]
    return {core: core for core in cores}


def core_to_thread(chip: ChipGroups) -> tuple[int, ...]:
    """The thread whose arrows lead to each core, if there is just one."""

    def numbers(group: Group, parse: Callable[[str], int]) -> tuple[Ints, Ints]:
        tid, _, arrow = group.dispatches.columns()
        tids, lane = np.unique(tid, return_inverse=True)
        of_lanes = [parse(group.slices.lane_names.get(each, "")) for each in tids.tolist()]
        return np.array(of_lanes, np.int64)[lane], arrow

    (thread, leaving), (core, arriving) = numbers(chip.phases, _lane_number), numbers(chip.cores, _core_id)
    order = order_by(leaving)
    thread = pick(thread[order], lookup(leaving[order], arriving))
    known = (thread >= 0) & (core >= 0) & (core < _MOST_CORES)
    thread, core = thread[known], core[known]
    first, last = (extreme(core, thread, int(core.max(initial=MISSING)) + 1) for extreme in (min_by, max_by))
    return tuple(np.where(first == last, first, MISSING).tolist())


def marked_kinds(cores: Slices) -> tuple[Ids, Ints]:
    """The tasks whose marker says why they have no row, and each one's `TaskKind`."""
    kind = cores.parsed("name", _marker_kind)
    markers = ~is_kernel(cores) & (kind >= 0)
    return task_ids(cores)[markers], kind[markers]


def _interval_columns(slices: Slices, as_kind: Callable[[str], str] = str) -> dict[str, Any]:
    """The kind is the argument `phase`, since the runtime can show another name; without it, the name."""
    stated = slices.texts("phase")
    text = fill_missing(slices["phase"], len(stated) + slices["name"])
    sample, place = factorize(text)
    texts = [*stated, *slices.texts("name")]
    kind, kind_names = fields.categories([as_kind(split_name(texts[code])[0]) for code in text[sample].tolist()])
    return {
        "start": slices["ts"],
        "end": slices.end,
        "thread": slices.of_lanes(_lane_number),
        "kind": kind[place],
        "kind_names": kind_names,
        "epoch": slices.epoch,
    }


def _lane_number(lane: str) -> int:
    return int(found[1]) if (found := _LANE_NUMBER.search(lane)) else 0


def _step_kind(name: str) -> str:
    return phase_kinds.STEP_PREFIX + name.removeprefix(phase_kinds.STEP_PREFIX)


def _on_lanes(slices: Slices, *prefixes: str) -> Mask:
    return slices.of_lanes(lambda lane: lane.startswith(prefixes)) > 0


def _tasks_processed(name: str) -> int:
    inner = split_name(name)[1]
    return int(inner) if inner.isdecimal() and len(inner) <= _MOST_DIGITS else 1


def _marker_kind(name: str) -> int:
    return next((kind for word, kind in _MARKER_KINDS.items() if name.startswith(word)), MISSING)
