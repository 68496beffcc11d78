"""What a trace lacks of its run: by its nature, by its own notes, or by the signs that filtering leaves."""

from collections.abc import Iterable, Iterator

import numpy as np

from swimlane.loaders.content import GraphContent, RecordsContent
from swimlane.loaders.traces.groups import ChipGroups, Points, TraceContent
from swimlane.loaders.traces.tables import PHASE_LANES, Labels, is_kernel, is_setup, task_ids
from swimlane.model import phase_kinds
from swimlane.model.columns import count, distinct, factorize, lookup, max_before, max_by, order_by, run_starts
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import NO_TASK, IdLayout, high_bits, low_bits
from swimlane.model.tables import Rows
from swimlane.model.trace_notes import ChipNotes

_REPEATS_THE_EPOCHS = "Kernel Launches"  # a group of torch mode


def limits(chip: ChipGroups, notes: ChipNotes | None, *, states_graph: bool) -> list[Finding]:
    unknown = ["how deep the ready queues were", "which tensor makes an edge"]
    if not states_graph:
        unknown.append("whether an edge only retains a buffer")
        if notes is None or notes.early_dispatch is None:
            unknown.append("which tasks allow early dispatch")
    if notes is None:
        unknown = ["which cores stood idle throughout", "whether its capture lacked records or edges", *unknown]
    if chip.is_from_runtime:
        unknown.append("the phases that its converter left out")
    message = f"This is a finished trace, which cannot tell {', '.join(unknown[:-1])}, or {unknown[-1]}."
    return make_finding(FindingKind.FINISHED_TRACE, message)


def unread(trace: TraceContent) -> list[Finding]:
    """What the runtime's converter drew, and no figure uses. It may be of a form later than this reader."""
    places = [name for name in trace.other_groups if name != _REPEATS_THE_EPOCHS]
    for chip in trace.chips:
        lanes, drawn = chip.phases.slices.lane_names, distinct(chip.phases.slices["tid"]).tolist()
        places += [name for tid in drawn if not (name := lanes.get(tid, "")).startswith(PHASE_LANES)]
    message = "The trace has groups or scheduler lanes that are not read. Open it in ui.perfetto.dev to see them."
    return make_finding(FindingKind.UNKNOWN_KEYS, message, len(places), (f"`{name:.40}`" for name in places))


def partial(signs: Iterable[str]) -> list[Finding]:
    reasons = "; ".join(signs)
    message = (
        f"The trace shows only a part of its run ({reasons}), and the figures are those of that part. "
        "For the whole, give the records file."
    )
    return make_finding(FindingKind.PARTIAL_TRACE, message, bool(reasons))


def left_out(chip: ChipGroups, content: RecordsContent, notes: ChipNotes) -> Iterator[str]:
    """What the notes count, and the trace does not show."""
    counts = (
        ("rows", len(content.rows), notes.rows),
        ("scheduler phases", len(content.phases), notes.phases),
        ("orchestrator records", len(content.steps), notes.steps),
    )
    for what, shown, stated in counts:
        if shown < (stated or 0):
            yield f"it has {shown:,} of {stated:,} {what}"
    if notes.steps is None:
        yield from _views_left_out(chip, content)


def signs_of_filtering(chip: ChipGroups, content: RecordsContent, graph: GraphContent, labels: Labels) -> Iterator[str]:
    """For a trace without notes. A window that was cut where nothing ran, from a run without a graph, shows none."""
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
        if (drawn := max(_kernels_numbered(chip), len(bars))) > len(rows):
            yield f"it has {len(rows):,} of at least {drawn:,} kernel slices"
    else:
        counted = _area(chip.cores.busy_aic) + _area(chip.cores.busy_aiv)
        if counted and counted != _busy_ns(rows):
            yield "its kernel slices do not add up to its counters of busy cores"
        yield from _views_left_out(chip, content)
    if share := _share_of_ids_unseen(content, graph):
        yield f"{share:.0%} of the task numbers in its range appear nowhere"


def _views_left_out(chip: ChipGroups, content: RecordsContent) -> Iterator[str]:
    """swimlane draws a bar for each row with a dispatch stamp, unless the views were chosen."""
    if not len(chip.bars.slices) and not len(content.steps) and (content.rows.dispatch >= 0).any():
        yield "it was drawn without some views, which may have held submissions"


def _kernels_numbered(chip: ChipGroups) -> int:
    """The runtime numbers the slices of the cores from 0, in each series."""
    cores = chip.cores.slices
    setups = is_setup(cores)
    numbered = is_kernel(cores) | setups
    sample, series = factorize(cores["series"][numbered])
    return int((max_by(series, cores["id"][numbered], len(sample)) + 1).sum()) - count(setups)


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
