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
from swimlane.analysis.schedule.occupancy import time_covered
from swimlane.model.columns import Ints, Mask, max_by

SpentOn: TypeAlias = Literal["kernel", "wait", "start", "tasks"]

_NOTABLE_SHARE_OF_LATENESS = 0.1  # ranks differ a little in every kernel
_MOST_CAUSES = 3  # they are named in one sentence
_OF_A_KERNEL: tuple[SpentOn, ...] = ("kernel", "wait")
_EXPLAINED_BY_COUNT = 0.5  # of a kernel's added busy time; with less, it is the tasks' length that differs


class ExtraTasks(Struct, frozen=True):
    """Kernels of which the late rank runs more tasks than a usual one, as when it gets more experts."""

    kernels: list[str]  # with the same two counts; the one that costs most comes first
    tasks: int
    usual: int


class LateCause(Struct, frozen=True):
    """Something on which the late rank spends more time than a usual one."""

    kind: SpentOn  # the kernel's own time, the waits before it, a later start, or more tasks
    kernel: str | None  # None for a later start
    excess_us: float
    extra: ExtraTasks | None = None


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
    extras = {extra.kernels[0]: extra for extra in _extra_tasks(theirs, its, excess)}
    for first, extra in extras.items():
        excess["tasks", first] = sum(excess.pop((kind, name)) for name in extra.kernels for kind in _OF_A_KERNEL)
    return [
        LateCause(kind, kernel, ns / 1000, extras[kernel] if kernel and kind == "tasks" else None)
        for (kind, kernel), ns in excess.most_common(_MOST_CAUSES)
        if ns >= _NOTABLE_SHARE_OF_LATENESS * late_by_ns
    ]


def _usual_rank(timing: Timing, late: str) -> str:
    def arrival(rank: str) -> int:
        return timing.starts.get(rank, 0) + timing.launch[rank].schedule.makespan - timing.waited.get(rank, 0)

    others = sorted((rank for rank in timing.launch if rank != late), key=arrival)
    return others[(len(others) - 1) // 2]


def _extra_tasks(usual: Course, late: Course, excess: Counter[tuple[SpentOn, str | None]]) -> list[ExtraTasks]:
    """The path runs through such kernels by chance, so only their sum means anything."""
    theirs = _loads(usual)
    by_counts: dict[tuple[int, int], list[str]] = {}
    for name, (tasks, busy) in _loads(late).items():
        usual_tasks, usual_busy = theirs.get(name, (0, 0))
        if 0 < usual_tasks < tasks and (
            (tasks - usual_tasks) * usual_busy / usual_tasks >= _EXPLAINED_BY_COUNT * (busy - usual_busy)
        ):
            by_counts.setdefault((tasks, usual_tasks), []).append(name)
    return [
        ExtraTasks(sorted(names, key=lambda name: -excess["kernel", name]), *counts)
        for counts, names in by_counts.items()
    ]


def _loads(course: Course) -> dict[str, tuple[int, float]]:
    """Each kernel's tasks and busy time."""
    tasks, busy = course.tasks_by_kernel, np.bincount(course.kernel, course.length)
    return dict(zip(course.kernel_names, zip(tasks.tolist(), busy.tolist(), strict=True), strict=True))


def _excess_on_the_way(
    usual: Course, late: Course, collectives: Collection[str]
) -> Counter[tuple[SpentOn, str | None]]:
    """Nanoseconds by what they were spent on, and its kernel."""
    names = sorted({*usual.kernel_names, *late.kernel_names})
    codes = {name: code for code, name in enumerate(names)}
    usual, late = with_like_paths(renumbered(usual, codes), renumbered(late, codes))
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
    wait = course.wait - _time_in(course, is_collective, course.start - course.wait, course.start)
    return replace(course, length=np.where(is_collective | follows, 0, course.length), wait=np.where(follows, 0, wait))


def _time_in(course: Course, rows: Mask, since: Ints, until: Ints) -> Ints:
    """How much of each stretch those rows cover. A path can wait for a collective to which no edge leads."""
    end = np.maximum.accumulate(course.end[rows])
    start = np.maximum(course.start[rows], np.append(0, end)[:-1])
    return time_covered(start, end, until) - time_covered(start, end, since)
