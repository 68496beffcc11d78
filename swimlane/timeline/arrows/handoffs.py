"""The arrows of a task's life: from submit to dispatch to kernel, and on to the phase that completed it."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import core_threads
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.threads import phase_holding
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, argmax_by, argmin_by, min_by, missing, pick
from swimlane.model.launch import Launch
from swimlane.timeline.canvas import Canvas


class HandoffSlices(Struct, frozen=True, eq=False):
    """The id of the slice of each step, each phase, and each row in the two views."""

    step: Ints
    phase: Ints
    kernel: Ints
    dispatch: Ints


def draw_handoffs(canvas: Canvas, schedule: Schedule, slice_ids: HandoffSlices) -> None:
    """One arrow of each kind for each task. A stamp that lies in no fitting phase gets no arrow from a wrong one."""
    launch = schedule.launch
    thread_of_row = core_threads(launch)[launch.cores.of_row]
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
        return phase_holding(launch, kinds, thread[row], stamp[row])
    phases, task = launch.phases, launch.rows.task[row]
    stamp_of_task = missing(len(launch.tasks))
    stamp_of_task[task] = stamp[row]
    wanted = pick(stamp_of_task, phases.task)
    holding = np.flatnonzero(phases.is_kind(*kinds) & (phases.start <= wanted) & (wanted <= phases.end))
    return min_by(phases.task[holding], holding, len(launch.tasks))[task]


def _known(index: Ints) -> Ints:
    return index[index >= 0]
