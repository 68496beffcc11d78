"""Linear-time algorithms on a graph given as two columns of node indices. None of them recurses."""

import numpy as np

from swimlane.model.columns import MISSING, Ints, Mask, argmax_by, order_by, pick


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
    return longest_paths_by_link(source, target, weight[source], initial)


def longest_paths_by_link(source: Ints, target: Ints, length: Ints, initial: Ints) -> Ints:
    """The same, where each edge has a length of its own."""
    value = initial.tolist()
    for tail, head, step in zip(source.data, target.data, length.data, strict=True):
        reached = value[tail] + step
        if reached > value[head]:
            value[head] = reached
    return np.array(value, np.int64)


def longest_chain(source: Ints, target: Ints, weight: Ints, may_end: Mask) -> Ints:
    """The nodes of the path with the largest sum of weights. The edges are ordered as for `longest_paths`."""
    return chain_of_totals(source, target, chain_totals(source, target, weight), may_end)


def chain_totals(source: Ints, target: Ints, weight: Ints) -> Ints:
    """For each node, the largest sum of weights of a path that ends with it."""
    return longest_paths(source, target, weight, np.zeros_like(weight)) + weight


def chain_of_totals(source: Ints, target: Ints, total: Ints, may_end: Mask) -> Ints:
    previous = pick(source, argmax_by(target, total[source], len(total)))
    return chain_to(last_maximum(np.where(may_end, total, MISSING)), previous)


def last_maximum(values: Ints) -> int:
    """The place of the largest known value, the last of equals; `MISSING` if there is none."""
    return int(argmax_by(np.zeros_like(values), values, 1)[0])


def chain_to(last: int, previous: Ints) -> Ints:
    """The nodes that lead to `last`, from the first."""
    chain, before = [], previous.data
    while last >= 0:
        chain.append(last)
        last = before[last]
    return np.array(chain[::-1], np.int64)
