"""A small runtime that follows the real one's rules, step by step, with seeded jitter.

It makes the examples, and is the truth that the tests hold predictions against. So it shares no code with swimlane's
model, and must never be adjusted to agree with it. The orchestrator and each scheduler thread are generators, which
yield the nanoseconds that their next step takes.
"""

import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import TypeAlias

from examples.synthetic.program import Job, Machine
from examples.synthetic.run import Phase, Row, Run, Task

_Steps: TypeAlias = Iterator[float]
_Place: TypeAlias = list[int]  # the cores of one block
_SHAPES = ("mix", "aic", "aiv")  # in order of priority
_COST_SPREAD = 0.2  # every cost varies by up to this share


@dataclass(eq=False)
class _Task:
    job: Job
    id: int
    producers: list["_Task"]
    unclaimed: int
    consumers: list["_Task"] = field(default_factory=list)  # those submitted so far
    rows: list[Row] = field(default_factory=list)
    awaited: list["_Task"] = field(default_factory=list)  # the producers that had not finished at its submission
    eligible: bool = False  # for staging
    released: bool = False  # all its producers have finished
    finished: bool = False

    @property
    def on_cores(self) -> bool:
        return not self.unclaimed and all(row.dispatch for row in self.rows)

    @property
    def retired(self) -> bool:
        return self.finished and all(consumer.finished for consumer in self.consumers)


@dataclass
class _Thread:
    number: int
    clusters: range
    rows: list[Row] = field(default_factory=list)  # on its cores, and not noticed yet
    share_of_drain: list[Row] = field(default_factory=list)
    loop: int = 0
    misses: int = 0


_Queues: TypeAlias = dict[str, deque[_Task]]


def run_program(jobs: Sequence[Job], machine: Machine, *, first_id: int = 0) -> Run:
    return _Runtime(jobs, machine, first_id).run()


class _Runtime:
    def __init__(self, jobs: Sequence[Job], machine: Machine, first_id: int) -> None:
        self._machine = machine
        self._random = random.Random(machine.seed)
        self._now = 0
        self._task_of: dict[Job, _Task] = {}
        for number, job in enumerate(jobs, first_id):
            producers = [self._task_of[each] for each in dict.fromkeys(job.after)]
            self._task_of[job] = _Task(job, number, producers, unclaimed=job.blocks)
            if job.starts_together and job.blocks > machine.clusters * (2 if job.shape == "aiv" else 1):
                raise ValueError(f"{job.kernel} has sync_start, and more blocks than cores")
        self._tasks = {task.id: task for task in self._task_of.values()}
        self._unfinished = len(jobs)

        named = (job for job in jobs if job.shape in _SHAPES)
        kernels = list(dict.fromkeys(name for job in named for name in (job.kernel, job.vector_kernel) if name))
        self._run = Run(machine.clusters, machine.threads, machine.ticks_per_us, kernels)
        self._threads = [_Thread(at, range(at, machine.clusters, machine.threads)) for at in range(machine.threads)]
        self._history: list[list[Row]] = [[] for _ in range(3 * machine.clusters)]
        self._held: list[list[Row]] = [[] for _ in self._history]
        self._work_us: dict[Row, float] = {}
        self._ready: _Queues = {name: deque() for name in ("sync", *_SHAPES)}
        self._early: _Queues = {name: deque() for name in self._ready}
        self._dummies: deque[_Task] = deque()
        self._transfers: dict[_Task, int] = {}  # when each will be complete
        self._draining_for: _Task | None = None

    def run(self) -> Run:
        actors = [self._orchestrate(), *map(self._schedule, self._threads)]
        agenda = [(0, number) for number in range(len(actors))]
        while agenda:
            self._now, number = heappop(agenda)
            if (cost := next(actors[number], None)) is not None:
                heappush(agenda, (self._now + self._ticks(cost), number))
        return self._run

    def _ticks(self, nanoseconds: float, spread: float = _COST_SPREAD) -> int:
        factor = 1 + spread * (2 * self._random.random() - 1)
        return max(1, round(nanoseconds * factor * self._machine.ticks_per_us / 1000))

    def _record(self, thread: _Thread, kind: str, start: int, count: int, task_id: int | None = None) -> None:
        misses = 0
        if kind == "dispatch":
            misses, thread.misses = thread.misses, 0
        depths = len(self._ready["aic"]), len(self._ready["aiv"]), len(self._ready["mix"])
        self._run.phases.append(
            Phase(thread.number, kind, start, self._now, thread.loop, count, depths, misses, task_id)
        )

    # The orchestrator

    def _orchestrate(self) -> _Steps:
        machine = self._machine
        slots: deque[_Task] = deque()
        for task in self._tasks.values():
            while not all(self._task_of[writer].finished for writer in task.job.reads):
                yield machine.poll
            began = self._now
            if len(slots) == machine.ring:
                while not slots[0].retired:
                    yield machine.poll
                slots.popleft()
            slots.append(task)
            yield machine.submit + machine.link * len(task.producers)
            self._run.submits[task.id] = began, self._now
            self._submit(task)
            yield machine.submit / 10

    def _submit(self, task: _Task) -> None:
        job, producer_ids = task.job, tuple(each.id for each in task.producers)
        self._run.tasks.append(Task(task.id, self._kernel_ids(job), job.blocks, producer_ids, job.flag))
        task.awaited = [each for each in task.producers if not each.finished]
        task.eligible = job.runs and job.predicate is None and all(map(_allows_staging, task.producers))
        for producer in task.producers:
            producer.consumers.append(task)
        if job.shape == "alloc":
            self._finish(task)
        else:
            self._advance(task)

    def _kernel_ids(self, job: Job) -> tuple[int, int, int] | None:
        if job.shape not in _SHAPES:
            return (-1, -1, -1) if job.shape == "dummy" else None
        kernel, vector = map(self._run.kernels.index, (job.kernel, job.vector_kernel or job.kernel))
        if job.shape == "mix":
            return kernel, vector, vector if job.vectors == 2 else -1
        return (kernel, -1, -1) if job.shape == "aic" else (-1, kernel, -1)

    # The life of a task

    def _advance(self, task: _Task) -> None:
        """Release the task, or offer it for staging, if its producers have come far enough."""
        if task.released:
            return
        queue = "sync" if task.job.starts_together else task.job.shape
        wants_cores = task.unclaimed and task is not self._draining_for
        if all(each.finished for each in task.awaited):
            task.released = True
            if not task.job.runs:
                self._dummies.append(task)
                return
            if task in self._early[queue]:
                self._early[queue].remove(task)
            if wants_cores:
                self._ready[queue].append(task)
            self._go_on(task)
        elif task.eligible and wants_cores and all(each.released and each.on_cores for each in task.awaited):
            task.eligible = False
            self._early[queue].append(task)

    def _go_on(self, task: _Task) -> None:
        """Start those of the task's rows that nothing holds back any more."""
        if not task.released:
            return
        if task.job.starts_together and not (task.on_cores and all(map(self._is_first_on_core, task.rows))):
            return
        waiting = [row for row in task.rows if row.dispatch and not row.start]
        for row in waiting:
            row.start = max(row.receive + self._ticks(self._machine.switch / 2), self._after_switch())
        together = max((row.start for row in waiting), default=0) if task.job.starts_together else 0
        for row in waiting:
            row.start = max(row.start, together)
            row.end = row.start + self._ticks(1000 * self._work_us[row], self._machine.jitter)
        if task.on_cores:
            for consumer in task.consumers:
                self._advance(consumer)

    def _after_switch(self) -> int:
        return self._now + self._ticks(self._machine.switch)

    def _is_first_on_core(self, row: Row) -> bool:
        return bool(row.finish) or self._held[row.core][0] is row

    def _finish(self, task: _Task) -> float:
        """Release the task's consumers, and return what that costs the thread."""
        task.finished = True
        self._unfinished -= 1
        for consumer in task.consumers:
            self._advance(consumer)
        return self._machine.retire + self._machine.release * len(task.consumers)

    # A scheduler thread

    def _schedule(self, thread: _Thread) -> _Steps:
        while self._unfinished:
            yield self._machine.poll
            thread.loop += 1
            if ended := [row for row in thread.rows if 0 < row.end <= self._now]:
                yield from self._notice(thread, ended)
            if self._transfers:
                yield from self._poll_transfers(thread)
            if self._dummies and not self._draining_for:
                yield from self._retire_dummies(thread)
            thread.misses += 1
            if any(self._ready.values()):
                yield from self._hand_out(thread, self._ready, "dispatch")
            if any(self._early.values()):
                yield from self._hand_out(thread, self._early, "early_dispatch")
            if self._draining_for:
                yield from self._drain(thread, self._draining_for)

    def _notice(self, thread: _Thread, ended: list[Row]) -> _Steps:
        began = self._now
        for row in sorted(ended, key=lambda row: (row.core, row.token)):
            yield self._machine.notice
            row.finish = self._now
            thread.rows.remove(row)
            self._held[row.core].remove(row)
            for behind in self._held[row.core]:
                if self._tasks[behind.task_id].job.starts_together:
                    self._go_on(self._tasks[behind.task_id])
            task = self._tasks[row.task_id]
            if task.unclaimed or not all(each.finish for each in task.rows):
                continue
            if task.job.transfer_us:
                lasts = self._ticks(1000 * task.job.transfer_us, self._machine.jitter)
                self._transfers[task] = max(each.end for each in task.rows) + lasts
            else:
                yield self._finish(task)
        self._record(thread, "complete", began, len(ended))

    def _poll_transfers(self, thread: _Thread) -> _Steps:
        began = self._now
        if complete := [task for task, time in self._transfers.items() if time <= self._now]:
            for task in complete:
                del self._transfers[task]
            yield sum(map(self._finish, complete))
            self._record(thread, "async_poll", began, len(complete))

    def _retire_dummies(self, thread: _Thread) -> _Steps:
        began, taken = self._now, list(self._dummies)
        self._dummies.clear()
        for task in taken:
            yield self._machine.notice
            self._record(
                thread, "dummy_task" if task.job.shape == "dummy" else "predicated_skip", self._now, 1, task.id
            )
            yield self._finish(task)
        self._record(thread, "dummy", began, len(taken))

    def _hand_out(self, thread: _Thread, queues: _Queues, kind: str) -> _Steps:
        """Dispatch, or stage: the claims and the order are the same."""

        def may_go_on() -> bool:
            return not self._draining_for and (queues is self._ready or not any(self._ready.values()))

        if queues["sync"] and may_go_on():
            yield from self._send(thread, self._claim_together(thread, queues["sync"]), kind)
        for shapes in (["mix"], ["aic", "aiv"]):
            for has_room in (self._is_idle, self._takes_one_more):
                for shape in shapes:
                    if not queues[shape] or not may_go_on() or (shape != "mix" and queues["mix"]):
                        continue
                    if has_room == self._is_idle or not self._is_idle_elsewhere(thread, shape):
                        yield from self._send(thread, self._claim_batch(thread, queues[shape], has_room), kind)

    def _claim_batch(self, thread: _Thread, queue: deque[_Task], has_room: Callable[[int], bool]) -> list[Row]:
        batch = []
        while queue and (places := self._places(thread, queue[0].job, has_room)):
            task = queue.popleft()
            batch += self._claim(thread, task, places)
            if task.unclaimed:
                queue.append(task)
        return batch

    def _claim_together(self, thread: _Thread, queue: deque[_Task]) -> list[Row]:
        """Claim the whole of a `sync_start` task, or begin a drain for it."""
        places = self._room_to_start_together(thread, queue[0])
        if not places:
            return []
        task = queue.popleft()
        if len(places) >= task.unclaimed:
            return self._claim(thread, task, places)
        self._draining_for = task
        return []

    def _drain(self, thread: _Thread, task: _Task) -> _Steps:
        if task.unclaimed:
            room = [self._room_to_start_together(each, task) for each in self._threads]
            if sum(map(len, room)) < task.unclaimed:
                return
            for each, places in zip(self._threads, room, strict=True):
                each.share_of_drain = self._claim(each, task, places)
        batch, thread.share_of_drain = thread.share_of_drain, []
        yield from self._send(thread, batch, "drain")
        if task.on_cores and self._draining_for is task:
            self._draining_for = None

    def _claim(self, thread: _Thread, task: _Task, places: list[_Place]) -> list[Row]:
        job = task.job
        rows: list[Row] = []
        for place in places[: task.unclaimed]:
            for core in place:
                on_vector = job.shape == "mix" and core >= self._machine.clusters
                kernel = self._run.kernels.index((on_vector and job.vector_kernel) or job.kernel)
                row = Row(task.id, kernel, core, token=len(self._history[core]) + 1)
                self._work_us[row] = job.row_us(job.blocks - task.unclaimed, on_vector=on_vector)
                for kept in (rows, task.rows, thread.rows, self._held[core], self._history[core], self._run.rows):
                    kept.append(row)
            task.unclaimed -= 1
        return rows

    def _send(self, thread: _Thread, batch: list[Row], kind: str) -> _Steps:
        """Prepare every row, and then send them all with one stamp."""
        if not batch:
            return
        machine, began = self._machine, self._now
        yield machine.pop
        for _ in batch:
            yield machine.dispatch
        for row in batch:
            free = self._history[row.core][row.token - 2].end if row.token > 1 else 0
            row.dispatch = self._now
            arrives = self._now + self._ticks(machine.pickup - machine.switch / 2)
            row.receive = max(arrives, free + self._ticks(machine.switch / 2))
        for task_id in dict.fromkeys(row.task_id for row in batch):
            self._go_on(self._tasks[task_id])
        yield machine.poll / 10
        self._record(thread, kind, began, len(batch))

    # Where there is room

    def _is_idle(self, core: int) -> bool:
        return not self._held[core]

    def _takes_one_more(self, core: int) -> bool:
        """A core holds a second row only once it has begun the first, so nothing queues behind a staged row."""
        held = self._held[core]
        return not held or (len(held) == 1 and 0 < held[0].start <= self._now)

    def _cores_of(self, cluster: int) -> _Place:
        first_vector = self._machine.clusters + 2 * cluster
        return [cluster, first_vector, first_vector + 1]

    def _places(self, thread: _Thread, job: Job, has_room: Callable[[int], bool]) -> list[_Place]:
        """The thread's places for a block of the job, the idle ones first."""
        places = []
        for matrix, *vectors in map(self._cores_of, thread.clusters):
            if job.shape == "aiv":
                places += [[core] for core in vectors if has_room(core)]
            elif has_room(matrix):
                wanted = job.vectors if job.shape == "mix" else 0
                free = sorted(filter(has_room, vectors), key=lambda core: len(self._held[core])) if wanted else []
                if len(free) >= wanted:
                    places.append([matrix, *free[:wanted]])
        return sorted(places, key=lambda place: not all(map(self._is_idle, place)))

    def _room_to_start_together(self, thread: _Thread, task: _Task) -> list[_Place]:
        return self._places(thread, task.job, self._is_idle if task.released else self._takes_one_more)

    def _is_idle_elsewhere(self, thread: _Thread, shape: str) -> bool:
        """Whether another thread has an idle core of the type, or for MIX a wholly idle cluster."""
        for cluster in range(self._machine.clusters):
            if cluster not in thread.clusters:
                matrix, first, second = map(self._is_idle, self._cores_of(cluster))
                if {"aic": matrix, "aiv": first or second, "mix": matrix and first and second}[shape]:
                    return True
        return False


def _allows_staging(producer: _Task) -> bool:
    """Whether a consumer that is submitted now may be staged, as far as this producer has a say."""
    if producer.job.shape == "alloc" or producer.retired:
        return True
    return producer.job.flag and (producer.job.runs or producer.finished)
