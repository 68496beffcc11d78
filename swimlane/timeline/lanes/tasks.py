"""The lanes of tasks: kernels from start to end, and the same rows from dispatch to finish.

Dummy, predicated-off and alloc tasks ran on no core and get markers. A sub-graph gets one span.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.integrity import other_aiv_kernel
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    argmin_by,
    distinct,
    elapsed,
    fill_missing,
    lookup,
    max_by,
    min_by,
    missing,
    pick,
)
from swimlane.model.launch import Cores, Launch
from swimlane.model.source import places_of
from swimlane.model.tables import CORE_TYPES, TASK_KIND_NAMES, Rows, TaskKind
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Argument, Instant, Number, Text, Time
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant, kernel_text

AICPU_SECTION = len(CORE_TYPES)  # below the cores


class Markers(Struct, frozen=True, eq=False):
    task: Ints
    start: Ints
    end: Ints
    slice_id: Ints


def draw_kernels(canvas: Canvas, texts: TaskTexts) -> Ints:
    """The Worker View. Returns each row's slice."""
    launch, rows = texts.launch, texts.launch.rows
    other_kernel = other_aiv_kernel(launch)
    others = distinct(other_kernel[other_kernel >= 0])
    violations = texts.schedule.violations
    broken_producer = max_by(violations.succ, violations.pred, len(launch.tasks))[rows.task]
    arguments = _identity(texts, rows, kernel_text(launch.kernels)) | {
        "task": texts.label(rows.task),
        "or_kernel": Text(lookup(others, other_kernel), [launch.kernel_name(func_id) for func_id in others.tolist()]),
        "graph": texts.label(launch.tasks.parent[rows.task]),
        "dispatch_us": Instant(rows.dispatch),
        "receive_us": Instant(rows.receive),
        "setup_us": Time(elapsed(rows.receive, rows.start)),
        "finish_us": Instant(rows.finish),
        **texts.relations(rows.task),
        **texts.criticality(rows.task),
        "order_violation": texts.label(broken_producer),
        **_source(launch),
        **_counters(launch),
    }
    _draw_damaged(canvas, texts)
    return canvas.slices(
        _core_tracks(canvas, View.WORKER, launch.cores),
        rows.start,
        rows.end,
        launch=launch.row_segments.launch,
        name=texts.row_names,
        colour=kernel_text(launch.kernels),
        arguments=arguments,
        selected=canvas.options.selected(launch, rows),
    )


def _source(launch: Launch) -> dict[str, Argument]:
    if not launch.sites:
        return {}
    places = [" or ".join(map(str, places_of(launch.sites.get(name, ())))) for name in launch.kernels.names]
    code = np.array([at if place else MISSING for at, place in enumerate(places)], np.int64)
    return {"source": Text(code[launch.kernels.of_row], places)}


def _counters(launch: Launch) -> dict[str, Argument]:
    if not (launch.counters and launch.counters.same_run):
        return {}
    return {name: Number(values) for name, values in launch.counters.columns_of(launch.rows.counted).items()}


def draw_dispatches(canvas: Canvas, texts: TaskTexts) -> Ints:
    """The Scheduler View. Returns each row's slice, which a row without scheduler stamps lacks."""
    launch = texts.launch
    start, end = launch.rows.scheduler_bar
    has_bar = start >= 0
    rows, timed = (launch.rows, slice(None)) if has_bar.all() else (launch.rows.take(has_bar), has_bar)
    kernel = kernel_text(launch.kernels).take(timed)
    times: dict[str, Argument] = {"start_us": Instant(rows.start), "end_us": Instant(rows.end)}
    slice_ids = missing(len(has_bar))
    slice_ids[timed] = canvas.slices(
        _core_tracks(canvas, View.SCHEDULER, launch.cores_of(rows)),
        start[timed],
        end[timed],
        launch=launch.row_segments.launch[timed],
        name=texts.row_names.take(timed),
        colour=kernel,
        arguments=_identity(texts, rows, kernel) | times | texts.relations(rows.task),
        selected=canvas.options.selected(launch, rows),
    )
    return slice_ids


def _draw_damaged(canvas: Canvas, texts: TaskTexts) -> None:
    """What is left of the rows without a kernel interval: an instant, and their dispatch bar."""
    launch, damaged = texts.launch, texts.launch.damaged_rows
    if not len(damaged):
        return
    instant = fill_missing(damaged.start, damaged.end)
    for view, drawn, start, end in (
        (View.WORKER, instant >= 0, instant, instant),
        (View.SCHEDULER, damaged.has_scheduler_timing, damaged.dispatch, damaged.finish),
    ):
        rows = damaged.take(drawn)
        kernel = kernel_text(launch.kernels_of(rows))
        damage: dict[str, Argument] = {
            "damage": constant("the kernel's start, end or task is lost or impossible", len(rows))
        }
        damage |= {f"{name}_us": Instant(getattr(rows, name)) for name in ("dispatch", "start", "end", "finish")}
        canvas.slices(
            _core_tracks(canvas, view, launch.cores_of(rows)),
            start[drawn],
            end[drawn],
            launch=launch.damaged_segments.launch[drawn],
            name=texts.titled(kernel, rows.task),
            colour=kernel,
            arguments=_identity(texts, rows, kernel) | damage,
            selected=canvas.options.selected(launch, rows),
        )


def _identity(texts: TaskTexts, rows: Rows, kernel: Text) -> dict[str, Argument]:
    cores = texts.launch.cores_of(rows)
    return {"taskId": texts.task_id(rows.task), "kernel": kernel, "core": Text(cores.of_row, cores.names)}


def _core_tracks(canvas: Canvas, view: View, cores: Cores) -> Ints:
    track = missing(len(cores))
    for code, name in enumerate(CORE_TYPES):
        of_type = cores.type == code
        track[of_type] = canvas.numbered_tracks(view, f"{name.upper()}_", cores.id[of_type], section=code)
    return track[cores.of_row]


def draw_markers(canvas: Canvas, texts: TaskTexts) -> Markers:
    """The `AICPU_<n>` lanes of the Worker View."""
    launch, phases, steps = texts.launch, texts.launch.phases, texts.launch.steps
    size = len(launch.tasks)
    retiring = np.flatnonzero(phases.is_kind(phase_kinds.DUMMY_TASK, phase_kinds.PREDICATED_SKIP) & (phases.task >= 0))
    phase = pick(retiring, argmin_by(phases.task[retiring], phases.start[retiring], size))
    start, end, thread = (pick(column, phase) for column in (phases.start, phases.end, phases.thread))

    allocating = pick(launch.tasks.kind, steps.task) == TaskKind.ALLOC
    # Later files number the orchestrators on their own; their AICPU threads follow the schedulers'.
    schedulers = max_by(launch.phase_segments.launch, phases.thread, len(launch.parts)) + 1
    schedulers = schedulers[launch.step_segments.launch[allocating]]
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
        launch=texts.launch_of_task[task],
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
        launch=texts.launch_of_task[outer],
        name=texts.titled(kind, outer),
        arguments={
            "taskId": texts.task_id(outer),
            "nodes": Number(np.bincount(parent[nodes], minlength=size)[outer]),
            **texts.relations(outer),
        },
    )
