"""Which rank the others wait for. Without a collective or a good enough clock, nothing is claimed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.ranks.axis import SharedLaunch, best_axis, has_good_clock
from swimlane.analysis.ranks.collectives import Collectives, Matching, Meetings, has_losses, match_collectives
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, median, split_by

Alignment: TypeAlias = Literal["clock", "collective"]
_Time = TypeVar("_Time", int, float)

NOTABLE_SHARE_OF_RUN = 0.01  # ranks never arrive at the same instant, and a shorter wait is not worth a tuner's time
LONG_SHARE_OF_RUN = 0.1  # a wait this long distorts every figure of the rank that waits
_STANDS_OUT = 2  # the late rank is waited for this many times as long as any other; if less, they take turns
_CLOSE_BEHIND = 0.1  # of the wait for the late rank: one that waits less would be late in its place


class Timing(Struct, frozen=True, kw_only=True):
    """How the ranks of one shared launch stand to each other, in nanoseconds."""

    launch: SharedLaunch
    matching: Matching
    lengths: dict[str, int]  # of each rank's launch, or of the window
    starts: dict[str, int]  # of the first kernels, on one axis; empty if nothing tells how they lie
    aligned_by: Alignment | None
    counters_agree: bool = False  # the ranks leave their collectives together by the chips' own counters
    waited: dict[str, int]  # in collectives
    holds_up: dict[str, float]  # how long the median of the others waits for each rank

    @property
    def meetings(self) -> Meetings | None:
        return self.matching.meetings


class CollectiveCost(Struct, frozen=True):
    """Added up over a kernel's tasks."""

    kernel: str
    cost_us: float  # the least time of any rank
    wait_us: float  # by how much the rank that stays longest exceeds that


class Lateness(Struct, frozen=True, kw_only=True):
    """Who waits for whom, in nanoseconds that are added up over some shared launches."""

    launches: int
    collectives: list[CollectiveCost]  # the longest wait first
    waited: dict[str, int]  # by each rank, in collectives
    awaited: dict[str, float]  # the ranks that hold up the others notably, the longest first
    late: str | None  # the first of those, unless several take turns
    close_behind: list[str]  # they hardly wait for the late rank, so little is gained unless they become quicker too
    early: str | None  # the rank that waits longest, if that is long

    @property
    def waiting_for_late(self) -> list[str]:
        """The ranks that are seen to wait for the late one. Without a collective none is: it only ends last."""
        return [rank for rank in self.waited if self.late and rank not in (self.late, *self.close_behind)]


def timing_of(launch: SharedLaunch, collectives: Collectives) -> Timing:
    matching = match_collectives(launch, collectives)
    lengths = {rank: part.schedule.makespan for rank, part in launch.items()}
    untold = Timing(
        launch=launch, matching=matching, lengths=lengths, starts={}, aligned_by=None, waited={}, holds_up={}
    )
    if has_losses(launch.values()):  # the rows that are lost may be the first or the last
        return untold
    timing = _with_starts(untold)
    if matching.meetings:
        return _with_meetings(timing, matching.meetings)
    return replace(timing, holds_up=_ends_last(launch))


def timing_within(timing: Timing, rank: str, since: int, until: int) -> Timing:
    """The waiting that falls into a stretch of one rank's time."""
    window = replace(timing, lengths=dict.fromkeys(timing.launch, until - since), holds_up={})
    if timing.meetings is None:
        return window
    return _with_meetings(window, timing.meetings.within(list(timing.launch).index(rank), since, until))


def lateness_of(timings: Sequence[Timing]) -> Lateness:
    lengths = _total(timing.lengths for timing in timings)
    waited = _total(timing.waited for timing in timings)
    holds_up = _total(timing.holds_up for timing in timings)
    longest_first = sorted(holds_up, key=lambda rank: -holds_up[rank])
    awaited = {rank: holds_up[rank] for rank in longest_first if holds_up[rank] > NOTABLE_SHARE_OF_RUN * lengths[rank]}
    late = _standing_out(awaited)
    early = max(waited, key=waited.__getitem__, default=None)
    return Lateness(
        launches=len(timings),
        collectives=_collective_costs(timings),
        waited=waited,
        awaited=awaited,
        late=late,
        close_behind=[
            rank for rank in waited if late and rank != late and waited[rank] < _CLOSE_BEHIND * awaited[late]
        ],
        early=early if early and waited[early] >= LONG_SHARE_OF_RUN * lengths[early] > 0 else None,
    )


def start_skew_us(timings: Sequence[Timing]) -> float | None:
    """From the first rank's start to the last one's; the median over the launches that tell."""
    skews = [max(timing.starts.values()) - min(timing.starts.values()) for timing in timings if timing.starts]
    return median(skews) / 1000 if skews else None


def placement_width_us(timings: Sequence[Timing]) -> float | None:
    """How exactly the host's clock places a rank, at worst, in the launches whose skew rests on it."""
    by_clock = [part for timing in timings if timing.aligned_by == "clock" for part in timing.launch.values()]
    return max(part.recording.offset_uncertainty_ns or 0 for part in by_clock) / 1000 if by_clock else None


def _total(times: Iterable[Mapping[str, _Time]]) -> dict[str, _Time]:
    total: dict[str, _Time] = {}
    for by_rank in times:
        for rank, time in by_rank.items():
            total[rank] = total.get(rank, 0) + time
    return total


def _standing_out(awaited: Mapping[str, float]) -> str | None:
    if not awaited:
        return None
    (first, longest), *others = awaited.items()
    return first if all(longest >= _STANDS_OUT * time for _, time in others) else None


def _collective_costs(timings: Sequence[Timing]) -> list[CollectiveCost]:
    cost: dict[str, int] = {}
    wait: dict[str, int] = {}
    for meetings in (timing.meetings for timing in timings if timing.meetings):
        spent = meetings.end - meetings.start
        for kernel, least, most in zip(meetings.kernels, spent.min(axis=0), spent.max(axis=0), strict=True):
            cost[kernel] = cost.get(kernel, 0) + least
            wait[kernel] = wait.get(kernel, 0) + most - least
    costs = [CollectiveCost(kernel, us(cost[kernel]), us(wait[kernel])) for kernel in cost]
    return sorted(costs, key=lambda each: -each.wait_us)


def _with_meetings(timing: Timing, meetings: Meetings) -> Timing:
    ranks = list(timing.launch)
    return replace(
        timing,
        matching=replace(timing.matching, meetings=meetings),
        waited={rank: meetings.time_waited(line) for line, rank in enumerate(ranks)},
        holds_up=_arrives_last(ranks, meetings),
    )


def _with_starts(timing: Timing) -> Timing:
    launch = timing.launch
    starts = np.array([part.start for part in launch.values()])
    if timing.meetings and not has_good_clock(launch):
        axis = best_axis(launch, timing.meetings.end)
        timing = replace(timing, aligned_by="collective", counters_agree=axis.basis == "counters")
        starts += axis.shift
    elif _clock_tells_apart(launch, starts, int(starts.argmin()), int(starts.argmax())):
        timing = replace(timing, aligned_by="clock")
    elif has_good_clock(launch) or _clock_shows_any_notable_skew(launch):
        timing = replace(timing, aligned_by="clock")
        starts[:] = starts.min()  # what is left is below the clock's widths, and no measurement
    else:
        return timing
    return replace(timing, starts=dict(zip(launch, starts.tolist(), strict=True)))


def _clock_shows_any_notable_skew(launch: SharedLaunch) -> bool:
    finest = NOTABLE_SHARE_OF_RUN * max(part.schedule.makespan for part in launch.values())
    widths = [part.recording.offset_uncertainty_ns for part in launch.values()]
    return all(width is not None and width <= finest for width in widths)


def _clock_tells_apart(launch: SharedLaunch, instants: Ints, earlier: int, later: int) -> bool:
    widths = [part.recording.offset_uncertainty_ns for part in launch.values()]
    known = [width for width in widths if width is not None]
    return len(known) == len(widths) and bool(instants[later] - instants[earlier] > known[earlier] + known[later])


def _arrives_last(ranks: list[str], meetings: Meetings) -> dict[str, float]:
    """The last to arrive at a collective spends least time in it, which takes no common clock."""
    arrives_last_at = split_by(meetings.last, len(ranks))
    return {
        ranks[line]: median([meetings.time_waited(other, columns) for other in range(len(ranks)) if other != line])
        for line, columns in enumerate(arrives_last_at)
        if len(columns)
    }


def _ends_last(launch: SharedLaunch) -> dict[str, float]:
    """Without a collective, only the host's clock can tell, and only beyond its uncertainty."""
    ends = np.array([part.end for part in launch.values()])
    *others, last = np.argsort(ends).tolist()
    if not _clock_tells_apart(launch, ends, others[-1], last):
        return {}
    return {list(launch)[last]: float(ends[last] - median(ends[others]))}
