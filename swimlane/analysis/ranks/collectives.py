"""Kernels that all ranks leave together. The least time that a rank spends in one is its cost; the rest is waiting."""

import re
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.placed import Placed
from swimlane.analysis.ranks.axis import (
    LEFT_APART_NS,
    SharedLaunch,
    axis_of_ends,
    best_axis,
    given_axes,
    has_good_clock,
)
from swimlane.analysis.stretches.intervals import covered_time
from swimlane.model.columns import Ints, factorize, max_by, min_by
from swimlane.model.launch import Launch

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_USUAL_NAME = re.compile(
    r"(?<![a-z])(all_?(reduce|gatherv?|to_?allv?|2_?allv?)|reduce_?scatterv?|barrier"
    r"|(dispatch|combine|peers?|recv|signal|notify)_wait|wait_(peers?|recv|signal|notify))(?![a-z])",
    re.IGNORECASE,
)
_BESIDE_A_COLLECTIVE = re.compile(
    r"(?<![a-z])(pre|post|before|after)_(all|reduce|barrier|dispatch|combine)", re.IGNORECASE
)


class Meetings(Struct, frozen=True, eq=False):
    """The collective tasks of a shared launch: a line for each rank, on its own clock, and a column for each task."""

    kernels: list[str]  # of each column
    start: Ints
    end: Ints
    waiting: Ints  # by how much the rank stays longer than the one that stays least
    last: Ints  # for each column, the line of that rank, which arrived last

    def time_waited(self, line: int, columns: Ints | slice = slice(None)) -> int:
        """By one rank, in all tasks or in some.

        Where they run side by side, an instant counts once, and not at all if one of them does its own work in it.
        """
        start, end = self.start[line, columns], self.end[line, columns]
        return _covered(start, end) - _covered(start + self.waiting[line, columns], end)

    def within(self, line: int, since: int, until: int) -> "Meetings":
        """Clipped to a stretch of one rank's time, and on that rank's clock."""
        start = self.start - self.end + self.end[line]
        clipped = start.clip(since, until)
        end = np.broadcast_to(self.end[line].clip(since, until), start.shape)
        return replace(self, start=clipped, end=end, waiting=(start + self.waiting).clip(since, until) - clipped)


class UnequalCounts(Struct, frozen=True):
    """The ranks with the fewest and the most tasks of a kernel."""

    fewest_on: str
    fewest: int
    most_on: str
    most: int


class Matching(Struct, frozen=True, eq=False):
    """What became of the kernels that were taken for collectives."""

    meetings: Meetings | None
    unpaired: dict[str, UnequalCounts | None]  # their tasks do not answer to each other; None if some may be lost
    local: dict[str, float]  # no collectives after all: the ranks leave each this many nanoseconds apart


class Collectives(Struct, frozen=True):
    """The kernels that all ranks are taken to leave together."""

    named: frozenset[str] = frozenset()  # by the user, or by a usual name
    seen: frozenset[str] = frozenset()  # by their behaviour

    @property
    def all(self) -> frozenset[str]:
        return self.named | self.seen


NO_COLLECTIVES = Collectives()


def has_usual_name(kernel: str) -> bool:
    words = _CAMEL_HUMP.sub("_", kernel)
    return bool(_USUAL_NAME.search(words)) and not _BESIDE_A_COLLECTIVE.search(words)


def match_collectives(shared: SharedLaunch, collectives: Collectives) -> Matching:
    """The tasks of a kernel answer to each other in order, so all ranks must have equally many, and the same."""
    launches = [part.launch for part in shared.values()]
    names = collectives.all & {name for launch in launches for name in launch.kernels.names}
    # Beside a rank that lost nothing, equal counts show that a small loss spared the collective.
    is_doubtful = has_losses(shared.values()) or all(trust_of(part.schedule).row_doubts for part in shared.values())
    paired: dict[str, Ints] = {}
    unpaired: dict[str, UnequalCounts | None] = {}
    for kernel in sorted(names, key=lambda name: _surest_first(name, collectives)):
        by_rank = [task_spans(launch, kernel) for launch in launches]
        counts = {rank: spans.shape[1] for rank, spans in zip(shared, by_rank, strict=True)}
        fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
        if counts[fewest] < counts[most]:
            unpaired[kernel] = UnequalCounts(fewest, counts[fewest], most, counts[most])
        elif is_doubtful:
            unpaired[kernel] = None
        else:
            paired[kernel] = np.stack(by_rank, axis=1)
    local = _left_apart(shared, paired)
    return Matching(_meetings({kernel: paired[kernel] for kernel in paired if kernel not in local}), unpaired, local)


def has_losses(launches: Iterable[Placed]) -> bool:
    return any(trust_of(part.schedule).rows_are_unsound for part in launches)


def _covered(start: Ints, end: Ints) -> int:
    return int(covered_time(np.zeros_like(start), start, end, 1)[0])


def _surest_first(kernel: str, collectives: Collectives) -> tuple[bool, int, str]:
    """Those that were seen to wait; those that the user named; then the one with least else in its name."""
    usual = _USUAL_NAME.search(kernel)
    return kernel not in collectives.seen, len(kernel) - len(usual[0]) if usual else -1, kernel


def _left_apart(shared: SharedLaunch, spans: dict[str, Ints]) -> dict[str, float]:
    """The kernels that the ranks do not leave together, going by a good clock or else by the surest collective.

    Without a good clock, a sole collective of one task has to be taken on trust.
    """
    local = {}
    axis = next(given_axes(shared)) if has_good_clock(shared) else None
    accepted: list[Ints] = []
    for kernel, (start, end) in spans.items():
        apart = float(np.median((axis or axis_of_ends(end[:, :1])).apart(end)))
        # Ends that scatter a little do not explain away a long wait.
        if apart > max(LEFT_APART_NS, float(np.median(np.ptp(end - start, axis=0))) / 2):
            local[kernel] = apart
        else:
            accepted.append(end)
            axis = best_axis(shared, np.concatenate(accepted, axis=1))
    return local


def _meetings(spans: dict[str, Ints]) -> Meetings | None:
    if not spans:
        return None
    kernels = [kernel for kernel, own in spans.items() for _ in range(own.shape[2])]
    start, end = np.concatenate(list(spans.values()), axis=2)
    spent = end - start
    return Meetings(kernels, start, end, spent - spent.min(axis=0), spent.argmin(axis=0))


def task_spans(launch: Launch, kernel: str) -> Ints:
    """The starts and the ends of a kernel's tasks, in the order of their ids."""
    names = launch.kernels.names
    if kernel not in names:
        return np.zeros((2, 0), np.int64)
    rows = launch.rows
    own = np.flatnonzero(launch.kernels.of_row == names.index(kernel))
    tasks, task = factorize(rows.task[own])
    return np.stack([min_by(task, rows.start[own], len(tasks)), max_by(task, rows.end[own], len(tasks))])
