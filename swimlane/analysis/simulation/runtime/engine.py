"""Run a program through a discrete-event model of the runtime's scheduler.

A task is *ready* once it is submitted and its producers are done, and then waits in a queue for cores. It is *launched*
when it is ready and all its blocks are dispatched, and *done* when all its rows have been noticed. A task that may be
staged does not wait until its producers are done: once they are launched, it takes the room that ready tasks leave.

Each queue is in order of arrival, and tasks that become ready together keep their recorded order. `sync_start` tasks
are served first, then MIX tasks, then the others, then those to be staged.
"""

from collections import deque
from heapq import heappop, heappush

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import NO_CORE
from swimlane.analysis.schedule.dag import adjacency
from swimlane.analysis.simulation.runtime.cores import (
    ROW_ENDS,
    ROW_NOTICED,
    TASK_DONE,
    TASK_SUBMITTED,
    CorePool,
    Events,
    Footprint,
)
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import MISSING, Ints, distinct, max_by, order_by


class Outcome(Struct, frozen=True, eq=False, kw_only=True):
    """The core and the stamps of each of the program's rows, and when each task was submitted."""

    core: Ints
    dispatch: Ints
    start: Ints
    end: Ints
    finish: Ints
    submitted: Ints
    done: Ints

    @property
    def makespan(self) -> int:
        return int(self.end.max() - self.start.min())


def run_program(program: Program, costs: Costs) -> Outcome:
    scheduler = _Scheduler(program, costs)
    scheduler.run(order_by(program.tasks.turn).tolist())
    cores = scheduler.cores
    start = np.array(cores.started, np.int64)
    return Outcome(
        core=np.array(cores.core, np.int64),
        dispatch=np.array(cores.dispatched, np.int64),
        start=start,
        end=start + program.rows.duration,
        finish=np.array(cores.noticed, np.int64),
        submitted=np.array(scheduler.submitted, np.int64),
        done=max_by(program.layout.task, np.array(cores.noticed), len(program.tasks)) + program.tasks.transfer,
    )


class _Queues:
    """The tasks of one shape that wait for cores."""

    def __init__(self, footprint: Footprint) -> None:
        self.footprint = footprint
        self.ready: deque[int] = deque()
        self.stageable: deque[int] = deque()


class _Scheduler:
    """Lists have an entry for each task, unless they are named for rows."""

    def __init__(self, program: Program, costs: Costs) -> None:
        self.events: Events = []
        self.cores = CorePool(program.chip, costs, program.rows.duration.tolist(), self.events)
        self.resume = costs.resume
        self._set_up_queues(program)
        self._set_up_tasks(program)
        self._set_up_graph(program)
        self._set_up_submissions(program)

    def _set_up_queues(self, program: Program) -> None:
        shapes = program.tasks.shape
        mix_first = sorted(distinct(shapes[shapes != NO_CORE]).tolist(), key=int.bit_count, reverse=True)
        by_shape = {shape: _Queues(Footprint(program.chip, shape)) for shape in mix_first}
        self.queues_of = list(map(by_shape.get, shapes.tolist()))
        self.ready_together: deque[int] = deque()
        self.by_priority = [
            self.ready_together,
            *(queues.ready for queues in by_shape.values()),
            *(queues.stageable for queues in by_shape.values()),
        ]

    def _set_up_tasks(self, program: Program) -> None:
        tasks, layout = program.tasks, program.layout
        self.together = tasks.together.tolist()
        self.early = (program.stageable & ~tasks.together).tolist()
        self.transfer = tasks.transfer.tolist()
        self.task_of_row = layout.task.tolist()
        self.row_bounds = layout.bounds.tolist()
        self.next_row = self.row_bounds[:-1]
        self.rows_not_noticed = np.diff(layout.bounds).tolist()
        self.is_ready = [False] * len(tasks)
        self.is_launched = [not any(self.early)] * len(tasks)  # it only matters for staging

    def _set_up_graph(self, program: Program) -> None:
        edges, size = program.edges, len(program.tasks)
        by_turn = order_by(program.tasks.turn[edges.succ])
        self.consumer_bounds, self.consumers = adjacency(size, edges.pred[by_turn], edges.succ[by_turn])
        self.producers_not_done = np.bincount(edges.succ, minlength=size).tolist()
        self.producers_not_launched = self.producers_not_done.copy()

    def _set_up_submissions(self, program: Program) -> None:
        tasks = program.tasks
        in_order = order_by(tasks.submit_order)
        cost = tasks.submit_cost.copy()
        cost[program.fused_away] = 0
        waits = np.where(tasks.reads >= 0, tasks.reads, tasks.anchor)[in_order]
        last_wait = np.maximum.accumulate(np.where(waits >= 0, np.arange(len(waits)), MISSING))
        total = np.cumsum(cost[in_order])
        anchor, delay = np.empty_like(waits), np.empty_like(waits)
        anchor[in_order] = np.where(last_wait >= 0, waits[last_wait], MISSING)
        delay[in_order] = total - np.append(0, total)[last_wait.clip(0)]
        self.submit_delay = delay.tolist()
        self.submitted = np.where(anchor < 0, delay, MISSING).tolist()
        self.submitted_after: dict[int, list[int]] = {}
        followers = np.flatnonzero(anchor >= 0)
        for task, awaited in zip(followers.tolist(), anchor[followers].tolist(), strict=True):
            self.submitted_after.setdefault(awaited, []).append(task)

    def run(self, tasks_in_turn: list[int]) -> None:
        for task in tasks_in_turn:
            if not self.producers_not_done[task]:
                self._advance(task, 0)
        now = self._handle_events(0)
        while self.submitted_after:  # a change has made the orchestrator wait for a task that it has yet to submit
            self._resume_orchestrator(next(iter(self.submitted_after)), now)
            now = self._handle_events(now)

    def _handle_events(self, now: int) -> int:
        """Until there are none. Returns the time of the last."""
        events = self.events
        notice = self.cores.notice
        handlers = {ROW_NOTICED: self._retire, TASK_DONE: self._complete, TASK_SUBMITTED: self._advance}
        has_news = True
        while True:
            if has_news and (not events or events[0][0] > now):  # what happens at one instant is seen together
                has_news = False
                for queue in filter(None, self.by_priority):
                    while queue and self._dispatch(queue[0], now):
                        queue.popleft()
            if not events:
                return now
            now, kind, subject = heappop(events)
            if kind == ROW_ENDS:
                notice(subject, now)
            else:
                handlers[kind](subject, now)
                has_news = True

    def _retire(self, row: int, now: int) -> None:
        task = self.task_of_row[row]
        self.rows_not_noticed[task] = left = self.rows_not_noticed[task] - 1
        if left:
            self.cores.retire(row, 0)
            return
        self.cores.retire(row, self.consumer_bounds[task + 1] - self.consumer_bounds[task])
        if self.transfer[task]:
            heappush(self.events, (now + self.transfer[task], TASK_DONE, task))
        else:
            self._complete(task, now)

    def _complete(self, task: int, now: int) -> None:
        if task in self.submitted_after:
            self._resume_orchestrator(task, now)
        not_done = self.producers_not_done
        for consumer in self.consumers[self.consumer_bounds[task] : self.consumer_bounds[task + 1]]:
            not_done[consumer] -= 1
            if not not_done[consumer]:
                self._advance(consumer, now)

    def _resume_orchestrator(self, anchor: int, now: int) -> None:
        for task in self.submitted_after.pop(anchor):
            self.submitted[task] = now + self.submit_delay[task]
            if not self.producers_not_done[task] or (self.early[task] and not self.producers_not_launched[task]):
                heappush(self.events, (self.submitted[task], TASK_SUBMITTED, task))

    def _advance(self, task: int, now: int) -> None:
        """Queue a task whose producers are all done, or else all launched, as soon as it is submitted."""
        submitted = self.submitted[task]
        if submitted == MISSING or self.is_ready[task]:
            return
        if submitted > now:
            heappush(self.events, (submitted, TASK_SUBMITTED, task))
        elif not self.producers_not_done[task]:
            self._make_ready(task, now)
        elif queues := self.queues_of[task]:
            queues.stageable.append(task)

    def _make_ready(self, task: int, now: int) -> None:
        self.is_ready[task] = True
        if self.early[task]:
            self.cores.release(range(self.row_bounds[task], self.next_row[task]), now + self.resume)
        queues = self.queues_of[task]
        if queues is None:
            heappush(self.events, (now, TASK_DONE, task))
        if queues is None or self.next_row[task] == self.row_bounds[task + 1]:
            self._launch(task, now)
        elif self.together[task]:
            self.ready_together.append(task)
        else:
            queues.ready.append(task)

    def _dispatch(self, task: int, now: int) -> bool:
        """As many of the task's blocks as there is room for. Returns whether none is left."""
        queues, row, until = self.queues_of[task], self.next_row[task], self.row_bounds[task + 1]
        if queues is None or row == until:
            return True
        hold = self.together[task] or not self.is_ready[task]
        self.next_row[task] = row = self.cores.dispatch(queues.footprint, row, until, now, hold)
        if row < until:
            return False
        if self.together[task]:
            rows = range(self.row_bounds[task], until)
            self.cores.release(rows, max(map(self.cores.earliest_start, rows)))
        if self.is_ready[task] and not self.is_launched[task]:
            self._launch(task, now)
        return True

    def _launch(self, task: int, now: int) -> None:
        """Its consumers may now be staged. A consumer that needs no core passes that on."""
        launched = [task]
        for producer in launched:
            if self.is_launched[producer]:
                continue
            self.is_launched[producer] = True
            for consumer in self.consumers[self.consumer_bounds[producer] : self.consumer_bounds[producer + 1]]:
                self.producers_not_launched[consumer] -= 1
                if self.producers_not_launched[consumer]:
                    continue
                if self.queues_of[consumer] is None:
                    launched.append(consumer)
                elif self.early[consumer]:
                    self._advance(consumer, now)
