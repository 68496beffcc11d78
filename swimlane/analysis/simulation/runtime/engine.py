"""Run a program through a discrete-event model of the runtime's scheduler.

    a task:   submitted, producers noticed --> ready queue --> its blocks dispatched --> all its rows noticed
    a row:    dispatched --> starts --> ends --> noticed by the thread of its core

Each thread does one thing at a time, in the order in which the things became possible. A core holds the row that it
runs and one more; as far as the threads know, a row is there until they have noticed its end.
A row of a staged or `sync_start` task is *held*: it sits on its core, which takes no other, until its task may start.
"""

from collections import deque
from heapq import heappop, heappush

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import adjacency
from swimlane.analysis.simulation.runtime.chip import NO_CORE, SLOTS
from swimlane.analysis.simulation.runtime.costs import Costs, Service
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import MISSING, Ints, distinct, order_by

_ROW_ENDS, _ROW_NOTICED, _TASK_DONE, _TASK_SUBMITTED = range(4)  # the kinds of event
_LONG_AGO = -(2**60)


class Outcome(Struct, frozen=True, eq=False, kw_only=True):
    """The core and the stamps of each of the program's rows, and when each task was submitted."""

    core: Ints
    dispatch: Ints
    start: Ints
    end: Ints
    finish: Ints
    submitted: Ints

    @property
    def makespan(self) -> int:
        return int(self.end.max() - self.start.min())


def run_program(program: Program, costs: Costs) -> Outcome:
    return _Simulation(program, costs).run()


class _Shape:
    """Where the blocks of one shape fit, and the tasks of that shape that wait for cores."""

    def __init__(self, program: Program, shape: int) -> None:
        self.places = program.chip.places(shape)
        self.offsets = program.chip.offsets(shape)
        self.ready: deque[int] = deque()
        self.stageable: deque[int] = deque()

    def places_among(self, cores: int) -> int:
        places = self.places
        for offset in self.offsets:
            places &= cores >> offset
        return places


class _Simulation:
    """Columns are Python lists, since an event touches one entry at a time."""

    def __init__(self, program: Program, costs: Costs) -> None:
        self.costs = costs
        self.events: list[tuple[int, int, int]] = []  # time, kind, row or task
        self._set_up_cores(program)
        self._set_up_queues(program)
        self._set_up_tasks(program)
        self._set_up_rows(program)

    def _set_up_cores(self, program: Program) -> None:
        chip = program.chip
        numbers = range(len(SLOTS) * chip.clusters)
        self.thread_of = [chip.thread_of(core) for core in numbers]
        self.cores_of_thread = [chip.cores_of_thread(thread) for thread in range(chip.threads)]
        self.thread_busy_until = [_LONG_AGO] * chip.threads
        self.last_service: list[Service | None] = [None] * chip.threads
        self.core_busy_until = [_LONG_AGO] * len(numbers)
        self.rows_on_core = [0] * len(numbers)
        self.idle = sum(self.cores_of_thread)
        self.with_room = self.idle
        self.holding = 0

    def _set_up_queues(self, program: Program) -> None:
        shapes = program.tasks.shape
        mix_first = sorted(distinct(shapes[shapes != NO_CORE]).tolist(), key=int.bit_count, reverse=True)
        by_shape = {shape: _Shape(program, shape) for shape in mix_first}
        self.shape = [by_shape.get(shape) for shape in shapes.tolist()]
        self.ready_together: deque[int] = deque()
        self.queues = [
            self.ready_together,
            *(shape.ready for shape in by_shape.values()),
            *(shape.stageable for shape in by_shape.values()),
        ]

    def _set_up_tasks(self, program: Program) -> None:
        tasks, edges, size = program.tasks, program.edges, len(program.tasks)
        self.together = tasks.together.tolist()
        self.early = (tasks.early & ~tasks.together).tolist()
        self.stages_any = any(self.early)
        self.transfer = tasks.transfer.tolist()
        self.in_turn = order_by(tasks.turn).tolist()
        by_turn = order_by(tasks.turn[edges.succ])
        self.consumer_bounds, self.consumers = adjacency(size, edges.pred[by_turn], edges.succ[by_turn])
        self.producers_not_done = np.bincount(edges.succ, minlength=size).tolist()
        self.producers_not_launched = self.producers_not_done.copy()
        self.is_queued = [False] * size
        self.is_launched = [False] * size
        self.held_rows: dict[int, list[int]] = {}

        self.submit_delay = tasks.submit_delay.tolist()
        self.submitted = np.where(tasks.anchor < 0, tasks.submit_delay, MISSING).tolist()
        self.submitted_after: dict[int, list[int]] = {}
        followers = np.flatnonzero(tasks.anchor >= 0)
        for task, anchor in zip(followers.tolist(), tasks.anchor[followers].tolist(), strict=True):
            self.submitted_after.setdefault(anchor, []).append(task)

    def _set_up_rows(self, program: Program) -> None:
        rows = program.rows
        self.task_of = program.layout.task.tolist()
        self.duration = rows.duration.tolist()
        self.row_bounds = program.layout.bounds.tolist()
        self.next_row = self.row_bounds[:-1]
        self.rows_not_noticed = np.diff(program.layout.bounds).tolist()
        self.core = [MISSING] * len(rows)
        self.dispatched = self.core.copy()
        self.started = self.core.copy()
        self.noticed = self.core.copy()

    def run(self) -> Outcome:
        for task in self.in_turn:
            if not self.producers_not_done[task]:
                self._advance(task, 0)
        now = self._handle_events(0)
        while self.submitted_after:  # a change has made the orchestrator wait for a task that it has yet to submit
            self._resume_orchestrator(next(iter(self.submitted_after)), now)
            now = self._handle_events(now)
        start = np.array(self.started, np.int64)
        return Outcome(
            core=np.array(self.core, np.int64),
            dispatch=np.array(self.dispatched, np.int64),
            start=start,
            end=start + self.duration,
            finish=np.array(self.noticed, np.int64),
            submitted=np.array(self.submitted, np.int64),
        )

    def _handle_events(self, now: int) -> int:
        events = self.events
        handlers = (self._notice, self._retire, self._complete, self._advance)
        has_news = True
        while True:
            if has_news and (not events or events[0][0] > now):  # what happens at one instant is seen together
                self._hand_out(now)
                has_news = False
            if not events:
                return now
            now, kind, subject = heappop(events)
            handlers[kind](subject, now)
            if kind != _ROW_ENDS:
                has_news = True

    def _serve(self, thread: int, service: Service, rows: int, now: int) -> int:
        """When the thread will have taken this step for so many rows."""
        busy_until = self.thread_busy_until[thread]
        if busy_until <= now:
            done = now + service.first_row
        elif self.last_service[thread] is service:
            done = busy_until + service.per_row
        else:
            done = busy_until + service.first_row
        self.last_service[thread] = service
        self.thread_busy_until[thread] = done = done + service.per_row * (rows - 1)
        return done

    # From the end of a row to the ready queue

    def _notice(self, row: int, now: int) -> None:
        self.noticed[row] = noticed = self._serve(self.thread_of[self.core[row]], self.costs.notice, 1, now)
        heappush(self.events, (noticed, _ROW_NOTICED, row))

    def _retire(self, row: int, now: int) -> None:
        core, task = self.core[row], self.task_of[row]
        self.rows_on_core[core] -= 1
        self.with_room |= 1 << core
        if not self.rows_on_core[core]:
            self.idle |= 1 << core
        self.rows_not_noticed[task] -= 1
        if self.rows_not_noticed[task]:
            return
        if self.transfer[task]:
            heappush(self.events, (now + self.transfer[task], _TASK_DONE, task))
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
                heappush(self.events, (self.submitted[task], _TASK_SUBMITTED, task))

    def _advance(self, task: int, now: int) -> None:
        """Queue a task whose producers are all done, or else all launched, as soon as it is submitted."""
        submitted = self.submitted[task]
        if submitted == MISSING or self.is_queued[task]:
            return
        shape = self.shape[task]
        if submitted > now:
            heappush(self.events, (submitted, _TASK_SUBMITTED, task))
        elif not self.producers_not_done[task]:
            self._make_ready(task, now)
        elif shape:
            shape.stageable.append(task)

    def _make_ready(self, task: int, now: int) -> None:
        self.is_queued[task] = True
        shape = self.shape[task]
        if shape is None:
            self._launch(task, now)
            heappush(self.events, (now, _TASK_DONE, task))
            return
        if task in self.held_rows:
            self._release(task, now + self.costs.resume)
        if self.next_row[task] == self.row_bounds[task + 1]:
            self._launch(task, now)
        else:
            (self.ready_together if self.together[task] else shape.ready).append(task)

    def _launch(self, task: int, now: int) -> None:
        """All of the task's blocks are on their way, so its consumers may be staged."""
        if not self.stages_any:
            return
        launched = [task]
        for producer in launched:
            if self.is_launched[producer]:
                continue
            self.is_launched[producer] = True
            for consumer in self.consumers[self.consumer_bounds[producer] : self.consumer_bounds[producer + 1]]:
                self.producers_not_launched[consumer] -= 1
                if self.producers_not_launched[consumer]:
                    continue
                if self.shape[consumer] is None:
                    launched.append(consumer)
                elif self.early[consumer]:
                    self._advance(consumer, now)

    # From the queues to the start of a row

    def _hand_out(self, now: int) -> None:
        for queue in self.queues:
            while queue and self._place_blocks(queue[0], now):
                queue.popleft()

    def _place_blocks(self, task: int, now: int) -> bool:
        """Dispatch as many of the task's blocks as there is room for. Returns whether none is left."""
        shape, last = self.shape[task], self.row_bounds[task + 1]
        assert shape is not None
        if self.next_row[task] == last:
            return True
        is_ready = self.is_queued[task]
        while self.next_row[task] < last:
            places = shape.places_among(self.idle) or shape.places_among(self.with_room & ~self.holding)
            if not places:
                return False
            self._dispatch(task, shape, places, now, hold=self.together[task] or not is_ready)
        if self.together[task]:
            self._release(task, max(map(self._earliest_start, self.held_rows[task])))
        if is_ready:
            self._launch(task, now)
        return True

    def _dispatch(self, task: int, shape: _Shape, places: int, now: int, *, hold: bool) -> None:
        """The thread that is free first hands the task's next block to the first of its cores among `places`."""
        costs, busy_until = self.costs, self.thread_busy_until
        thread = MISSING
        for other, owned in enumerate(self.cores_of_thread):
            if places & owned and (thread == MISSING or busy_until[other] < busy_until[thread]):
                thread = other
        places &= self.cores_of_thread[thread]
        first_core = (places & -places).bit_length() - 1
        dispatched = self._serve(thread, costs.dispatch, len(shape.offsets), now)

        for offset in shape.offsets:
            row, core = self.next_row[task], first_core + offset
            self.next_row[task] += 1
            self.core[row] = core
            self.dispatched[row] = dispatched
            self.rows_on_core[core] += 1
            self.idle &= ~(1 << core)
            if self.rows_on_core[core] == costs.rows_per_core:
                self.with_room &= ~(1 << core)
            if hold:
                self.holding |= 1 << core
                self.held_rows.setdefault(task, []).append(row)
            else:
                self._start(row, self._earliest_start(row))

    def _release(self, task: int, not_before: int) -> None:
        for row in self.held_rows.pop(task):
            self.holding &= ~(1 << self.core[row])
            self._start(row, max(not_before, self._earliest_start(row)))

    def _earliest_start(self, row: int) -> int:
        return max(self.dispatched[row] + self.costs.pickup, self.core_busy_until[self.core[row]] + self.costs.switch)

    def _start(self, row: int, start: int) -> None:
        self.started[row] = start
        self.core_busy_until[self.core[row]] = end = start + self.duration[row]
        heappush(self.events, (end, _ROW_ENDS, row))
