"""The critical path that the run took, row by row, and the states in which a row waited.

The static path is here too, as the runtime's own tools define it.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import has_known_past, trust_of
from swimlane.analysis.schedule.dag import chain_to, longest_chain
from swimlane.analysis.schedule.holds import (
    Hold,
    core_blocker,
    held_until,
    is_staged,
    release_of,
    submission_anchor,
    submission_time,
)
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.units import us
from swimlane.model.columns import MISSING, Ints, Mask, argmax_by, pick

# The keys are those of the JSON output. The first two can hold at any time (see `waits`), the others in this order.
CAUSES = {
    "core_busy": "core busy",
    "queued": "queued, though a core was free",
    "awaits_value": "orchestrator awaits a value",
    "not_submitted": "not yet submitted",
    "not_noticed": "completion not yet noticed",
    "async": "asynchronous transfer",
    "not_dispatched": "ready, not dispatched",
    "pick_up": "pick-up",
    "unattributed": "unattributed",
}
WaitsByCause: TypeAlias = dict[str, float | None]  # in microseconds; None for a cause that the capture cannot see


class ObservedPath(Struct, frozen=True, eq=False):
    """Rows in order of time. Their waits and their compute tile the makespan exactly."""

    row: Ints
    task: Ints
    kernel: Ints
    held_by: Ints  # a `Hold`
    waits: Ints  # see `wait_boundaries`
    compute_start: Ints
    compute_end: Ints

    @property
    def compute(self) -> Ints:
        return self.compute_end - self.compute_start

    @property
    def waits_by_cause(self) -> Ints:
        return np.diff(self.waits, axis=1)

    @property
    def after_core(self) -> Mask:
        after: Mask = self.held_by == Hold.CORE
        return after


class StaticPath(Struct, frozen=True, eq=False):
    task: Ints
    length: int


@once_per_schedule
def observed_path(schedule: Schedule) -> ObservedPath:
    """Walk back from the row that ends last, always to what held it last. So nothing on the path has slack."""
    rows = schedule.launch.rows
    held_by, behind = _last_holds(schedule)
    of_row = schedule.launch.row_segments.launch
    row = np.concatenate([chain_to(last, behind) for last in argmax_by(of_row, rows.end, len(schedule.parts)).tolist()])
    since = np.where(behind[row] >= 0, rows.end[behind[row]], schedule.run_starts[of_row[row]])
    waits = wait_boundaries(schedule, row, since)
    kernel = schedule.launch.kernels.of_row[row]
    return ObservedPath(row, rows.task[row], kernel, held_by[row], waits, rows.start[row], rows.end[row])


def static_path(schedule: Schedule) -> StaticPath:
    """The chain of dependencies with the largest sum of task durations, first start to last end.

    It is no bound: those durations include the scheduler's own staggering and queueing.
    """
    duration = schedule.end - schedule.start
    task = longest_chain(schedule.binding.pred, schedule.binding.succ, duration, schedule.launch.timed)
    return StaticPath(task[schedule.launch.timed[task]], int(duration[task].sum()))


def _last_holds(schedule: Schedule) -> tuple[Ints, Ints]:
    """For each row, its last `Hold`, and the row behind that."""
    rows = schedule.launch.rows
    until = held_until(schedule)
    behind = [
        pick(schedule.last_row, release_of(schedule).producer)[rows.task],
        core_blocker(schedule),
        submission_anchor(schedule)[rows.task],
    ]
    last = until.argmax(axis=0)
    was_held = until.max(axis=0) >= schedule.launch.row_segments.spread(schedule.run_starts)
    return np.where(was_held, last, Hold.START), np.where(was_held, last.choose(behind), MISSING)


def wait_boundaries(schedule: Schedule, row: Ints, since: Ints) -> Ints:
    """Cut the wait from `since` to each row's start by cause: cause `i` holds from column `i` to column `i + 1`.

    The row's core must be free by `since`, as on the path, where a core that held a row is a step of its own.
    For any other wait there is `waits_by_cause`.
    """
    rows = schedule.launch.rows
    task, start, dispatch = rows.task[row], rows.start[row], rows.dispatch[row]
    noticed = schedule.noticed[task]
    producer = release_of(schedule).producer[task]
    transfer = pick(transfer_time(schedule), producer)
    needs_the_graph = [
        np.where(is_staged(schedule)[row], noticed, np.minimum(noticed, dispatch)),
        np.where(transfer > 0, pick(schedule.finish, producer) + transfer, MISSING),
        dispatch,
        np.where(dispatch >= 0, start, MISSING),
    ]
    is_known = has_known_past(schedule)[task]
    holds_until = [
        since,
        since,
        since,
        pick(schedule.finish, schedule.awaited[task]),
        submission_time(schedule)[task],
        *(np.where(is_known, until, MISSING) for until in needs_the_graph),
        start,
    ]
    boundaries: Ints = np.minimum(np.maximum.accumulate(np.stack(holds_until, axis=1), axis=1), start[:, None])
    return boundaries


def _unseen_causes(schedule: Schedule) -> set[str]:
    """The causes that the capture has no records of. Their time, if any, counts under a later cause."""
    trust = trust_of(schedule)
    tells_hand_overs = trust.tells_causes and trust.has_dispatch_stamps
    is_seen = {
        ("core_busy",): trust.tells_causes,
        ("awaits_value", "not_submitted"): trust.has_submissions and trust.has_one_clock,
        ("queued", "not_noticed", "not_dispatched", "pick_up"): tells_hand_overs,
        ("async",): tells_hand_overs and trust.has_phases,
    }
    return {cause for causes, seen in is_seen.items() if not seen for cause in causes}


def time_by_cause(schedule: Schedule, waits: Ints) -> WaitsByCause:
    """The microseconds of each cause, summed over waits that have a column for each."""
    unseen, times = _unseen_causes(schedule), zip(CAUSES, waits.sum(axis=0), strict=True)
    return {cause: None if cause in unseen and not time else us(time) for cause, time in times}


def causes_that_took_time(waits_us: Mapping[str, float | None] | None) -> dict[str, float]:
    return {cause: time for cause, time in (waits_us or {}).items() if time}


def main_cause(waits_us: WaitsByCause | None) -> tuple[str, float]:
    return max(causes_that_took_time(waits_us).items(), key=lambda each: each[1], default=("unattributed", 0.0))
