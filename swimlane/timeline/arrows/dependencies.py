"""Dependency arrows: one for each edge in each view of the cores, whatever the number of rows."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    argmin_by,
    fill_missing,
    lookup,
    marked,
    missing,
    order_by,
    pick,
)
from swimlane.model.tables import Rows
from swimlane.timeline.arrows.bridging import bridge
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.lanes.coreless import AICPU_SECTION, Markers, draw_rowless
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant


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
        links = _gating_links(schedule, drawn=anchors.last >= 0, only_critical=mode == "critical")
        # Perfetto follows a chain only through slices that have both an incoming and an outgoing arrow.
        target = anchors.last[links.succ]

    source = anchors.last[links.pred]
    source = np.where(bars.start[source] > bars.start[target], anchors.earliest[links.pred], source)
    violated = _violated(schedule, links)
    canvas.arrows("dependency", bars.slice_id[source[~violated]], bars.slice_id[target[~violated]])
    canvas.arrows("hb_violation", bars.slice_id[source[violated]], bars.slice_id[target[violated]])


def _gating_links(schedule: Schedule, *, drawn: Mask, only_critical: bool) -> Links:
    """From the producer that each task waited for last."""
    gate = release_of(schedule).producer
    wanted = (gate >= 0) & drawn & drawn[gate]
    if only_critical and schedule.launch.has_graph:
        path = observed_path(schedule)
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
    edges = schedule.launch.edges
    tasks = len(schedule.start)
    retaining_pairs = (edges.pred * tasks + edges.succ)[~edges.orders]
    only_retains = lookup(retaining_pairs, links.pred * tasks + links.succ) != MISSING
    violated: Mask = schedule.starts_too_early(links) & ~only_retains
    return violated
