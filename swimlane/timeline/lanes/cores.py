"""The two views of the cores: kernels from start to end, and the same rows from dispatch to finish."""

import numpy as np

from swimlane.analysis.checks.integrity import other_aiv_kernel
from swimlane.model.columns import MISSING, Ints, distinct, elapsed, factorize, fill_missing, lookup, max_by, missing
from swimlane.model.launch import core_name
from swimlane.model.tables import CORE_TYPES, Rows
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Argument, Instant, Text, Time
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts, constant, kernel_text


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
    }
    _draw_damaged(canvas, texts)
    return canvas.slices(
        _core_tracks(canvas, View.WORKER, rows),
        rows.start,
        rows.end,
        name=texts.row_names,
        colour=kernel_text(launch.kernels),
        arguments=arguments,
        selected=canvas.options.selected(launch, rows),
    )


def draw_dispatches(canvas: Canvas, texts: TaskTexts) -> Ints:
    """The Scheduler View. Returns each row's slice, which a row without scheduler stamps lacks."""
    launch = texts.launch
    start, end = launch.rows.scheduler_bar
    timed = start >= 0
    rows = launch.rows if timed.all() else launch.rows.take(timed)
    kernel = kernel_text(launch.kernels).take(timed)
    times: dict[str, Argument] = {"start_us": Instant(rows.start), "end_us": Instant(rows.end)}
    slice_ids = missing(len(timed))
    slice_ids[timed] = canvas.slices(
        _core_tracks(canvas, View.SCHEDULER, rows),
        start[timed],
        end[timed],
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
            _core_tracks(canvas, view, rows),
            start[drawn],
            end[drawn],
            name=texts.titled(kernel, rows.task),
            colour=kernel,
            arguments=_identity(texts, rows, kernel) | damage,
            selected=canvas.options.selected(launch, rows),
        )


def _identity(texts: TaskTexts, rows: Rows, kernel: Text) -> dict[str, Argument]:
    sample, core = factorize(rows.core_type, rows.core_id)
    names = list(map(core_name, rows.core_type[sample].tolist(), rows.core_id[sample].tolist()))
    return {"taskId": texts.task_id(rows.task), "kernel": kernel, "core": Text(core, names)}


def _core_tracks(canvas: Canvas, view: View, rows: Rows) -> Ints:
    track = np.full(len(rows), MISSING)
    for code, name in enumerate(CORE_TYPES):
        of_type = rows.core_type == code
        track[of_type] = canvas.numbered_tracks(view, f"{name.upper()}_", rows.core_id[of_type], section=code)
    return track
