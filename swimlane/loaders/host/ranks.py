"""Put the files of a run on one time axis, where the host's clock can tell how they lie."""

from collections.abc import Hashable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from swimlane.loaders.content import LONGEST_RUN_NS
from swimlane.loaders.host.clocks import is_too_wide, readable_time
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.host import HostClock
from swimlane.model.launch import Recording


def align_ranks(recordings: list[Recording], hosts: Sequence[Hashable]) -> tuple[list[Recording], list[Finding]]:
    """`hosts` tells the machines apart, for the files that do not name their host's clock."""
    clocks = [clock for recording in recordings if (clock := recording.setting.host_clock)]
    if len(clocks) < len(recordings) or not _share_a_clock(clocks, hosts):
        return recordings, _not_aligned("The files carry no anchors to one host clock")
    widest = readable_time(max(clock.uncertainty_ns for clock in clocks))
    if _order_is_unknown(clocks, max(map(_last_end_ns, recordings))):
        return recordings, _not_aligned(f"The host's clock places the files only to within {widest}")
    first = min(clock.origin_ns for clock in clocks)
    moved = [
        replace(recording, offset_ns=clock.origin_ns - first, offset_uncertainty_ns=clock.uncertainty_ns)
        for recording, clock in zip(recordings, clocks, strict=True)
    ]
    message = (
        f"Ranks are aligned on the host's clock, each with an uncertainty of at most {widest}. "
        "A skew between two ranks that is below their uncertainties together is no measurement."
    )
    return moved, make_finding(FindingKind.RANKS_ALIGNED, message)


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
