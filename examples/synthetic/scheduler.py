"""A seeded simulation of the runtime's scheduler. Times are ticks of a 50 MHz counter."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from examples.synthetic.layer import Task, decoder_layer, row_times_us

TICKS_PER_US = 50
THREADS = 3
_ROWS_PER_CORE = 2  # a core holds a second row while it runs one


@dataclass
class Row:
    task_id: int
    func_id: int
    core: int
    token: int
    dispatch: int
    receive: int
    start: int
    end: int
    finish: int = 0


@dataclass(frozen=True)
class Phase:
    thread: int
    kind: str
    start: int
    end: int
    loop: int
    tasks: int
    queues: tuple[int, int, int]
    pop_miss: int = 0
    task_id: int | None = None


@dataclass
class Run:
    clusters: int
    tasks: list[Task]
    submits: dict[int, tuple[int, int]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)

    @property
    def core_to_thread(self) -> list[int]:
        return [cluster % THREADS for cluster in range(self.clusters)] + [
            core // 2 % THREADS for core in range(2 * self.clusters)
        ]


def simulate(seed: int, *, clusters: int = 6, factors: Mapping[str, float] | None = None, jitter: float = 0.0) -> Run:
    """One layer. `factors` scale kernels; `jitter` is the spread of a whole run's speed."""
    return _Simulation(seed, clusters, factors or {}, jitter).run()


class _Simulation:
    def __init__(self, seed: int, clusters: int, factors: Mapping[str, float], jitter: float) -> None:
        self._random = random.Random(seed)
        speed = 1 + jitter * (sum(self._random.random() for _ in range(12)) - 6)
        self._row_ticks = [us * speed * TICKS_PER_US for us in row_times_us(factors)]
        self._run = Run(clusters, decoder_layer(clusters))
        self._owners = self._run.core_to_thread
        self._waiting = [task for task in self._run.tasks if task.kernel_ids]
        self._blocks_left = {task.id: task.block_num for task in self._waiting}
        self._done_at = {task.id: 0 for task in self._run.tasks if not task.kernel_ids}
        self._on_core: list[list[Row]] = [[] for _ in self._owners]
        self._tokens = [0] * len(self._owners)
        self._misses = [0] * THREADS

    def run(self) -> Run:
        now = 0
        for task in self._run.tasks:
            self._run.submits[task.id] = now, (now := now + self._ticks(12, 30))
            now += self._ticks(1, 4)
        clocks, loops = [self._ticks(40, 90) for _ in range(THREADS)], [0] * THREADS
        while len(self._done_at) < len(self._run.tasks):
            thread = clocks.index(min(clocks))
            loops[thread] += 1
            for step in (self._complete, self._retire_dummies, self._dispatch):
                clocks[thread] = step(thread, clocks[thread], loops[thread])
            clocks[thread] += self._ticks(30, 70)
        return self._run

    def _ticks(self, low: float, high: float) -> int:
        return round(low + (high - low) * self._random.random())

    def _ready(self, now: int) -> list[Task]:
        return [
            task
            for task in self._waiting
            if self._run.submits[task.id][1] <= now
            and all(self._done_at.get(each, now + 1) <= now for each in task.producers)
        ]

    def _record(self, thread: int, kind: str, start: int, end: int, loop: int, tasks: int, **extra: int) -> int:
        uses = [(slots[0] >= 0, slots[1] >= 0) for task in self._ready(end) if (slots := task.kernel_ids)]
        queues = uses.count((True, False)), uses.count((False, True)), uses.count((True, True))
        self._run.phases.append(Phase(thread, kind, start, end, loop, tasks, queues, **extra))
        return end

    def _complete(self, thread: int, began: int, loop: int) -> int:
        now = began
        ended = [row for rows in self._on_core for row in rows if self._owners[row.core] == thread and row.end <= began]
        for row in ended:
            row.finish = now = now + self._ticks(8, 20)
            self._on_core[row.core].remove(row)
            if not self._blocks_left[row.task_id] and all(
                each.task_id != row.task_id for rows in self._on_core for each in rows
            ):
                self._done_at[row.task_id] = max(each.finish for each in self._run.rows if each.task_id == row.task_id)
        return self._record(thread, "complete", began, now + self._ticks(5, 25), loop, len(ended)) if ended else began

    def _retire_dummies(self, thread: int, now: int, loop: int) -> int:
        for task in self._ready(now):
            if task.kernel_ids == (-1, -1, -1):
                self._waiting.remove(task)
                self._done_at[task.id] = self._record(thread, "dummy_task", now + 5, now + 5, loop, 1, task_id=task.id)
                now = self._record(thread, "dummy", now, now + 20, loop, 1)
        return now

    def _dispatch(self, thread: int, began: int, loop: int) -> int:
        now, before = began, len(self._run.rows)
        for task in self._ready(began):
            while self._blocks_left[task.id] and (block := self._free_cores(thread, task)):
                now += self._ticks(8, 18)
                self._blocks_left[task.id] -= 1
                for core, func_id in block:
                    self._start_row(task, func_id, core, now)
            if not self._blocks_left[task.id]:
                self._waiting.remove(task)
        if now == began:
            self._misses[thread] += 1
            return began
        misses, self._misses[thread] = self._misses[thread], 0
        return self._record(thread, "dispatch", began, now + 4, loop, len(self._run.rows) - before, pop_miss=misses)

    def _free_cores(self, thread: int, task: Task) -> list[tuple[int, int]]:
        """The least loaded place for one block, as (core, kernel id) pairs."""
        aic, aiv, _ = task.kernel_ids or (-1, -1, -1)
        clusters, places = self._run.clusters, []
        for cluster in range(thread, clusters, THREADS):
            matrix, vectors = [(cluster, aic)], [(clusters + 2 * cluster + half, aiv) for half in (0, 1)]
            places += (
                [matrix + vectors]
                if min(aic, aiv) >= 0
                else [matrix]
                if aic >= 0
                else [[each] for each in vectors if aiv >= 0]
            )
        depth = 1 if task.block_num > 1 else _ROWS_PER_CORE
        loads = [(max(len(self._on_core[core]) for core, _ in place), place) for place in places if place]
        return min((each for each in loads if each[0] < depth), default=(0, []))[1]

    def _start_row(self, task: Task, func_id: int, core: int, now: int) -> None:
        receive = max([now, *(row.end for row in self._on_core[core])]) + self._ticks(8, 25)
        start = receive + self._ticks(8, 20)
        duration = self._ticks(0.9 * self._row_ticks[func_id], 1.1 * self._row_ticks[func_id])
        self._tokens[core] += 1
        self._run.rows.append(Row(task.id, func_id, core, self._tokens[core], now, receive, start, start + duration))
        self._on_core[core].append(self._run.rows[-1])
