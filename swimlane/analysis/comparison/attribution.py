"""The change in makespan between two runs, split among the steps of their paths."""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.course import Course
from swimlane.analysis.comparison.pairing import Legs, RowPairs, pair_paths, step_times
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.model.columns import (
    MISSING,
    Floats,
    Ints,
    argmax_by,
    factorize,
    fill_missing,
    marked,
    max_by,
    min_by,
    missing,
    pick,
    sum_by,
)

ShiftKind = Literal["kernel", "wait", "path"]
KINDS: tuple[ShiftKind, ...] = ("kernel", "wait", "path")

_UNATTRIBUTED = list(CAUSES).index("unattributed")


class Pieces(Struct, frozen=True, eq=False, kw_only=True):
    """Parts of a change, in nanoseconds, each with its stretch on the clock of the base's course."""

    kind: Ints  # an index into `KINDS`
    kernel: Ints
    cause: Ints  # an index into `CAUSES`, for a wait whose cause is known
    start: Ints
    end: Ints
    change: Floats


def joined(parts: list[Pieces]) -> Pieces:
    return Pieces(
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in Pieces.__struct_fields__}
    )


def attribute_change(base: Course, new: Course) -> Pieces:
    """The pieces add up to the new makespan less the base's. The two courses must number their kernels alike."""
    pairing = pair_paths(base, new)
    legs = pairing.legs
    leg_start, leg_end = _leg_bounds(base, legs)
    paths_meet = leg_end - _time_of_closing_task(base, legs)

    def differences(kind: ShiftKind, pairs: RowPairs, since: Ints, before: Ints, after: Ints) -> Pieces:
        kernel = fill_missing(pick(base.kernel, pairs.base), pick(new.kernel, pairs.new))
        change = _or_zero(after, pairs.new) - _or_zero(before, pairs.base)
        start, end = _places(pairs, kernel, since, since + before)
        return Pieces(
            kind=np.full(len(kernel), KINDS.index(kind)),
            kernel=kernel,
            cause=_changed_cause(base, new, pairs, change) if kind == "wait" else missing(len(kernel)),
            start=fill_missing(start, leg_start[pairs.leg]),
            end=fill_missing(end, paths_meet[pairs.leg]),
            change=change.astype(float),
        )

    lengths = differences("kernel", pairing.of_lengths, base.start, base.length, new.length)
    waits = differences("wait", pairing.of_waits, base.start - base.wait, base.wait, new.wait)
    steps = joined([lengths, waits])
    leg = np.concatenate([pairing.of_lengths.leg, pairing.of_waits.leg])
    reached_end, unexplained = _fit_to_legs(steps.change.astype(np.int64), leg, legs.change)
    rerouted = np.flatnonzero(unexplained)
    detours = Pieces(
        kind=np.full(len(rerouted), KINDS.index("path")),
        kernel=_main_detour(base, new, legs)[rerouted],
        cause=missing(len(rerouted)),
        start=leg_start[rerouted],
        end=leg_end[rerouted],
        change=unexplained[rerouted].astype(float),
    )
    return joined([replace(steps, change=reached_end), detours])


def _places(pairs: RowPairs, kernel: Ints, since: Ints, until: Ints) -> tuple[Ints, Ints]:
    """Where each pair lies in the base. If a kernel's steps in a leg are not all paired, they are one place."""
    start = pick(since, pairs.base)
    end = pick(until, pairs.base)
    groups, group = factorize(pairs.leg, kernel)
    is_uneven = marked(len(groups), group[(pairs.base == MISSING) | (pairs.new == MISSING)])[group]
    return (
        np.where(is_uneven, min_by(group, start, len(groups))[group], start),
        np.where(is_uneven, max_by(group, end, len(groups))[group], end),
    )


def _or_zero(times: Ints, row: Ints) -> Ints:
    return np.where(row >= 0, times[row], 0)


def _leg_bounds(base: Course, legs: Legs) -> tuple[Ints, Ints]:
    lasts = sum_by(legs.of_base, step_times(base), len(legs.change))
    end = np.cumsum(lasts)
    return end - lasts, end


def _time_of_closing_task(base: Course, legs: Legs) -> Ints:
    """Each leg but the last ends with a task of both paths. What only the new path has comes before that task."""
    size = len(legs.change)
    task = base.task[base.path]
    closing_task = pick(task, max_by(legs.of_base, np.arange(len(task)), size))
    closes = (task == closing_task[legs.of_base]) & (legs.of_base < size - 1)
    return sum_by(legs.of_base[closes], step_times(base)[closes], size)


def _fit_to_legs(change: Ints, leg: Ints, leg_change: Ints) -> tuple[Floats, Ints]:
    """The changes as far as they reached the end of their leg, and what they leave unexplained of each leg.

    A kernel that grows by 15 us where it had 5 us of slack costs 10 us, so changes that overshoot are scaled down.
    """
    size = len(leg_change)
    direction = np.where(leg_change >= 0, 1, -1)
    overshoot = (sum_by(leg, change, size) - leg_change) * direction
    pushes = change * direction[leg] > 0
    pushed = sum_by(leg[pushes], abs(change[pushes]), size)
    kept = 1 - np.maximum(overshoot, 0) / np.maximum(pushed, 1)
    return np.where(pushes, change * kept[leg], change), np.maximum(-overshoot, 0) * direction


def _changed_cause(base: Course, new: Course, pairs: RowPairs, waited: Ints) -> Ints:
    """The cause that moved most in the direction of each wait, if both runs tell their causes."""
    before = np.where(pairs.base[:, None] >= 0, base.wait_by_cause[pairs.base], 0)
    after = np.where(pairs.new[:, None] >= 0, new.wait_by_cause[pairs.new], 0)
    moved = (after - before) * np.sign(waited)[:, None]
    is_known = (moved[:, _UNATTRIBUTED] == 0) & (moved.max(axis=1) > 0)
    return np.where(is_known, moved.argmax(axis=1), MISSING)


def _main_detour(base: Course, new: Course, legs: Legs) -> Ints:
    """For each leg, the kernel of which the longer path holds most beyond what the shorter one does."""
    leg = np.concatenate([legs.of_base, legs.of_new])
    kernel = np.concatenate([base.kernel[base.path], new.kernel[new.path]])
    gained = np.concatenate([-step_times(base), step_times(new)])
    sample, group = factorize(leg, kernel)
    surplus = sum_by(group, np.where(legs.change[leg] >= 0, gained, -gained), len(sample))
    return pick(kernel[sample], argmax_by(leg[sample], surplus, len(legs.change)))
