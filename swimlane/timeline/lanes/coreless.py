"""Tasks that ran on no core: markers for dummy, predicated-off and alloc tasks, and the spans of sub-graphs."""

import numpy as np
from msgspec import Struct

from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, argmin_by, fill_missing, max_by, min_by, pick
from swimlane.model.tables import CORE_TYPES, TASK_KIND_NAMES, TaskKind
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Number, Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant

AICPU_SECTION = len(CORE_TYPES)


class Markers(Struct, frozen=True, eq=False):
    task: Ints
    start: Ints
    end: Ints
    slice_id: Ints


def draw_markers(canvas: Canvas, texts: TaskTexts) -> Markers:
    """The `AICPU_<n>` lanes of the Worker View."""
    launch, phases, steps = texts.launch, texts.launch.phases, texts.launch.steps
    size = len(launch.tasks)
    retiring = np.flatnonzero(phases.is_kind(phase_kinds.DUMMY_TASK, phase_kinds.PREDICATED_SKIP) & (phases.task >= 0))
    phase = pick(retiring, argmin_by(phases.task[retiring], phases.start[retiring], size))
    start, end, thread = (pick(column, phase) for column in (phases.start, phases.end, phases.thread))

    allocating = pick(launch.tasks.kind, steps.task) == TaskKind.ALLOC
    # Later files number the orchestrators on their own; their AICPU threads follow the schedulers'.
    schedulers = int(phases.thread.max(initial=-1)) + 1
    step_thread = steps.thread[allocating] + np.where(steps.thread[allocating] < schedulers, schedulers, 0)
    start = fill_missing(start, min_by(steps.task[allocating], steps.start[allocating], size))
    end = fill_missing(end, max_by(steps.task[allocating], steps.end[allocating], size))
    thread = fill_missing(thread, max_by(steps.task[allocating], step_thread, size))

    task = np.flatnonzero((start >= 0) & ~launch.timed)
    track = canvas.numbered_tracks(View.WORKER, "AICPU_", thread[task], section=AICPU_SECTION)
    kind = Text(launch.tasks.kind[task], list(TASK_KIND_NAMES))
    return Markers(task, start[task], end[task], draw_rowless(canvas, texts, track, task, kind, start[task], end[task]))


def draw_rowless(canvas: Canvas, texts: TaskTexts, track: Ints, task: Ints, kind: Text, start: Ints, end: Ints) -> Ints:
    return canvas.slices(
        track,
        start,
        end,
        name=texts.titled(kind, task),
        arguments={
            "taskId": texts.task_id(task),
            "task": texts.label(task),
            "kind": Text(texts.launch.tasks.kind[task], list(TASK_KIND_NAMES)),
            **texts.relations(task),
        },
        selected=not canvas.options.selects_rows,
    )


def draw_graph_executions(canvas: Canvas, texts: TaskTexts) -> None:
    """One slice for each outer task, from its first expansion to the last finish of its nodes."""
    launch, schedule, phases = texts.launch, texts.schedule, texts.launch.phases
    size = len(launch.tasks)
    parent = launch.tasks.parent
    preparing = np.flatnonzero(phases.is_kind(phase_kinds.GRAPH_PREPARE) & (phases.task >= 0))
    nodes = np.flatnonzero((parent >= 0) & launch.timed)
    if not len(preparing) and not len(nodes):
        return
    first = pick(preparing, argmin_by(phases.task[preparing], phases.start[preparing], size))
    start = fill_missing(
        pick(phases.start, first), min_by(parent[nodes], fill_missing(schedule.dispatch, schedule.start)[nodes], size)
    )
    prepared = max_by(phases.task[preparing], phases.end[preparing], size)
    end = np.maximum(prepared, max_by(parent[nodes], np.maximum(schedule.finish, schedule.end)[nodes], size))
    outer = np.flatnonzero(start >= 0)
    kind = constant("graph", len(outer))
    canvas.slices(
        canvas.numbered_tracks(View.GRAPHS, "Graph_", fill_missing(pick(phases.thread, first[outer]), 0)),
        start[outer],
        np.maximum(start, end)[outer],
        name=texts.titled(kind, outer),
        arguments={
            "taskId": texts.task_id(outer),
            "nodes": Number(np.bincount(parent[nodes], minlength=size)[outer]),
            **texts.relations(outer),
        },
    )
