"""The change in makespan between two runs, split among the steps of their paths.

Tasks that lie on both paths cut them into legs, and the legs' changes add up to the change in makespan:

    base   a --- b --------- d --- e        legs: [a]  [b d]  [e]
    new    a --- c ------------- d --- e          [a]  [c d]  [e]

Where a leg takes another way, it would be false to say that b lost its time and c gained as much: both ran in both
runs. So the steps of the run in which the leg is longer are held against their twins, wherever those are.
"""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.course import Course, twins
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.model.columns import (
    MISSING,
    Floats,
    Ints,
    Mask,
    argmax_by,
    factorize,
    fill_missing,
    marked,
    match,
    max_by,
    min_by,
    missing,
    order_by,
    pick,
    sum_by,
    turns,
)
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.tables import Table

ShiftKind = Literal["kernel", "wait", "path"]
KINDS: tuple[ShiftKind, ...] = ("kernel", "wait", "path")

_UNATTRIBUTED = list(CAUSES).index("unattributed")


class Pieces(Table, frozen=True, eq=False, kw_only=True):
    """Parts of a change, in nanoseconds, each with its stretch on the clock of the base's course."""

    kind: Ints  # an index into `KINDS`
    kernel: Ints
    cause: Ints  # an index into `CAUSES`, for a wait whose cause is known
    start: Ints
    end: Ints
    change: Floats


class _Legs(Struct, frozen=True, eq=False):
    """The leg of each step of the two paths, and by how much each leg is longer in the new run."""

    of_base: Ints
    of_new: Ints
    change: Ints


class _RowPairs(Struct, frozen=True, eq=False):
    """A row is `MISSING` where the other run's step has no counterpart."""

    base: Ints
    new: Ints
    leg: Ints


class _Pairing(Struct, frozen=True, eq=False):
    legs: _Legs
    of_lengths: _RowPairs
    of_waits: _RowPairs


class _Steps(Struct, frozen=True, eq=False):
    """The steps of one path."""

    row: Ints
    leg: Ints
    twin: Ints  # the same row in the other run
    opposite: Ints  # for the n-th step of a kernel in a leg, the row of the n-th on the other path
    here: Ints  # how many steps its kernel has in its leg,
    there: Ints  # and how many on the other path
    is_longer: Mask  # whether its leg is the longer of the two


def attribute_change(base: Course, new: Course) -> Pieces:
    """The pieces add up to the new makespan less the base's. The two courses must number their kernels alike."""
    pairing = _pair_paths(base, new)
    legs = pairing.legs
    leg_start, leg_end = _leg_bounds(base, legs)
    paths_meet = leg_end - _time_of_closing_task(base, legs)

    def differences(kind: ShiftKind, pairs: _RowPairs, since: Ints, before: Ints, after: Ints) -> Pieces:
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
    steps = Pieces.joined([lengths, waits])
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
    return Pieces.joined([replace(steps, change=reached_end), detours])


def _places(pairs: _RowPairs, kernel: Ints, since: Ints, until: Ints) -> tuple[Ints, Ints]:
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


def _leg_bounds(base: Course, legs: _Legs) -> tuple[Ints, Ints]:
    lasts = sum_by(legs.of_base, _step_times(base), len(legs.change))
    end = np.cumsum(lasts)
    return end - lasts, end


def _time_of_closing_task(base: Course, legs: _Legs) -> Ints:
    """Each leg but the last ends with a task of both paths. What only the new path has comes before that task."""
    size = len(legs.change)
    task = base.task[base.path]
    closing_task = pick(task, max_by(legs.of_base, np.arange(len(task)), size))
    closes = (task == closing_task[legs.of_base]) & (legs.of_base < size - 1)
    return sum_by(legs.of_base[closes], _step_times(base)[closes], size)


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


def _changed_cause(base: Course, new: Course, pairs: _RowPairs, waited: Ints) -> Ints:
    """The cause that moved most in the direction of each wait, if both runs tell their causes."""
    before = np.where(pairs.base[:, None] >= 0, base.wait_by_cause[pairs.base], 0)
    after = np.where(pairs.new[:, None] >= 0, new.wait_by_cause[pairs.new], 0)
    moved = (after - before) * np.sign(waited)[:, None]
    is_known = (moved[:, _UNATTRIBUTED] == 0) & (moved.max(axis=1) > 0)
    return np.where(is_known, moved.argmax(axis=1), MISSING)


def _main_detour(base: Course, new: Course, legs: _Legs) -> Ints:
    """For each leg, the kernel of which the longer path holds most beyond what the shorter one does."""
    leg = np.concatenate([legs.of_base, legs.of_new])
    kernel = np.concatenate([base.kernel[base.path], new.kernel[new.path]])
    gained = np.concatenate([-_step_times(base), _step_times(new)])
    sample, group = factorize(leg, kernel)
    surplus = sum_by(group, np.where(legs.change[leg] >= 0, gained, -gained), len(sample))
    return pick(kernel[sample], argmax_by(leg[sample], surplus, len(legs.change)))


def _pair_paths(base: Course, new: Course) -> _Pairing:
    """The two courses must number their kernels alike."""
    twin_in_base = twins(new, base)
    legs = _legs(base, new, twin_in_base)
    base_group, new_group = _groups(base, new, legs)
    base_sizes = np.bincount(base_group, minlength=len(base_group) + len(new_group))
    new_sizes = np.bincount(new_group, minlength=len(base_sizes))
    old = _Steps(
        row=base.path,
        leg=legs.of_base,
        twin=twins(base, new)[base.path],
        opposite=pick(new.path, _step_for_step(base_group, new_group)),
        here=base_sizes[base_group],
        there=new_sizes[base_group],
        is_longer=legs.change[legs.of_base] < 0,
    )
    now = _Steps(
        row=new.path,
        leg=legs.of_new,
        twin=twin_in_base[new.path],
        opposite=pick(base.path, _step_for_step(new_group, base_group)),
        here=new_sizes[new_group],
        there=base_sizes[new_group],
        is_longer=legs.change[legs.of_new] >= 0,
    )
    # One wave more on the path does not make a kernel slower. But a wide task's stagger is the same wait, whether
    # the path passes one of its rows or three.
    return _Pairing(
        legs,
        of_lengths=_pairs(
            old, now, (old.here != old.there) | _is_unknown(base), (now.here != now.there) | _is_unknown(new)
        ),
        of_waits=_pairs(old, now, old.there == 0, now.there == 0),
    )


def _is_unknown(course: Course) -> Mask:
    """The steps without a kernel's name, of which any two may be different kernels."""
    is_unknown: Mask = np.array([name == UNKNOWN_KERNEL for name in course.kernel_names])[course.kernel[course.path]]
    return is_unknown


def _pairs(base: _Steps, new: _Steps, base_strays: Mask, new_strays: Mask) -> _RowPairs:
    """Steps that stray from the other path go with their twins, if they have any; the others go step for step."""
    base_by_twin = base_strays & (base.twin >= 0)
    new_by_twin = new_strays & (new.twin >= 0)
    from_base = ~base_by_twin | base.is_longer
    from_new = np.where(new_by_twin, new.is_longer, new.opposite == MISSING)
    return _RowPairs(
        base=np.concatenate([base.row[from_base], np.where(new_by_twin, new.twin, MISSING)[from_new]]),
        new=np.concatenate([np.where(base_by_twin, base.twin, base.opposite)[from_base], new.row[from_new]]),
        leg=np.concatenate([base.leg[from_base], new.leg[from_new]]),
    )


def _step_times(course: Course) -> Ints:
    return course.wait[course.path] + course.length[course.path]


def _legs(base: Course, new: Course, twin_in_base: Ints) -> _Legs:
    """A leg ends where both paths leave the same task."""
    tasks = int(base.task.max()) + 1
    new_task = pick(base.task, twin_in_base[new.path])
    known = np.flatnonzero(new_task >= 0)
    base_leaves = max_by(base.task[base.path], np.arange(len(base.path)), tasks)
    new_leaves = max_by(new_task[known], known, tasks)
    shared = np.flatnonzero((base_leaves >= 0) & (new_leaves >= 0))
    shared = shared[order_by(base_leaves[shared])]
    shared = shared[_crosses_none(new_leaves[shared])]
    of_base = np.searchsorted(base_leaves[shared], np.arange(len(base.path)))
    of_new = np.searchsorted(new_leaves[shared], np.arange(len(new.path)))
    size = len(shared) + 1
    return _Legs(of_base, of_new, sum_by(of_new, _step_times(new), size) - sum_by(of_base, _step_times(base), size))


def _crosses_none(places: Ints) -> Mask:
    """The entries that are larger than all before them and smaller than all after them."""
    is_in_order: Mask = np.maximum.accumulate(places) == np.minimum.accumulate(places[::-1])[::-1]
    return is_in_order


def _groups(base: Course, new: Course, legs: _Legs) -> list[Ints]:
    """For the steps of each path, a number that those of one kernel in one leg share."""
    leg = np.concatenate([legs.of_base, legs.of_new])
    kernel = np.concatenate([base.kernel[base.path], new.kernel[new.path]])
    return np.split(factorize(leg, kernel)[1], [len(base.path)])


def _step_for_step(group: Ints, other_group: Ints) -> Ints:
    """For the n-th step of each group, the n-th of that group on the other path."""
    return match((group, turns(group)), (other_group, turns(other_group)))
