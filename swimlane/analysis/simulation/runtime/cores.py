"""The life of a row in the model: dispatched by a thread, run by a core, noticed by that thread.

Each thread does one thing at a time, in the order in which the things became possible. A core holds the row that it
runs and one more; as far as the threads know, a row is there until they have noticed its end.
A row of a staged or `sync_start` task is *held*: it sits on its core, which takes no other, until it is released.
"""

from collections.abc import Sequence
from heapq import heappush
from typing import TypeAlias

from swimlane.analysis.schedule.chip import SLOTS, Chip
from swimlane.analysis.simulation.runtime.costs import Costs, Service
from swimlane.model.columns import MISSING

Events: TypeAlias = list[tuple[int, int, int]]  # a heap of (time, kind, row or task)
ROW_ENDS, ROW_NOTICED, TASK_DONE, TASK_SUBMITTED = range(4)

_LONG_AGO = -(2**60)


class Footprint:
    """Where the blocks of one shape fit."""

    def __init__(self, chip: Chip, shape: int) -> None:
        self.places = chip.places(shape)
        self.offsets = chip.offsets(shape)
        self.is_one_core = len(self.offsets) == 1

    def places_among(self, cores: int) -> int:
        places = self.places
        for offset in self.offsets:
            places &= cores >> offset
        return places


class _Thread:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.busy_until = _LONG_AGO
        self.last_service: Service | None = None

    def serve(self, service: Service, rows: int, now: int) -> int:
        """When it will have taken this step for so many rows."""
        if self.busy_until <= now:
            self.busy_until = now + service.first_row
        elif self.last_service is service:
            self.busy_until += service.per_row
        else:
            self.busy_until += service.first_row
        if rows > 1:
            self.busy_until += service.per_row * (rows - 1)
        self.last_service = service
        return self.busy_until


class CorePool:
    """Sets of cores are integers, as in `chip`. Columns are lists, since an event touches one entry at a time."""

    def __init__(self, chip: Chip, costs: Costs, duration: list[int], events: Events) -> None:
        numbers = range(len(SLOTS) * chip.clusters)
        self._costs = costs
        self._duration = duration
        self._events = events
        self._threads = [_Thread(chip.cores_of_thread(thread)) for thread in range(chip.threads)]
        self._thread_of = [self._threads[chip.thread_of(core)] for core in numbers]
        self._busy_until = [_LONG_AGO] * len(numbers)
        self._rows_on = [0] * len(numbers)
        self._idle = sum(thread.cores for thread in self._threads)
        self._with_room = self._idle
        self._holding = 0

        self.core = [MISSING] * len(duration)
        self.dispatched = self.core.copy()
        self.started = self.core.copy()
        self.noticed = self.core.copy()

    def dispatch(self, footprint: Footprint, row: int, until: int, now: int, hold: bool) -> int:
        """Hand out the blocks of the rows `row:until` while there is room. Returns the first row that is left."""
        costs, offsets = self._costs, footprint.offsets
        while row < until:
            if footprint.is_one_core:  # nearly every block, so it is worth a short cut
                places = footprint.places & self._idle or footprint.places & self._with_room & ~self._holding
            else:
                places = footprint.places_among(self._idle) or footprint.places_among(self._with_room & ~self._holding)
            if not places:
                break
            thread = self._first_free(places)
            places &= thread.cores
            lowest = (places & -places).bit_length() - 1
            dispatched = thread.serve(costs.dispatch, len(offsets), now)
            for offset in offsets:
                self._take(lowest + offset, row, dispatched, hold)
                row += 1
        return row

    def release(self, rows: Sequence[int], not_before: int) -> None:
        for row in rows:
            self._holding &= ~(1 << self.core[row])
            self._start(row, max(not_before, self.earliest_start(row)))

    def earliest_start(self, row: int) -> int:
        picked_up = self.dispatched[row] + self._costs.pickup
        switched = self._busy_until[self.core[row]] + self._costs.switch
        return picked_up if picked_up > switched else switched

    def notice(self, row: int, now: int) -> None:
        self.noticed[row] = noticed = self._thread_of[self.core[row]].serve(self._costs.notice, 1, now)
        heappush(self._events, (noticed, ROW_NOTICED, row))

    def retire(self, row: int, consumers: int) -> None:
        """The row has been noticed, and its thread has so many consumers to release."""
        core = self.core[row]
        if consumers:
            self._thread_of[core].busy_until += self._costs.release * consumers
        self._rows_on[core] = rows = self._rows_on[core] - 1
        self._with_room |= 1 << core
        if not rows:
            self._idle |= 1 << core

    def _first_free(self, places: int) -> _Thread:
        """Of the threads that own any of these places."""
        first = None
        for thread in self._threads:
            if (first is None or thread.busy_until < first.busy_until) and thread.cores & places:
                first = thread
        assert first is not None
        return first

    def _take(self, core: int, row: int, dispatched: int, hold: bool) -> None:
        self.core[row] = core
        self.dispatched[row] = dispatched
        self._rows_on[core] = rows = self._rows_on[core] + 1
        if rows == 1:
            self._idle ^= 1 << core
        if rows == self._costs.rows_per_core:
            self._with_room ^= 1 << core
        if hold:
            self._holding |= 1 << core
        else:
            self._start(row, self.earliest_start(row))

    def _start(self, row: int, start: int) -> None:
        self.started[row] = start
        self._busy_until[self.core[row]] = end = start + self._duration[row]
        heappush(self._events, (end, ROW_ENDS, row))
