"""The order in which a launch's tasks were submitted, from ids, stamps and edges, whatever order a file lists them in.

Each ring numbers its tasks as they are submitted, so what is left to find is how the rings take turns.
"""

from collections import defaultdict

import numpy as np

from swimlane.model.columns import Ids, Ints, fill_missing, min_by, order_by, run_starts
from swimlane.model.ids import high_bits
from swimlane.model.tables import Edges, Rows, Steps

_NEVER = np.iinfo(np.int64).max


def submission_places(ids: Ids, rows: Rows, steps: Steps, edges: Edges) -> Ints:
    """The place of each task, given their sorted ids. It is exact where the orchestrator recorded them all."""
    starts_ring = run_starts(high_bits(ids))
    ring, first_of_ring = np.cumsum(starts_ring) - 1, np.flatnonzero(starts_ring)
    if len(first_of_ring) < 2:
        return np.arange(len(ids))
    by_rings = np.split(_first_stamps(len(ids), rows, steps), first_of_ring[1:])
    # A task was submitted before any later one of its ring was seen.
    order = order_by(np.concatenate([np.minimum.accumulate(stamps[::-1])[::-1] for stamps in by_rings]))
    places = np.argsort(order)
    crossing = edges.take(ring[edges.pred] != ring[edges.succ])
    if (places[crossing.pred] < places[crossing.succ]).all():
        return places
    return np.argsort(_producers_first(order, ring.tolist(), first_of_ring.tolist(), crossing))


def _first_stamps(size: int, rows: Rows, steps: Steps) -> Ints:
    def earliest(task: Ints, stamp: Ints) -> Ints:
        known = (task >= 0) & (stamp >= 0)
        return min_by(task[known], stamp[known], size)

    began = earliest(rows.task, fill_missing(rows.dispatch, rows.start))
    return fill_missing(earliest(steps.task, steps.start), fill_missing(began, _NEVER))


def _producers_first(order: Ints, ring: list[int], next_of_ring: list[int], crossing: Edges) -> list[int]:
    """The order, with a ring brought forward as far as a task of another ring depends on it."""
    producers: defaultdict[int, list[int]] = defaultdict(list)
    for pred, succ in zip(crossing.pred.tolist(), crossing.succ.tolist(), strict=True):
        producers[succ].append(pred)
    placed: list[int] = []
    wanted = order[::-1].tolist()
    while wanted:
        own_ring = ring[wanted[-1]]
        task = next_of_ring[own_ring]
        if task > wanted[-1]:
            wanted.pop()
        elif task in producers:
            wanted += producers.pop(task)
        else:
            placed.append(task)
            next_of_ring[own_ring] += 1
    return placed
