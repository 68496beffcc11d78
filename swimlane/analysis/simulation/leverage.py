"""What the run gains if a family of kernels gets a little faster.

The gain is a point or two, which the scheduler's races would drown in its model. So the recorded run is replayed
instead: each row keeps its core, its place there and its hand-over, and only its length changes.
"""

from collections import Counter
from collections.abc import Collection

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule, families_of
from swimlane.analysis.schedule.replay import replay_of
from swimlane.analysis.schedule.transfers import transfer_is_guessed
from swimlane.analysis.simulation.sample import sample_of
from swimlane.model.columns import order_by, sum_by
from swimlane.model.names import UNKNOWN_KERNEL

SPEED_UP = 0.1  # of a kernel's time; tuning often finds that much

_MOST_LISTED = 5
_MOST_REPLAYED = 12  # families, those with most time on the path; none gains more than its time there allows
_LEAST_GAIN_PCT = 0.05  # less would be printed as 0.0%


class Leverage(Struct, frozen=True):
    """How much shorter the run is if this family of kernels takes a tenth less time."""

    kernel: str
    gain_pct: float


def leverage_of(run: Schedule, left_out: Collection[str]) -> list[Leverage]:
    gains: dict[str, float] = Counter()
    for stretch in sample_of(run).stretches:
        for family, gain in _gains(stretch.schedule, {UNKNOWN_KERNEL, *left_out}).items():
            gains[family] += 100 * stretch.share * gain
    largest = sorted(gains.items(), key=lambda each: -each[1])[:_MOST_LISTED]
    return [Leverage(family, gain) for family, gain in largest if gain >= _LEAST_GAIN_PCT]


def _gains(schedule: Schedule, left_out: Collection[str]) -> dict[str, float]:
    rows, families, path = schedule.launch.rows, families_of(schedule), observed_path(schedule)
    # A producer that was only guessed to start a transfer may not be on the path at all.
    is_sure = ~transfer_is_guessed(schedule)[path.task]
    on_path = sum_by(families.of_kernel[path.kernel], path.compute * is_sure, len(families.names))
    chosen = [each for each in order_by(-on_path).tolist() if on_path[each] and families.names[each] not in left_out]
    family_of_row, replay = families.of_kernel[schedule.launch.kernels.of_row], replay_of(schedule)
    saved = np.rint(SPEED_UP * (rows.end - rows.start)).astype(np.int64)
    return {
        families.names[family]: 1 - replay.makespan(shortened=saved * (family_of_row == family)) / schedule.makespan
        for family in chosen[:_MOST_REPLAYED]
    }
