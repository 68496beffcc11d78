"""A scheduler that costs nothing: whenever cores are free, it starts the most urgent ready blocks that fit.

The free cores are the bits of one integer, three to a cluster: its AIC core, then its two AIV cores.
"""

from functools import lru_cache
from heapq import heappop, heappush
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.analysis.bounds.program import program_of
from swimlane.analysis.schedule.blocks import block_of_row
from swimlane.analysis.schedule.dag import adjacency, positions
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.model.columns import Ints, factorize, lookup, max_by, order_by, place_in_run, run_starts
from swimlane.model.tables import AIC

_CLUSTER = 3
_REMEMBERED_CHOICES = 4096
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


class ListScheduler:
    def __init__(self, schedule: Schedule) -> None:
        launch, program = schedule.launch, program_of(schedule)
        tasks = len(launch.tasks)
        self._jobs = _jobs_of(schedule)
        self._duration = program.duration
        self._task_of_row: list[int] = launch.rows.task.tolist()
        self._row_count = schedule.row_count
        self._transfer: list[int] = transfer_time(schedule).tolist()
        self._producer_count = np.bincount(program.links.succ, minlength=tasks)
        self._first_consumer, self._consumers = adjacency(tasks, program.links.pred, program.links.succ)
        self._first_job: list[int] = np.searchsorted(self._jobs.task, np.arange(tasks + 1)).tolist()

        nth = place_in_run(run_starts(launch.launched.type))
        self._bit_of_core = np.where(launch.launched.type == AIC, _CLUSTER * nth, _CLUSTER * (nth // 2) + 1 + nth % 2)
        self._cluster_starts = sum(1 << bit for bit in range(0, int(self._bit_of_core.max()) + 1, _CLUSTER))

    def run(self, urgency: Ints) -> Placement:
        """`urgency` ranks the rows. The loop is in one piece because it runs for every row of a long run."""
        jobs, row_total = self._jobs, len(self._duration)
        by_turn = order_by(-max_by(jobs.of_row, urgency - urgency.min(), len(jobs.task)))
        job_at_turn, turn_of_job = by_turn.tolist(), positions(by_turn).tolist()
        duration = self._duration.tolist()
        rows_left, producers_left = self._row_count.tolist(), self._producer_count.tolist()
        start, bit_of_row = [0] * row_total, [0] * row_total

        free = sum(1 << bit for bit in self._bit_of_core.tolist())
        queues: list[list[int]] = [[] for _ in jobs.shapes]  # the turns of the ready jobs of each shape
        running: list[tuple[int, int]] = []  # (end, row)
        ending: list[tuple[int, int]] = []  # (when it releases its consumers, task)
        ready: list[int] = np.flatnonzero(self._producer_count == 0).tolist()
        now = 0
        find_cores = lru_cache(_REMEMBERED_CHOICES)(self._find_cores)
        while True:
            for task in ready:
                for job in range(self._first_job[task], self._first_job[task + 1]):
                    heappush(queues[jobs.shape[job]], turn_of_job[job])
                if not rows_left[task]:
                    heappush(ending, (now, task))
            ready = []
            if ending and ending[0][0] <= now:
                task = heappop(ending)[1]
                for consumer in self._consumers[self._first_consumer[task] : self._first_consumer[task + 1]]:
                    producers_left[consumer] -= 1
                    if not producers_left[consumer]:
                        ready.append(consumer)
                continue

            heads = sorted([(queue[0], shape) for shape, queue in enumerate(queues) if queue])
            while heads:
                turn, shape = heappop(heads)
                if bits := find_cores(shape, free):
                    for at, bit in enumerate(bits, jobs.first_row[job_at_turn[turn]]):
                        row = jobs.rows[at]
                        start[row] = now
                        bit_of_row[row] = bit
                        free ^= 1 << bit
                        heappush(running, (now + duration[row], row))
                    heappop(queues[shape])
                    if queues[shape]:
                        heappush(heads, (queues[shape][0], shape))

            if not running and not ending:
                return self._placement(start, bit_of_row, now)
            now = min(running[:1] + ending[:1])[0]
            while running and running[0][0] == now:
                row = heappop(running)[1]
                free |= 1 << bit_of_row[row]
                task = self._task_of_row[row]
                rows_left[task] -= 1
                if not rows_left[task]:
                    heappush(ending, (now + self._transfer[task], task))

    def _find_cores(self, shape: int, free: int) -> list[int]:
        """A core for each row of a job, or none. Low clusters fill first, which keeps others whole for MIX blocks."""
        bits = []
        for block in self._jobs.shapes[shape]:
            best: tuple[int, tuple[int, ...]] | None = None
            for places in _PLACES[block]:
                fitting = self._cluster_starts
                for place in places:
                    fitting &= free >> place
                cluster = (fitting & -fitting).bit_length() - 1
                if fitting and (best is None or cluster < best[0]):
                    best = cluster, places
            if best is None:
                return []
            for place in best[1]:
                bits.append(best[0] + place)
                free ^= 1 << bits[-1]
        return bits

    def _placement(self, start: list[int], bit_of_row: list[int], makespan: int) -> Placement:
        by_bit = order_by(self._bit_of_core)
        core = by_bit[lookup(self._bit_of_core[by_bit], np.array(bit_of_row, np.int64))]
        return Placement(np.array(start, np.int64), core, makespan)


def _jobs_of(schedule: Schedule) -> _Jobs:
    rows, block = schedule.launch.rows, block_of_row(schedule)
    block_size = np.bincount(block)
    matrix_rows = np.bincount(block[rows.core_type == AIC], minlength=len(block_size))
    sample, job = factorize(rows.task, np.where(starts_together(schedule)[rows.task], 0, block))
    # A job's most demanding blocks choose first, so that it always fits on a chip on which it once ran.
    order = order_by(job, -block_size[block], matrix_rows[block], block, rows.core_type)

    leading = order[run_starts(block[order])]
    matrix = matrix_rows[block[leading]]
    needs = list(zip(matrix.tolist(), (block_size[block[leading]] - matrix).tolist(), strict=True))
    first_block = np.searchsorted(job[leading], np.arange(len(sample) + 1)).tolist()
    shapes: dict[_Shape, int] = {}
    shape = [shapes.setdefault(tuple(needs[begin:end]), len(shapes)) for begin, end in pairwise(first_block)]
    first_row = np.searchsorted(job[order], np.arange(len(sample))).tolist()
    return _Jobs(job, rows.task[sample], shape, list(shapes), order.tolist(), first_row)
