"""Join the records of one launch with the graph: number the tasks, and resolve ids, kernels and kinds."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent, RecordsContent, merge_repeated_edges
from swimlane.loaders.task_kinds import graph_parents, task_kinds, with_marker_tasks
from swimlane.model.columns import Ids, Ints, distinct, factorize, fill_missing, lookup, max_by, pick
from swimlane.model.ids import NO_TASK
from swimlane.model.launch import Launch, Setting
from swimlane.model.tables import AIC, AIV, Edges, Rows, Tasks


def link(
    content: RecordsContent, graph: GraphContent, names: Mapping[int, str], number: int, epoch: int | None
) -> Launch:
    rows, phases, steps = content.rows, content.phases, content.steps
    usable = (rows.start >= 0) & (rows.end >= rows.start) & (rows.task_id != NO_TASK)
    mentioned = [rows.task_id, phases.task_id, steps.task_id, graph.listed, graph.pred, graph.succ]
    ids = distinct(np.concatenate([column[column != NO_TASK] for column in mentioned]))

    tasks = _tasks(ids, graph)
    rows = _with_kernels(replace(rows, task=lookup(ids, rows.task_id)), tasks, content.setting)
    steps = replace(steps, task=lookup(ids, steps.task_id))
    phases = with_marker_tasks(replace(phases, task=lookup(ids, phases.task_id)), tasks, rows)
    edges = _edges(ids, graph)
    tasks = replace(tasks, parent=graph_parents(tasks, phases, content.setting.id_layout))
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
        tasks=replace(tasks, kind=task_kinds(tasks, rows, phases, steps, edges)),
        edges=edges,
        graph_source=graph.source,
        graph_is_complete=graph.is_complete,
        kernel_names=names,
    )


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
