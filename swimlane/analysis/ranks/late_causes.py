"""On what the late rank loses its time: it is compared with a usual rank as a new run is with its base."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.attribution import KINDS, attribute_change
from swimlane.analysis.comparison.course import Course, course_of, renumbered, with_like_paths
from swimlane.analysis.ranks.lateness import Timing
from swimlane.model.columns import max_by

SpentOn: TypeAlias = Literal["kernel", "wait", "start"]

_NOTABLE_SHARE_OF_LATENESS = 0.1  # ranks differ a little in every kernel
_MOST_CAUSES = 3  # they are named in one sentence


class LateCause(Struct, frozen=True):
    """Something on which the late rank spends more time than a usual one."""

    kind: SpentOn  # the kernel's own time, the waits before it, or a later start
    kernel: str | None  # None for a later start
    excess_us: float


def late_causes(timings: Sequence[Timing], late: str, late_by_ns: float) -> list[LateCause]:
    """The late rank's path up to its last collective, against that of the median other rank. The largest first."""
    own = [timing for timing in timings if late in timing.launch]
    usual = [_usual_rank(timing, late) for timing in own]
    collectives = {kernel for timing in own if timing.meetings for kernel in timing.meetings.kernels}
    theirs = course_of([timing.launch[rank] for timing, rank in zip(own, usual, strict=True)])
    its = course_of([timing.launch[late] for timing in own])
    excess = _excess_on_the_way(theirs, its, collectives)
    for timing, rank in zip(own, usual, strict=True):
        if timing.starts:
            excess["start", None] += timing.starts[late] - timing.starts[rank]
    return [
        LateCause(kind, kernel, ns / 1000)
        for (kind, kernel), ns in excess.most_common(_MOST_CAUSES)
        if ns >= _NOTABLE_SHARE_OF_LATENESS * late_by_ns
    ]


def _usual_rank(timing: Timing, late: str) -> str:
    def arrival(rank: str) -> int:
        return timing.starts.get(rank, 0) + timing.launch[rank].schedule.makespan - timing.waited.get(rank, 0)

    others = sorted((rank for rank in timing.launch if rank != late), key=arrival)
    return others[(len(others) - 1) // 2]


def _excess_on_the_way(
    usual: Course, late: Course, collectives: Collection[str]
) -> Counter[tuple[SpentOn, str | None]]:
    """Nanoseconds by what they were spent on, and its kernel."""
    names = sorted({*usual.kernel_names, *late.kernel_names})
    codes = {name: code for code, name in enumerate(names)}
    usual, late = with_like_paths(renumbered(usual, codes, {}), renumbered(late, codes, {}))
    pieces = attribute_change(_approach(usual, collectives), _approach(late, collectives))
    is_wait = pieces.kind == KINDS.index("wait")
    ran = np.bincount(pieces.kernel[~is_wait], pieces.change[~is_wait], len(names))
    waited = np.bincount(pieces.kernel[is_wait], pieces.change[is_wait], len(names))
    excess = Counter[tuple[SpentOn, str | None]]()
    for code, name in enumerate(names):
        excess["kernel", name] = round(ran[code])
        excess["wait", name] = round(waited[code])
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
