"""Dependency arrows: one for each edge in each view of the cores, whatever the number of rows."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.analysis.schedule.dag import longest_paths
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
    order_by,
    pick,
)
from swimlane.timeline.bridging import bridge
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.coreless import AICPU_SECTION, Markers, draw_rowless
from swimlane.timeline.model import Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant


class Bars(Struct, frozen=True, eq=False):
    """What arrows can join in a view: each row's slice, then the markers. `start` is missing if not drawn."""

    view: View
    start: Ints
    end: Ints
    handle: Ints
    marker_task: Ints

    def plus(self, markers: Markers) -> "Bars":
        return Bars(
            self.view,
            np.concatenate([self.start, markers.start]),
            np.concatenate([self.end, markers.end]),
            np.concatenate([self.handle, markers.handle]),
            np.concatenate([self.marker_task, markers.task]),
        )


class _Anchors(Struct, frozen=True, eq=False):
    """For each task, the bar that starts its work, the one that ends it, and the one that begins first in the view."""

    first: Ints
    last: Ints
    earliest: Ints


def draw_dependencies(canvas: Canvas, texts: TaskTexts, bars: Bars, path: ObservedPath | None) -> None:
    schedule, mode = texts.schedule, canvas.options.arrows
    if mode == "none" or not (bars.start >= 0).any():
        return
    anchors = _anchors(schedule, bars)
    if mode == "all":
        edges = schedule.launch.edges
        links, hubs = bridge(
            Links(edges.pred, edges.succ).where(edges.pred != edges.succ), schedule.graph_place, anchors.first >= 0
        )
        if len(hubs):
            bars = bars.plus(_draw_hubs(canvas, texts, bars, anchors, links, hubs))
            anchors = _anchors(schedule, bars)
        target = anchors.first[links.succ]
    else:
        gated = schedule.gate >= 0
        if mode == "critical" and path:
            gated &= marked(len(gated), path.task[~path.after_core])
        links = Links(schedule.gate, np.arange(len(gated))).where(
            gated & (anchors.last >= 0) & (anchors.last[schedule.gate] >= 0)
        )
        # Perfetto follows a chain only through slices that have both an incoming and an outgoing arrow.
        target = anchors.last[links.succ]

    source = anchors.last[links.pred]
    source = np.where(bars.start[source] > bars.start[target], anchors.earliest[links.pred], source)
    violated = _violated(schedule, links)
    canvas.arrows("dependency", bars.handle[source[~violated]], bars.handle[target[~violated]])
    canvas.arrows("hb_violation", bars.handle[source[violated]], bars.handle[target[violated]])


def draw_violations(canvas: Canvas, texts: TaskTexts) -> None:
    """A bar from the consumer's start to its producer's end, since an arrow cannot point back in time."""
    schedule, links, labels = texts.schedule, texts.schedule.violations, texts.launch.labels
    if not len(links.pred):
        return
    pairs = zip(links.pred.tolist(), links.succ.tolist(), strict=True)
    canvas.slices(
        canvas.named_track(View.VIOLATIONS, "Violations", len(links.pred)),
        schedule.start[links.succ],
        schedule.end[links.pred],
        name=Text(
            np.arange(len(links.pred)), [f"order violation({labels[pred]} -> {labels[succ]})" for pred, succ in pairs]
        ),
        arguments={"producer": texts.label(links.pred), "consumer": texts.label(links.succ)},
    )


def _anchors(schedule: Schedule, bars: Bars) -> _Anchors:
    """A sub-graph's outer task is anchored on the rows of its nodes."""
    launch, rows = schedule.launch, schedule.launch.rows
    task = np.concatenate([rows.task, bars.marker_task])
    start, end = (
        np.concatenate([of_rows, of_bars[len(rows) :]])
        for of_rows, of_bars in ((rows.start, bars.start), (rows.end, bars.end))
    )
    drawn = np.flatnonzero(bars.start >= 0)
    in_graph = drawn[launch.tasks.parent[task[drawn]] >= 0]
    bar = np.concatenate([drawn, in_graph])
    owner, size = np.concatenate([task[drawn], launch.tasks.parent[task[in_graph]]]), len(launch.tasks)
    return _Anchors(
        first=pick(bar, argmin_by(owner, start[bar], size)),
        last=pick(bar, argmax_by(owner, end[bar], size)),
        earliest=pick(bar, argmin_by(owner, bars.start[bar], size)),
    )


def _draw_hubs(canvas: Canvas, texts: TaskTexts, bars: Bars, anchors: _Anchors, links: Links, hubs: Ints) -> Markers:
    """An instant for each hub: when its last producer ends, or when its first consumer begins if that is earlier."""
    rank = texts.schedule.graph_place
    is_hub, nothing = marked(len(rank), hubs), np.zeros(len(rank), np.int64)
    into, out_of = links.where(is_hub[links.succ]), links.where(is_hub[links.pred])
    forwards, backwards = order_by(rank[into.pred]), order_by(-rank[out_of.succ])
    ready = longest_paths(into.pred[forwards], into.succ[forwards], nothing, pick(bars.end, anchors.last))
    latest = fill_missing(pick(bars.start, anchors.first), ready)
    time = -longest_paths(out_of.succ[backwards], out_of.pred[backwards], nothing, -latest)[hubs]
    track = canvas.named_track(bars.view, "Untimed", len(hubs), section=AICPU_SECTION + 1)
    return Markers(
        hubs, time, time, draw_rowless(canvas, texts, track, hubs, constant("untimed", len(hubs)), time, time)
    )


def _violated(schedule: Schedule, links: Links) -> Mask:
    edges, size = schedule.launch.edges, len(schedule.start)
    only_retains = lookup((edges.pred * size + edges.succ)[~edges.orders], links.pred * size + links.succ) != MISSING
    violated: Mask = (
        schedule.launch.timed[links.succ] & (schedule.end[links.pred] > schedule.start[links.succ]) & ~only_retains
    )
    return violated
