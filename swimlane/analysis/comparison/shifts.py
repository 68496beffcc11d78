"""Where the time was won or lost between two sets of runs: a few shifts that add up to the change in makespan."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.attribution import KINDS, Pieces, ShiftKind, attribute_change
from swimlane.analysis.comparison.course import Course, LaunchSpan, renumbered, with_like_paths
from swimlane.analysis.comparison.kernel_changes import Status, names_cannot_match
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.analysis.units import settled, us
from swimlane.model.columns import Floats, Ints, factorize, split_by
from swimlane.model.names import UNKNOWN_KERNEL

# A stall should keep its place, while jitter, or a change in every layer, should be one line.
_MOST_APART = 3  # so many places of one kernel or wait can get a shift of their own,
_STANDS_OUT = 3  # if each is this many times any of the other places,
_RARE = 5  # and it is the only one, or they are at most one in this many
_NOTHING_NS = 1e-6  # what is left when the changes of repeats cancel


class Shift(Struct, frozen=True, kw_only=True):
    """Time lost (positive) or won at one place of the base run, or at several from `start_us` to `end_us`."""

    start_us: float
    end_us: float
    change_us: float
    kind: ShiftKind  # the kernel's own time, the wait before it, or how much of it lies on the path
    kernel: str
    status: Status  # of the kernel
    cause: str | None  # of a wait, if one cause makes most of its change
    places: int
    launch: int | None  # null if the places lie in several


def shifts_between(base: Sequence[Course], new: Sequence[Course], reference: Course) -> list[Shift]:
    """The largest first.

    Every run is held against `reference`, a run of the base, so all shifts lie on its clock, and their sum is the
    difference of the two sides' means.
    """
    base_names, new_names = ({name for course in side for name in course.kernel_names} for side in (base, new))
    if names_cannot_match(base_names, new_names):
        base, new, reference = list(map(_nameless, base)), list(map(_nameless, new)), _nameless(reference)
        base_names = new_names = {UNKNOWN_KERNEL}
    codes = {name: code for code, name in enumerate(sorted(base_names | new_names))}
    fixed = renumbered(reference, codes)
    parts = []
    for courses, weight in ((base, -1 / len(base)), (new, 1 / len(new))):
        for course in courses:
            pieces = attribute_change(*with_like_paths(fixed, renumbered(course, codes)))
            parts.append(replace(pieces, change=pieces.change * weight))
    status: dict[str, Status] = {
        name: "added" if name not in base_names else "removed" if name not in new_names else "both" for name in codes
    }
    pieces = Pieces.joined(parts)
    shifts = [_shift(pieces, members, places, fixed, status) for members, places in _gather(pieces)]
    return sorted(shifts, key=lambda shift: (-abs(shift.change_us), shift.start_us))


def _nameless(course: Course) -> Course:
    return replace(course, kernel_names=[UNKNOWN_KERNEL] * len(course.kernel_names))


def _gather(pieces: Pieces) -> Iterator[tuple[Ints, int]]:
    """The pieces of each shift, and at how many places they lie."""
    subjects, subject = factorize(pieces.kind, pieces.kernel)
    for members in split_by(subject, len(subjects)):
        _, place = factorize(pieces.end[members])
        change = np.bincount(place, pieces.change[members]).astype(float)
        for places in _set_apart(abs(change)):
            if abs(change[places].sum()) > _NOTHING_NS:
                yield members[np.isin(place, places)], len(places)


def _set_apart(size: Floats) -> list[Ints]:
    """Each place that stands out, alone; then all others that changed. So a stall keeps its place amid jitter."""
    largest_first = np.argsort(-size, kind="stable")
    top = size[largest_first[: _MOST_APART + 1]]
    cliffs = np.flatnonzero((top[:-1] > _NOTHING_NS) & (top[:-1] >= _STANDS_OUT * top[1:]))
    most = max(1, len(size) // _RARE)
    apart = max((cliff + 1 for cliff in cliffs.tolist() if cliff < most), default=0)
    rest = largest_first[apart:]
    return [*largest_first[:apart, None], rest[size[rest] > _NOTHING_NS]]


def _shift(pieces: Pieces, members: Ints, places: int, reference: Course, status: Mapping[str, Status]) -> Shift:
    kind = KINDS[pieces.kind[members[0]]]
    kernel = reference.kernel_names[pieces.kernel[members[0]]]
    change = float(pieces.change[members].sum())
    cause = _main_cause(pieces.cause[members], pieces.change[members])
    start = int(pieces.start[members].min())
    end = int(pieces.end[members].max())
    first, last = _launches_around(reference.launches, start, end)
    own_start = start - first.begins + first.run_start
    own_end = end - last.begins + last.run_start
    return Shift(
        start_us=us(own_start),
        end_us=us(max(own_start, own_end)),
        change_us=settled(change / 1000),
        kind=kind,
        kernel=kernel,
        status=status[kernel],
        cause=cause,
        places=places,
        launch=first.number if first is last else None,
    )


def _main_cause(cause: Ints, change: Floats) -> str | None:
    known = cause >= 0
    share = np.bincount(cause[known], change[known], minlength=len(CAUSES)) / change.sum()
    return list(CAUSES)[share.argmax()] if share.max() > 1 / 2 else None


def _launches_around(launches: list[LaunchSpan], start: int, end: int) -> tuple[LaunchSpan, LaunchSpan]:
    first = bisect_right(launches, start, key=lambda launch: launch.begins) - 1
    last = bisect_left(launches, end, key=lambda launch: launch.begins) - 1
    return launches[first], launches[max(first, last)]
