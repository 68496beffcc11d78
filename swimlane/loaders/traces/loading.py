"""A finished trace to recordings: one for each chip that it shows."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.assembly import assemble, number_launches
from swimlane.loaders.content import GraphContent, RecordsContent
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader, Companions
from swimlane.loaders.graph.choice import read_graph_file
from swimlane.loaders.names import Names, given_names
from swimlane.loaders.records.common import level_from_content
from swimlane.loaders.traces import tables
from swimlane.loaders.traces.graph import own_graph
from swimlane.loaders.traces.groups import ChipGroups, Points, read_chips, unreadable_form
from swimlane.loaders.traces.tables import Labels, NamedRows, is_kernel, own_rows, runtime_rows, task_ids
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ids, Ints, count, distinct, lookup, max_before, order_by, run_starts
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import NO_TASK, IdLayout, high_bits, low_bits
from swimlane.model.launch import HostClock, Launch, Recording, Setting
from swimlane.model.tables import CORE_TYPES, Rows
from swimlane.model.trace_notes import ChipNotes

_WORD_OF_RANK = re.compile(r"(network|node|rank)(\d+|_local)")
_WORD_OF_LAUNCH = re.compile(r"(d|e|window_?|swimlane-)\d+|main")


def load_trace(path: Path, given: Companions) -> list[Recording]:
    """The trace holds its own graph and names, so no file beside it is read unless the user names it."""
    chips, notes = read_chips(path)
    _refuse_several_runs(path, [chip.label for chip in chips])
    stated = notes.chips if notes else {}
    recordings = [_load_chip(path, chip, stated.get(chip.label), given) for chip in chips]
    if absent := sorted(stated.keys() - {chip.label for chip in chips}):
        lacking = _partial([f"it has no kernel of {', '.join(absent[:4])}"])
        recordings[0] = replace(recordings[0], findings=recordings[0].findings + lacking)
    if not notes and len(recordings) > 1 and all(each.rank == each.label for each in recordings):
        recordings = [replace(each, shared_launch="the trace") for each in recordings]  # one file for each rank
    return number_launches(recordings)


def load_trace_of_rank(path: Path, given: Companions) -> Recording:
    """A trace that stands in for the records file of one rank among several."""
    first, *others = load_trace(path, given)
    if others:
        raise SwimlaneError(f"{path}: this trace shows several ranks. Give it alone.")
    return first


def _refuse_several_runs(path: Path, labels: list[str]) -> None:
    words = [word for label in labels for word in label.split()]
    if not all(_WORD_OF_RANK.fullmatch(word) or _WORD_OF_LAUNCH.fullmatch(word) for word in words):
        shown = ", ".join(f"`{label:.40}`" for label in labels[:4])
        raise SwimlaneError(
            f"{path}: this trace shows a comparison or a prediction ({shown}), not one run; "
            f"open it in ui.perfetto.dev. Give the capture or the trace of one run."
        )


def _load_chip(path: Path, chip: ChipGroups, notes: ChipNotes | None, given: Companions) -> Recording:
    labels = Labels(chip.cores.slices)
    named = runtime_rows(chip) if chip.is_from_runtime else own_rows(chip, notes.kernel_names if notes else {})
    if not len(named.rows):
        raise unreadable_form(path, [chip.cores.name])
    stated = notes or ChipNotes()
    content = _content(chip, named.rows, labels, stated)
    # Undo the shift that put a rank on the trace's time axis.
    content = content.with_stamps(lambda stamps: np.maximum(stamps - stated.offset_ns, MISSING))
    companions = CompanionReader(path, given)
    graph = _given_graph(companions, named) or own_graph(chip, content, labels, notes)
    signs = _stated_losses(notes, named.rows) if notes else _signs_of_filtering(chip, content, graph, labels)
    content = replace(content, findings=_limits(chip, notes) + _partial(signs))

    recording = assemble(content, graph, _names(companions, named), companions)
    marked_ids, marked_kinds = tables.marked_kinds(chip.cores.slices)
    return replace(
        recording,
        launches=[replace(_with_kinds(launch, marked_ids, marked_kinds), epoch=None) for launch in recording.launches],
        rank=" ".join(filter(_WORD_OF_RANK.fullmatch, chip.label.split())),
        label=chip.label,
        offset_ns=stated.offset_ns,
        offset_uncertainty_ns=stated.offset_uncertainty_ns,
        shared_launch=stated.shared_launch,
    )


def _content(chip: ChipGroups, rows: Rows, labels: Labels, notes: ChipNotes) -> RecordsContent:
    phases = tables.read_phases(chip.phases.slices, labels)
    steps = tables.read_steps(chip.steps.slices)
    host_clock = None
    if notes.host_origin_ns is not None:
        host_clock = HostClock(notes.host_origin_ns, notes.host_uncertainty_ns, None)
    setting = Setting(
        generation="trace",
        level=level_from_content(
            has_steps=len(steps) > 0, has_phases=len(phases) > 0, has_finishes=bool((rows.finish >= 0).any())
        ),
        id_layout=labels.layout,
        core_to_thread=notes.core_to_thread,
        launched_cores=len(notes.core_types) or None,
        core_types=tuple(map(CORE_TYPES.index, notes.core_types)),
        scheduler_cores=tables.scheduler_cores(chip.phases.slices),
        host_orchestrated=chip.steps.name.endswith("Host Orchestrator"),
        stamps_dispatch_late=notes.stamps_dispatch_late,
        pmu_on=notes.pmu_on,
        host_clock=host_clock,
    )
    return RecordsContent(
        setting=setting,
        rows=rows,
        phases=phases,
        steps=steps,
        uploads=tables.read_uploads(chip.steps.slices),
        lifecycle=tables.read_lifecycle(chip.phases.slices),
    )


def _given_graph(companions: CompanionReader, named: NamedRows) -> GraphContent | None:
    """Its kernel ids are of no use beside ids that were made up."""
    if not companions.named(CompanionFile.GRAPH):
        return None
    graph = next(companions.read(CompanionFile.GRAPH, read_graph_file))
    return graph.without_kernels() if named.made_up_ids else graph


def _names(companions: CompanionReader, named: NamedRows) -> Names:
    given = given_names(companions) or Names()
    applicable = {func_id: name for func_id, name in given.by_id.items() if func_id not in named.made_up_ids}
    return replace(given, by_id=named.names | applicable)


def _with_kinds(launch: Launch, ids: Ids, kinds: Ints) -> Launch:
    task = lookup(launch.tasks.id, ids)
    rowless = (task >= 0) & ~launch.timed[task]
    kind = launch.tasks.kind.copy()
    kind[task[rowless]] = kinds[rowless]
    return replace(launch, tasks=replace(launch.tasks, kind=kind))


def _stated_losses(notes: ChipNotes, rows: Rows) -> Iterable[str]:
    if len(rows) < notes.rows:
        yield f"it has {len(rows):,} of {notes.rows:,} rows"
    if notes.lost_records:
        yield "its capture had lost records"


def _partial(signs: Iterable[str]) -> list[Finding]:
    reasons = "; ".join(signs)
    message = (
        f"The trace shows only a part of its run ({reasons}), and the figures are those of that part. "
        "For the whole, give the records file."
    )
    return make_finding(FindingKind.PARTIAL_TRACE, message, bool(reasons))


def _limits(chip: ChipGroups, notes: ChipNotes | None) -> list[Finding]:
    unknown = ["why an edge exists", "whether it only retains a buffer"]
    if notes is None or notes.early_dispatch is None:
        unknown.append("which tasks allow early dispatch")
    if notes is None:
        unknown = ["which cores stood idle throughout", "whether its capture lacked records or edges", *unknown]
    if chip.is_from_runtime:
        unknown += ["how often the ready queues were empty", "the phases that its converter left out"]
    message = f"This is a finished trace, which cannot tell {', '.join(unknown[:-1])}, or {unknown[-1]}."
    return make_finding(FindingKind.FINISHED_TRACE, message)


def _signs_of_filtering(
    chip: ChipGroups, content: RecordsContent, graph: GraphContent, labels: Labels
) -> Iterator[str]:
    """For a trace without notes. A window that was cut where nothing ran, from a run without a graph, shows none."""
    cores, bars = chip.cores.slices, chip.bars.slices
    rows = content.rows
    # Each of these is a task with a row.
    timed = [
        labels.ids_in(cores, "waited_for"),
        labels.ids_in(chip.path.slices, "before"),
        task_ids(bars)[is_kernel(bars)],
    ]
    named = distinct(np.concatenate(timed))
    if absent := count((named != NO_TASK) & (lookup(distinct(rows.task_id), named) < 0)):
        yield f"{absent:,} of the tasks that it names have no kernel slice"
    if chip.is_from_runtime:
        numbered = max(int(cores["id"][is_kernel(cores)].max(initial=0)) + 1, len(bars))
        if numbered > len(rows):
            yield f"it has {len(rows):,} of at least {numbered:,} kernel slices"
    else:
        counted = _area(chip.cores.busy_aic) + _area(chip.cores.busy_aiv)
        if counted and counted != _busy_ns(rows):
            yield "its kernel slices do not add up to its counters of busy cores"
    if share := _share_of_ids_unseen(content, graph):
        yield f"{share:.0%} of the task numbers in its range appear nowhere"


def _share_of_ids_unseen(content: RecordsContent, graph: GraphContent) -> float:
    """A ring numbers its tasks one by one. 0 where tasks without rows could explain the gaps."""
    has_sub_graphs = content.setting.id_layout is IdLayout.GRAPHS or content.setting.host_orchestrated
    ids = distinct(np.concatenate([content.rows.task_id, content.steps.task_id, graph.pred, graph.succ]))
    ids = ids[ids != NO_TASK]
    unseen = int((np.diff(low_bits(ids)) - 1)[np.diff(high_bits(ids)) == 0].sum())
    if has_sub_graphs or content.phases.is_kind(phase_kinds.GRAPH_PREPARE).any() or unseen <= len(ids):
        return 0
    return unseen / (unseen + len(ids))


def _area(counter: Points) -> int:
    _, time, value = counter.columns()
    order = order_by(time)
    return int((np.diff(time[order]) * value[order][:-1]).sum())


def _busy_ns(rows: Rows) -> int:
    """As in the counters, a core is never busy twice at once."""
    rows = rows.take((rows.start >= 0) & (rows.end >= rows.start) & (rows.task_id != NO_TASK))
    rows = rows.take(order_by(rows.core_type, rows.core_id, rows.start))
    core_free = max_before(run_starts(rows.core_type, rows.core_id), rows.end)
    return int((rows.end - np.clip(core_free, rows.start, rows.end)).sum())
