"""The longest stretches in which a core stood idle, and what the row that ended each had waited for."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import time_by_cause, wait_boundaries
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import us
from swimlane.model.columns import argmax_by, order_by, place_in_run, run_starts

_LISTED_BY_TYPE = 5


class IdleGap(Struct, frozen=True, kw_only=True):
    """`producer_running_us` and `waits_us` add up to `duration_us`."""

    core: str
    start_us: float
    duration_us: float
    next_task: str
    next_kernel: str
    waited_for: str | None
    waited_for_kernel: str | None
    producer_running_us: float
    waits_us: dict[str, float]


def largest_idle_gaps(schedule: Schedule, from_ns: int, to_ns: int) -> list[IdleGap]:
    """The longest gap before each kernel: many cores idle for one reason, and would otherwise fill the list."""
    launch, rows, kernels = schedule.launch, schedule.launch.rows, schedule.launch.kernels
    since = np.maximum(schedule.core_free, from_ns)
    until = np.minimum(rows.start, to_ns)
    length = until - since
    longest = argmax_by(kernels.of_row, np.maximum(length, 0), len(kernels.names))
    longest = longest[length[longest] > 0]
    longest = longest[order_by(rows.core_type[longest], -length[longest])]
    longest = longest[place_in_run(run_starts(rows.core_type[longest])) < _LISTED_BY_TYPE]
    core_names, gaps = launch.cores.names, []
    for row in longest[order_by(-length[longest])].tolist():
        task = rows.task[row]
        gate = release_of(schedule).producer[task]
        ready = np.clip(schedule.ready[task], since[row], until[row])
        waits = np.minimum(wait_boundaries(schedule, np.array([row]), np.array([ready])), until[row])
        gaps.append(
            IdleGap(
                core=core_names[launch.cores.of_row[row]],
                start_us=us(since[row]),
                duration_us=us(length[row]),
                next_task=launch.label(task),
                next_kernel=kernels.names[kernels.of_row[row]],
                waited_for=launch.label(gate) if gate >= 0 else None,
                waited_for_kernel=schedule.kernel_name(gate) if gate >= 0 else None,
                producer_running_us=us(ready - since[row]),
                waits_us=time_by_cause(waits),
            )
        )
    return gaps
