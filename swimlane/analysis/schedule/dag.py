"""Linear-time algorithms on a graph given as two columns of node indices. None of them recurses."""

import numpy as np

from swimlane.model.columns import Ints, order_by


def adjacency(size: int, source: Ints, target: Ints) -> tuple[list[int], list[int]]:
    """(bounds, targets): the targets of node `n` are `targets[bounds[n]:bounds[n + 1]]`."""
    order = order_by(source)
    return np.searchsorted(source[order], np.arange(size + 1)).tolist(), target[order].tolist()


def positions(order: Ints) -> Ints:
    """The inverse of a permutation."""
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    return place


def topological_places(pred: Ints, succ: Ints, likely_order: Ints, roots: Ints | None = None) -> Ints:
    """A place for each node such that every edge goes up, except one edge of each cycle.

    `likely_order` is tried first. Otherwise a cycle is cut where it returns to the first of `roots` that reaches it.
    """
    place = positions(likely_order)
    if (place[pred] < place[succ]).all():
        return place
    bounds, targets = adjacency(len(place), pred, succ)
    cursor = bounds[:-1]
    seen = bytearray(len(place))
    finished: list[int] = []
    for root in (likely_order if roots is None else roots).tolist():
        stack = [] if seen[root] else [root]
        seen[root] = True
        while stack:
            node = stack[-1]
            if cursor[node] == bounds[node + 1]:
                finished.append(stack.pop())
                continue
            target = targets[cursor[node]]
            cursor[node] += 1
            if not seen[target]:
                seen[target] = True
                stack.append(target)
    return positions(np.array(finished[::-1], np.int64))


def longest_paths(source: Ints, target: Ints, weight: Ints, initial: Ints) -> Ints:
    """For each node, the largest of its initial value and (value + weight) of the sources of its edges.

    The edges must come in an order in which all edges into a node precede those out of it.
    """
    value, cost = initial.tolist(), weight.tolist()
    for tail, head in zip(source.data, target.data, strict=True):
        reached = value[tail] + cost[tail]
        if reached > value[head]:
            value[head] = reached
    return np.array(value, np.int64)
