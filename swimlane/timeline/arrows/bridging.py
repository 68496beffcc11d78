"""Carry dependencies through the tasks that a view does not draw, without multiplying arrows."""

from collections import defaultdict

import numpy as np

from swimlane.analysis.schedule.recorded import Links
from swimlane.model.columns import Ints, Mask, factorize, order_by

_ARROWS_PER_EDGE = 2


def bridge(links: Links, place: Ints, drawn: Mask) -> tuple[Links, Ints]:
    """Distinct links whose ends are all drawn or hubs, and the hubs in topological order.

    The producers of a task that is not drawn are joined straight to its consumers, unless that takes more than
    twice its own edges. Then it becomes a hub, to be drawn after all, so that N x M arrows become N + M.
    """
    direct = drawn[links.pred] & drawn[links.succ]
    if direct.all():
        return links, np.zeros(0, np.int64)
    indirect = links.where(~direct & (place[links.pred] < place[links.succ]))
    pairs, hubs = _carry(indirect, place, drawn)
    added = np.array(pairs, np.int64).reshape(-1, 2)
    producer = np.concatenate([links.pred[direct], added[:, 0]])
    consumer = np.concatenate([links.succ[direct], added[:, 1]])
    if pairs:
        one_of_each, _ = factorize(producer, consumer)
        producer, consumer = producer[one_of_each], consumer[one_of_each]
    return Links(producer, consumer), np.array(hubs, np.int64)


def _carry(indirect: Links, place: Ints, drawn: Mask) -> tuple[list[tuple[int, int]], list[int]]:
    """Pass the drawn tasks that reach each undrawn one on to its consumers: the new links, and the hubs."""
    fan_in = np.bincount(indirect.succ, minlength=len(drawn)).tolist()
    is_drawn = drawn.tolist()

    reaching: defaultdict[int, set[int]] = defaultdict(set)
    consumers_of: defaultdict[int, list[int]] = defaultdict(list)
    in_order = order_by(place[indirect.pred])
    for pred, succ in zip(indirect.pred[in_order].tolist(), indirect.succ[in_order].tolist(), strict=True):
        if is_drawn[pred]:
            reaching[succ].add(pred)
        else:
            consumers_of[pred].append(succ)

    pairs: list[tuple[int, int]] = []
    hubs: list[int] = []
    for task, consumers in consumers_of.items():
        sources = reaching.pop(task, set())
        own_edges = fan_in[task] + len(consumers)
        if len(consumers) > 1 and len(sources) * len(consumers) > _ARROWS_PER_EDGE * own_edges:
            hubs.append(task)
            pairs += [(source, task) for source in sources]
            sources = {task}
        for consumer in consumers:
            if is_drawn[consumer]:
                pairs += [(source, consumer) for source in sources]
            elif len(consumers) == 1 and len(sources) > len(reaching[consumer]):
                sources |= reaching[consumer]  # the smaller set joins the larger, which keeps long chains linear
                reaching[consumer] = sources
            else:
                reaching[consumer] |= sources
    return pairs, hubs
