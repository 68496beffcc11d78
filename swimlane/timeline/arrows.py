"""Arrows between the slices that the lanes have drawn.

A dependency is one arrow for each edge in each view of the cores, whatever the number of rows. The hand-offs follow a
task's life: from submit to dispatch to kernel, and on to the phase that completed it.
"""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import known_row_threads
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.analysis.schedule.threads import phase_holding
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    argmin_by,
    factorize,
    fill_missing,
    lookup,
    marked,
    min_by,
    missing,
    order_by,
    pick,
)
from swimlane.model.launch import Launch
from swimlane.model.tables import Rows
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.lanes.tasks import AICPU_SECTION, Markers, draw_rowless
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant

_ARROWS_PER_EDGE = 2  # bridging a task may take this many for each of its own edges; see `bridge`


class Bars(Struct, frozen=True, eq=False):
    """What arrows can join in a view: each row's slice, then the markers. `start` is missing if not drawn."""

    view: View
    start: Ints
    end: Ints
    slice_id: Ints
    marker_task: Ints

    @classmethod
    def of_kernels(cls, rows: Rows, slice_id: Ints) -> "Bars":
        return cls(View.WORKER, rows.start, rows.end, slice_id, marker_task=missing(0))

    @classmethod
    def of_dispatches(cls, rows: Rows, slice_id: Ints) -> "Bars":
        return cls(View.SCHEDULER, *rows.scheduler_bar, slice_id, marker_task=missing(0))

    def plus(self, markers: Markers) -> "Bars":
        return Bars(
            self.view,
            np.concatenate([self.start, markers.start]),
            np.concatenate([self.end, markers.end]),
            np.concatenate([self.slice_id, markers.slice_id]),
            np.concatenate([self.marker_task, markers.task]),
        )


class _Anchors(Struct, frozen=True, eq=False):
    """For each task, the bar that starts its work, the one that ends it, and the one that begins first in the view."""

    first: Ints
    last: Ints
    earliest: Ints


def draw_dependencies(canvas: Canvas, texts: TaskTexts, bars: Bars) -> None:
    schedule = texts.schedule
    mode = canvas.options.arrows
    if mode == "none" or not (bars.start >= 0).any():
        return
    anchors = _anchors(schedule, bars)
    if mode == "all":
        edges = schedule.launch.edges
        every_link = Links(edges.pred, edges.succ).where(edges.pred != edges.succ)
        links, hubs = bridge(every_link, schedule.graph_place, drawn=anchors.first >= 0)
        if len(hubs):
            bars = bars.plus(_draw_hubs(canvas, texts, bars, anchors, links, hubs))
            anchors = _anchors(schedule, bars)
        target = anchors.first[links.succ]
    else:
        links = _gating_links(texts, drawn=anchors.last >= 0, only_critical=mode == "critical")
        # Perfetto follows a chain only through slices that have both an incoming and an outgoing arrow.
        target = anchors.last[links.succ]

    source = anchors.last[links.pred]
    points_back = bars.start[source] > bars.start[target]
    source[points_back] = anchors.earliest[links.pred[points_back]]
    violated = _violated(schedule, links)
    arrows = Links(bars.slice_id[source], bars.slice_id[target])
    for name, own in (("dependency", arrows.where(~violated)), ("hb_violation", arrows.where(violated))):
        canvas.arrows(name, own.pred, own.succ)


def _gating_links(texts: TaskTexts, *, drawn: Mask, only_critical: bool) -> Links:
    """From the producer that each task waited for last."""
    gate = texts.waited_for
    wanted = (gate >= 0) & drawn & drawn[gate]
    if only_critical and wanted.any():
        path = observed_path(texts.schedule)
        wanted &= marked(len(gate), path.task[~path.after_core])
    return Links(gate, np.arange(len(gate))).where(wanted)


def _anchors(schedule: Schedule, bars: Bars) -> _Anchors:
    """A sub-graph's outer task is anchored on the rows of its nodes."""
    launch, rows = schedule.launch, schedule.launch.rows
    task = np.concatenate([rows.task, bars.marker_task])
    work_start = np.concatenate([rows.start, bars.start[len(rows) :]])
    work_end = np.concatenate([rows.end, bars.end[len(rows) :]])
    drawn = np.flatnonzero(bars.start >= 0)
    in_graph = drawn[launch.tasks.parent[task[drawn]] >= 0]
    bar = np.concatenate([drawn, in_graph])
    owner = np.concatenate([task[drawn], launch.tasks.parent[task[in_graph]]])
    size = len(launch.tasks)
    return _Anchors(
        first=pick(bar, argmin_by(owner, work_start[bar], size)),
        last=pick(bar, argmax_by(owner, work_end[bar], size)),
        earliest=pick(bar, argmin_by(owner, bars.start[bar], size)),
    )


def _draw_hubs(canvas: Canvas, texts: TaskTexts, bars: Bars, anchors: _Anchors, links: Links, hubs: Ints) -> Markers:
    """An instant for each hub: when its last producer ends, or when its first consumer begins if that is earlier."""
    place = texts.schedule.graph_place
    is_hub = marked(len(place), hubs)
    no_delay = np.zeros(len(place), np.int64)
    into, out_of = links.where(is_hub[links.succ]), links.where(is_hub[links.pred])
    forwards, backwards = order_by(place[into.pred]), order_by(-place[out_of.succ])
    ready = longest_paths(into.pred[forwards], into.succ[forwards], no_delay, pick(bars.end, anchors.last))
    latest = fill_missing(pick(bars.start, anchors.first), ready)
    # The longest paths of negated times, walked backwards, give the earliest time among the consumers.
    time = -longest_paths(out_of.succ[backwards], out_of.pred[backwards], no_delay, -latest)[hubs]
    track = canvas.named_track(bars.view, "Untimed", len(hubs), section=AICPU_SECTION + 1)
    slice_ids = draw_rowless(canvas, texts, track, hubs, constant("untimed", len(hubs)), time, time)
    return Markers(hubs, time, time, slice_ids)


def _violated(schedule: Schedule, links: Links) -> Mask:
    """An edge that only keeps a buffer alive orders nothing, and so cannot be violated."""
    edges, tasks = schedule.launch.edges, len(schedule.start)
    violated = schedule.starts_too_early(links)
    early, retaining = links.where(violated), edges.take(~edges.orders)
    violated[violated] = lookup(retaining.pred * tasks + retaining.succ, early.pred * tasks + early.succ) == MISSING
    return violated


def bridge(links: Links, place: Ints, drawn: Mask) -> tuple[Links, Ints]:
    """Carry links through the tasks that a view does not draw: the distinct links, and the hubs in topological order.

    The producers of a task that is not drawn are joined straight to its consumers, unless that takes more than
    twice its own edges. Then it becomes a hub, to be drawn after all, so that N x M arrows become N + M.
    """
    direct = drawn[links.pred] & drawn[links.succ]
    if direct.all():
        return links, np.zeros(0, np.int64)
    indirect = links.where(~direct & (place[links.pred] < place[links.succ]))
    pairs, hubs = _carry(indirect, place, drawn)
    added = np.array(pairs, np.int64).reshape(-1, 2)
    producer = np.concatenate([links.pred[direct], added[:, 0]])
    consumer = np.concatenate([links.succ[direct], added[:, 1]])
    if pairs:
        one_of_each, _ = factorize(producer, consumer)
        producer, consumer = producer[one_of_each], consumer[one_of_each]
    return Links(producer, consumer), np.array(hubs, np.int64)


def _carry(indirect: Links, place: Ints, drawn: Mask) -> tuple[list[tuple[int, int]], list[int]]:
    """Pass the drawn tasks that reach each undrawn one on to its consumers: the new links, and the hubs."""
    fan_in = np.bincount(indirect.succ, minlength=len(drawn)).tolist()
    is_drawn = drawn.tolist()

    reaching: defaultdict[int, set[int]] = defaultdict(set)
    consumers_of: defaultdict[int, list[int]] = defaultdict(list)
    in_order = order_by(place[indirect.pred])
    for pred, succ in zip(indirect.pred[in_order].tolist(), indirect.succ[in_order].tolist(), strict=True):
        if is_drawn[pred]:
            reaching[succ].add(pred)
        else:
            consumers_of[pred].append(succ)

    pairs: list[tuple[int, int]] = []
    hubs: list[int] = []
    for task, consumers in consumers_of.items():
        sources = reaching.pop(task, set())
        own_edges = fan_in[task] + len(consumers)
        if len(consumers) > 1 and len(sources) * len(consumers) > _ARROWS_PER_EDGE * own_edges:
            hubs.append(task)
            pairs += [(source, task) for source in sources]
            sources = {task}
        for consumer in consumers:
            if is_drawn[consumer]:
                pairs += [(source, consumer) for source in sources]
            elif len(consumers) == 1 and len(sources) > len(reaching[consumer]):
                sources |= reaching[consumer]  # the smaller set joins the larger, which keeps long chains linear
                reaching[consumer] = sources
            else:
                reaching[consumer] |= sources
    return pairs, hubs


class HandoffSlices(Struct, frozen=True, eq=False):
    """The id of the slice of each step, each phase, and each row in the two views."""

    step: Ints
    phase: Ints
    kernel: Ints
    dispatch: Ints


def draw_handoffs(canvas: Canvas, schedule: Schedule, slice_ids: HandoffSlices) -> None:
    """One arrow of each kind for each task. A stamp that lies in no fitting phase gets no arrow from a wrong one."""
    launch = schedule.launch
    thread_of_row = known_row_threads(launch)
    _draw_dispatches(canvas, schedule, slice_ids, thread_of_row)
    _draw_completions(canvas, schedule, slice_ids, thread_of_row)


def _draw_dispatches(canvas: Canvas, schedule: Schedule, slice_ids: HandoffSlices, thread: Ints) -> None:
    """From the phase that dispatched a task's first row to that row's kernel, and the submit that led to it."""
    launch, rows, phases = schedule.launch, schedule.launch.rows, schedule.launch.phases
    kinds = phase_kinds.DISPATCHING_ON_CORE if launch.setting.scheduler_cores else phase_kinds.DISPATCHING
    row = _known(argmin_by(rows.task, rows.dispatch, len(launch.tasks)))
    phase = _phase_of_row(launch, kinds, row, thread, rows.dispatch)
    held = (phase >= 0) & (pick(phases.start, phase) <= rows.start[row])
    canvas.arrows("dispatch", slice_ids.phase[phase[held]], slice_ids.kernel[row[held]])
    if launch.setting.one_clock:
        _draw_submits(canvas, schedule, slice_ids, row, phase)


def _draw_completions(canvas: Canvas, schedule: Schedule, slice_ids: HandoffSlices, thread: Ints) -> None:
    """From the row of a task that finished last to the phase that noticed it."""
    launch, rows, phases = schedule.launch, schedule.launch.rows, schedule.launch.phases
    row = _known(argmax_by(rows.task, rows.finish, len(launch.tasks)))
    phase = _phase_of_row(launch, (phase_kinds.COMPLETE,), row, thread, rows.finish)
    began = pick(phases.start, phase)
    # A long phase can begin before the kernel does; then the arrow leaves the dispatch bar.
    from_kernel = rows.start[row] <= began
    held = from_kernel | (rows.has_scheduler_timing[row] & (rows.dispatch[row] <= began))
    source = np.where(from_kernel, slice_ids.kernel[row], slice_ids.dispatch[row])
    canvas.arrows("complete", source[held], slice_ids.phase[phase[held]])


def _draw_submits(canvas: Canvas, schedule: Schedule, slice_ids: HandoffSlices, row: Ints, phase: Ints) -> None:
    """From a task's last step that begins in time, to the phase that dispatched it, or else to its dispatch bar."""
    launch, rows, steps = schedule.launch, schedule.launch.rows, schedule.launch.steps
    task = rows.task[row]
    size = len(launch.tasks)
    own = np.flatnonzero(steps.task >= 0)
    began = pick(launch.phases.start, phase)
    to_phase = (phase >= 0) & (min_by(steps.task[own], steps.start[own], size)[task] <= began)
    deadline = missing(size)
    bar_start, _ = rows.scheduler_bar
    deadline[task] = np.where(to_phase, began, bar_start[row])
    in_time = own[steps.start[own] <= deadline[steps.task[own]]]
    step = pick(in_time, argmax_by(steps.task[in_time], steps.end[in_time], size))[task]
    target = np.where(to_phase, pick(slice_ids.phase, phase), slice_ids.dispatch[row])
    canvas.arrows("submit", slice_ids.step[step[step >= 0]], target[step >= 0])


def _phase_of_row(launch: Launch, kinds: tuple[str, ...], row: Ints, thread: Ints, stamp: Ints) -> Ints:
    """For one row of each task, the phase that holds its stamp.

    Schedulers on cores steal each other's work, so their phases are found by the task that they name.
    """
    if not launch.setting.scheduler_cores:
        return phase_holding(launch, kinds, row, thread[row], stamp[row])
    phases, task = launch.phases, launch.rows.task[row]
    stamp_of_task = missing(len(launch.tasks))
    stamp_of_task[task] = stamp[row]
    wanted = pick(stamp_of_task, phases.task)
    holding = np.flatnonzero(phases.is_kind(*kinds) & (phases.start <= wanted) & (wanted <= phases.end))
    return min_by(phases.task[holding], holding, len(launch.tasks))[task]


def _known(index: Ints) -> Ints:
    return index[index >= 0]
