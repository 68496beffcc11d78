"""A CAPTURE argument to recordings: one, or one for each rank, on a common clock where the files allow it."""

from collections.abc import Hashable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from swimlane.loaders.assembly import number_launches
from swimlane.loaders.content import LONGEST_RUN_NS
from swimlane.loaders.folders.companions import CompanionFile, Companions, going_on_without
from swimlane.loaders.folders.discovery import RunFiles, Source
from swimlane.loaders.folders.recognition import is_json_trace
from swimlane.loaders.folders.walk import as_findings
from swimlane.loaders.host.clocks import is_too_wide, readable_time
from swimlane.loaders.host.placement import HostLogs
from swimlane.loaders.names import share_names
from swimlane.loaders.recording import add_counters, load_recording
from swimlane.loaders.records.generations import NoRecordsError
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import HostClock, Recording


def load_recordings(files: RunFiles, given: Companions) -> tuple[list[Recording], list[Finding]]:
    """The recordings, with their launches numbered through, and the findings about them as a whole."""
    recordings, findings = _load_sources(files, given)
    builds = [CompanionFile.BUILT_KERNEL.near(each.files.records) for each in recordings]
    if not (given.source or any(builds)):
        return recordings, findings
    from swimlane.loaders.source.locating import Locator

    locator = Locator(given.source)  # only now, since ranks lend each other their kernels' names
    return list(map(locator.with_sites, recordings, builds)), findings + locator.findings


def _load_sources(files: RunFiles, given: Companions) -> tuple[list[Recording], list[Finding]]:
    findings = as_findings(files.passed_over)
    if len(files.sources) == 1 and is_json_trace(files.sources[0].path):
        from swimlane.loaders.traces.loading import load_trace

        recordings, alignment = _align_trace(load_trace(files.sources[0].path, given))
        return [add_counters(each, given) for each in recordings], findings + alignment
    logs = HostLogs()
    if len(files.sources) == 1:
        return [_load_source(files.sources[0], given, logs)], findings
    recordings = []
    loaded = []
    errors = []
    for source in files.sources:
        try:
            recording = _load_source(source, given, logs)
        except SwimlaneError as error:
            errors.append(error)
            continue
        recordings.append(recording)
        loaded.append(source)
    if not recordings:
        raise errors[0]
    findings += [finding for error in errors for finding in _explain_skipped_file(error)]
    recordings = share_names(recordings, [each.identity.callable_digest if each.identity else None for each in loaded])
    recordings, alignment = _align_ranks(number_launches(recordings), [each.place.host for each in loaded])
    return recordings, findings + alignment


def _load_source(source: Source, given: Companions, logs: HostLogs) -> Recording:
    if is_json_trace(source.path):
        from swimlane.loaders.traces.loading import load_trace_of_rank

        recording = load_trace_of_rank(source.path, given)
    else:
        recording = load_recording(source.path, given)
        recording = logs.place(recording, source.timing_identity)
    recording = add_counters(recording, given)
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
    return going_on_without(error, FindingKind.UNREADABLE_RANK)


def _align_trace(recordings: list[Recording]) -> tuple[list[Recording], list[Finding]]:
    """The runtime's trace gives each rank the host's clock, as records do. swimlane's notes have the outcome."""
    if len(recordings) < 2:
        return recordings, []
    if all(each.setting.host_clock and each.setting.host_clock.domain for each in recordings):
        return _align_ranks(recordings, [None] * len(recordings))
    widths = [width for each in recordings if (width := each.offset_uncertainty_ns) is not None]
    if len(widths) == len(recordings):
        return recordings, _aligned(max(widths))
    message = (
        "The trace does not say that its ranks share a clock. Durations can be compared between them; instants cannot."
    )
    return recordings, make_finding(FindingKind.RANKS_NOT_ALIGNED, message)


def _align_ranks(recordings: list[Recording], hosts: Sequence[Hashable]) -> tuple[list[Recording], list[Finding]]:
    """Put the files on one time axis, where the host's clock can tell how they lie.

    `hosts` tells the machines apart, for the files that do not name their host's clock.
    """
    clocks = [clock for recording in recordings if (clock := recording.setting.host_clock)]
    if len(clocks) < len(recordings) or not _share_a_clock(clocks, hosts):
        return recordings, _not_aligned("The files carry no anchors to one host clock")
    widest = max(clock.uncertainty_ns for clock in clocks)
    if _order_is_unknown(clocks, max(map(_last_end_ns, recordings))):
        return recordings, _not_aligned(f"The host's clock places the files only to within {readable_time(widest)}")
    first = min(clock.origin_ns for clock in clocks)
    moved = [
        replace(recording, offset_ns=clock.origin_ns - first, offset_uncertainty_ns=clock.uncertainty_ns)
        for recording, clock in zip(recordings, clocks, strict=True)
    ]
    return moved, _aligned(widest)


def _aligned(widest_ns: int) -> list[Finding]:
    message = (
        f"Ranks are aligned on the host's clock, each with an uncertainty of at most {readable_time(widest_ns)}. "
        "A skew between two ranks that is below their uncertainties together is no measurement."
    )
    return make_finding(FindingKind.RANKS_ALIGNED, message)


def _share_a_clock(clocks: list[HostClock], hosts: Sequence[Hashable]) -> bool:
    domains = {clock.domain for clock in clocks}
    is_one_host = len(domains - {None}) <= 1 and (None not in domains or len(set(hosts)) == 1)
    origins = [clock.origin_ns for clock in clocks]
    return is_one_host and max(origins) - min(origins) <= LONGEST_RUN_NS


def _order_is_unknown(clocks: list[HostClock], run_ns: int) -> bool:
    """Whether a file that is placed too loosely could change places with its neighbour."""
    return any(
        later.origin_ns - earlier.origin_ns <= earlier.uncertainty_ns + later.uncertainty_ns
        and is_too_wide(max(earlier.uncertainty_ns, later.uncertainty_ns), run_ns)
        for earlier, later in pairwise(sorted(clocks, key=lambda clock: clock.origin_ns))
    )


def _last_end_ns(recording: Recording) -> int:
    return max(int(launch.rows.end.max(initial=0)) for launch in recording.launches)


def _not_aligned(reason: str) -> list[Finding]:
    message = f"{reason}, so each starts at zero. Durations can be compared between them; instants cannot."
    return make_finding(FindingKind.RANKS_NOT_ALIGNED, message)
