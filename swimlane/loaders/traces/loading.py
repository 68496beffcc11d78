"""A finished trace to recordings: one for each chip that it shows."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.assembly import assemble, number_launches
from swimlane.loaders.content import INTERVAL_TABLES, GraphContent, RecordsContent, id_layout_of
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader, Companions
from swimlane.loaders.graph.choice import read_graph_file
from swimlane.loaders.names import Names, given_names
from swimlane.loaders.records.common import level_from_content
from swimlane.loaders.traces import gaps, tables
from swimlane.loaders.traces.graph import drawn_graph, stated_graph
from swimlane.loaders.traces.groups import ChipGroups, read_trace, unreadable_form
from swimlane.loaders.traces.metadata import ConverterMetadata, read_metadata
from swimlane.loaders.traces.tables import Labels, NamedRows, own_rows, runtime_rows
from swimlane.model.columns import MISSING, Ids, Ints, lookup
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import HostClock, Launch, Recording, Setting
from swimlane.model.tables import AIC, CORE_TYPES, Rows
from swimlane.model.trace_notes import ChipNotes
from swimlane.model.values import Option

_WORD_OF_RANK = re.compile(r"(network|node|rank)(\d+|_local)")
_WORD_OF_LAUNCH = re.compile(r"(d|e|window_?|swimlane-)\d+|main")
_CORES_OF_CHIPS = (60, 72, 96)
_NEVER_AIC_FROM = 48  # a core id; the largest chip has 32 AIC cores, and they come first


def load_trace(path: Path, given: Companions) -> list[Recording]:
    """The trace holds its own graph and names, so no file beside it is read unless the user names it."""
    trace = read_trace(path)
    metadata = ConverterMetadata()
    of_whole: list[Finding] = []
    if trace.chips[0].is_from_runtime:
        of_whole = gaps.unread(trace)
        metadata = read_metadata(path, trace.metadata)
    else:
        _refuse_several_runs(path, [chip.label for chip in trace.chips])
    stated = trace.notes.chips if trace.notes else {}
    recordings = [_load_chip(path, chip, stated.get(chip.label), metadata, given) for chip in trace.chips]
    shown = {word for chip in trace.chips for word in (chip.label, *chip.label.split())}
    if absent := sorted((stated.keys() | metadata.rank_labels) - shown):
        of_whole += gaps.partial([f"it has no kernel of {', '.join(absent[:4])}"])
    recordings[0] = replace(recordings[0], findings=recordings[0].findings + of_whole)
    if not trace.notes and len(recordings) > 1 and all(each.rank == each.label for each in recordings):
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


def _load_chip(
    path: Path, chip: ChipGroups, notes: ChipNotes | None, metadata: ConverterMetadata, given: Companions
) -> Recording:
    labels = Labels(chip.cores.slices)
    stated = notes or ChipNotes()
    named = runtime_rows(chip) if chip.is_from_runtime else own_rows(chip, stated.kernel_names)
    if not len(named.rows):
        raise unreadable_form(path, [chip.cores.name])
    content = _moved(_content(chip, named.rows, labels, stated), -stated.offset_ns)
    content = _with_metadata(content, metadata, chip.label, path)

    signs = list(gaps.left_out(chip, content, notes)) if notes else []
    whole_graph = None if signs else stated.graph  # with it, the checks would take a filtered trace for whole
    companions = CompanionReader(path, given)
    graph = _given_graph(companions) or (
        stated_graph(whole_graph) if whole_graph else drawn_graph(chip, content.rows, labels, notes)
    )
    if named.made_up_ids:  # beside those, the graph's kernel ids mean nothing
        graph = graph.without_kernels()
    if not notes:
        signs = list(gaps.signs_of_filtering(chip, content, graph, labels))
    elif notes.lost_records and not whole_graph:
        signs.append("its capture had lost records")
    content = replace(
        content,
        rows=_without_doubtful_ids(content.rows, named.names, graph),
        findings=gaps.limits(chip, notes, states_graph=bool(whole_graph)) + gaps.partial(signs) + content.findings,
    )

    recording = assemble(content, graph, _names(companions, named), companions)
    marked_ids, marked_kinds = tables.marked_kinds(chip.cores.slices)
    launches = [_with_kinds(launch, marked_ids, marked_kinds) for launch in recording.launches]
    return replace(
        recording,
        launches=launches if chip.is_from_runtime else _with_epochs(launches, stated.epochs),
        rank=" ".join(filter(_WORD_OF_RANK.fullmatch, chip.label.split())),
        label=chip.label,
        offset_ns=stated.offset_ns,
        offset_uncertainty_ns=stated.offset_uncertainty_ns,
        shared_launch=stated.shared_launch,
    )


def _content(chip: ChipGroups, rows: Rows, labels: Labels, notes: ChipNotes) -> RecordsContent:
    phases = tables.read_phases(chip, labels)
    for_core = {core: thread for thread, core in notes.scheduler_cores.items()}  # their lanes are named for the core
    if for_core:
        phases = replace(phases, thread=np.array([for_core.get(at, at) for at in phases.thread.tolist()], np.int64))
    steps = tables.read_steps(chip.steps.slices)
    host_clock = None
    if notes.host_origin_ns is not None:
        host_clock = HostClock(notes.host_origin_ns, notes.host_uncertainty_ns, None)
    core_types = tuple(map(CORE_TYPES.index, notes.core_types)) or _all_marked_aic(rows)
    has_finishes = bool((rows.finish >= 0).any())
    setting = Setting(
        generation="trace",
        level=notes.level
        or level_from_content(has_steps=len(steps) > 0, has_phases=len(phases) > 0, has_finishes=has_finishes),
        id_layout=labels.layout,
        core_to_thread=tables.core_to_thread(chip) if chip.is_from_runtime else notes.core_to_thread,
        launched_cores=len(core_types) or None,
        core_types=core_types,
        scheduler_cores=notes.scheduler_cores or tables.scheduler_cores(chip.phases.slices),
        counter_zero_ns=notes.counter_zero_ns,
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
        lifecycle=tables.read_lifecycle(chip),
        findings=list(notes.findings),
    )


def _all_marked_aic(rows: Rows) -> tuple[int, ...]:
    """The core types of records that wrongly marked every core as aic, if the lanes show that. Assembly mends them."""
    highest = int(rows.core_id.max())
    if highest < _NEVER_AIC_FROM or (rows.core_type != AIC).any():
        return ()
    return (AIC,) * next((cores for cores in _CORES_OF_CHIPS if highest < cores), 0)


def _moved(content: RecordsContent, by_ns: int) -> RecordsContent:
    return content.with_stamps(lambda stamps: np.maximum(stamps + by_ns, MISSING))


def _with_metadata(content: RecordsContent, metadata: ConverterMetadata, label: str, path: Path) -> RecordsContent:
    """A chip that the converter placed on the host's clock starts at zero, as records do, and has that clock."""
    setting = replace(content.setting, id_layout=id_layout_of(metadata.runtime) or content.setting.id_layout)
    if (uncertainty := metadata.host_uncertainty_ns(label)) is not None:
        rows = content.rows
        starts = [rows.dispatch, rows.receive, rows.start, *(getattr(content, name).start for name in INTERVAL_TABLES)]
        stamps = np.concatenate(starts)
        origin = int(stamps[stamps >= 0].min(initial=max(stamps.max(), 0)))
        setting = replace(setting, host_clock=HostClock(origin, uncertainty, domain=str(path)))
        content = _moved(content, -origin)
    return replace(content, setting=setting, findings=content.findings + metadata.losses(len(content.steps)))


def _given_graph(companions: CompanionReader) -> GraphContent | None:
    if not companions.named(CompanionFile.GRAPH):
        return None
    return next(companions.read(CompanionFile.GRAPH, read_graph_file))


def _without_doubtful_ids(rows: Rows, names: dict[int, str], graph: GraphContent) -> Rows:
    """A slice has only its kernel's name. Where several ids share that, the graph tells which one ran."""
    uses = Counter(names.values())
    shared = [func_id for func_id, name in names.items() if uses[name] > 1]
    doubtful = np.isin(rows.func_id, shared) & np.isin(rows.task_id, graph.listed[graph.has_kernel_ids])
    return replace(rows, func_id=np.where(doubtful, MISSING, rows.func_id))


def _names(companions: CompanionReader, named: NamedRows) -> Names:
    given = given_names(companions) or Names()
    applicable = {func_id: name for func_id, name in given.by_id.items() if func_id not in named.made_up_ids}
    by_id = named.names | applicable
    message = (
        "Kernels have no names, and are shown by their ids. "
        f"Give the run's name_map*.json with {Option('func_names')}, "
        f"or the program's kernel_config.py with {Option('kernel_config')}."
    )
    unnamed = make_finding(FindingKind.NO_NAMES, message, not by_id and bool((named.rows.func_id >= 0).any()))
    return replace(given, by_id=by_id, findings=given.findings + unnamed)


def _with_kinds(launch: Launch, ids: Ids, kinds: Ints) -> Launch:
    task = lookup(launch.tasks.id, ids)
    rowless = (task >= 0) & ~launch.timed[task]
    kind = launch.tasks.kind.copy()
    kind[task[rowless]] = kinds[rowless]
    return replace(launch, tasks=replace(launch.tasks, kind=kind))


def _with_epochs(launches: list[Launch], stated: tuple[int | None, ...]) -> list[Launch]:
    """swimlane's slices only number their launch."""
    epochs = stated if len(stated) == len(launches) else (None,) * len(launches)
    return [replace(launch, epoch=epoch) for launch, epoch in zip(launches, epochs, strict=True)]
