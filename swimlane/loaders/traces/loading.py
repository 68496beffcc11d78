"""A finished trace to recordings: one for each chip that it shows."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import NO_GRAPH, GraphContent, RecordsContent
from swimlane.loaders.folders.companions import Companions
from swimlane.loaders.graph.choice import read_graph_file
from swimlane.loaders.names.choice import Names, choose_names
from swimlane.loaders.recording import link_launches
from swimlane.loaders.records.cleaning import clean
from swimlane.loaders.records.common import level_from_content
from swimlane.loaders.traces import threads
from swimlane.loaders.traces.edges import read_edges
from swimlane.loaders.traces.filtering import signs_of_filtering
from swimlane.loaders.traces.groups import Chip, read_chips
from swimlane.loaders.traces.labels import Labels
from swimlane.loaders.traces.refusals import unreadable_form
from swimlane.loaders.traces.rows import NamedRows, own_rows, runtime_rows
from swimlane.model.catalogue import FindingKind
from swimlane.model.columns import MISSING, Ids, Ints, distinct, fill_missing, lookup, min_by, missing, order_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.launch import Files, HostClock, Launch, Recording, Setting
from swimlane.model.tables import CORE_TYPES, EdgeSource, Rows
from swimlane.model.trace_notes import ChipNotes

_WORD_OF_RANK = re.compile(r"(network|node|rank)(\d+|_local)")
_WORD_OF_LAUNCH = re.compile(r"(d|e|window_?|swimlane-)\d+|main")


def load_trace(path: Path, given: Companions) -> list[Recording]:
    """The trace holds its own graph and names, so no file beside it is read unless the user names it."""
    chips, notes = read_chips(path)
    _refuse_several_runs(path, [chip.label for chip in chips])
    numbers = count()
    recordings = [_load_chip(path, chip, notes.chips.get(chip.label) if notes else None, given) for chip in chips]
    if notes and (absent := sorted(notes.chips.keys() - {chip.label for chip in chips})):
        lacking = _partial([f"it has no kernel of {', '.join(absent[:4])}"])
        recordings[0] = replace(recordings[0], findings=recordings[0].findings + lacking)
    return [
        replace(recording, launches=[replace(launch, number=next(numbers)) for launch in recording.launches])
        for recording in recordings
    ]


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


def _load_chip(path: Path, chip: Chip, notes: ChipNotes | None, given: Companions) -> Recording:
    labels = Labels(chip.cores.slices)
    named = runtime_rows(chip) if chip.is_from_runtime else own_rows(chip, notes.kernel_names if notes else {})
    if not len(named.rows):
        raise unreadable_form(path, [chip.cores.name])
    content = clean(_content(chip, named.rows, labels, notes or ChipNotes()))
    graph = _given_graph(given.deps_json, named) if given.deps_json else _own_graph(chip, content, labels, notes)
    names = _names(path, named, given)

    signs = _stated_losses(notes, named.rows) if notes else signs_of_filtering(chip, content, graph, labels)
    findings = [*_limits(chip, notes), *_partial(signs), *content.findings, *graph.findings, *names.findings]
    launches, findings = link_launches(content, graph, names.by_id, findings)
    marked_ids, marked_kinds = threads.marked_kinds(chip.cores.slices)
    return Recording(
        Files(path, graph.path, names.paths),
        launches[0].setting,
        [replace(_with_kinds(launch, marked_ids, marked_kinds), epoch=None) for launch in launches],
        findings,
        rank=" ".join(filter(_WORD_OF_RANK.fullmatch, chip.label.split())),
        label=chip.label,
    )


def _content(chip: Chip, rows: Rows, labels: Labels, notes: ChipNotes) -> RecordsContent:
    phases = threads.read_phases(chip.phases.slices, labels)
    steps = threads.read_steps(chip.steps.slices)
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
        scheduler_cores=threads.scheduler_cores(chip.phases.slices),
        host_orchestrated=chip.steps.name.endswith("Host Orchestrator"),
        stamps_dispatch_late=notes.stamps_dispatch_late,
        host_clock=host_clock,
    )
    return RecordsContent(
        setting=setting,
        rows=rows,
        phases=phases,
        steps=steps,
        uploads=threads.read_uploads(chip.steps.slices),
        lifecycle=threads.read_lifecycle(chip.phases.slices),
    )


def _own_graph(chip: Chip, content: RecordsContent, labels: Labels, notes: ChipNotes | None) -> GraphContent:
    edges = read_edges(chip.cores, labels, is_from_runtime=chip.is_from_runtime)
    is_sound = notes is not None and notes.has_sound_graph
    had_graph = is_sound if notes else len(chip.path.slices) > 0  # the path was once drawn only with a graph
    if not len(edges.pred) and not had_graph:
        message = "The trace has no dependencies. Give the run's deps.json with --deps-json."
        return replace(NO_GRAPH, findings=make_finding(FindingKind.NO_GRAPH, message))
    is_complete = edges.is_complete
    if notes:
        is_complete = is_sound and (edges.is_complete or len(edges.pred) == notes.edges)
    message = (
        "The trace does not show every dependency: it was drawn with few arrows or from a doubtful graph, "
        "or they pass through tasks that it does not draw. Give the run's deps.json with --deps-json."
    )
    # Only a graph that was known to cover the run may say that a task without edges is independent.
    listed = _in_submission_order(content, [edges.pred, edges.succ]) if is_sound else NO_GRAPH.listed
    graph = GraphContent(
        source="trace",
        pred=edges.pred,
        succ=edges.succ,
        edge_sources=np.full(len(edges.pred), EdgeSource.UNSPECIFIED, np.int64),
        orders=np.ones(len(edges.pred), np.bool_),
        is_complete=is_complete,
        listed=listed,
        early_dispatch=missing(len(listed)),
        findings=make_finding(FindingKind.INCOMPLETE_GRAPH, message, not is_complete),
    )
    return _without_kernels(graph)


def _given_graph(path: Path, named: NamedRows) -> GraphContent:
    graph = read_graph_file(path)
    return _without_kernels(graph) if named.made_up_ids else graph


def _without_kernels(graph: GraphContent) -> GraphContent:
    size = len(graph.listed)
    return replace(
        graph, kernel_ids=np.full((size, 3), MISSING), has_kernel_ids=np.zeros(size, np.bool_), block_num=missing(size)
    )


def _in_submission_order(content: RecordsContent, others: list[Ids]) -> Ids:
    """All tasks; without the orchestrator's records, in the order in which they began."""
    rows, steps = content.rows, content.steps
    ids = distinct(np.concatenate([rows.task_id, *others]))
    ids = ids[ids != NO_TASK]

    def earliest(task_id: Ids, time: Ints) -> Ints:
        task = lookup(ids, task_id)
        return min_by(task[task >= 0], time[task >= 0], len(ids))

    began = earliest(rows.task_id, fill_missing(rows.dispatch, rows.start))
    ordered: Ids = ids[order_by(fill_missing(earliest(steps.task_id, steps.start), began))]
    return ordered


def _names(path: Path, named: NamedRows, given: Companions) -> Names:
    if not (given.func_names or given.kernel_config):
        return Names(named.names)
    chosen = choose_names(path, given)
    applicable = {func_id: name for func_id, name in chosen.by_id.items() if func_id not in named.made_up_ids}
    return replace(chosen, by_id=named.names | applicable)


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


def _limits(chip: Chip, notes: ChipNotes | None) -> list[Finding]:
    unknown = ["why an edge exists", "which tasks allow early dispatch"]
    if notes is None:
        unknown = ["which cores stood idle throughout", "whether its capture lacked records or edges", *unknown]
    if chip.is_from_runtime:
        unknown += ["how often the ready queues were empty", "the phases that its converter left out"]
    message = f"This is a finished trace, which cannot tell {', '.join(unknown[:-1])}, or {unknown[-1]}."
    return make_finding(FindingKind.FINISHED_TRACE, message)
