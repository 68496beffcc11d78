"""What kind each task is. A task without a row is labelled only on evidence."""

import numpy as np
from msgspec.structs import replace

from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, Mask, distinct, lookup, marked, max_by, pick
from swimlane.model.ids import IdLayout, high_bits, low_bits
from swimlane.model.tables import AIC, Edges, Phases, Rows, Steps, TaskKind, Tasks

_NODE_INDEX_BITS = 10


def with_marker_tasks(phases: Phases, tasks: Tasks, rows: Rows) -> Phases:
    """Early `dummy_task` markers hold only the low half of an id; find the one task that fits."""
    old = np.flatnonzero(phases.is_kind(phase_kinds.DUMMY_TASK) & (phases.task < 0))
    if not len(old):
        return phases
    could_be_dummy = ~marked(len(tasks), rows.task) & (tasks.kernel_ids < 0).all(axis=1)
    if (tasks.listed_at >= 0).any():
        could_be_dummy &= tasks.listed_at >= 0
    candidates = np.flatnonzero(could_be_dummy)
    locals_ = distinct(low_bits(tasks.id[candidates]))
    group = lookup(locals_, low_bits(tasks.id[candidates]))
    only = np.where(np.bincount(group, minlength=len(locals_)) == 1, max_by(group, candidates, len(locals_)), MISSING)
    task = phases.task.copy()
    task[old] = pick(only, lookup(locals_, phases.tasks_processed[old]))
    return replace(phases, task=task)


def graph_parents(tasks: Tasks, phases: Phases, layout: IdLayout) -> Ints:
    """The outer task of each node of a recorded sub-graph."""
    high = high_bits(tasks.id)
    if layout is IdLayout.GRAPHS:
        return np.where(high >> 30 == 1, lookup(tasks.id, (high & 0xF_FFFF).astype(np.uint64)), MISSING)
    # Ring 1 is an ordinary ring unless a graph_prepare record names the outer task.
    prepared = marked(len(tasks), phases.task[phases.is_kind(phase_kinds.GRAPH_PREPARE)])
    outer = lookup(tasks.id, (low_bits(tasks.id) >> _NODE_INDEX_BITS).astype(np.uint64))
    return np.where((high == 1) & (outer >= 0) & prepared[outer], outer, MISSING)


def task_kinds(tasks: Tasks, rows: Rows, phases: Phases, steps: Steps, edges: Edges) -> Ints:
    size = len(tasks)

    def has(table: Phases | Steps, *kinds: str) -> Mask:
        return marked(size, table.task[table.is_kind(*kinds)])

    known = rows.task >= 0
    on_aic = np.bincount(rows.task[known & (rows.core_type == AIC)], minlength=size)
    on_aiv = np.bincount(rows.task[known & (rows.core_type != AIC)], minlength=size)
    ran = on_aic + on_aiv > 0
    slots = (tasks.kernel_ids >= 0).sum(axis=1)
    mix = ((on_aic > 0) & (on_aiv > 0)) | (slots > 1)
    most_rows_of_a_block = np.where(slots > 0, slots, np.where(mix, 3, 1))
    spmd = np.where(tasks.block_num > 0, tasks.block_num > 1, on_aic + on_aiv > most_rows_of_a_block)

    listed = tasks.listed_at >= 0
    # An absence from the task list is evidence only if the list has all that ran.
    list_is_whole = bool(listed.any() and (listed | (tasks.parent >= 0))[ran].all())
    unlisted_producer = ~listed & listed.any() & marked(size, edges.pred[listed[edges.succ]])
    skips_lookup = (
        has(steps, phase_kinds.ALLOC)
        & has(steps, phase_kinds.FANIN)
        & ~has(steps, phase_kinds.LOOKUP, phase_kinds.INSERT)
    )
    submitted = marked(size, steps.task)
    alloc = (
        unlisted_producer
        | (submitted & ~listed & list_is_whole)
        | (skips_lookup & steps.is_kind(phase_kinds.LOOKUP).any())
    )

    kinds = [
        (ran & mix & spmd, TaskKind.SPMD_MIX),
        (ran & spmd, TaskKind.SPMD),
        (ran & mix, TaskKind.MIX),
        (ran, TaskKind.PLAIN),
        (has(phases, phase_kinds.GRAPH_PREPARE) | marked(size, tasks.parent), TaskKind.GRAPH),
        (has(phases, phase_kinds.PREDICATED_SKIP), TaskKind.PREDICATED_OFF),
        (has(phases, phase_kinds.DUMMY_TASK) | (tasks.has_kernel_ids & (slots == 0) & list_is_whole), TaskKind.DUMMY),
        (alloc & ~listed, TaskKind.ALLOC),
    ]
    return np.select([mask for mask, _ in kinds], [int(kind) for _, kind in kinds], int(TaskKind.UNTIMED))
