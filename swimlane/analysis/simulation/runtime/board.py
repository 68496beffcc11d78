"""The tasks in the model, as the orchestrator submits them and the threads find them.

A task is *ready* once it is submitted and its producers are done, and then waits in a queue for cores. It is *launched*
when it is ready and all its blocks are on cores, and *done* when all its rows have been noticed. A task that may be
staged waits in a second set of queues from the moment that its producers are launched until it is ready.
"""

from collections import OrderedDict, deque
from heapq import heappop, heappush
from typing import TypeAlias

import numpy as np

from swimlane.analysis.schedule.chip import NO_CORE, ON_AIC, ON_AIV
from swimlane.analysis.schedule.dag import adjacency, positions
from swimlane.analysis.simulation.runtime.cores import NEVER, CorePool, Footprint
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.orchestrator import Orchestrator
from swimlane.analysis.simulation.runtime.program import Program, Role
from swimlane.model.columns import MISSING, distinct, max_by, order_by

Queue: TypeAlias = OrderedDict[int, Footprint]  # tasks in order of arrival; unlike a deque, it lets any leave at once
LANES = SYNC_START, MIX, AIC, AIV = range(4)  # each has its own queue; they are served in this order
DONE, LAUNCHED, SUBMITTED = range(3)


class Board:
    """Lists have an entry for each task. Threads work ahead of the clock, so they put their results on the agenda."""

    def __init__(self, program: Program, costs: Costs, cores: CorePool) -> None:
        tasks, edges = program.tasks, program.edges
        self._cores = cores
        self._resume = costs.resume
        self.agenda = [(NEVER, DONE, MISSING)]  # a heap of (time, what happens, task)
        self.has_news = False  # for a thread that found nothing to do
        self.ready: list[Queue] = [OrderedDict() for _ in LANES]
        self.to_stage: list[Queue] = [OrderedDict() for _ in LANES]
        self.dummies: deque[int] = deque()
        self.draining = MISSING  # the `sync_start` task for which the threads have stopped dispatching

        shapes = np.where(tasks.blocks > 0, tasks.shape, NO_CORE)
        footprints = {shape: Footprint(program.chip, shape) for shape in distinct(shapes[shapes != NO_CORE]).tolist()}
        together = tasks.together & (tasks.blocks > 1)
        lanes = np.where(together, SYNC_START, np.where(shapes == ON_AIC, AIC, np.where(shapes == ON_AIV, AIV, MIX)))
        stageable = program.stageable & (not costs.counting)
        self.lanes_in_use: list[int] = distinct(lanes[shapes != NO_CORE]).tolist()
        self.may_stage = bool(stageable.any())
        self._footprint = list(map(footprints.get, shapes.tolist()))
        self._lane = lanes.tolist()
        self._stageable = stageable.tolist()
        self._is_dummy = (tasks.role == Role.DUMMY).tolist()

        by_turn = order_by(tasks.turn[edges.succ])
        self._consumer_bounds, self._consumers = adjacency(len(tasks), edges.pred[by_turn], edges.succ[by_turn])
        in_order = order_by(tasks.submit_order)
        self._last_consumer = in_order[max_by(edges.pred, positions(in_order)[edges.succ], len(tasks))].tolist()
        producers = np.bincount(edges.succ, minlength=len(tasks))
        self._producers_not_done = producers.tolist()
        self._producers_not_launched = self._producers_not_done.copy()

        self.row_bounds: list[int] = program.layout.bounds.tolist()
        self.next_row = self.row_bounds[:-1]  # the first that no thread has claimed
        self.is_ready = [False] * len(tasks)
        self._is_launched = [False] * len(tasks)
        self.done = [MISSING] * len(tasks)

        self.orchestrator = Orchestrator(program, self.done)
        self._submitted = self.orchestrator.submitted
        self.orchestrator.go_on(0)
        in_turn = order_by(tasks.turn)
        for task in in_turn[producers[in_turn] == 0].tolist():
            self._advance(task, 0)

    def catch_up(self, now: int) -> int:
        """Handle what is on the agenda until now. Returns the last task that it names."""
        agenda, task = self.agenda, MISSING
        while agenda[0][0] <= now:
            _, event, task = heappop(agenda)
            if event == DONE:
                self._complete(task, now)
            elif event == LAUNCHED:
                self._launch(task, now)
            else:
                self._advance(task, now)
        return task

    def known_consumers(self, task: int, now: int) -> int:
        """How many of the task's consumers have been submitted. The others will find it done."""
        first, until, submitted = self._consumer_bounds[task], self._consumer_bounds[task + 1], self._submitted
        if 0 <= submitted[self._last_consumer[task]] <= now:
            return until - first
        return sum(0 <= submitted[each] <= now for each in self._consumers[first:until])

    def has_queued(self) -> bool:
        return any(self.ready) or any(self.to_stage)

    def resume_orchestrator(self, now: int) -> None:
        for task in self.orchestrator.go_on(now):
            if not self._producers_not_done[task] or (self._stageable[task] and not self._producers_not_launched[task]):
                heappush(self.agenda, (self._submitted[task], SUBMITTED, task))

    def _complete(self, task: int, now: int) -> None:
        self.done[task] = now
        if task == self.orchestrator.awaited:
            self.resume_orchestrator(now)
        not_done = self._producers_not_done
        for consumer in self._consumers[self._consumer_bounds[task] : self._consumer_bounds[task + 1]]:
            not_done[consumer] = left = not_done[consumer] - 1
            if not left:
                self._advance(consumer, now)
        if self.may_stage:
            self._launch(task, now)

    def _launch(self, task: int, now: int) -> None:
        """Its consumers may now be staged. A junction passes that on, and a dummy task does not."""
        if self._is_launched[task]:
            return
        self._is_launched[task] = True
        not_launched = self._producers_not_launched
        for consumer in self._consumers[self._consumer_bounds[task] : self._consumer_bounds[task + 1]]:
            not_launched[consumer] = left = not_launched[consumer] - 1
            if left:
                continue
            if self._stageable[consumer]:
                self._advance(consumer, now)
            elif self._footprint[consumer] is None and not self._is_dummy[consumer]:
                heappush(self.agenda, (now, LAUNCHED, consumer))

    def _advance(self, task: int, now: int) -> None:
        """Queue a task whose producers are all done, or else all launched, as soon as it is submitted."""
        submitted, footprint = self._submitted[task], self._footprint[task]
        if submitted == MISSING or self.is_ready[task]:
            return
        if submitted > now:
            heappush(self.agenda, (submitted, SUBMITTED, task))
        elif footprint is None:
            self._pass_without_core(task, now)
        elif self._producers_not_done[task]:
            self._enqueue(self.to_stage, task, footprint)
        else:
            self.is_ready[task] = True
            if not self._stageable[task] or self._release_staged(task, now):
                self._enqueue(self.ready, task, footprint)

    def _enqueue(self, queues: list[Queue], task: int, footprint: Footprint) -> None:
        queue = queues[self._lane[task]]
        if not queue:
            self.has_news = True
        queue[task] = footprint

    def _pass_without_core(self, task: int, now: int) -> None:
        self.is_ready[task] = True
        if self._is_dummy[task]:
            self.dummies.append(task)
            self.has_news = True
        else:
            heappush(self.agenda, (now, DONE, task))

    def _release_staged(self, task: int, now: int) -> bool:
        """Start those of a ready task's rows that were staged. Returns whether it has blocks left to queue."""
        self.has_news = True
        self.to_stage[self._lane[task]].pop(task, None)
        rows = range(self.row_bounds[task], self.next_row[task])
        has_blocks_left = rows.stop < self.row_bounds[task + 1]
        if self._lane[task] != SYNC_START:
            self._cores.release(rows, now + self._resume)
        elif has_blocks_left:
            return task != self.draining
        else:
            self._cores.release_together(rows, now + self._resume)
        if not has_blocks_left:
            heappush(self.agenda, (now, LAUNCHED, task))
        return has_blocks_left
