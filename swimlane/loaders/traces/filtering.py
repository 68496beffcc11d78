"""Signs that a trace shows only a part of its run, for traces that do not say so themselves."""

from collections.abc import Iterator

import numpy as np

from swimlane.loaders.content import GraphContent, RecordsContent
from swimlane.loaders.traces.groups import ChipGroups, Points
from swimlane.loaders.traces.labels import Labels, task_ids
from swimlane.loaders.traces.rows import is_kernel
from swimlane.model import phase_kinds
from swimlane.model.columns import count, distinct, lookup, max_before, order_by, run_starts
from swimlane.model.ids import NO_TASK, IdLayout, high_bits, low_bits
from swimlane.model.tables import Rows


def signs_of_filtering(chip: ChipGroups, content: RecordsContent, graph: GraphContent, labels: Labels) -> Iterator[str]:
    cores, bars = chip.cores.slices, chip.bars.slices
    rows = content.rows
    # Each of these is a task with a row.
    timed = [
        labels.ids_in(cores, "waited_for"),
        labels.ids_in(chip.path.slices, "before"),
        task_ids(bars)[is_kernel(bars)],
    ]
    named = distinct(np.concatenate(timed))
    if absent := count((named != NO_TASK) & (lookup(distinct(rows.task_id), named) < 0)):
        yield f"{absent:,} of the tasks that it names have no kernel slice"
    if chip.is_from_runtime:
        numbered = max(int(cores["id"][is_kernel(cores)].max(initial=0)) + 1, len(bars))
        if numbered > len(rows):
            yield f"it has {len(rows):,} of at least {numbered:,} kernel slices"
    else:
        counted = _area(chip.cores.busy_aic) + _area(chip.cores.busy_aiv)
        if counted and counted != _busy_ns(rows):
            yield "its kernel slices do not add up to its counters of busy cores"
    if share := _share_of_ids_unseen(content, graph):
        yield f"{share:.0%} of the task numbers in its range appear nowhere"


def _share_of_ids_unseen(content: RecordsContent, graph: GraphContent) -> float:
    """A ring numbers its tasks one by one. 0 where tasks without rows could explain the gaps."""
    has_sub_graphs = content.setting.id_layout is IdLayout.GRAPHS or content.setting.host_orchestrated
    ids = distinct(np.concatenate([content.rows.task_id, content.steps.task_id, graph.pred, graph.succ]))
    ids = ids[ids != NO_TASK]
    unseen = int((np.diff(low_bits(ids)) - 1)[np.diff(high_bits(ids)) == 0].sum())
    if has_sub_graphs or content.phases.is_kind(phase_kinds.GRAPH_PREPARE).any() or unseen <= len(ids):
        return 0
    return unseen / (unseen + len(ids))


def _area(counter: Points) -> int:
    _, time, value = counter.columns()
    order = order_by(time)
    return int((np.diff(time[order]) * value[order][:-1]).sum())


def _busy_ns(rows: Rows) -> int:
    """As in the counters, a core is never busy twice at once."""
    rows = rows.take((rows.start >= 0) & (rows.end >= rows.start) & (rows.task_id != NO_TASK))
    rows = rows.take(order_by(rows.core_type, rows.core_id, rows.start))
    core_free = max_before(run_starts(rows.core_type, rows.core_id), rows.end)
    return int((rows.end - np.clip(core_free, rows.start, rows.end)).sum())
