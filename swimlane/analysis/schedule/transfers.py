"""Asynchronous completion: a producer that releases its consumers only when a poll has seen its transfer end.

A poll says how many transfers ended, but not whose. The sign is a consumer that had nothing else to wait for, and was
dispatched just after the poll.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import adjacency, longest_paths
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, Mask, min_by, order_by, pick, split_by
from swimlane.model.tables import AIV

_NEVER = 2**62


class _Transfers(Struct, frozen=True, eq=False):
    time: Ints
    is_guessed: Mask


@once_per_schedule
def transfer_time(schedule: Schedule) -> Ints:
    """For each task, the time from its finish until a poll saw its transfer end; 0 for most."""
    return _transfers(schedule).time


def transfer_is_guessed(schedule: Schedule) -> Mask:
    """The producers that were given a transfer, though another producer of the same consumer may have started it."""
    return _transfers(schedule).is_guessed


@once_per_schedule
def _transfers(schedule: Schedule) -> _Transfers:
    phases, size = schedule.launch.phases, len(schedule.start)
    time, is_guessed = np.zeros(size, np.int64), np.zeros(size, np.bool_)
    is_poll = phases.is_kind(phase_kinds.ASYNC_POLL)
    polls = np.flatnonzero(is_poll & (phases.tasks_processed > 0))
    if not len(polls):
        return _Transfers(time, is_guessed)
    if len(schedule.parts) > 1:
        own = list(map(_transfers, schedule.parts))
        return _Transfers(
            np.concatenate([each.time for each in own]), np.concatenate([each.is_guessed for each in own])
        )
    polls = polls[order_by(phases.start[polls])]
    poll_starts = np.sort(phases.start[is_poll])
    first_dispatch = _earliest_of_consumers(schedule, schedule.dispatch)
    producers = adjacency(size, schedule.binding.succ, schedule.binding.pred)

    may_be_waiter = (schedule.row_count == 1) & schedule.runs_on(AIV)

    unclaimed = 0
    for poll, consumers in zip(polls.tolist(), _released_by(schedule, polls), strict=True):
        unclaimed += int(phases.tasks_processed[poll])
        for consumer in consumers.tolist():
            held = [
                task
                for task in _timed_producers(schedule, producers, consumer)
                if first_dispatch[task] >= phases.start[poll] and schedule.finish[task] >= 0
            ]
            if held and unclaimed and not time[held].any():
                sender = _likeliest_sender(schedule.finish[held], may_be_waiter[held], poll_starts)
                time[held[sender]] = phases.end[poll] - schedule.finish[held[sender]]
                is_guessed[held[sender]] = len(held) > 1
                unclaimed -= 1
    # A poll can outlast the start of what it released.
    room = _earliest_of_consumers(schedule, schedule.start) - schedule.end
    return _Transfers(np.minimum(time, np.maximum(room, 0)), is_guessed)


def _released_by(schedule: Schedule, polls: Ints) -> list[Ints]:
    """For each poll, the tasks that waited longer before it than after it, the clearest case first."""
    phases = schedule.launch.phases
    task = np.flatnonzero((schedule.noticed >= 0) & (schedule.dispatch >= 0))
    nth = np.searchsorted(phases.start[polls], schedule.dispatch[task], "right") - 1
    poll = pick(polls, nth)
    holds = [schedule.noticed[task], schedule.submitted[task], schedule.core_free[schedule.first_row[task]]]
    before = pick(phases.start, poll) - np.maximum.reduce(holds)
    after = np.maximum(schedule.dispatch[task] - pick(phases.end, poll), 0)
    clear = np.flatnonzero(before > after)
    clear = clear[order_by(after[clear] - before[clear])]
    return [task[clear[own]] for own in split_by(nth[clear], len(polls))]


def _likeliest_sender(finishes: Ints, may_be_waiter: Mask, poll_starts: Ints) -> int:
    """Polling begins with a transfer: take the last producer to finish before the first poll that follows any.

    Of those, one that looks like PyPTO's waiter comes first: a single AIV block.
    """
    next_poll = np.minimum(np.searchsorted(poll_starts, finishes), len(poll_starts) - 1)
    return int(order_by(next_poll, ~may_be_waiter, -finishes)[0])


def _timed_producers(schedule: Schedule, producers: tuple[list[int], list[int]], consumer: int) -> list[int]:
    bounds, sources = producers
    timed = []
    seen = set()
    waiting = [consumer]
    while waiting:
        task = waiting.pop()
        for producer in sources[bounds[task] : bounds[task + 1]]:
            if producer in seen:
                continue
            seen.add(producer)
            if schedule.launch.timed[producer]:
                timed.append(producer)
            else:
                waiting.append(producer)
    return timed


def _earliest_of_consumers(schedule: Schedule, time: Ints) -> Ints:
    """For each task, the earliest `time` of the timed tasks that wait for it, directly or through untimed ones."""
    links = schedule.binding
    passing = links.where(~schedule.launch.timed[links.pred])
    negated = np.where(time >= 0, -time, -_NEVER)
    passed = -longest_paths(passing.succ[::-1], passing.pred[::-1], np.zeros_like(time), negated)
    return min_by(links.pred, passed[links.succ], len(time))
