"""The stages of a run: a few stretches of time, in each of which much the same kernels run.

The run is cut into short pieces at kernel starts. Each piece has a *mix*: each family's share of its work, and how
busy the cores are. The stages are the grouping of pieces that leaves the least variance of the mix within them, at a
price for each cut (optimal partitioning). A cut is cheaper where the graph narrows, so that no row runs across it.
A stage begins with a kernel's start, so the wait for a stage counts towards the one before it.
Stages follow the timing, so two runs of one program can differ by a cut.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import cores_by_type
from swimlane.analysis.schedule.occupancy import covering
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.stretches.intervals import Tiling, time_between
from swimlane.model.columns import Floats, Ints, argmax_by, distinct, max_before, order_by, run_starts, sum_by
from swimlane.model.tables import CORE_TYPES

MOST_STAGES = 12  # a table that is taken in at a glance
_PIECES = 128  # a cut lies within 1% of its best place, and the search is quadratic
_MOST_FAMILIES = 64  # the lighter ones count as one, which bounds the size of a mix

# Prices are in variance, of which a complete change of kernels halfway through removes about 0.5.
_CUT_PRICE = 0.05  # so a kernel that takes under about 4% of the time seldom gets a stage of its own
_NARROW_CUT_PRICE = 0.04  # of two cuts that do about as well, the one that no row crosses wins
_FEW_STAGES = 3  # fewer say next to nothing about a run...
_DISCOUNT = 0.4  # ...as of one with many brief kernels, none of which is worth a cut at the full price

_QUIET = 0.3  # of the busiest piece; below it, which kernels run matters less and less
_BUSY_WEIGHT = 0.7  # a change in the use of the cores counts for less than a change of kernels
_NAMED_SHARE = 0.15  # of the time in which any kernel runs; lighter kernels would only blur its name
_MOST_NAMED = 3  # so that the name fits a column
_IDLE = "idle"


class Stages(Tiling, frozen=True, eq=False):
    families: list[list[str]]  # the kernels that fill most of the time of each, in that order
    names: list[str]
    layer: int | None = None  # the layer that they tile, if not the whole run

    def __len__(self) -> int:
        return len(self.families)


class _Rows(Struct, frozen=True, eq=False):
    """The rows of a stretch, clipped to it and sorted by start."""

    start: Ints
    end: Ints
    core_type: Ints
    family: Ints
    family_names: list[str]


def find_stages(schedule: Schedule, since: int, until: int) -> Stages:
    if until <= since:
        return Stages(np.array([since]), [], [])
    rows = _rows_between(schedule, since, until)
    if not len(rows.start):
        return Stages(np.array([since, until]), [[]], [_IDLE])
    bounds = _piece_bounds(rows, since, until)
    work = time_between(bounds, rows.start, rows.end, rows.family, len(rows.family_names))
    mix = _mix(schedule, rows, bounds, work)

    is_crossed = covering(rows.start + 1, rows.end, bounds) > 0
    price = np.where(is_crossed, _CUT_PRICE, _NARROW_CUT_PRICE)
    variance = _variance_within(mix, np.diff(bounds) / (until - since))
    cuts = _cheapest_cuts(variance, price)
    if len(cuts) - 1 < _FEW_STAGES:
        cuts = _cheapest_cuts(variance, price * _DISCOUNT)
    cuts = _drop_weakest(cuts, variance)
    bounds = bounds[cuts]
    filled = _time_filled(rows, bounds)
    main = [_main_families(each) for each in filled]
    families = [[rows.family_names[at] for at in each] for each in main]
    return Stages(bounds, families, list(map(_name, families, main, filled, np.diff(bounds))))


def _rows_between(schedule: Schedule, since: int, until: int) -> _Rows:
    rows, kernels = schedule.launch.rows, schedule.launch.kernels
    row = np.flatnonzero(np.minimum(rows.end, until) > np.maximum(rows.start, since))
    start, end = np.maximum(rows.start[row], since), np.minimum(rows.end[row], until)
    families = families_of(schedule)
    family = families.of_kernel[kernels.of_row[row]]
    by_work = np.argsort(-sum_by(family, end - start, len(families.names)), kind="stable")
    heaviest = [families.names[at] for at in by_work[:_MOST_FAMILIES].tolist()]
    place = np.minimum(np.argsort(by_work), _MOST_FAMILIES)
    return _Rows(start, end, rows.core_type[row], place[family], [*heaviest, "other kernels"])


def _piece_bounds(rows: _Rows, since: int, until: int) -> Ints:
    """One start in each cell of an even grid: that with which the most work of a family sets in, or else the first."""
    order = order_by(rows.family)
    start, end = rows.start[order], rows.end[order]
    sets_in = start > max_before(run_starts(rows.family[order]), end)
    work_ahead = np.zeros(len(order), np.int64)
    work_ahead[order[sets_in]] = np.add.reduceat(end - start, np.flatnonzero(sets_in))
    cell = ((rows.start - since) / (until - since) * _PIECES).astype(np.int64)
    chosen = argmax_by(cell[::-1], work_ahead[::-1], _PIECES + 1)[1:]
    return distinct(np.concatenate([[since, until], rows.start[::-1][chosen[chosen >= 0]]]))


def _mix(schedule: Schedule, rows: _Rows, bounds: Ints, work: Ints) -> Floats:
    """A line for each piece. Roots of shares put any two mixes without a common kernel equally far apart.

    Pieces in which few cores work count as alike, whichever small kernels they hold.
    """
    cores = np.maximum(cores_by_type(schedule.launch), 1)
    busy = time_between(bounds, rows.start, rows.end, rows.core_type, len(CORE_TYPES))
    busy_share = busy / np.diff(bounds)[:, None] / cores
    activity = busy_share.max(axis=1, keepdims=True)
    prominence = np.minimum(activity / (_QUIET * activity.max()), 1)
    family_share = work / np.maximum(work.sum(axis=1, keepdims=True), 1)
    return np.hstack([np.sqrt(family_share * prominence), np.sqrt(busy_share) * _BUSY_WEIGHT])


def _variance_within(mix: Floats, weight: Floats) -> Floats:
    """At [i, j], the weighted variance of the pieces from bound `i` to bound `j`, but for a sum that no cut changes."""
    total = np.vstack([np.zeros(mix.shape[1]), np.cumsum(mix * weight[:, None], axis=0)])
    elapsed = np.concatenate([[0], np.cumsum(weight)])
    products = np.einsum("if,jf->ij", total, total)  # not `@`, whose threads cost more than they save here
    squared_distance = products.diagonal()[:, None] + products.diagonal() - 2 * products
    variance: Floats = -squared_distance / np.maximum(elapsed - elapsed[:, None], 1e-9)
    return variance


def _cheapest_cuts(variance: Floats, price: Floats) -> list[int]:
    """The bounds at which to cut, with the first and the last."""
    cost = np.zeros(len(price))
    previous = [0]
    for bound in range(1, len(price)):
        options = cost[:bound] + variance[:bound, bound]
        previous.append(int(options.argmin()))
        cost[bound] = options[previous[-1]] + price[bound]
    cuts = [len(price) - 1]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return cuts[::-1]


def _drop_weakest(cuts: list[int], variance: Floats) -> list[int]:
    """Until the stages are few enough. A higher price would drop all cuts between equal kernels at once."""
    cuts = list(cuts)
    while len(cuts) - 1 > MOST_STAGES:
        before, at, after = cuts[:-2], cuts[1:-1], cuts[2:]
        gain = variance[before, after] - variance[before, at] - variance[at, after]
        joined_length = np.subtract(after, before) / cuts[-1]
        cuts.remove(at[int((gain * joined_length).argmin())])
    return cuts


def _time_filled(rows: _Rows, bounds: Ints) -> Ints:
    """Each stage's time by family. An instant is shared among the rows that run in it, however few those are."""
    time = distinct(np.concatenate([bounds, rows.start, rows.end]))
    running = np.maximum(covering(rows.start, rows.end, time[:-1]), 1)
    share_so_far = np.concatenate([[0], np.cumsum(np.diff(time) / running)]).round().astype(np.int64)
    bounds, start, end = (share_so_far[np.searchsorted(time, each)] for each in (bounds, rows.start, rows.end))
    return time_between(bounds, start, end, rows.family, len(rows.family_names))


def _main_families(filled: Ints) -> list[int]:
    least = max(1, min(filled.max(), _NAMED_SHARE * filled.sum()))
    return [at for at in np.argsort(-filled, kind="stable")[:_MOST_NAMED].tolist() if filled[at] >= least]


def _name(families: list[str], main: list[int], filled: Ints, length: int) -> str:
    """It accounts for most of the stage: with the number of other kernels, or the idle time, if it needs them."""
    parts = list(families)
    if 2 * filled[main].sum() < filled.sum():
        others = np.count_nonzero(filled) - len(main)
        parts.append(f"{others} others")
    if 2 * filled.sum() < length:
        parts.insert(0, _IDLE)
    return " + ".join(parts)
