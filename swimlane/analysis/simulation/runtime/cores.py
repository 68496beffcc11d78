"""The cores in the model: which have room, and when the rows on them start and end.

A core holds the row that it runs and one more. As far as the threads know, a row is there until they have noticed its
end. A row of a staged or `sync_start` task is *held*: it sits on its core, which takes no other, until it is released.
"""

from collections.abc import Iterable
from heapq import heappop, heappush

from swimlane.analysis.schedule.chip import SLOTS, Chip
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.model.columns import MISSING

NEVER = 2**62


class Footprint:
    """Where the blocks of one shape fit."""

    def __init__(self, chip: Chip, shape: int) -> None:
        self.places = chip.places(shape)
        self.offsets = chip.offsets(shape)
        self._further = self.offsets[1:]
        self._block = sum(1 << offset for offset in self.offsets)

    def places_among(self, cores: int) -> int:
        places = self.places & cores
        for offset in self._further:
            places &= cores >> offset
        return places

    def cores_at(self, places: int) -> int:
        return places * self._block


class CorePool:
    """Sets of cores are integers, as in `chip`. Columns are lists, since a step touches one entry at a time."""

    def __init__(self, chip: Chip, costs: Costs, duration: list[int]) -> None:
        numbers = range(len(SLOTS) * chip.clusters)
        self._costs = costs
        self._duration = duration
        self._free_at = [-NEVER] * len(numbers)  # when the core could switch to a row that waits on it

        self.of_thread = [chip.cores_of_thread(thread) for thread in range(chip.threads)]
        self.idle = sum(self.of_thread)
        self._full = 0  # with two rows
        self._holding = 0
        # For each thread, a heap of (end, row) of the rows that it has yet to notice.
        self.ends: list[list[tuple[int, int]]] = [[(NEVER, MISSING)] for _ in range(chip.threads)]
        self._ends_of_core = [self.ends[chip.thread_of(core)] for core in numbers]

        self.core = [MISSING] * len(duration)
        self.dispatched = self.core.copy()
        self.started = self.core.copy()  # for a held row, when its core could have it
        self.noticed = self.core.copy()

    def with_room(self) -> int:
        return ~(self._full | self._holding) if self._costs.rows_per_core > 1 else self.idle

    def best_places(self, footprint: Footprint, room: int, blocks: int) -> int:
        """Places in this room for all these blocks, the idle ones first. None at all unless all fit."""
        places, chosen = footprint.places_among(room), 0
        if places.bit_count() < blocks:
            return 0
        idle = footprint.places_among(room & self.idle)
        for _ in range(blocks):
            left = idle & ~chosen or places & ~chosen
            chosen |= left & -left
        return chosen

    def assign(self, footprint: Footprint, places: int, row: int, until: int) -> tuple[int, int]:
        """Give the blocks of the rows `row:until` these places. Returns the first row left, and the cores taken."""
        core, offsets, left = self.core, footprint.offsets, places
        while row < until and left:
            lowest = left & -left
            left ^= lowest
            first = lowest.bit_length() - 1
            for offset in offsets:
                core[row] = first + offset
                row += 1
        return row, footprint.cores_at(places ^ left)

    def send(self, rows: list[int], cores: int, now: int, hold: bool) -> None:
        """One batch of rows, to the cores that they were assigned."""
        self._full |= cores & ~self.idle
        self.idle &= ~cores
        dispatched, started, send = self.dispatched, self.started, self._costs.send
        picked_up = now + self._costs.pickup
        for row in rows:
            dispatched[row] = now
            started[row] = picked_up
            picked_up += send
        if hold:
            self._holding |= cores
        else:
            self._start(rows, now)

    def release(self, rows: range, not_before: int) -> None:
        for row in rows:
            self._holding &= ~(1 << self.core[row])
        self._start(rows, not_before)

    def release_together(self, rows: range, not_before: int) -> None:
        """Once all have arrived, and the last row before any of them is seen to have left."""
        costs = self._costs
        last_end = max(self._free_at[self.core[row]] for row in rows) - costs.switch
        all_left = last_end + max(costs.notice.first_row + costs.resume, costs.switch)
        self.release(rows, max(not_before, all_left, *self.started[rows.start : rows.stop]))

    def take_ended(self, thread: int, finish: int) -> int:
        """Notice the thread's row that ended first."""
        _, row = heappop(self.ends[thread])
        self.noticed[row] = finish
        core = 1 << self.core[row]
        if core & self._full:
            self._full ^= core
        else:
            self.idle |= core
        return row

    def _start(self, rows: Iterable[int], not_before: int) -> None:
        core_of, started, duration, free_at = self.core, self.started, self._duration, self._free_at
        ends, switch = self._ends_of_core, self._costs.switch
        for row in rows:
            core, start = core_of[row], started[row]
            if start < not_before:  # `max` would take a tenth of the whole model's time
                start = not_before
            if start < free_at[core]:
                start = free_at[core]
            started[row] = start
            end = start + duration[row]
            free_at[core] = end + switch
            heappush(ends[core], (end, row))
