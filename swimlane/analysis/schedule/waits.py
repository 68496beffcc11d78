"""Why a row waited: each instant before its start has one cause.

A row passes through states in a fixed order, from "not yet submitted" to "pick-up", and the stamps say when it left
each. Once it could have run, it may also have lacked a core. That comes and goes, so it is taken out of those states.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from swimlane.analysis.checks.trust import has_known_past
from swimlane.analysis.schedule.chip import chip_of, cores_by_type, fills_clusters, row_clusters
from swimlane.analysis.schedule.critical_path import CAUSES, wait_boundaries
from swimlane.analysis.schedule.holds import cores_free, starts_together
from swimlane.analysis.schedule.occupancy import covering, time_covered
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, distinct, max_before, order_by, run_starts
from swimlane.model.tables import CORE_TYPES, TaskKind

_CORE_BUSY, _QUEUED, _NOT_DISPATCHED, _PICK_UP = map(
    list(CAUSES).index, ("core_busy", "queued", "not_dispatched", "pick_up")
)
_CLUSTERS = len(CORE_TYPES)  # what a block needs is a core of one type, or a cluster

_Clock = Callable[[Ints], Ints]  # at each instant, for how long something has held so far


def waits_by_cause(schedule: Schedule, row: Ints, since: Ints, until: int | None = None) -> Ints:
    """From `since` to each row's start, or to `until` if that is earlier: a line for each row, in order of `CAUSES`."""
    boundaries = wait_boundaries(schedule, row, since)
    if until is not None:
        boundaries = np.minimum(boundaries, until)
    waits = np.diff(boundaries, axis=1)
    is_known = has_known_past(schedule)[schedule.launch.rows.task[row]]
    held = np.flatnonzero(is_known & (boundaries[:, _NOT_DISPATCHED] < cores_free(schedule)[row]))
    if len(held):
        # A column each for "ready, not dispatched" and the causes after it.
        working, without_choice = _time_without_core(schedule, row[held], boundaries[held, _NOT_DISPATCHED:])
        dispatched = _PICK_UP - _NOT_DISPATCHED
        queued = working[:, dispatched] - without_choice[:, dispatched]
        waits[held, _NOT_DISPATCHED:] -= without_choice
        waits[held, _PICK_UP] -= queued
        waits[held, _CORE_BUSY] = without_choice.sum(axis=1)
        waits[held, _QUEUED] = queued
    return waits


def _time_without_core(schedule: Schedule, row: Ints, times: Ints) -> tuple[Ints, Ints]:
    """Between each row's times: for how long its core worked, and for how much of that no other would have done."""
    working = _while_its_core_works(schedule, row, times, lambda time: time)
    without_choice = np.zeros_like(working)
    needs = _needs(schedule)[row]
    for need in distinct(needs).tolist():
        own = needs == need
        without_choice[own] = _while_its_core_works(schedule, row[own], times[own], _all_taken(schedule, need))
    # A `sync_start` task needs all of its cores at once.
    together = starts_together(schedule)[schedule.launch.rows.task[row]]
    until_free = np.diff(np.minimum(times[together], cores_free(schedule)[row[together], None]), axis=1)
    working[together] = without_choice[together] = until_free
    return working, without_choice


def _needs(schedule: Schedule) -> Ints:
    launch = schedule.launch
    is_mix = np.isin(launch.tasks.kind, (TaskKind.MIX, TaskKind.SPMD_MIX)) & fills_clusters(launch)
    return np.where(is_mix[launch.rows.task], _CLUSTERS, launch.rows.core_type)


def _all_taken(schedule: Schedule, need: int) -> _Clock:
    """A core is taken from the moment that it is given a row, and a cluster while any of its cores is."""
    launch, rows = schedule.launch, schedule.launch.rows
    if need == _CLUSTERS:
        row, place, places = np.arange(len(rows)), row_clusters(launch), chip_of(launch).clusters
    else:
        row, place, places = np.flatnonzero(rows.core_type == need), launch.cores.of_row, cores_by_type(launch)[need]
    given = np.minimum(rows.sent, rows.start)
    row = row[order_by(place[row], given[row])]
    end = rows.end[row]
    start = np.clip(max_before(run_starts(place[row]), end), given[row], end)
    time = distinct(np.concatenate([start, end]))
    is_full = covering(start, end, time[:-1]) == places
    return partial(time_covered, time[:-1][is_full], time[1:][is_full])


def _while_its_core_works(schedule: Schedule, row: Ints, times: Ints, clock: _Clock) -> Ints:
    """How far the clock runs between each row's times while a kernel is on that row's core."""
    order, core = schedule.by_core, schedule.launch.cores.of_row
    start, end = clock(schedule.busy_from[order]), clock(schedule.launch.rows.end[order])
    is_work = start < end
    stride = schedule.run_end + 1  # lays the cores' times end to end on one axis
    lift = core[order][is_work] * stride
    worked = time_covered(start[is_work] + lift, end[is_work] + lift, clock(times) + core[row, None] * stride)
    return np.diff(worked, axis=1)
