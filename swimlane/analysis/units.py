"""Nanoseconds inside, microseconds in results."""

import numpy as np
from msgspec import Struct

from swimlane.model.columns import Ints


def us(ns: int | np.integer) -> float:
    return int(ns) / 1000


def us_or_none(ns: int | np.integer) -> float | None:
    """For a time that may be `MISSING`."""
    return us(ns) if ns >= 0 else None


def settled(time_us: float) -> float:
    """Without the last bits that sums of floats leave, so that equal times compare as equal."""
    return round(time_us, 9)


def ratio(part: float | np.integer, whole: float | np.integer) -> float | None:
    return float(part) / float(whole) if whole else None


def percentile_index(size: Ints | int, percent: int) -> Ints:
    """Where a percentile lies among `size` sorted values, without interpolation."""
    index: Ints = np.minimum(size * percent // 100, size - 1)
    return index


class Distribution(Struct, frozen=True):
    count: int
    total_us: float
    mean_us: float
    p10_us: float
    p25_us: float
    p50_us: float
    p75_us: float
    p90_us: float
    p95_us: float
    p99_us: float
    max_us: float


def distribution(ns: Ints) -> Distribution | None:
    if not len(ns):
        return None
    ordered, size = np.sort(ns), len(ns)
    percentiles = [us(int(ordered[percentile_index(size, p)])) for p in (10, 25, 50, 75, 90, 95, 99, 100)]
    return Distribution(size, us(ns.sum()), us(ns.sum()) / size, *percentiles)
