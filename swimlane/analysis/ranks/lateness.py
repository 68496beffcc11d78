"""Which rank the others wait for, and why. Without a collective or a good enough clock, nothing is claimed."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.attribution import KINDS, attribute_change
from swimlane.analysis.comparison.course import Course, course_of, renumbered, with_like_paths
from swimlane.analysis.ranks.collectives import (
    Matching,
    Meetings,
    first_end,
    has_good_clock,
    has_losses,
    match_collectives,
)
from swimlane.analysis.ranks.group import SharedLaunch
from swimlane.model.columns import Ints, max_by, split_by

Alignment: TypeAlias = Literal["clock", "collective"]

_NOTABLE_SHARE_OF_RUN = 0.01
_NOTABLE_SHARE_OF_LATENESS = 0.1
_MOST_CAUSES = 3
_STANDS_OUT = 2  # the late rank is waited for this many times as long as any other


class Timing(Struct, frozen=True, kw_only=True):
    """How the ranks of one shared launch stand to each other, in nanoseconds."""

    launch: SharedLaunch
    matching: Matching
    lengths: dict[str, int]  # of each rank's launch, or of the window
    starts: dict[str, int]  # on a common clock; empty if none can tell them apart
    aligned_by: Alignment | None
    waited: dict[str, int]  # in collectives
    holds_up: dict[str, float]  # how long the median of the others waits for each rank

    @property
    def meetings(self) -> Meetings | None:
        return self.matching.meetings


class LateCause(Struct, frozen=True):
    """Something on which the late rank spends more time than a usual one."""

    what: str
    kernel: str | None  # null for a later start
    excess_us: float


def timing_of(launch: SharedLaunch, collectives: Collection[str]) -> Timing:
    matching = match_collectives(launch, collectives)
    lengths = {rank: part.schedule.makespan for rank, part in launch.items()}
    untold = Timing(
        launch=launch, matching=matching, lengths=lengths, starts={}, aligned_by=None, waited={}, holds_up={}
    )
    if has_losses(launch):  # the rows that are lost may be the first or the last
        return untold
    aligned_by, starts = _starts(launch, matching.meetings)
    timing = replace(untold, starts=starts, aligned_by=aligned_by)
    if matching.meetings:
        return _with_meetings(timing, matching.meetings)
    return replace(timing, holds_up=_ends_last(launch))


def timing_within(timing: Timing, rank: str, since: int, until: int) -> Timing:
    """The waiting that falls into a stretch of one rank's time."""
    window = replace(timing, lengths=dict.fromkeys(timing.launch, until - since), holds_up={})
    if timing.meetings is None:
        return window
    return _with_meetings(window, timing.meetings.within(list(timing.launch).index(rank), since, until))


def awaited_ranks(timings: Sequence[Timing]) -> dict[str, float]:
    """The ranks that hold up the others notably, and by how many nanoseconds in all. The longest first."""
    totals: dict[str, float] = {}
    lengths = Counter[str]()
    for timing in timings:
        lengths.update(timing.lengths)
        for rank, time in timing.holds_up.items():
            totals[rank] = totals.get(rank, 0) + time
    longest_first = sorted(totals.items(), key=lambda total: -total[1])
    return {rank: time for rank, time in longest_first if time > _NOTABLE_SHARE_OF_RUN * lengths[rank]}


def late_rank(timings: Sequence[Timing]) -> tuple[str, float] | None:
    """The rank that holds up the others, unless several take turns at that."""
    awaited = awaited_ranks(timings)
    if not awaited:
        return None
    (late, longest), *others = awaited.items()
    return (late, longest) if all(longest >= _STANDS_OUT * time for _, time in others) else None


def start_skew_us(timings: Sequence[Timing]) -> float | None:
    """From the first rank's start to the last one's; the median over the launches that tell."""
    skews = [max(timing.starts.values()) - min(timing.starts.values()) for timing in timings if timing.starts]
    return median(skews) / 1000 if skews else None


def placement_width_us(timings: Sequence[Timing]) -> float | None:
    """How exactly the host's clock places a rank, at worst, in the launches whose skew rests on it."""
    by_clock = [part for timing in timings if timing.aligned_by == "clock" for part in timing.launch.values()]
    return max(part.recording.offset_uncertainty_ns or 0 for part in by_clock) / 1000 if by_clock else None


def late_causes(timings: Sequence[Timing], late: str, late_by_ns: float) -> list[LateCause]:
    """The late rank's path up to its last collective, against that of the median other rank. The largest first."""
    own = [timing for timing in timings if late in timing.launch]
    usual = [_usual_rank(timing, late) for timing in own]
    collectives = {kernel for timing in own if timing.meetings for kernel in timing.meetings.kernels}
    theirs = course_of([timing.launch[rank].schedule for timing, rank in zip(own, usual, strict=True)])
    its = course_of([timing.launch[late].schedule for timing in own])
    excess = _excess_on_the_way(theirs, its, collectives)
    for timing, rank in zip(own, usual, strict=True):
        if timing.starts:
            excess["a later start", None] += timing.starts[late] - timing.starts[rank]
    return [
        LateCause(what, kernel, ns / 1000)
        for (what, kernel), ns in excess.most_common(_MOST_CAUSES)
        if ns >= _NOTABLE_SHARE_OF_LATENESS * late_by_ns
    ]


def _with_meetings(timing: Timing, meetings: Meetings) -> Timing:
    ranks = list(timing.launch)
    return replace(
        timing,
        matching=replace(timing.matching, meetings=meetings),
        waited={rank: meetings.time_waited(line) for line, rank in enumerate(ranks)},
        holds_up=_arrives_last(ranks, meetings),
    )


def _starts(launch: SharedLaunch, meetings: Meetings | None) -> tuple[Alignment | None, dict[str, int]]:
    own = np.array([part.schedule.run_start for part in launch.values()])
    by_clock = own + [part.recording.offset_ns for part in launch.values()]
    is_measured = _clock_tells_apart(launch, by_clock, int(by_clock.argmin()), int(by_clock.argmax()))
    if is_measured and (has_good_clock(launch) or not meetings):
        return "clock", dict(zip(launch, by_clock.tolist(), strict=True))
    if meetings:
        return "collective", dict(zip(launch, (own - first_end(meetings)).tolist(), strict=True))
    return None, {}


def _clock_tells_apart(launch: SharedLaunch, instants: Ints, earlier: int, later: int) -> bool:
    widths = [part.recording.offset_uncertainty_ns for part in launch.values()]
    known = [width for width in widths if width is not None]
    return len(known) == len(widths) and bool(instants[later] - instants[earlier] > known[earlier] + known[later])


def _arrives_last(ranks: list[str], meetings: Meetings) -> dict[str, float]:
    """The last to arrive at a collective spends least time in it, which takes no common clock."""
    arrives_last_at = split_by(meetings.last, len(ranks))
    return {
        ranks[line]: median(meetings.time_waited(other, columns) for other in range(len(ranks)) if other != line)
        for line, columns in enumerate(arrives_last_at)
        if len(columns)
    }


def _ends_last(launch: SharedLaunch) -> dict[str, float]:
    ends = np.array([part.recording.offset_ns + part.schedule.run_end for part in launch.values()])
    *others, last = np.argsort(ends).tolist()
    if not _clock_tells_apart(launch, ends, others[-1], last):
        return {}
    return {list(launch)[last]: float(ends[last] - np.median(ends[others]))}


def _usual_rank(timing: Timing, late: str) -> str:
    def arrival(rank: str) -> int:
        return timing.starts.get(rank, 0) + timing.launch[rank].schedule.makespan - timing.waited.get(rank, 0)

    others = sorted((rank for rank in timing.launch if rank != late), key=arrival)
    return others[(len(others) - 1) // 2]


def _excess_on_the_way(usual: Course, late: Course, collectives: Collection[str]) -> Counter[tuple[str, str | None]]:
    """Nanoseconds by what they were spent on, and its kernel."""
    names = sorted({*usual.kernel_names, *late.kernel_names})
    codes = {name: code for code, name in enumerate(names)}
    usual, late = with_like_paths(renumbered(usual, codes, {}), renumbered(late, codes, {}))
    pieces = attribute_change(_approach(usual, collectives), _approach(late, collectives))
    is_wait = pieces.kind == KINDS.index("wait")
    ran = np.bincount(pieces.kernel[~is_wait], pieces.change[~is_wait], len(names))
    waited = np.bincount(pieces.kernel[is_wait], pieces.change[is_wait], len(names))
    excess = Counter[tuple[str, str | None]]()
    for code, name in enumerate(names):
        excess[name, name] = round(ran[code])
        excess[f"waits before {name}", name] = round(waited[code])
    return excess


def _approach(course: Course, collectives: Collection[str]) -> Course:
    """The course in which collectives, and all that follows a launch's last one, take no time."""
    is_collective = np.array([name in collectives for name in course.kernel_names])[course.kernel]
    launch = np.searchsorted([span.begins for span in course.launches], course.start, side="right") - 1
    last_arrival = max_by(launch[is_collective], course.start[is_collective], len(course.launches))[launch]
    follows = (last_arrival >= 0) & (course.start > last_arrival)
    return replace(
        course, length=np.where(is_collective | follows, 0, course.length), wait=np.where(follows, 0, course.wait)
    )
