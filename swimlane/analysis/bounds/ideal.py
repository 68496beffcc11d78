"""The best schedule found for a launch with no delays at all: the same rows, edges, cores and clusters.

Its scheduler costs nothing: whenever cores are free, it starts the most urgent ready blocks that fit.
The free cores are the bits of one integer, three to a cluster: its AIC core, then its two AIV cores.
So a shift and an `and` find every cluster in which a block fits.
"""

from functools import lru_cache
from heapq import heappop, heappush
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.schedule.chip import SLOTS, chip_of
from swimlane.analysis.schedule.dag import adjacency, longest_paths, positions
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.analysis.schedule.row_groups import block_of_row
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.model.columns import Ints, factorize, match, max_by, order_by, run_starts
from swimlane.model.tables import AIC

_REMEMBERED_CHOICES = 4096  # the same sets of free cores come up again and again
# For a block of so many (AIC, AIV) rows, the places in a cluster that it can take.
_PLACES: dict[tuple[int, int], list[tuple[int, ...]]] = {
    (1, 0): [(0,)],
    (0, 1): [(1,), (2,)],
    (0, 2): [(1, 2)],
    (1, 1): [(0, 1), (0, 2)],
    (1, 2): [(0, 1, 2)],
}

_Shape: TypeAlias = tuple[tuple[int, int], ...]  # the (AIC, AIV) rows of each block of a job


class Placement(Struct, frozen=True, eq=False):
    """For each row, its start from time 0, and its core among `Launch.launched`."""

    start: Ints
    core: Ints
    makespan: int


class _Jobs(Struct, frozen=True, eq=False):
    """A job is what starts at one instant: a block, or all blocks of a `sync_start` task."""

    of_row: Ints
    task: Ints
    shape: list[int]  # among `shapes`
    shapes: list[_Shape]
    rows: list[int]  # job by job and block by block, AIC first
    first_row: list[int]  # where each job's rows begin


def ideal_schedule(schedule: Schedule) -> Placement:
    """The shorter of a list schedule and the recorded order on each core."""
    launch, rows = schedule.launch, schedule.launch.rows
    start = replay_of(schedule).starts(with_delays=False, with_submissions=False) - schedule.run_start
    recorded_order = Placement(start, launch.launched.of_row, int((start + rows.end - rows.start).max()))
    listed = list_schedule(schedule, _longest_remaining_chain(schedule))
    return min(recorded_order, listed, key=lambda placement: placement.makespan)


def _longest_remaining_chain(schedule: Schedule) -> Ints:
    """For each row, its own time and the least that must follow its task."""
    workload = workload_of(schedule)
    links, least = workload.links, workload.least_in_waves
    still_to_come = longest_paths(links.succ[::-1], links.pred[::-1], least, np.zeros_like(least))
    return still_to_come[schedule.launch.rows.task] + workload.duration


def list_schedule(schedule: Schedule, urgency: Ints) -> Placement:
    """`urgency` ranks the rows; the highest goes first."""
    return _ListScheduler(schedule, urgency).run()


class _ListScheduler:
    def __init__(self, schedule: Schedule, urgency: Ints) -> None:
        launch, workload = schedule.launch, workload_of(schedule)
        tasks = len(launch.tasks)
        self._jobs = _jobs_of(schedule)
        self._duration: list[int] = workload.duration.tolist()
        self._task_of_row: list[int] = launch.rows.task.tolist()
        self._transfer: list[int] = transfer_time(schedule).tolist()
        self._first_consumer, self._consumers = adjacency(tasks, workload.links.pred, workload.links.succ)
        self._first_job: list[int] = np.searchsorted(self._jobs.task, np.arange(tasks + 1)).tolist()
        by_turn = order_by(-max_by(self._jobs.of_row, urgency - urgency.min(), len(self._jobs.task)))
        self._job_at_turn: list[int] = by_turn.tolist()
        self._turn_of_job: list[int] = positions(by_turn).tolist()

        chip = chip_of(launch)
        self._bit_of_core = np.array(chip.cores, np.int64)
        self._cluster_starts = sum(1 << len(SLOTS) * cluster for cluster in range(chip.clusters))
        self._usable = [self._cluster_starts * _places_used(shape) for shape in self._jobs.shapes]

        self._now = 0
        self._free = sum(1 << bit for bit in self._bit_of_core.tolist())
        self._rows_left: list[int] = schedule.row_count.tolist()
        self._producers_left: list[int] = np.bincount(workload.links.succ, minlength=tasks).tolist()
        self._queues: list[list[int]] = [[] for _ in self._jobs.shapes]  # the turns of each shape's ready jobs
        self._running: list[tuple[int, int]] = []  # (end, row)
        self._ending: list[tuple[int, int]] = []  # (when it releases its consumers, task)
        self._start = [0] * len(launch.rows)
        self._bit_of_row = [0] * len(launch.rows)

    def run(self) -> Placement:
        for task in [task for task, producers in enumerate(self._producers_left) if not producers]:
            self._make_ready(task)
        while True:
            self._release_consumers()
            self._start_what_fits()
            if self._ending:
                self._now = min(self._running[:1] + self._ending[:1])[0]
            elif self._running:
                self._now = self._running[0][0]
            else:
                return self._placement()
            self._retire_rows()

    def _make_ready(self, task: int) -> None:
        for job in range(self._first_job[task], self._first_job[task + 1]):
            heappush(self._queues[self._jobs.shape[job]], self._turn_of_job[job])
        if not self._rows_left[task]:
            heappush(self._ending, (self._now, task))

    def _release_consumers(self) -> None:
        producers_left = self._producers_left
        while self._ending and self._ending[0][0] <= self._now:
            task = heappop(self._ending)[1]
            for consumer in self._consumers[self._first_consumer[task] : self._first_consumer[task + 1]]:
                producers_left[consumer] -= 1
                if not producers_left[consumer]:
                    self._make_ready(consumer)

    def _start_what_fits(self) -> None:
        jobs, queues, free = self._jobs, self._queues, self._free
        heads = [(queue[0], shape) for shape, queue in enumerate(queues) if queue and free & self._usable[shape]]
        heads.sort()
        while heads:
            turn, shape = heappop(heads)
            bits = _find_cores(jobs.shapes[shape], free & self._usable[shape], self._cluster_starts)
            if not bits:
                continue
            for at, bit in enumerate(bits, jobs.first_row[self._job_at_turn[turn]]):
                row = jobs.rows[at]
                self._start[row] = self._now
                self._bit_of_row[row] = bit
                free ^= 1 << bit
                heappush(self._running, (self._now + self._duration[row], row))
            queue = queues[shape]
            heappop(queue)
            if queue and free & self._usable[shape]:
                heappush(heads, (queue[0], shape))
        self._free = free

    def _retire_rows(self) -> None:
        while self._running and self._running[0][0] == self._now:
            row = heappop(self._running)[1]
            self._free |= 1 << self._bit_of_row[row]
            task = self._task_of_row[row]
            self._rows_left[task] -= 1
            if not self._rows_left[task]:
                heappush(self._ending, (self._now + self._transfer[task], task))

    def _placement(self) -> Placement:
        core = match([np.array(self._bit_of_row, np.int64)], [self._bit_of_core])
        return Placement(np.array(self._start, np.int64), core, self._now)


def _places_used(shape: _Shape) -> int:
    """The bits of one cluster that a job of this shape could take."""
    return sum({1 << place for block in shape for places in _PLACES[block] for place in places})


@lru_cache(_REMEMBERED_CHOICES)
def _find_cores(shape: _Shape, free: int, cluster_starts: int) -> tuple[int, ...]:
    """A core for each row of a job, or none. Low clusters fill first, which keeps others whole for MIX blocks."""
    bits = []
    for block in shape:
        choices = []
        for places in _PLACES[block]:
            fitting = cluster_starts
            for place in places:
                fitting &= free >> place
            if fitting:
                lowest = (fitting & -fitting).bit_length() - 1
                choices.append([lowest + place for place in places])
        if not choices:
            return ()
        for bit in min(choices):
            bits.append(bit)
            free ^= 1 << bit
    return tuple(bits)


def _jobs_of(schedule: Schedule) -> _Jobs:
    rows, block = schedule.launch.rows, block_of_row(schedule)
    block_size = np.bincount(block)
    matrix_rows = np.bincount(block[rows.core_type == AIC], minlength=len(block_size))
    sample, job = factorize(rows.task, np.where(starts_together(schedule)[rows.task], 0, block))
    # A job's most demanding blocks choose first, so that it always fits on a chip on which it once ran.
    order = order_by(job, -block_size[block], matrix_rows[block], block, rows.core_type)

    leading = order[run_starts(block[order])]
    matrix = matrix_rows[block[leading]]
    vector = block_size[block[leading]] - matrix
    first_block = np.searchsorted(job[leading], np.arange(len(sample) + 1))
    # Nearly every job is a single block, so only the others are looked at one by one.
    example, shape = factorize(matrix[first_block[:-1]], vector[first_block[:-1]])
    needs = np.stack([matrix, vector], axis=1)
    shapes: dict[_Shape, int] = {(tuple(needs[first_block[at]].tolist()),): code for code, at in enumerate(example)}
    for at in np.flatnonzero(np.diff(first_block) > 1).tolist():
        blocks = tuple(map(tuple, needs[first_block[at] : first_block[at + 1]].tolist()))
        shape[at] = shapes.setdefault(blocks, len(shapes))
    first_row = np.searchsorted(job[order], np.arange(len(sample))).tolist()
    return _Jobs(job, rows.task[sample], shape.tolist(), list(shapes), order.tolist(), first_row)
