"""A CAPTURE argument to recordings: one, or one for each rank, on a common clock where the files allow it."""

from itertools import count
from pathlib import Path

from msgspec.structs import replace

from swimlane.loaders.content import LONGEST_RUN_NS
from swimlane.loaders.folders.companions import Companions
from swimlane.loaders.folders.discovery import capture_sources
from swimlane.loaders.recording import load_recording
from swimlane.loaders.records.generations import NoRecordsError
from swimlane.model.catalogue import FindingKind
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, make_finding
from swimlane.model.launch import Recording


def load_recordings(path: Path, given: Companions) -> tuple[list[Recording], list[Finding]]:
    """The recordings, with their launches numbered through, and the findings about them as a whole."""
    sources = capture_sources(path)
    if len(sources) == 1:
        return [load_recording(sources[0].path, given)], []
    recordings = []
    errors = []
    numbers = count()
    for source in sources:
        try:
            recording = load_recording(source.path, given)
        except SwimlaneError as error:
            errors.append(error)
            continue
        launches = [replace(launch, number=next(numbers)) for launch in recording.launches]
        recordings.append(replace(recording, rank=source.rank, label=source.label, launches=launches))
    if not recordings:
        raise errors[0]
    findings = [finding for error in errors for finding in _explain_skipped_file(error)]
    recordings, alignment = _align_ranks(recordings)
    return recordings, findings + alignment


def _explain_skipped_file(error: SwimlaneError) -> list[Finding]:
    if isinstance(error, NoRecordsError) and error.reported is not None:
        losses = [finding for finding in error.reported if finding.code == FindingKind.RECORDS_DROPPED.code]
        return losses + make_finding(
            FindingKind.EMPTY_LAUNCH, "The collector wrote files for launches that have no records."
        )
    return make_finding(FindingKind.UNREADABLE_RANK, f"{error} Going on without this file.")


def _align_ranks(recordings: list[Recording]) -> tuple[list[Recording], list[Finding]]:
    clocks = [clock for recording in recordings if (clock := recording.setting.host_clock)]
    origins = [clock.origin_ns for clock in clocks]
    # A file that does not name its host's clock shares it with the other files of its node.
    hosts = {clock.domain or each.rank.rpartition(" ")[0] for clock, each in zip(clocks, recordings, strict=False)}
    if len(clocks) < len(recordings) or len(hosts) > 1 or max(origins) - min(origins) > LONGEST_RUN_NS:
        message = (
            "The files carry no anchors to one host clock, so each starts at zero. "
            "Durations can be compared between ranks; instants cannot."
        )
        return recordings, make_finding(FindingKind.RANKS_NOT_ALIGNED, message)
    uncertainty_us = max(clock.uncertainty_ns for clock in clocks) / 1000
    message = f"Ranks are aligned on the host's clock, each with an uncertainty of at most {uncertainty_us:g} us."
    moved = [replace(each, offset_ns=origin - min(origins)) for each, origin in zip(recordings, origins, strict=True)]
    return moved, make_finding(FindingKind.RANKS_ALIGNED, message)
