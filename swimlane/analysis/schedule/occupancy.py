"""Step functions of time: busy cores, ready tasks, and the overhead when ready work meets an idle core."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.chip import cores_by_type
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, Mask, distinct, fill_missing, order_by, run_starts


class StepFunctions(Struct, frozen=True, eq=False):
    """One for each launch of a stack, in their order: `value[i]` holds from `time[i]` until that launch's next time."""

    launch: Ints
    time: Ints
    value: Ints

    def take(self, index: Ints | Mask) -> "StepFunctions":
        return StepFunctions(self.launch[index], self.time[index], self.value[index])

    def settled(self) -> "StepFunctions":
        """Of several values at one instant, only the last."""
        return self.take(np.roll(run_starts(self.launch, self.time), -1))


def covering(start: Ints, end: Ints, time: Ints) -> Ints:
    """How many of the intervals [start, end) hold each time."""
    inside: Ints = np.searchsorted(np.sort(start), time, "right") - np.searchsorted(np.sort(end), time, "right")
    return inside


def time_covered(start: Ints, end: Ints, time: Ints) -> Ints:
    """How much of the intervals lies before each time. They are in order, and do not overlap."""
    if not len(start):
        return np.zeros_like(time)
    length = end - start
    at = np.maximum(np.searchsorted(start, time, "right") - 1, 0)
    covered: Ints = (np.cumsum(length) - length)[at] + np.clip(time - start[at], 0, length[at])
    return covered


def busy_cores(schedule: Schedule, core_type: int) -> StepFunctions:
    rows = schedule.launch.rows
    row = np.flatnonzero(rows.core_type == core_type)
    launch = np.tile(schedule.launch.row_segments.launch[row], 2)
    time = np.concatenate([schedule.busy_from[row], rows.end[row]])
    order = order_by(launch, time)
    return StepFunctions(launch[order], time[order], np.cumsum(np.where(order < len(row), 1, -1))).settled()


class Occupancy(Struct, frozen=True, eq=False):
    """Idle cores and ready tasks by core type, from the first start to the last end; the last time ends the run."""

    time: Ints
    idle: dict[str, Ints]
    ready: dict[str, Ints]

    def overhead(self) -> dict[str, Mask]:
        """When a core idles while a task for it is ready: by type, for `all` types, and for each that `has` work."""
        by_type = {name: (self.idle[name] > 0) & (self.ready[name] > 0) for name in self.idle}
        has_work = np.array([ready > 0 for ready in self.ready.values()])
        wasted = np.array(list(by_type.values()))
        return by_type | {"all": wasted.all(axis=0), "has": has_work.any(axis=0) & (wasted == has_work).all(axis=0)}

    def time_until(self, mask: Mask, times: Ints) -> Ints:
        """For how long `mask` has held by each of the times, which must be among this object's own."""
        held: Ints = np.concatenate([[0], np.cumsum(np.diff(self.time) * mask[:-1])])[np.searchsorted(self.time, times)]
        return held


def occupancy(schedule: Schedule) -> Occupancy | None:
    """None without a graph, dispatch stamps or all rows: they say when a task is ready, and a core idle."""
    launch, rows = schedule.launch, schedule.launch.rows
    trust = trust_of(schedule)
    if not trust.tells_path or not trust.has_dispatch_stamps:
        return None
    ready, dispatch = (
        np.clip(time, schedule.run_start, schedule.run_end)
        for time in (fill_missing(release_of(schedule).time, schedule.dispatch), schedule.dispatch)
    )
    waits = ready < dispatch
    time = distinct(np.concatenate([rows.start, rows.end, ready[waits], dispatch[waits]]))
    cores = cores_by_type(launch)
    idle_cores, ready_tasks = {}, {}
    for name, code in schedule.core_types.items():
        of_type, waiting = rows.core_type == code, waits & schedule.runs_on(code)
        idle_cores[name] = cores[code] - covering(schedule.busy_from[of_type], rows.end[of_type], time)
        ready_tasks[name] = covering(ready[waiting], dispatch[waiting], time)
    return Occupancy(time, idle_cores, ready_tasks)
