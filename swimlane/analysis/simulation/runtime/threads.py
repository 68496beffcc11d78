"""The scheduler threads in the model. Each serves its own cores, and goes round one loop.

It notices its rows that have ended, retires dummy tasks, dispatches ready tasks and stages others. From a queue it
claims as many blocks as its own cores hold, of one task or several, prepares them all, and sends them as one batch.
"""

from collections.abc import Generator, Iterator
from heapq import heappush

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, Chip
from swimlane.analysis.simulation.runtime.board import AIC, AIV, DONE, LAUNCHED, MIX, SYNC_START, Board, Queue
from swimlane.analysis.simulation.runtime.cores import NEVER, CorePool, Footprint
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import MISSING


class _Claim(Struct, frozen=True, kw_only=True):
    """One of the things that a thread tries in each round."""

    queue: Queue
    held_back_by: list[Queue]  # it is not served while any of these holds a task
    behind_a_row: bool  # a busy core is room too
    staging: bool
    lane: int
    core_type: int  # for AIC and AIV, the set of such cores; otherwise all


def _claims(board: Board, chip: Chip) -> Iterator[_Claim]:
    """Ready tasks before those to stage; `sync_start` first; idle cores before busy ones; MIX before AIC and AIV."""
    core_types = {AIC: chip.places(ON_AIC), AIV: chip.places(ON_AIV)}
    for staging in (False, True) if board.may_stage else (False,):
        queues, earlier = (board.to_stage, board.ready) if staging else (board.ready, [])
        order = [(SYNC_START, staging), *((lane, behind) for behind in (False, True) for lane in (MIX, AIC, AIV))]
        for lane, behind_a_row in order:
            if lane in board.lanes_in_use:
                yield _Claim(
                    queue=queues[lane],
                    held_back_by=[*earlier, queues[MIX]] if lane in core_types else earlier,
                    behind_a_row=behind_a_row,
                    staging=staging,
                    lane=lane,
                    core_type=core_types.get(lane, ~0),
                )


class Threads:
    """What the threads share. Lists have an entry for each task, unless they are named for rows or threads."""

    def __init__(self, program: Program, costs: Costs, board: Board, cores: CorePool) -> None:
        tasks, layout = program.tasks, program.layout
        self._costs, self._board, self._cores = costs, board, cores
        self._claims = list(_claims(board, program.chip))
        self._task_of_row = layout.task.tolist()
        self._rows_not_noticed = np.diff(layout.bounds).tolist()
        self._last_finish = [0] * len(tasks)
        self._transfer = tasks.transfer.tolist()
        self._drained_for: Footprint | None = None
        self._wake = [0] * program.chip.threads  # when each thread goes on
        self._is_asleep = [False] * program.chip.threads  # it found nothing to do, and news would wake it

    def run(self, races: list[list[int]]) -> None:
        """To the end of the program. Threads that see a task at one instant act in the order of its race."""
        board, agenda, wake, is_asleep = self._board, self._board.agenda, self._wake, self._is_asleep
        threads = range(len(wake))
        loops = [self._loop(thread) for thread in threads]
        for loop in loops:
            next(loop)
        now, race = 0, races[0]
        while True:
            if board.has_news:
                board.has_news = False
                for thread in threads:
                    if is_asleep[thread]:
                        wake[thread] = now
            soonest = min(wake)
            if soonest < agenda[0][0]:
                now = soonest
                for thread in race:
                    if wake[thread] == now:
                        wake[thread] = loops[thread].send(now)
                        break
            elif agenda[0][0] < NEVER:
                now = agenda[0][0]
                race = races[board.catch_up(now)]
            elif board.orchestrator.awaited != MISSING:  # a change made it wait for a task that it has yet to submit
                board.resume_orchestrator(now)
            else:
                return

    def _loop(self, thread: int) -> Generator[int, int, None]:
        """It is sent the time, and yields when it will next do anything: after a step, or when a row of its ends."""
        board, cores, costs, claims = self._board, self._cores, self._costs, self._claims
        notice, dispatch, is_asleep = costs.notice, costs.dispatch, self._is_asleep
        ends, own = cores.ends[thread], cores.of_thread[thread]
        notice_lead, dispatch_lead = notice.waking, dispatch.waking  # they depend on what it has just done
        unbegun = begun_at = 0  # the cores of its last batches, which take no second row until they have begun that one
        now = yield 0
        while True:
            if ends[0][0] <= now:
                now = yield self._notice(thread, now + notice_lead)
                notice_lead, dispatch_lead = notice.again, dispatch.turning
            looked_at = now

            if board.draining != MISSING:
                room = cores.idle if board.is_ready[board.draining] else cores.with_room()
                if batch := self._end_drain(thread, room, now + dispatch_lead):
                    now = yield batch[0]
                    notice_lead, dispatch_lead = notice.turning, dispatch.again
            while board.dummies and board.draining == MISSING:
                now = yield self._retire_dummies(now)

            for claim in claims:
                while claim.queue and board.draining == MISSING:
                    room = own & claim.core_type & cores.idle
                    if claim.behind_a_row:
                        unbegun = unbegun & ~cores.idle if now < begun_at else 0
                        room = own & claim.core_type & cores.with_room() & ~unbegun
                    if not room or any(claim.held_back_by):
                        break
                    if not (batch := self._serve(thread, claim, room, now + dispatch_lead)):
                        break
                    sent, taken = batch
                    unbegun = (unbegun if now < begun_at else 0) | taken
                    begun_at = sent + costs.pickup
                    now = yield sent
                    notice_lead, dispatch_lead, looked_at = notice.turning, dispatch.again, MISSING

            if looked_at == now < ends[0][0]:  # nothing has changed since it began to look for work
                is_asleep[thread] = True
                now = yield begun_at if now < begun_at < ends[0][0] and board.has_queued() else ends[0][0]
                is_asleep[thread], notice_lead, dispatch_lead = False, notice.waking, dispatch.waking

    def _notice(self, thread: int, now: int) -> int:
        """The thread's rows that have ended by now, one by one. Returns when it is through."""
        ends, take_ended, per_row = self._cores.ends[thread], self._cores.take_ended, self._costs.notice.per_row
        task_of_row, not_noticed, last_finish = self._task_of_row, self._rows_not_noticed, self._last_finish
        began = now
        while True:
            now += per_row
            task = task_of_row[take_ended(thread, now)]
            if last_finish[task] < now:
                last_finish[task] = now
            not_noticed[task] = left = not_noticed[task] - 1
            if not left:
                heappush(self._board.agenda, (last_finish[task] + self._transfer[task], DONE, task))
                now += self._costs.complete + self._costs.release * self._board.known_consumers(task, now)
            if ends[0][0] > began:
                return now

    def _retire_dummies(self, now: int) -> int:
        dummies = self._board.dummies
        while dummies:
            task = dummies.popleft()
            now += self._costs.dummy
            heappush(self._board.agenda, (now, DONE, task))
        return now

    def _serve(self, thread: int, claim: _Claim, room: int, now: int) -> tuple[int, int] | None:
        """Claim what fits into this room, and send it. Returns when, and to which cores; None if nothing fits."""
        board, cores = self._board, self._cores
        queue, behind_a_row, staging = claim.queue, claim.behind_a_row, claim.staging
        if claim.lane == SYNC_START:
            return self._serve_together(thread, queue, room, now)
        next_row, bounds = board.next_row, board.row_bounds
        rows: list[int] = []
        launched = []
        left, dispatch, in_batches = room, self._costs.dispatch, self._costs.in_batches
        while queue:
            task = next(iter(queue))
            footprint = queue[task]
            places = footprint.places_among(left)
            if not places or (behind_a_row and footprint.places_among(cores.idle)):
                break
            row, until = next_row[task], bounds[task + 1]
            if not in_batches:
                places &= -places
            reached, taken = cores.assign(footprint, places, row, until)
            next_row[task] = reached
            left ^= taken
            now += dispatch.per_task
            rows += range(row, reached)
            if reached == until:
                del queue[task]
                launched.append(task)
            elif in_batches:
                queue.move_to_end(task)
            if reached < until or not in_batches:
                break
        if not rows:
            return None
        sent = now + dispatch.per_row * len(rows)
        cores.send(rows, room ^ left, sent, hold=staging)
        if board.may_stage and not staging:
            for task in launched:
                heappush(board.agenda, (sent, LAUNCHED, task))
        # Others may have waited for this queue to empty, for the last idle core to go, or for another shape of MIX.
        if not queue:
            board.has_news |= board.has_queued()
        else:
            board.has_news |= claim.lane == MIX or not (behind_a_row or footprint.places & cores.idle)
        return sent, room ^ left

    def _serve_together(self, thread: int, queue: Queue, room: int, now: int) -> tuple[int, int] | None:
        """A thread with room for the whole task places it alone. With room for a part, it begins a drain."""
        board = self._board
        task, footprint = next(iter(queue.items()))
        if not footprint.places_among(room):
            return None
        del queue[task]
        board.draining, self._drained_for, board.has_news = task, footprint, True
        return self._end_drain(thread, room, now)

    def _end_drain(self, thread: int, room: int, now: int) -> tuple[int, int] | None:
        """If the task fits into this room, each thread sends the blocks that fall to its own cores."""
        board, cores, dispatch = self._board, self._cores, self._costs.dispatch
        task, footprint = board.draining, self._drained_for
        assert footprint is not None
        row, until = board.row_bounds[task : task + 2]
        places = cores.best_places(footprint, room, blocks=(until - row) // len(footprint.offsets))
        if not places:
            return None
        own_batch = now, 0
        for other, own in enumerate(cores.of_thread):
            reached, taken = cores.assign(footprint, places & own, row, until)
            if taken:
                free = now if self._is_asleep[other] else max(now, self._wake[other])
                self._wake[other] = sent = free + dispatch.per_task + dispatch.per_row * (reached - row)
                self._is_asleep[other] = False
                cores.send(list(range(row, reached)), taken, sent, hold=True)
                own_batch = (sent, taken) if other == thread else own_batch
                row = reached
        board.next_row[task], board.draining, board.has_news = until, MISSING, True
        if board.is_ready[task]:
            rows = range(board.row_bounds[task], until)
            cores.release_together(rows, now)
            heappush(board.agenda, (cores.dispatched[rows[-1]], LAUNCHED, task))
        return own_batch
