"""Load one records file with its companions, or a graph file alone."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.assembly import assemble
from swimlane.loaders.content import NO_GRAPH, GraphContent, RecordsContent
from swimlane.loaders.folders.companions import (
    CompanionFile,
    CompanionReader,
    Companions,
    going_on_without,
    graph_pass_of,
)
from swimlane.loaders.graph.choice import choose_graph, read_graph_file, reading_ahead
from swimlane.loaders.names import Names, choose_names
from swimlane.loaders.records.generations import read_records
from swimlane.model.columns import count
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Launch, Recording, Setting
from swimlane.model.tables import TaskKind
from swimlane.model.values import Option


def load_recording(records: Path, given: Companions) -> Recording:
    """PyPTO can capture the graph in a pass of its own, into the folder before the records.

    Only task ids link the two folders, so the graph is taken only if it fits the rows.
    """
    graph = None if given.deps_json else graph_pass_of(records)
    if graph is None:
        return _load(records, given)
    try:
        recording = _load(records, replace(given, deps_json=graph), graph_pass=graph)
    except SwimlaneError as error:
        findings = going_on_without(error)  # if the records are what is broken, the next load raises again
    else:
        if all(map(_graph_fits, recording.launches)):
            message = (
                "The graph comes from the folder before, which has a graph and no records, and fits the rows. "
                f"If that was another program, give the right graph with {Option('deps_json')}."
            )
            note = make_finding(FindingKind.GRAPH_FROM_SIBLING, message, examples=[str(graph)])
            return replace(recording, findings=recording.findings + note)
        message = (
            "The folder before has a graph and no records, but that graph does not fit these rows, and is not used. "
            "It may be a launch that lost its records."
        )
        findings = make_finding(FindingKind.MISSING_RECORDS, message, examples=[str(graph)])
    recording = _load(records, given)
    return replace(recording, findings=recording.findings + findings)


def load_lone_graph(path: Path, given: Companions) -> Recording:
    """A graph file without records, as a launch that has no rows."""
    companions = CompanionReader(path, replace(given, deps_json=path))
    graph = choose_graph(companions, NO_GRAPH, read_graph_file)
    content = RecordsContent(setting=Setting(generation="none", level=0))
    return assemble(_with_layout_of(graph, content), graph, choose_names(companions), companions)


def add_counters(recording: Recording, given: Companions) -> Recording:
    records = recording.files.records
    nearby = [] if recording.setting.generation == "trace" else CompanionFile.COUNTERS.near(records)
    if not (given.pmu or nearby or recording.setting.pmu_on):
        return recording
    from swimlane.loaders.counters.loading import with_counters

    return with_counters(recording, CompanionReader(records, given), nearby)


def _load(path: Path, given: Companions, graph_pass: Path | None = None) -> Recording:
    """A graph pass also lends its kernel names, if there are no others."""
    companions = CompanionReader(path, given)
    with reading_ahead(companions) as read_graph:
        content = read_records(path)
        has_task_ids = content.setting.id_layout is not IdLayout.CORE_COUNTERS
        graph = choose_graph(companions, content.fanout, read_graph) if has_task_ids else NO_GRAPH
    troubles_before = len(companions.findings)
    names = choose_names(companions)
    if graph_pass and names == Names():
        lender = CompanionReader(graph_pass)
        names = choose_names(lender)
        companions.files_read += lender.files_read
        companions.findings += lender.findings
    is_explained = names.findings or len(companions.findings) > troubles_before
    recording = assemble(_with_layout_of(graph, content), graph, names, companions)
    if names.by_id or is_explained:
        return recording
    return replace(recording, findings=recording.findings + _ask_for_names(recording.launches))


def _graph_fits(launch: Launch) -> bool:
    """The graph lists every task that ran, on the right type of core, and most of its kernels ran."""
    tasks, rows = launch.tasks, launch.rows
    is_node = tasks.parent >= 0  # the nodes of a recorded sub-graph are in no graph file
    is_listed = tasks.listed_at >= 0
    if not (is_listed | is_node)[launch.timed].all():
        return False
    if np.any(tasks.has_kernel_ids[rows.task] & (rows.func_id < 0)):
        return False
    return count(tasks.kind == TaskKind.UNTIMED) <= count(launch.timed)


def _with_layout_of(graph: GraphContent, content: RecordsContent) -> RecordsContent:
    """A graph may name the runtime where the records do not."""
    if graph.id_layout and content.setting.id_layout is IdLayout.RINGS:
        return replace(content, setting=replace(content.setting, id_layout=graph.id_layout))
    return content


def _ask_for_names(launches: list[Launch]) -> list[Finding]:
    message = (
        "Kernels have no names, and are shown by their ids. Put the run's name_map*.json beside the records, "
        f"or give it with {Option('func_names')}, or the program's kernel_config.py with {Option('kernel_config')}."
    )
    return make_finding(FindingKind.NO_NAMES, message, any((launch.rows.func_id >= 0).any() for launch in launches))
