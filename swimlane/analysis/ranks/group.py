"""The ranks of a run, which of their launches ran together, and where those lie on one axis."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.placed import Placed, place_launches
from swimlane.analysis.ranks.axis import SharedLaunch, best_axis, has_good_clock
from swimlane.analysis.ranks.collectives import NO_COLLECTIVES, Collectives, has_losses, match_collectives
from swimlane.analysis.ranks.lateness import Lateness, Timing, lateness_of, timing_of
from swimlane.analysis.ranks.recognition import behaving_as_collectives, named_collectives
from swimlane.model.columns import grouped, median
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import LOCAL_RANK, Recording
from swimlane.model.values import Option

FASTEST_RANK = "fastest"  # in place of a rank's name; tuners quote that rank, whose time holds least of the skew

_BY_COUNTERS = "The ranks of a launch are aligned by their chips' counters, on which they leave collectives together."
_BY_ENDS = "For want of a better clock, the ranks of a launch are aligned at the ends of its collectives."


class RankGroup(Struct, frozen=True, eq=False, dict=True):
    launches: dict[str, list[Placed]]  # of each rank: its shared ones, or all of them if it shares none
    shared: list[SharedLaunch]
    collectives: Collectives

    @property
    def comparable(self) -> list[str]:
        """The ranks that share a launch, or all if none does."""
        sharing = {rank for launch in self.shared for rank in launch}
        return [rank for rank in self.launches if rank in sharing or not sharing]

    @cached_property
    def timings(self) -> list[Timing]:
        """One for each shared launch."""
        return [timing_of(launch, self.collectives) for launch in self.shared]

    @cached_property
    def timing_of_launch(self) -> dict[int, Timing]:
        """By the number of each launch that is shared."""
        return {part.launch.number: timing for timing in self.timings for part in timing.launch.values()}

    @cached_property
    def lateness(self) -> Lateness:
        return lateness_of(self.timings)


def group_ranks(placed: Sequence[Placed], collectives: Collectives = NO_COLLECTIVES) -> RankGroup:
    parts = [each for each in placed if each.rank != LOCAL_RANK]
    shared = _shared_launches(parts)
    in_shared = by_rank(part for launch in shared for part in launch.values())
    return RankGroup(by_rank(parts) | in_shared, shared, collectives)


def by_rank(launches: Iterable[Placed]) -> dict[str, list[Placed]]:
    return grouped(launches, lambda placed: placed.rank)


def rank_times(placed: Sequence[Placed]) -> dict[str, int]:
    """The makespans of each chip's launches, added up. Empty for a run on one chip."""
    timed = by_rank(part for part in placed if part.rank not in ("", LOCAL_RANK) and len(part.launch.rows))
    return {rank: sum(part.schedule.makespan for part in own) for rank, own in timed.items()}


def fastest_rank(runs: Sequence[Mapping[str, int]]) -> str | None:
    """The rank with the least median over some repeats, of those that all have. `runs` are their `rank_times`."""
    ranks = [rank for rank in runs[0] if all(rank in times for times in runs)] if runs else []
    return min(ranks, key=lambda rank: median([times[rank] for times in runs]), default=None)


def keep_rank(name: str, recordings: Sequence[Recording], source: Path) -> list[Recording]:
    """`rank1`, or `1` for short; with several nodes, `node0 rank1` or `node0/rank1`; or `fastest`."""
    if name == FASTEST_RANK:
        placed = place_launches(recordings)
        name = fastest_rank([rank_times(placed)]) or name
        if has_losses(part for part in placed if part.rank == name):
            raise SwimlaneError(
                f"{source}: {name} looks fastest, but it lost rows, so it may have taken longer. "
                f"Name a rank, as in {Option('rank', name)}."
            )
    ranks = list(dict.fromkeys(recording.rank for recording in recordings if recording.rank))
    wanted = next((rank for rank in ranks if rank in (str(name).replace("/", " "), f"rank{name}")), None)
    if wanted is None:
        remedy = (
            f"Choose from: {', '.join(ranks)}"
            if ranks
            else f"It is the capture of one chip; leave out {Option('rank')}"
        )
        raise SwimlaneError(f"{source}: there is no rank '{name}'. {remedy}.")
    return [recording for recording in recordings if recording.rank == wanted]


def find_collectives(recordings: Sequence[Recording], patterns: Sequence[str]) -> tuple[Collectives, list[Finding]]:
    """A kernel that is seen to wait in one launch is a collective in all."""
    named = named_collectives(recordings, patterns)
    shared = group_ranks(place_launches(recordings)).shared if len(recordings) > 1 else []
    seen = frozenset(kernel for launch in shared for kernel in behaving_as_collectives(launch, named))
    reason = "nothing tells which launches ran together" if len(recordings) > 1 else "this is the capture of one chip"
    message = f"{Option('collectives')} cannot measure any waiting: {reason}."
    return Collectives(named, seen), make_finding(FindingKind.IDLE_OPTION, message, bool(patterns and not shared))


def align_at_collectives(
    recordings: list[Recording], findings: list[Finding], collectives: Collectives
) -> tuple[list[Recording], list[Finding]]:
    """Ranks without a good clock are moved so that they leave their collectives together."""
    if len(recordings) == 1 or not collectives.all:
        return recordings, findings
    offsets: dict[Recording, int] = {}
    messages: dict[str, None] = {}
    for shared in group_ranks(place_launches(recordings)).shared:
        files = [part.recording for part in shared.values()]
        if files[0] in offsets or has_good_clock(shared):
            continue
        if not (meetings := match_collectives(shared, collectives).meetings):
            continue
        axis = best_axis(shared, meetings.end)
        before = np.array([file.offset_ns for file in files])
        after = before + axis.shift
        offsets.update(zip(files, (after - after.min() + before.min()).tolist(), strict=True))
        messages[_BY_COUNTERS if axis.basis == "counters" else _BY_ENDS] = None
    moved = [
        replace(each, offset_ns=offsets[each], offset_uncertainty_ns=None, is_aligned_at_collectives=True)
        if each in offsets
        else each
        for each in recordings
    ]
    if len(offsets) == len(recordings):
        superseded = (FindingKind.RANKS_ALIGNED.code, FindingKind.RANKS_NOT_ALIGNED.code)
        findings = [finding for finding in findings if finding.code not in superseded]
    return moved, findings + [each for message in messages for each in make_finding(FindingKind.RANKS_ALIGNED, message)]


def _shared_launches(parts: Sequence[Placed]) -> list[SharedLaunch]:
    """Files that ran together can hold several launches, which answer to each other if they are equally many."""
    sharing = (part for part in parts if part.recording.shared_launch is not None and len(part.launch.rows))
    together = grouped(sharing, lambda part: part.recording.shared_launch)
    return [
        dict(zip(ranks, launch, strict=True))
        for ranks in map(by_rank, together.values())
        if len(ranks) > 1 and len({len(own) for own in ranks.values()}) == 1
        for launch in zip(*ranks.values(), strict=True)
    ]
