"""Counters: busy cores, the depths of the ready queues, and scheduler overhead."""

import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.occupancy import busy_cores, occupancy
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, order_by, run_starts
from swimlane.model.tables import QUEUE_TYPES, Phases
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.options import View


def draw_busy_cores(canvas: Canvas, schedule: Schedule) -> None:
    if not trust_of(schedule).tells_idle_time:
        return
    for name, code in schedule.core_types.items():
        busy = busy_cores(schedule, code)
        canvas.counter(View.WORKER, "busy_cores", name.upper(), busy.time, busy.value, on_top=True)


def draw_queue_depths(canvas: Canvas, phases: Phases) -> None:
    # Other kinds of phase hold filler zeros.
    reliable = np.flatnonzero(phases.is_kind(phase_kinds.COMPLETE, phase_kinds.DISPATCH))
    shared = reliable[phases.shared_at_end[reliable, 0] >= 0]
    shared = shared[order_by(phases.end[shared])]
    for queue, series in enumerate(QUEUE_TYPES):
        _draw_queue(canvas, "shared_ready_queue", series, phases.end[shared], phases.shared_at_end[shared, queue])

    # The threads' private queues are shown as one sum, and only where they were used.
    local = reliable[phases.local_at_end[reliable, 0] >= 0]
    local = local[order_by(phases.thread[local], phases.end[local])]
    depths = phases.local_at_end[local]
    in_time = order_by(phases.end[local])
    changes = depths - np.where(run_starts(phases.thread[local])[:, None], 0, np.roll(depths, 1, axis=0))
    for series, total in zip(QUEUE_TYPES, np.cumsum(changes[in_time], axis=0).T, strict=True):
        if total.any():
            _draw_queue(canvas, "local_ready_queues", series, phases.end[local[in_time]], total)


def draw_overhead(canvas: Canvas, schedule: Schedule) -> None:
    if (state := occupancy(schedule)) is None:
        return
    series = [(f"oh_{name}_idle", "cores", idle) for name, idle in state.idle.items()]
    series += [(f"oh_{name}_ready", "tasks", ready) for name, ready in state.ready.items()]
    series += [(f"oh_{name}_overhead", "active", active.astype(np.int64)) for name, active in state.overhead().items()]
    for name, unit, value in series:
        canvas.counter(View.WORKER, name, unit, state.time, np.append(value[:-1], 0))


def _draw_queue(canvas: Canvas, name: str, series: str, time: Ints, depth: Ints) -> None:
    last_of_instant = np.roll(run_starts(time), -1)
    canvas.counter(View.PHASES, name, series.upper(), time[last_of_instant], np.maximum(depth[last_of_instant], 0))
