"""Which step of one run's path answers to which row of another run.

Tasks that lie on both paths cut them into legs, and the legs' changes add up to the change in makespan:

    base   a --- b --------- d --- e        legs: [a]  [b d]  [e]
    new    a --- c ------------- d --- e          [a]  [c d]  [e]

Where a leg takes another way, it would be false to say that b lost its time and c gained as much: both ran in both
runs. So the steps of the run in which the leg is longer are held against their twins, wherever those are.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.comparison.course import Course, twins
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    factorize,
    lookup,
    max_by,
    order_by,
    pick,
    place_in_run,
    run_starts,
    sum_by,
)
from swimlane.model.names import UNKNOWN_KERNEL


class Legs(Struct, frozen=True, eq=False):
    """The leg of each step of the two paths, and by how much each leg is longer in the new run."""

    of_base: Ints
    of_new: Ints
    change: Ints


class RowPairs(Struct, frozen=True, eq=False):
    """A row is `MISSING` where the other run's step has no counterpart."""

    base: Ints
    new: Ints
    leg: Ints


class Pairing(Struct, frozen=True, eq=False):
    legs: Legs
    of_lengths: RowPairs
    of_waits: RowPairs


class _Steps(Struct, frozen=True, eq=False):
    """The steps of one path."""

    row: Ints
    leg: Ints
    twin: Ints  # the same row in the other run
    opposite: Ints  # for the n-th step of a kernel in a leg, the row of the n-th on the other path
    here: Ints  # how many steps its kernel has in its leg,
    there: Ints  # and how many on the other path
    is_longer: Mask  # whether its leg is the longer of the two


def pair_paths(base: Course, new: Course) -> Pairing:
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
    return Pairing(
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


def _pairs(base: _Steps, new: _Steps, base_strays: Mask, new_strays: Mask) -> RowPairs:
    """Steps that stray from the other path go with their twins, if they have any; the others go step for step."""
    base_by_twin = base_strays & (base.twin >= 0)
    new_by_twin = new_strays & (new.twin >= 0)
    from_base = ~base_by_twin | base.is_longer
    from_new = np.where(new_by_twin, new.is_longer, new.opposite == MISSING)
    return RowPairs(
        base=np.concatenate([base.row[from_base], np.where(new_by_twin, new.twin, MISSING)[from_new]]),
        new=np.concatenate([np.where(base_by_twin, base.twin, base.opposite)[from_base], new.row[from_new]]),
        leg=np.concatenate([base.leg[from_base], new.leg[from_new]]),
    )


def step_times(course: Course) -> Ints:
    return course.wait[course.path] + course.length[course.path]


def _legs(base: Course, new: Course, twin_in_base: Ints) -> Legs:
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
    return Legs(of_base, of_new, sum_by(of_new, step_times(new), size) - sum_by(of_base, step_times(base), size))


def _crosses_none(places: Ints) -> Mask:
    """The entries that are larger than all before them and smaller than all after them."""
    is_in_order: Mask = np.maximum.accumulate(places) == np.minimum.accumulate(places[::-1])[::-1]
    return is_in_order


def _groups(base: Course, new: Course, legs: Legs) -> list[Ints]:
    """For the steps of each path, a number that those of one kernel in one leg share."""
    leg = np.concatenate([legs.of_base, legs.of_new])
    kernel = np.concatenate([base.kernel[base.path], new.kernel[new.path]])
    return np.split(factorize(leg, kernel)[1], [len(base.path)])


def _step_for_step(group: Ints, other_group: Ints) -> Ints:
    """For the n-th step of each group, the n-th of that group on the other path."""
    stride = len(group) + len(other_group)

    def keys(groups: Ints) -> Ints:
        order = order_by(groups)
        place = np.empty_like(groups)
        place[order] = place_in_run(run_starts(groups[order]))
        return groups * stride + place

    other_keys = keys(other_group)
    by_key = order_by(other_keys)
    return pick(by_key, lookup(other_keys[by_key], keys(group)))
