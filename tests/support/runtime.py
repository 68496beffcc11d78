"""A small runtime that really runs a program, and writes its capture. It shares no code with the model.

Unlike the model's threads, these poll in a loop, pay for each consumer that they release, and have jitter.
Times are nanoseconds inside, and microseconds in a `Job`.
"""

import random
from dataclasses import dataclass, field
from itertools import pairwise

from tests.support.captures import make_raw

_TIME_ZERO = 10**6


@dataclass(eq=False)
class Job:
    """A task. Programs are lists of them, in order of submission."""

    kernel: str
    shape: str  # "aic", "aiv" or "mix"
    blocks: int
    block_us: float
    after: list = field(default_factory=list, repr=False)
    flag: bool = False  # its consumers may be staged


@dataclass(frozen=True)
class Machine:
    clusters: int = 24
    threads: int = 3
    poll: int = 400
    notice: int = 500
    release: int = 100  # for each consumer
    pop: int = 1200  # before a thread's first dispatch of a loop
    dispatch: int = 300
    pickup: int = 900
    switch: int = 300
    submit: int = 200
    ring: int | None = None  # the orchestrator submits so many tasks, and then waits until all have retired
    jitter: float = 0.02
    seed: int = 0


@dataclass(eq=False)
class _Row:
    job: Job
    core: int
    token: int
    dispatch: int
    start: int | None = None
    end: int | None = None
    finish: int | None = None


class Runtime:
    def __init__(self, jobs, machine=Machine()):
        self.jobs = jobs
        self.machine = machine
        self.random = random.Random(machine.seed)
        self.consumers = {job: [other for other in jobs if job in other.after] for job in jobs}
        self.rows = {job: [] for job in jobs}
        self.unplaced = {job: job.blocks for job in jobs}
        self.submitted = {}
        self.done = set()
        self.ready = []
        self.pending = []  # submitted, and waiting for a producer
        self.history = [[] for _ in range(3 * machine.clusters)]
        self.now = 0
        self._run()

    @property
    def makespan_us(self):
        rows = [row for own in self.rows.values() for row in own]
        return (max(row.end for row in rows) - min(row.start for row in rows)) / 1000

    def _run(self):
        """Each actor yields the time that its next step takes."""
        orchestrator = self._orchestrator()
        actors = {orchestrator: 0} | {self._thread(number): 0 for number in range(self.machine.threads)}
        while len(self.done) < len(self.jobs):
            actor = min(actors, key=actors.get)
            self.now = actors[actor]
            step = next(actor, 10**15)
            actors[actor] += step if actor is orchestrator else self._about(step, spread=0.2)

    def _about(self, time, spread):
        return round(time * self.random.uniform(1 - spread, 1 + spread))

    def _orchestrator(self):
        for number, job in enumerate(self.jobs):
            while self.machine.ring and number % self.machine.ring == 0 and len(self.done) < number:
                yield self.machine.poll
            yield self.machine.submit
            self.submitted[job] = self.now
            (self.ready if self.done.issuperset(job.after) else self.pending).append(job)

    def _thread(self, number):
        clusters = range(number, self.machine.clusters, self.machine.threads)
        cores = [core for cluster in clusters for core in self._cores_of(cluster)]
        while True:
            yield self.machine.poll
            for core in cores:
                for row in self._holding(core):
                    if row.end is not None and row.end <= self.now:
                        yield from self._notice(row)
            if self._next_block(clusters):
                yield self.machine.pop
            while block := self._next_block(clusters):
                yield from self._dispatch(*block)

    def _cores_of(self, cluster):
        return [cluster, self.machine.clusters + 2 * cluster, self.machine.clusters + 2 * cluster + 1]

    def _holding(self, core):
        return [row for row in self.history[core][-2:] if row.finish is None]

    def _notice(self, row):
        yield self.machine.notice
        row.finish = self.now
        job = row.job
        if self.unplaced[job] or any(other.finish is None for other in self.rows[job]):
            return
        self.done.add(job)
        for consumer in self.consumers[job]:
            yield self.machine.release
            if consumer in self.pending and self.done.issuperset(consumer.after):
                self.pending.remove(consumer)
                self.ready.append(consumer)
                for staged in self.rows[consumer]:
                    self._start(staged, self.now + self.machine.switch)

    def _next_block(self, clusters):
        self.ready = [job for job in self.ready if self.unplaced[job]]
        mix_first = sorted(self.ready, key=lambda job: job.shape != "mix")
        tried = set()
        for job in mix_first + [job for job in self.pending if self._may_be_staged(job)]:
            if job.shape not in tried and (cores := self._room_for(job.shape, clusters)):
                return job, cores
            tried.add(job.shape)
        return None

    def _may_be_staged(self, job):
        return self.unplaced[job] and all(
            each.flag and not self.unplaced[each] and each not in self.pending for each in job.after
        )

    def _room_for(self, shape, clusters):
        """A busy core takes a second row only when no core of the chip is idle."""
        anywhere = self._places(shape, range(self.machine.clusters))
        depth = 1 if any(self._has_room(cores, 1) for cores in anywhere) else 2
        return next((cores for cores in self._places(shape, clusters) if self._has_room(cores, depth)), None)

    def _places(self, shape, clusters):
        for matrix, first, second in map(self._cores_of, clusters):
            yield from {"aic": [[matrix]], "aiv": [[first], [second]], "mix": [[matrix, first, second]]}[shape]

    def _has_room(self, cores, depth):
        held = map(self._holding, cores)
        return all(len(rows) < depth and all(row.end is not None for row in rows) for rows in held)

    def _dispatch(self, job, cores):
        cost = self.machine.dispatch * len(cores)
        self.unplaced[job] -= 1
        for core in cores:
            row = _Row(job, core, token=len(self.history[core]) + 1, dispatch=self.now + cost)
            self.history[core].append(row)
            self.rows[job].append(row)
            if job not in self.pending:
                self._start(row, 0)
        yield cost

    def _start(self, row, not_before):
        earlier = self.history[row.core][: row.token - 1]
        free = earlier[-1].end + self.machine.switch if earlier else 0
        row.start = max(not_before, free, row.dispatch + self._about(self.machine.pickup, spread=0.2))
        row.end = row.start + self._about(1000 * row.job.block_us, self.machine.jitter)

    def capture(self, folder, level=4):
        """Level 4 is without the threads' phases."""
        machine, names = self.machine, list(dict.fromkeys(job.kernel for job in self.jobs))
        number = {job: place for place, job in enumerate(self.jobs)}
        rows = [row for core in self.history for row in core]
        blocks = {}
        if level > 1:
            blocks["aicpu_tasks"] = [[row.core, row.token, *_ticks(row.dispatch, row.finish)] for row in rows]
        if level > 3:
            blocks["aicpu_orchestrator_phases"] = [[_submit(number[job], at) for job, at in self.submitted.items()]]
        owners = [cluster % machine.threads for cluster in range(machine.clusters)]
        return make_raw(
            folder,
            [[row.core, number[row.job], row.token, *_ticks(row.start, row.end), machine.switch] for row in rows],
            [(number[producer], number[job]) for job in self.jobs for producer in job.after],
            level=min(level, 2),
            tasks=[_listed(job, number[job], names.index(job.kernel)) for job in self.jobs],
            names=names,
            metadata={
                "clock_freq_hz": 10**9,
                "core_types": ["aic"] * machine.clusters + ["aiv"] * 2 * machine.clusters,
                **({"core_to_thread": owners + [each for each in owners for _ in range(2)]} if level > 2 else {}),
            },
            **blocks,
        )


def _ticks(*times):
    return [_TIME_ZERO + time for time in times]


def _submit(number, time):
    start, end = _ticks(time - 1, time)
    return {"submit_idx": number, "task_id": number, "start_cycles": start, "end_cycles": end}


def _listed(job, number, kernel):
    slots = {"aic": [kernel, -1, -1], "aiv": [-1, kernel, -1], "mix": [kernel] * 3}[job.shape]
    return {"task_id": str(number), "kernel_ids": slots, "block_num": job.blocks, "early_dispatch": job.flag}


def chain(*jobs):
    """Each job waits for the one before it."""
    for producer, consumer in pairwise(jobs):
        consumer.after = [*consumer.after, producer]
    return list(jobs)
