"""A CAPTURE argument to recordings: one, or one for each rank, on a common clock where the files allow it."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.decoding.problems import unreadable_companion, unreadable_rank
from swimlane.loaders.folders.companions import Companions, graph_pass_of, logs_of, names_of
from swimlane.loaders.folders.discovery import RunFiles, Source
from swimlane.loaders.folders.recognition import is_json_trace
from swimlane.loaders.folders.walk import as_findings
from swimlane.loaders.host.placement import HostLogs
from swimlane.loaders.host.ranks import align_ranks
from swimlane.loaders.recording import load_recording, number_launches
from swimlane.loaders.records.generations import NoRecordsError
from swimlane.model.columns import count
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Launch, Recording
from swimlane.model.tables import TaskKind


def load_recordings(files: RunFiles, given: Companions) -> tuple[list[Recording], list[Finding]]:
    """The recordings, with their launches numbered through, and the findings about them as a whole."""
    findings = as_findings(files.passed_over)
    if len(files.sources) == 1 and is_json_trace(files.sources[0].path):
        from swimlane.loaders.traces.loading import load_trace

        return load_trace(files.sources[0].path, given), findings
    logs = HostLogs()
    if len(files.sources) == 1:
        return [_load_source(files.sources[0], given, logs)], findings
    recordings = []
    hosts = []
    errors = []
    for source in files.sources:
        try:
            recording = _load_source(source, given, logs)
        except SwimlaneError as error:
            errors.append(error)
            continue
        recordings.append(recording)
        hosts.append(source.place.host)
    if not recordings:
        raise errors[0]
    findings += [finding for error in errors for finding in _explain_skipped_file(error)]
    recordings, alignment = align_ranks(number_launches(recordings), hosts)
    return recordings, findings + alignment


def _load_source(source: Source, given: Companions, logs: HostLogs) -> Recording:
    if is_json_trace(source.path):
        from swimlane.loaders.traces.loading import load_trace_of_rank

        recording = load_trace_of_rank(source.path, given)
    else:
        recording = _load_with_graph_pass(source.path, given)
        knows_process = source.identity is not None and source.identity.host_pid is not None
        recording = logs.place(recording, source.identity, logs_of(source.path, knows_process=knows_process))
    return replace(
        recording,
        rank=source.rank,
        label=source.label,
        shared_launch=source.shared_launch,
        findings=recording.findings + source.findings,
    )


def _explain_skipped_file(error: SwimlaneError) -> list[Finding]:
    if isinstance(error, NoRecordsError) and error.reported is not None:
        losses = [finding for finding in error.reported if finding.code == FindingKind.RECORDS_DROPPED.code]
        return losses + make_finding(
            FindingKind.EMPTY_LAUNCH, "The collector wrote files for launches that have no records."
        )
    return unreadable_rank(error)


def _load_with_graph_pass(records: Path, given: Companions) -> Recording:
    """PyPTO can capture the graph in a pass of its own, into the folder before the records.

    Only task ids link the two folders, so the graph is taken only if it fits the rows.
    """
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
