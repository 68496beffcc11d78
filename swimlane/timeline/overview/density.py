"""How many events a trace would have in any stretch of time, estimated without drawing it."""

from collections.abc import Iterator, Sequence

import numpy as np

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, distinct, order_by

_PER_ROW = 3  # a bar in each view of the cores, and samples of the busy cores
_PER_PHASE = 2  # a slice, and samples of the queues
_PER_TASK = 3  # the arrows of its submit, dispatch and completion
_PER_EDGE = 2  # an arrow in each view of the cores


def estimated_events(parts: Sequence[Placed]) -> int:
    return sum(int(events.sum()) for part in parts for _, events in _events_at(part.schedule))


class Density:
    """Of the launches that share their lanes, on the trace's clock."""

    def __init__(self, parts: Sequence[Placed]) -> None:
        placed = [(time + part.offset_ns, events) for part in parts for time, events in _events_at(part.schedule)]
        time, events = map(np.concatenate, zip(*placed, strict=True))
        in_time = order_by(time)
        self._time: Ints = time[in_time]
        self._before: Ints = np.concatenate([[0], np.cumsum(events[in_time])])

    def between(self, since: int, until: int) -> int:
        return self._events_before(until) - self._events_before(since)

    def cuts(self, since: int, until: int, events: int) -> Ints:
        """Bounds from `since` to `until`, with about so many events between each two."""
        totals = np.arange(self._events_before(since), self._events_before(until), events)[1:]
        inner = self._time[np.searchsorted(self._before, totals, "right") - 1]
        return distinct(np.concatenate([[since], inner, [until]]))

    def _events_before(self, time: int) -> int:
        return int(self._before[np.searchsorted(self._time, time)])


def _events_at(schedule: Schedule) -> Iterator[tuple[Ints, Ints]]:
    """Instants, and the number of events that each brings."""
    launch = schedule.launch
    for table, events in ((launch.rows, _PER_ROW), (launch.phases, _PER_PHASE), (launch.steps, 1)):
        yield table.start, np.full(len(table), events)
    producers = np.bincount(launch.edges.succ, minlength=len(launch.tasks))
    yield schedule.start[launch.timed], _PER_TASK + _PER_EDGE * producers[launch.timed]
