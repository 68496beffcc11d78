"""The work of a program's tasks, block by block, and how it is dealt out to another number of blocks.

A capture shows what each block took, but not the pieces of which that was made. So a new block is given the weight of
the recorded blocks that it comes from, and the task's work is shared out by those weights. Uneven blocks then stay
uneven, and a small change of their number is a small change of each. The rule that says which blocks a new one comes
from is one of the `Unknowns`.
"""

from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from swimlane.analysis.schedule.chip import SLOTS
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns, noise
from swimlane.model.columns import Floats, Ints, Mask, expand_ranges, missing, order_by
from swimlane.model.tables import Table

MAX_BLOCKS = 100_000  # of a task; a limit on the model's time and memory
DIVIDING = ("division", "block_cost")  # the unknowns that `divided` reads

_SHORT_ROW = 5000  # nanoseconds, twice the largest cost guessed; a shorter row has less to set up, in proportion


class Work(Table, frozen=True, eq=False, kw_only=True):
    """An entry for each block, in the order of the tasks. `time` and `like` have a column for each slot."""

    task: Ints
    time: Ints
    like: Ints  # the program's row that tells all else, such as the kernel; missing in a slot that is not used

    def given_to(self, heir: Ints) -> "Work":
        """Each task's blocks pass to the task `heir[task]`."""
        return replace(self, task=heir[self.task]).take(order_by(heir[self.task]))


def work_of(program: Program) -> Work:
    task = np.repeat(np.arange(len(program.tasks)), program.tasks.blocks)
    used = slots_used(program.tasks.shape[task])
    time, like = np.zeros(used.shape, np.int64), missing(used.size).reshape(used.shape)
    time[used], like[used] = program.rows.duration, np.arange(len(program.rows))
    return Work(task=task, time=time, like=like)


def with_work(program: Program, changed: Program, work: Work) -> Program:
    """`changed`, with the blocks of `work`, which was made from that of `program`."""
    tasks = changed.tasks
    used, blocks = slots_used(tasks.shape[work.task]), np.bincount(work.task, minlength=len(tasks))
    rows = replace(program.rows.take(work.like[used]), duration=work.time[used])
    return replace(changed, tasks=replace(tasks, blocks=blocks, together=tasks.together & (blocks > 1)), rows=rows)


def slots_used(shape: Ints) -> Mask:
    used: Mask = (shape[:, None] >> np.array(SLOTS)) & 1 == 1
    return used


def mean_by(group: Ints, values: NDArray[Any]) -> Floats:
    """The mean of each column of `values`, for each group."""
    sums = np.stack([np.bincount(group, column) for column in values.T], axis=1)
    means: Floats = sums / np.maximum(np.bincount(group), 1)[:, None]
    return means


def block_cost(time: Ints, unknowns: Unknowns) -> Ints:
    """The part of these times that passes before any work."""
    cost: Ints = unknowns.block_cost * np.minimum(time, _SHORT_ROW) // _SHORT_ROW
    return cost


def divided(work: Work, blocks: Ints, unknowns: Unknowns) -> Work:
    """Each task in so many blocks. What a block costs before it does any work is paid by each, old or new."""
    had = np.bincount(work.task, minlength=len(blocks))
    tasks = np.flatnonzero(had != blocks)
    if not len(tasks):
        return work
    is_changed = (had != blocks)[work.task]
    old, had, wanted = work.take(is_changed), had[tasks], blocks[tasks]
    first_old = np.cumsum(had) - had
    of_old, of_new = (np.repeat(np.arange(len(tasks)), size) for size in (had, wanted))

    cost = block_cost(np.minimum.reduceat(old.time, first_old), unknowns)
    net = old.time - cost[of_old]
    mean = mean_by(of_old, net)
    weight = _new_weights(net / np.maximum(mean, 1)[of_old], had, wanted, unknowns)
    share = weight / np.maximum(mean_by(of_new, weight), np.finfo(float).tiny)[of_new]
    time = cost[of_new] + np.rint(share * (mean * (had / wanted)[:, None])[of_new]).astype(np.int64)
    like = np.maximum.reduceat(old.like, first_old)[of_new]
    both = Work.joined([work.take(~is_changed), Work(task=tasks[of_new], time=time, like=like)])
    return both.take(order_by(both.task))


def _new_weights(weight: Floats, had: Ints, wanted: Ints, unknowns: Unknowns) -> Floats:
    """The weights of the new blocks, from those of the old, whose mean is 1.

    Of the two divisions of a task, one is the finer. Each of its blocks is a piece of one block of the coarser.
    """
    fine, coarse = np.maximum(had, wanted), np.minimum(had, wanted)
    task = np.repeat(np.arange(len(had)), fine)
    piece = expand_ranges(np.zeros_like(fine), fine)
    whole = _whole_of(piece, fine[task], coarse[task], unknowns)
    is_split = (wanted > had)[task]
    old = (np.cumsum(had) - had)[task] + np.where(is_split, whole, piece)
    new = (np.cumsum(wanted) - wanted)[task] + np.where(is_split, piece, whole)

    of_piece = weight[old]
    if unknowns.division == "equal":  # only the work that must move is evened out
        of_piece = 1 + (of_piece - 1) * (coarse / fine)[task, None]
    if unknowns.division == "random":  # if sums of n unrelated pieces differ, the pieces differ sqrt(n) times as much
        variance = mean_by(np.repeat(np.arange(len(had)), had), (weight - 1) ** 2)[task]
        reach = np.sqrt(3 * variance * (np.bincount(old)[old, None] - 1))
        of_piece = of_piece * (1 + np.minimum(reach, 1) * (2 * _chance(len(piece), 2 * unknowns.seed)[:, None] - 1))
    return mean_by(new, of_piece)


def _whole_of(piece: Ints, pieces: Ints, wholes: Ints, unknowns: Unknowns) -> Ints:
    """For each block of the finer division, the block of the coarser one that holds it."""
    if unknowns.division == "neighbours":
        return piece * wholes // pieces
    if unknowns.division == "random":
        return np.where(piece < wholes, piece, (_chance(len(piece), 2 * unknowns.seed + 1) * wholes).astype(np.int64))
    return piece % wholes


def _chance(size: int, seed: int) -> Floats:
    """Spread evenly from 0 to 1. The seeds of the rows' jitter are not negative, so it is unrelated to that."""
    return np.asarray((np.arcsin(noise(size, -seed - 1)) / np.pi + 0.5) % 1)
