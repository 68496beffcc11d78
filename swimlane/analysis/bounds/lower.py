"""Times that no schedule can beat. Each rests on one fact: work that must fit between two instants needs
`work / cores` of the time between them. All rounding is down."""

from bisect import bisect_right

import numpy as np

from swimlane.analysis.bounds.workload import Workload, soonest_done
from swimlane.analysis.schedule.dag import adjacency, longest_paths
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, factorize, max_by, order_by, sum_by

_MAX_TASKS_IN_DEPTH = 2000  # `_earliest_starts` is quadratic


def dependency_bounds(stack: Schedule) -> Ints:
    """Each launch's longest chain of least times."""
    return np.maximum(max_by(stack.launch.task_segments.launch, soonest_done(stack), len(stack.parts)), 0)


def lower_bound(workload: Workload, graph_place: Ints) -> int:
    bound = _bound_along_chain(workload)
    if len(graph_place) > _MAX_TASKS_IN_DEPTH:
        return bound
    order = order_by(graph_place)
    before = _earliest_starts(workload, order, workload.links.pred, workload.links.succ)
    after = _earliest_starts(workload, order[::-1], workload.links.succ, workload.links.pred)
    return max(bound, int((before + workload.least_in_waves + after).max()))


def _bound_along_chain(workload: Workload) -> int:
    """In linear time: whatever follows one task of the longest chain and precedes another must run between the two.

    The chain's tasks are stops 1 to n. Stop 0 is the start of the run, and stop n + 1 its end.
    """
    follows, precedes = _stops_around(workload)
    sample, group = factorize(precedes, follows)
    work = np.stack([sum_by(group, of_type, len(sample)) for of_type in workload.work.T], axis=1).tolist()
    group_follows = follows[sample].tolist()
    first_group = np.searchsorted(precedes[sample], np.arange(1, len(workload.chain) + 3)).tolist()

    by_type = [_Backlog(cores) for cores in workload.cores.tolist()]
    earliest = 0
    for stop, least in enumerate([*workload.least_in_waves[workload.chain].tolist(), 0], start=1):
        for core_type, backlog in enumerate(by_type):
            for at in range(first_group[stop - 1], first_group[stop]):
                backlog.add_work(group_follows[at], work[at][core_type])
            earliest = max(earliest, backlog.cleared_at)
        earliest += least
        for backlog in by_type:
            backlog.add_stop(stop, earliest)
    return earliest


def _stops_around(workload: Workload) -> tuple[Ints, Ints]:
    """For each task, the last stop among its ancestors and the first among its descendants."""
    links, stops = workload.links, len(workload.chain)
    nothing = np.zeros(len(workload.work), np.int64)
    number, number_from_end = nothing.copy(), nothing.copy()
    number[workload.chain] = np.arange(1, stops + 1)
    number_from_end[workload.chain] = np.arange(stops, 0, -1)
    follows = longest_paths(links.pred, links.succ, nothing, number)
    precedes = stops + 1 - longest_paths(links.succ[::-1], links.pred[::-1], nothing, number_from_end)
    follows[workload.chain] -= 1
    precedes[workload.chain] += 1
    return follows, precedes


class _Backlog:
    """When one type of core can be through with the work added so far.

    That is the largest, over the stops, of the stop's end plus the work that follows it, spread over the cores.
    Work that follows a stop follows all earlier ones too, so a stop that is once no larger than an earlier one never
    matters again. Only the others are kept, each with its lead over the one before. Units are core-nanoseconds.
    """

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._stops = [0]
        self._leads = [0]
        self._largest = 0

    @property
    def cleared_at(self) -> int:
        return self._largest // self._cores

    def add_stop(self, stop: int, end: int) -> None:
        if (lead := end * self._cores - self._largest) > 0:
            self._stops.append(stop)
            self._leads.append(lead)
            self._largest += lead

    def add_work(self, follows: int, work: int) -> None:
        later = bisect_right(self._stops, follows)
        while later < len(self._stops) and work >= self._leads[later]:
            work -= self._leads.pop(later)
            del self._stops[later]
        if later < len(self._stops):
            self._leads[later] -= work
        else:
            self._largest += work


def _earliest_starts(workload: Workload, order: Ints, pred: Ints, succ: Ints) -> Ints:
    """For any instant, a task follows the work of all its ancestors that cannot start before that instant."""
    size, least = len(order), workload.least_in_waves
    bounds, producers = adjacency(size, succ, pred)
    start = np.zeros(size, np.int64)
    is_ancestor = np.zeros((size, size), np.bool_)
    first_with: dict[tuple[int, ...], int] = {}  # siblings often have the same producers
    for task in order.tolist():
        own = producers[bounds[task] : bounds[task + 1]]
        sibling = first_with.setdefault(tuple(own), task)
        if sibling != task:
            start[task] = start[sibling]
            is_ancestor[task] = is_ancestor[sibling]
        elif own:
            is_ancestor[task] = is_ancestor[own].any(axis=0)
            is_ancestor[task, own] = True
            ancestors = np.flatnonzero(is_ancestor[task])
            latest_first = ancestors[np.argsort(-start[ancestors])]
            spread = (np.cumsum(workload.work[latest_first], axis=0) // workload.cores).max(axis=1)
            start[task] = max((start[own] + least[own]).max(), (start[latest_first] + spread).max())
    return start
