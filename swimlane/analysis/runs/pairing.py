"""Which step of one run's path answers to which row of another run.

Tasks that lie on both paths cut them into legs, and the legs' changes add up to the change in makespan:

    base   a --- b --------- d --- e        legs: [a]  [b d]  [e]
    new    a --- c ------------- d --- e          [a]  [c d]  [e]

Where a leg takes another way, it would be false to say that b lost its time and c gained as much: both ran in both
runs. So the steps of the run in which the leg is longer are held against their twins, wherever those are.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.runs.course import Course
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    factorize,
    lookup,
    max_by,
    missing,
    order_by,
    pick,
    place_in_run,
    run_starts,
    sum_by,
)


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


def pair_paths(base: Course, new: Course) -> tuple[Legs, RowPairs]:
    """The two courses must number their kernels alike."""
    twin_in_new = _twins(base, new)
    twin_in_base = _twins(new, base)
    legs = _legs(base, new, twin_in_base)
    base_group, new_group = _groups(base, new, legs)
    groups = len(base_group) + len(new_group)
    same_steps = np.bincount(base_group, minlength=groups) == np.bincount(new_group, minlength=groups)
    base_detours = ~same_steps[base_group] & (twin_in_new[base.path] >= 0)
    new_detours = ~same_steps[new_group] & (twin_in_base[new.path] >= 0)

    opposite = _step_for_step(base_group, new_group)
    base_in_order = ~base_detours
    new_surplus = ~new_detours & (_step_for_step(new_group, base_group) == MISSING)
    base_longer = base_detours & (legs.change[legs.of_base] < 0)
    new_longer = new_detours & (legs.change[legs.of_new] >= 0)
    parts = [
        RowPairs(base.path[base_in_order], pick(new.path, opposite[base_in_order]), legs.of_base[base_in_order]),
        RowPairs(missing(int(new_surplus.sum())), new.path[new_surplus], legs.of_new[new_surplus]),
        RowPairs(base.path[base_longer], twin_in_new[base.path[base_longer]], legs.of_base[base_longer]),
        RowPairs(twin_in_base[new.path[new_longer]], new.path[new_longer], legs.of_new[new_longer]),
    ]
    return legs, RowPairs(
        base=np.concatenate([part.base for part in parts]),
        new=np.concatenate([part.new for part in parts]),
        leg=np.concatenate([part.leg for part in parts]),
    )


def step_times(course: Course) -> Ints:
    return course.wait[course.path] + course.length[course.path]


def _twins(course: Course, other: Course) -> Ints:
    """Each row in the other run, if its kernel has as many tasks and rows there. Ids shift; their order does not."""
    rows, tasks = _kernel_sizes(course)
    other_rows, other_tasks = _kernel_sizes(other)
    alike = (rows == other_rows) & (tasks == other_tasks)
    order = order_by(course.kernel, course.task)
    other_order = order_by(other.kernel, other.task)
    twin = missing(len(order))
    twin[order[alike[course.kernel[order]]]] = other_order[alike[other.kernel[other_order]]]
    return twin


def _kernel_sizes(course: Course) -> tuple[Ints, Ints]:
    size = len(course.kernel_names)
    one_row_a_task, _ = factorize(course.kernel, course.task)
    return np.bincount(course.kernel, minlength=size), np.bincount(course.kernel[one_row_a_task], minlength=size)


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
