"""Pack the slices of each track into as few lanes as keep them from overlapping."""

from heapq import heappop, heappush

import numpy as np

from swimlane.model.columns import Ints, Mask, marked, max_before, order_by, place_in_run, run_starts, with_ties_broken


def time_order(start: Ints, end: Ints) -> Ints:
    """By start, and the longer of two first, so that it gets the upper lane."""
    order = order_by(start)
    return with_ties_broken(order, run_starts(start[order]), [-end])


def lane_in_track(track: Ints, start: Ints, end: Ints, in_time: Ints) -> Ints:
    """Each slice's lane within its track: the lowest that is free at its start. `in_time` is their `time_order`."""
    order = in_time[order_by(track[in_time])]
    start, end = start[order], end[order]
    np.maximum(end, start + 1, out=end)
    begins_cluster = max_before(run_starts(track[order]), end) <= start
    # Where each slice overlaps only its neighbours, as on a core that holds two rows, they simply take turns.
    depth = place_in_run(begins_cluster) & 1
    crowded = _are_crowded(begins_cluster, start, end)
    depth[crowded] = _first_fit(begins_cluster[crowded].tolist(), start[crowded].tolist(), end[crowded].tolist())
    lane = np.empty_like(depth)
    lane[order] = depth
    return lane


def _are_crowded(begins_cluster: Mask, start: Ints, end: Ints) -> Mask:
    """The clusters in which a slice overlaps the next but one. One that reaches further overlaps that too."""
    reaches_past = ~begins_cluster[1:-1] & ~begins_cluster[2:] & (end[:-2] > start[2:])
    cluster = np.cumsum(begins_cluster, dtype=np.int64)
    return marked(len(cluster) + 1, cluster[2:][reaches_past])[cluster]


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
