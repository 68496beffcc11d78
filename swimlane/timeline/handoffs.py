"""The arrows of a task's life: from submit to dispatch to kernel, and on to the phase that completed it."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.threads import core_threads, phase_holding
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, argmax_by, argmin_by, min_by, missing, pick
from swimlane.timeline.canvas import Canvas


class Handles(Struct, frozen=True, eq=False):
    """The slices of each step, each phase, and each row in the two views."""

    step: Ints
    phase: Ints
    kernel: Ints
    dispatch: Ints


def draw_handoffs(canvas: Canvas, schedule: Schedule, handles: Handles) -> None:
    """One arrow of each kind for each task. A stamp that lies in no fitting phase gets no arrow from a wrong one."""
    launch, rows, phases = schedule.launch, schedule.launch.rows, schedule.launch.phases
    thread = core_threads(launch)[launch.cores.of_row]

    row = _known(argmin_by(rows.task, rows.dispatch, len(launch.tasks)))
    phase = phase_holding(launch, phase_kinds.DISPATCHING, thread[row], rows.dispatch[row])
    held = (phase >= 0) & (pick(phases.start, phase) <= rows.start[row])
    canvas.arrows("dispatch", handles.phase[phase[held]], handles.kernel[row[held]])
    if launch.setting.one_clock:
        _draw_submits(canvas, schedule, handles, row, phase)

    row = _known(argmax_by(rows.task, rows.finish, len(launch.tasks)))
    phase = phase_holding(launch, (phase_kinds.COMPLETE,), thread[row], rows.finish[row])
    began = pick(phases.start, phase)
    # A long phase can begin before the kernel does; then the arrow leaves the dispatch bar.
    from_kernel = rows.start[row] <= began
    held = from_kernel | (rows.has_scheduler_timing[row] & (rows.dispatch[row] <= began))
    source = np.where(from_kernel, handles.kernel[row], handles.dispatch[row])
    canvas.arrows("complete", source[held], handles.phase[phase[held]])


def _draw_submits(canvas: Canvas, schedule: Schedule, handles: Handles, row: Ints, phase: Ints) -> None:
    """From a task's last step that begins in time, to the phase that dispatched it, or else to its dispatch bar."""
    launch, rows, steps = schedule.launch, schedule.launch.rows, schedule.launch.steps
    task, size = rows.task[row], len(launch.tasks)
    own = np.flatnonzero(steps.task >= 0)
    began = pick(launch.phases.start, phase)
    to_phase = (phase >= 0) & (min_by(steps.task[own], steps.start[own], size)[task] <= began)
    deadline = missing(size)
    deadline[task] = np.where(to_phase, began, np.where(rows.has_scheduler_timing[row], rows.dispatch[row], MISSING))
    in_time = own[steps.start[own] <= deadline[steps.task[own]]]
    step = pick(in_time, argmax_by(steps.task[in_time], steps.end[in_time], size))[task]
    target = np.where(to_phase, pick(handles.phase, phase), handles.dispatch[row])
    canvas.arrows("submit", handles.step[step[step >= 0]], target[step >= 0])


def _known(index: Ints) -> Ints:
    return index[index >= 0]
