"""Counters: busy cores, the depths of the ready queues, and scheduler overhead."""

import numpy as np

from swimlane.analysis.occupancy import busy_cores, occupancy
from swimlane.analysis.schedule import Schedule
from swimlane.model.columns import Ints, distinct, order_by, run_starts
from swimlane.model.tables import QUEUE_TYPES, Phases
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.options import View


def draw_busy_cores(canvas: Canvas, schedule: Schedule) -> None:
    for name, code in schedule.core_types.items():
        busy = busy_cores(schedule, code)
        canvas.counter(View.WORKER, "busy_cores", name.upper(), busy.time, busy.value)


def draw_queue_depths(canvas: Canvas, phases: Phases) -> None:
    # Other kinds of phase hold filler zeros.
    reliable = np.flatnonzero(phases.is_kind("complete", "dispatch"))
    shared = reliable[phases.shared_at_end[reliable, 0] >= 0]
    _draw_queues(canvas, "shared_ready_queue", phases.end[shared], phases.shared_at_end[shared])
    local = reliable[phases.local_at_end[reliable, 0] >= 0]
    for thread in distinct(phases.thread[local]).tolist():
        own = local[phases.thread[local] == thread]
        _draw_queues(canvas, f"local_ready_queue_{thread}", phases.end[own], phases.local_at_end[own])


def draw_overhead(canvas: Canvas, schedule: Schedule) -> None:
    if (state := occupancy(schedule)) is None:
        return
    series = [(f"oh_{name}_idle", "cores", idle) for name, idle in state.idle.items()]
    series += [(f"oh_{name}_ready", "tasks", ready) for name, ready in state.ready.items()]
    series += [(f"oh_{name}_overhead", "active", active * 1) for name, active in state.overhead().items()]
    for name, unit, value in series:
        canvas.counter(View.WORKER, name, unit, state.time, np.append(value[:-1], 0))


def _draw_queues(canvas: Canvas, name: str, time: Ints, depths: Ints) -> None:
    order = order_by(time)
    last_of_instant = order[np.roll(run_starts(time[order]), -1)]
    for queue, series in enumerate(QUEUE_TYPES):
        canvas.counter(
            View.PHASES, name, series.upper(), time[last_of_instant], np.maximum(depths[last_of_instant, queue], 0)
        )
