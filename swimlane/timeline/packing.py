"""Spread the slices of each track over as few flat lanes as possible.

Perfetto drops a slice that partly overlaps another on its lane, and binds an arrow to the wrong slice
when two nest or start together. So no lane has either.
"""

from heapq import heappop, heappush

import numpy as np

from swimlane.analysis.schedule.dag import positions
from swimlane.model.columns import Ints, marked, max_before, order_by, place_in_run, run_starts


def time_order(start: Ints, end: Ints) -> Ints:
    """By start, and the longer of two first, so that it gets the upper lane."""
    return order_by(start, start - end)


def lane_in_track(track: Ints, start: Ints, end: Ints, in_time: Ints) -> Ints:
    """Each slice's lane within its track: the lowest that is free at its start. `in_time` is their `time_order`."""
    order = in_time[order_by(track[in_time])]
    start = start[order]
    end = np.maximum(end[order], start + 1)
    begins_cluster = max_before(run_starts(track[order]), end) <= start
    # Where each slice overlaps only its neighbours, as on a core that holds two rows, they simply take turns.
    depth = place_in_run(begins_cluster) % 2
    cluster = np.cumsum(begins_cluster) - 1
    reaches_past = ~begins_cluster & (np.roll(max_before(begins_cluster, end), 1) > start)
    crowded = marked(len(order), cluster[reaches_past])[cluster]
    depth[crowded] = _first_fit(begins_cluster[crowded].tolist(), start[crowded].tolist(), end[crowded].tolist())
    return depth[positions(order)]


def _first_fit(begins_cluster: list[bool], starts: list[int], ends: list[int]) -> list[int]:
    taken: list[tuple[int, int]] = []
    free: list[int] = []
    result = []
    for begins, start, end in zip(begins_cluster, starts, ends, strict=True):
        if begins:
            taken, free = [], []
        while taken and taken[0][0] <= start:
            heappush(free, heappop(taken)[1])
        depth = heappop(free) if free else len(taken)
        heappush(taken, (end, depth))
        result.append(depth)
    return result
