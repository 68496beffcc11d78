"""Counters: busy cores, the depths of the ready queues, and scheduler overhead."""

import numpy as np

from swimlane.analysis.checks.trust import trusted
from swimlane.analysis.schedule.occupancy import StepFunctions, busy_cores, occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, marked, order_by, run_starts
from swimlane.model.launch import Launch
from swimlane.model.tables import QUEUE_TYPES
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.options import View


def draw_busy_cores(canvas: Canvas, schedule: Schedule) -> None:
    tells_idle_time = trusted(schedule, lambda trust: trust.tells_idle_time)
    for name, code in schedule.core_types.items():
        busy = busy_cores(schedule, code)
        canvas.counter(View.WORKER, "busy_cores", name.upper(), busy.take(tells_idle_time[busy.launch]), on_top=True)


def draw_queue_depths(canvas: Canvas, launch: Launch) -> None:
    phases, of_phase = launch.phases, launch.phase_segments.launch
    # Other kinds of phase hold filler zeros.
    reliable = np.flatnonzero(phases.is_kind(phase_kinds.COMPLETE, phase_kinds.DISPATCH))
    shared = reliable[phases.shared_at_end[reliable, 0] >= 0]
    shared = shared[order_by(of_phase[shared], phases.end[shared])]
    for queue, series in enumerate(QUEUE_TYPES):
        _draw_queue(canvas, "shared_ready_queue", series, launch, shared, phases.shared_at_end[shared, queue])

    # The threads' private queues are shown as one sum, and only where they were used.
    local = reliable[phases.local_at_end[reliable, 0] >= 0]
    local = local[order_by(of_phase[local], phases.thread[local], phases.end[local])]
    depths = phases.local_at_end[local]
    is_first = run_starts(of_phase[local], phases.thread[local])
    in_time = order_by(of_phase[local], phases.end[local])
    changes = (depths - np.where(is_first[:, None], 0, np.roll(depths, 1, axis=0)))[in_time]
    local = local[in_time]
    totals = np.cumsum(changes, axis=0)
    totals -= (totals - changes)[np.searchsorted(of_phase[local], of_phase[local])]  # what earlier launches left
    for series, total in zip(QUEUE_TYPES, totals.T, strict=True):
        is_used = marked(len(launch.parts), of_phase[local[total != 0]])[of_phase[local]]
        _draw_queue(canvas, "local_ready_queues", series, launch, local[is_used], total[is_used])


def draw_overhead(canvas: Canvas, schedule: Schedule) -> None:
    for state in filter(None, map(occupancy, schedule.parts)):
        series = [(f"oh_{name}_idle", "cores", idle) for name, idle in state.idle.items()]
        series += [(f"oh_{name}_ready", "tasks", ready) for name, ready in state.ready.items()]
        series += [(f"oh_{name}_overhead", "active", on.astype(np.int64)) for name, on in state.overhead().items()]
        for name, unit, value in series:
            steps = StepFunctions(np.zeros_like(value), state.time, np.append(value[:-1], 0))
            canvas.counter(View.WORKER, name, unit, steps)


def _draw_queue(canvas: Canvas, name: str, series: str, launch: Launch, phase: Ints, depth: Ints) -> None:
    steps = StepFunctions(launch.phase_segments.launch[phase], launch.phases.end[phase], np.maximum(depth, 0))
    canvas.counter(View.PHASES, name, series.upper(), steps.settled())
