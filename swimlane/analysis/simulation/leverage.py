"""What the run gains if a family of kernels gets a little faster.

The gain is a point or two, which the scheduler's races would drown in its model. So the recorded run is replayed
instead: each row keeps its core, its place there and its hand-over, and only its length changes. Where rows queued for
cores, the scheduler would give a core that is free sooner to the next of them, so there all rows share the saving.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import Hold, held_until
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.schedule.transfers import transfer_is_guessed
from swimlane.analysis.simulation.sample import sample_of
from swimlane.model.columns import Ints, order_by, sum_by
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.tables import AIC, AIV

SPEED_UP = 0.1  # of a kernel's time; tuning often finds that much

_MOST_LISTED = 5
_MOST_REPLAYED = 12  # families, those with most time on the path; none gains more than its time there allows
_LEAST_GAIN_PCT = 0.05  # less would be printed as 0.0%


class Leverage(Struct, frozen=True):
    """How much shorter the run is if this family of kernels takes a tenth less time."""

    kernel: str
    gain_pct: float


def leverage_of(run: Schedule, left_out: Collection[str]) -> list[Leverage]:
    gains: dict[str, float] = defaultdict(float)
    sample = sample_of(run)
    for stretch in sample.stretches:
        for family, gain in _gains(stretch.schedule, {UNKNOWN_KERNEL, *left_out}).items():
            gains[family] += stretch.share * gain
    gains = {family: -100 * sample.within_submissions(-gain) for family, gain in gains.items()}
    largest = sorted(gains.items(), key=lambda each: -each[1])[:_MOST_LISTED]
    return [Leverage(family, gain) for family, gain in largest if gain >= _LEAST_GAIN_PCT]


def _gains(schedule: Schedule, left_out: Collection[str]) -> dict[str, float]:
    """As shares of the makespan."""
    rows, families, path = schedule.launch.rows, families_of(schedule), observed_path(schedule)
    length, pool = rows.end - rows.start, _pools(schedule)
    pool_time = np.maximum(sum_by(pool, length, len(rows)), 1)
    # A producer that was only guessed to start a transfer may not be on the path at all.
    pool_on_path = sum_by(pool[path.row], path.compute * ~transfer_is_guessed(schedule)[path.task], len(rows))
    on_path = np.bincount(families.of_row, length * (pool_on_path / pool_time)[pool], len(families.names))
    chosen = [
        each for each in np.argsort(-on_path, kind="stable") if on_path[each] and families.names[each] not in left_out
    ]

    def gain(family: int) -> float:
        share_of_pool = sum_by(pool, length * (families.of_row == family), len(rows)) / pool_time
        shortened = np.rint(SPEED_UP * length * share_of_pool[pool]).astype(np.int64)
        return 1 - replay_of(schedule).makespan(shortened=shortened) / max(schedule.makespan, 1)

    return {families.names[family]: gain(family) for family in chosen[:_MOST_REPLAYED]}


def _pools(schedule: Schedule) -> Ints:
    """For each row, one row of its pool.

    A pool lasts while rows wait for one type of core without a break. It has those rows, and the ones they waited for.
    """
    rows, until = schedule.launch.rows, held_until(schedule)
    could_run = np.maximum(until[Hold.PRODUCER], until[Hold.SUBMISSION])
    pool = np.arange(len(rows))
    for core_type in (AIC, AIV):
        queued = np.flatnonzero((until[Hold.CORE] > could_run) & (rows.core_type == core_type))
        queued = queued[order_by(could_run[queued])]
        waited_until = np.roll(np.maximum.accumulate(until[Hold.CORE][queued]), 1)
        is_first = (could_run[queued] > waited_until) | (np.arange(len(queued)) == 0)
        pool[schedule.previous_row[queued]] = pool[queued] = queued[is_first][np.cumsum(is_first) - 1]
    return pool
