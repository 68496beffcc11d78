"""A CAPTURE argument to recordings: one, or one for each rank, on a common clock where the files allow it."""

from msgspec.structs import replace

from swimlane.loaders.decoding.problems import unreadable_rank
from swimlane.loaders.folders.companions import Companions, logs_of
from swimlane.loaders.folders.discovery import RunFiles, Source
from swimlane.loaders.folders.passed_over import as_findings
from swimlane.loaders.folders.recognition import is_json_trace
from swimlane.loaders.graph_pass import load_with_graph_pass
from swimlane.loaders.host.placement import HostLogs
from swimlane.loaders.host.ranks import align_ranks
from swimlane.loaders.recording import number_launches
from swimlane.loaders.records.generations import NoRecordsError
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Recording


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
        recording = load_with_graph_pass(source.path, given)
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
