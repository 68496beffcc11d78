"""Load a records file whose graph was captured in a pass of its own, into the folder before it."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.decoding.problems import unreadable_companion
from swimlane.loaders.folders.companions import Companions, graph_pass_of, names_of
from swimlane.loaders.recording import load_recording
from swimlane.model.columns import count
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.launch import Launch, Recording
from swimlane.model.tables import TaskKind


def load_with_graph_pass(records: Path, given: Companions) -> Recording:
    """Only task ids link the two folders, so the graph is taken only if it fits the rows."""
    graph = None if given.deps_json else graph_pass_of(records)
    if graph is None:
        return load_recording(records, given)
    try:
        recording = load_recording(records, _with_files_of(graph, records, given))
    except SwimlaneError as error:
        findings = unreadable_companion(error)  # if the records are what is broken, the next load raises again
    else:
        if all(map(_graph_fits, recording.launches)):
            message = (
                "The graph comes from the folder before, which has a graph and no records, and fits the rows. "
                "If that was another program, give the right graph with --deps-json."
            )
            note = make_finding(FindingKind.GRAPH_FROM_SIBLING, message, examples=[str(graph)])
            return replace(recording, findings=recording.findings + note)
        message = (
            "The folder before has a graph and no records, but that graph does not fit these rows, and is not used. "
            "It may be a launch that lost its records."
        )
        findings = make_finding(FindingKind.MISSING_RECORDS, message, examples=[str(graph)])
    recording = load_recording(records, given)
    return replace(recording, findings=recording.findings + findings)


def _with_files_of(graph: Path, records: Path, given: Companions) -> Companions:
    """The graph pass also lends its kernel names, if there are no others."""
    has_names = given.func_names or given.kernel_config or names_of(records) != Companions()
    return replace(given if has_names else names_of(graph), deps_json=graph)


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
