"""Join the records of each launch with the graph: number the tasks, and resolve ids, kernels and kinds."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent, RecordsContent, merge_repeated_edges
from swimlane.loaders.submission_order import submission_places
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ids,
    Ints,
    Mask,
    distinct,
    factorize,
    fill_missing,
    lookup,
    marked,
    max_by,
    min_by,
    pick,
)
from swimlane.model.ids import NO_TASK, IdLayout, high_bits, low_bits
from swimlane.model.launch import Launch, Setting
from swimlane.model.tables import AIC, AIV, Edges, Phases, Rows, Steps, TaskKind, Tasks

_NODE_INDEX_BITS = 10  # the low bits of a node's id; those above them are its outer task's


class LinkedGraph:
    """A graph with its tasks numbered. Launches that mention the same tasks share these numbers and the edges."""

    def __init__(self, content: GraphContent) -> None:
        self.content = content
        self._own_ids = distinct(np.concatenate([content.listed, content.pred, content.succ]))
        self._last: tuple[Tasks, Edges] | None = None

    def with_tasks(self, recorded: Ids) -> tuple[Tasks, Edges]:
        ids = distinct(np.concatenate([self._own_ids, recorded]))
        ids = ids[ids != NO_TASK]
        if self._last is None or not np.array_equal(ids, self._last[0].id):
            self._last = _tasks(ids, self.content), _edges(ids, self.content)
        return self._last


def link(
    content: RecordsContent, graph: LinkedGraph, names: Mapping[int, str], number: int, epoch: int | None
) -> Launch:
    rows, phases, steps = content.rows, content.phases, content.steps
    usable = (rows.start >= 0) & (rows.end >= rows.start) & (rows.task_id != NO_TASK)
    tasks, edges = graph.with_tasks(recorded_tasks(content))
    ids = tasks.id
    rows = _with_kernels(replace(rows, task=lookup(ids, rows.task_id)), tasks, content.setting)
    steps = replace(steps, task=lookup(ids, steps.task_id))
    phases = _with_marker_tasks(replace(phases, task=lookup(ids, phases.task_id)), tasks, rows)
    listed_at = np.where(tasks.listed_at >= 0, submission_places(ids, rows, steps, edges), MISSING)
    tasks = replace(tasks, listed_at=listed_at, parent=_graph_parents(tasks, phases, content.setting.id_layout))
    return Launch(
        setting=content.setting,
        number=number,
        epoch=epoch,
        rows=rows if usable.all() else rows.take(usable),
        damaged_rows=rows.take(~usable),
        phases=phases,
        steps=steps,
        uploads=content.uploads,
        lifecycle=content.lifecycle,
        tasks=replace(tasks, kind=_task_kinds(tasks, rows, phases, steps, edges)),
        edges=edges,
        graph_source=graph.content.source,
        graph_is_complete=graph.content.is_complete,
        kernel_names=names,
    )


def recorded_tasks(content: RecordsContent) -> Ids:
    return distinct(np.concatenate([content.rows.task_id, content.phases.task_id, content.steps.task_id]))


def _tasks(ids: Ids, graph: GraphContent) -> Tasks:
    known = np.flatnonzero(graph.listed != NO_TASK)
    listed_at = max_by(lookup(ids, graph.listed[known]), known, len(ids))
    return Tasks.of(
        len(ids),
        id=ids,
        listed_at=listed_at,
        kernel_ids=np.stack([pick(slot, listed_at) for slot in graph.kernel_ids.T], axis=1),
        has_kernel_ids=pick(graph.has_kernel_ids.astype(np.int64), listed_at) > 0,
        block_num=pick(graph.block_num, listed_at),
        early_dispatch=pick(graph.early_dispatch, listed_at),
    )


def _with_kernels(rows: Rows, tasks: Tasks, setting: Setting) -> Rows:
    """Give a row without a kernel id the one that its task runs on that core.

    A task with two AIV kernels runs the first on the first AIV core of a cluster, and the second on the next.
    """
    aic, aiv0, aiv1 = (pick(slot, rows.task) for slot in tasks.kernel_ids.T)
    on_aiv = fill_missing(aiv0, aiv1)
    has_two = (rows.core_type != AIC) & (aiv0 >= 0) & (aiv1 >= 0)
    first_aiv = _first_aiv_core(setting, distinct(rows.core_id[has_two]))
    if first_aiv is not None:
        on_aiv = np.where(has_two & ((rows.core_id - first_aiv) % 2 == 1), aiv1, on_aiv)
    return replace(rows, func_id=fill_missing(rows.func_id, np.where(rows.core_type == AIC, aic, on_aiv)))


def _first_aiv_core(setting: Setting, paired_cores: Ints) -> int | None:
    """The first AIV core of some cluster. If the file lists no cores, those that ran in pairs can tell."""
    if AIV in setting.core_types:
        return setting.core_types.index(AIV)
    if len(paired_cores) and np.array_equal(paired_cores[0::2] + 1, paired_cores[1::2]):
        return int(paired_cores[0])
    return None


def _edges(ids: Ids, graph: GraphContent) -> Edges:
    real = (graph.pred != NO_TASK) & (graph.succ != NO_TASK)
    pred, succ = lookup(ids, graph.pred[real]), lookup(ids, graph.succ[real])
    sample, pair = factorize(pred, succ)
    sources, orders = merge_repeated_edges(pair, len(sample), graph.edge_sources[real], graph.orders[real])
    return Edges(pred=pred[sample], succ=succ[sample], sources=sources, orders=orders)


def _with_marker_tasks(phases: Phases, tasks: Tasks, rows: Rows) -> Phases:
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


def _graph_parents(tasks: Tasks, phases: Phases, layout: IdLayout) -> Ints:
    """The outer task of each node of a recorded sub-graph."""
    high = high_bits(tasks.id)
    if layout is IdLayout.GRAPHS:
        return np.where(high >> 30 == 1, lookup(tasks.id, (high & 0xF_FFFF).astype(np.uint64)), MISSING)
    # Ring 1 is an ordinary ring unless a graph_prepare record names the outer task.
    prepared = marked(len(tasks), phases.task[phases.is_kind(phase_kinds.GRAPH_PREPARE)])
    outer = lookup(tasks.id, (low_bits(tasks.id) >> _NODE_INDEX_BITS).astype(np.uint64))
    return np.where((high == 1) & (outer >= 0) & prepared[outer], outer, MISSING)


def _run_two_kernels(tasks: Tasks, rows: Rows) -> Mask:
    """The tasks of which only the rows tell that."""
    telling = (rows.func_id >= 0) & (pick(tasks.has_kernel_ids.astype(np.int64), rows.task) == 0)
    task, kernel = rows.task[telling], rows.func_id[telling]
    return min_by(task, kernel, len(tasks)) < max_by(task, kernel, len(tasks))


def _task_kinds(tasks: Tasks, rows: Rows, phases: Phases, steps: Steps, edges: Edges) -> Ints:
    """A task without a row is labelled only on evidence."""
    size = len(tasks)

    def has(table: Phases | Steps, *kinds: str) -> Mask:
        return marked(size, table.task[table.is_kind(*kinds)])

    known = rows.task >= 0
    on_aic = np.bincount(rows.task[known & (rows.core_type == AIC)], minlength=size)
    on_aiv = np.bincount(rows.task[known & (rows.core_type != AIC)], minlength=size)
    ran = on_aic + on_aiv > 0
    slots = (tasks.kernel_ids >= 0).sum(axis=1)
    mix = ((on_aic > 0) & (on_aiv > 0)) | (slots > 1) | _run_two_kernels(tasks, rows)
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
