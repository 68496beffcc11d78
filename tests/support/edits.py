"""Each change that `simulate` predicts, made for real: as the author of a program would edit its source.

The author knows what no capture shows: the pieces of which a kernel's work is made, how they are dealt out to blocks,
what a block costs before it does any work, and how well a cube part and a vector part overlap.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from statistics import fmean

from tests.support.runtime import Job, Machine, Runtime

# Reference captures of one program before and after an edit, each of which turns on one rule of the scheduler.
REFERENCE_PAIRS = [
    ("one-thread-claims", "--blocks norm=16"),
    ("dummy-blocks-staging", "--early norm,proj,act"),
    ("mix-holds-back", "--blocks attend=60"),
    ("ready-queue-blocks-staging", "--early step"),
    ("orchestrator-reads", "--scale router=0.25"),
]
_MOST_DECLARED_EDGES = 12  # an author joins more through a dummy task, and does not give them all to each consumer


class IllegalEditError(Exception):
    """The compiler or the runtime would reject the edited program."""


@dataclass(eq=False)
class Task(Job):
    """A job, with what only its author knows."""

    setup_us: float = 0  # of each block's time
    pieces: tuple = ()  # the sizes of the pieces of its work; without any, that divides evenly
    strided: bool = False  # a block gets every n-th piece, and not neighbouring ones
    overlap: float = 0.5  # how far it would run at once with a producer on the other type of core, if they were fused
    layer: int = 0  # a kernel's tasks in one layer come from one loop

    @property
    def times(self):
        return [self.row_us(block, on_vector=False) for block in range(self.blocks)]

    def with_times(self, times):
        self.blocks, self.block_us, self.shares = len(times), 1, times
        return self

    def work_in(self, blocks):
        """What each of so many blocks would take, beyond its setup."""
        work = [time - self.setup_us for time in self.times]
        if blocks == self.blocks:
            return work
        return [sum(work) * share for share in dealt(self.pieces, blocks, strided=self.strided)]

    def in_blocks(self, blocks):
        return self.with_times([self.setup_us + work for work in self.work_in(blocks)])


def dealt(pieces, blocks, *, strided):
    """Each block's share of the work. Where there are more blocks than pieces, the tiles are made smaller."""
    if not pieces:
        return [1 / blocks] * blocks
    tiles = [size for size in pieces for _ in range(-(-blocks // len(pieces)))]
    shares, total = [0] * blocks, sum(tiles)
    for at, size in enumerate(tiles):
        shares[at % blocks if strided else at * blocks // len(tiles)] += size / total
    return shares


@dataclass
class Program:
    """Tasks in order of submission, and their machine. Each edit is named as its option, and changes it in place."""

    tasks: list
    machine: Machine = field(default_factory=Machine)

    def run(self, seed=0):
        return Runtime(self.tasks, replace(self.machine, seed=seed))

    def edited(self, arguments):
        """A copy, changed as these arguments of `swimlane simulate` say."""
        twin = {task: replace(task) for task in self.tasks}
        for task in twin.values():
            task.after, task.reads = [twin[each] for each in task.after], [twin[each] for each in task.reads]
        program = Program(list(twin.values()), self.machine)
        for option, value in zip(arguments[::2], arguments[1::2], strict=True):
            getattr(program, option[2:].replace("-", "_"))(*value.replace(":", "=").replace(",", "=").split("="))
        if any(task.starts_together and task.blocks > program.cores_for(task.shape) for task in program.tasks):
            raise IllegalEditError("sync_start with more blocks than cores")
        return program

    def cores_for(self, shape):
        return self.machine.clusters * (2 if shape == "aiv" else 1)

    def of(self, kernel):
        return [task for task in self.tasks if task.kernel == kernel]

    def scale(self, kernel, factor):
        for task in self.of(kernel):
            task.block_us *= float(factor)
            task.setup_us *= float(factor)

    def blocks(self, kernel, count):
        for task in self._ordinary(kernel):
            task.in_blocks(int(count))

    def balance(self, kernel):
        for task in self.of(kernel):
            task.pieces = ()
            task.with_times([fmean(task.times)] * task.blocks)

    def cores(self, kind, count):
        """A chip is made of whole clusters, so both types must be given, and agree."""
        self.machine = replace(self.machine, clusters=int(count) // (2 if kind == "aiv" else 1))

    def sync_start(self, kernel, setting):
        for task in self.of(kernel):
            task.sync_start = setting == "on"

    def flag(self, *kernels):
        for kernel in kernels:
            for task in self._ordinary(kernel):
                task.flag = True

    def early(self, *kernels):
        """The flag is set in the source, so all tasks of a producer's kernel get it."""
        producers = {each.kernel for kernel in kernels for task in self.of(kernel) for each in task.after}
        for task in self.tasks:
            task.flag |= task.kernel in producers and task.runs and not task.transfer_us

    def add_edge(self, first, second):
        for task in self.of(second):
            task.after += [each for each in self.of(first) if each.layer == task.layer and each not in task.after]
        self._put_in_order()

    def drop_edge(self, first, second):
        """Only that wait goes: a task still waits for its lost producer's producers, and its consumers for that one."""
        lost = defaultdict(list)
        for task in list(self.tasks):
            after = []
            for producer in task.after:
                if (producer.kernel, task.kernel) == (first, second):
                    lost[task] += [producer, *lost[producer]]
                    after += producer.after
                else:
                    after += [producer, *lost[producer]]
            task.after = list(dict.fromkeys(after))
            if len(lost[task]) > _MOST_DECLARED_EDGES:
                lost[task] = [Task("", "dummy", after=lost[task])]
                self.tasks.insert(self.tasks.index(task) + 1, lost[task][0])

    def group(self, kernel, size=None):
        """Tasks stand at the same place if they lie equally deep in the graph, and are needed equally soon."""
        depth, needed_at, loops = {}, {}, defaultdict(list)
        for task in self.tasks:
            depth[task] = task.runs + max((depth[each] for each in task.after), default=0)
            needed_at |= {each: min(depth[task], needed_at.get(each, depth[task])) for each in task.after}
        for task in self._ordinary(kernel):
            loops[task.layer, depth[task], needed_at.get(task)].append(task)
        if all(len(loop) == 1 for loop in loops.values()) or self.of(kernel)[0].predicate:
            raise IllegalEditError("no two tasks can be blocks of one")
        for loop in loops.values():
            turns = max(1, int(size) // loop[0].blocks) if size else len(loop)
            for at in range(0, len(loop), turns):
                members = loop[at : at + turns]
                self._merge(members, _side_by_side(members))

    def ungroup(self, kernel):
        for task in self._ordinary(kernel):
            parts = [replace(task, pieces=()).with_times([time]) for time in task.times]
            at = self.tasks.index(task)
            self.tasks[at : at + 1] = parts
            self._redirect({task}, parts)

    def fuse(self, first, second):
        """Tasks that follow each other become one, in the larger side's number of blocks."""
        producers, consumers = self._ordinary(first), self._ordinary(second)
        joined = {task: {task} for task in producers + consumers}
        for task in consumers:
            together = joined[task].union(*(joined[each] for each in task.after if each in producers))
            joined |= dict.fromkeys(together, together)
        for members in {frozenset(each) for each in joined.values() if len(each) > 1}:
            if first == second:
                in_turn = [task for task in producers if task in members]
                self._merge(in_turn, reduce(_fused, in_turn))
                continue
            sides = [[task for task in side if task in members] for side in (producers, consumers)]
            if min(map(len, sides)) > 1:
                raise IllegalEditError("only one task can be fused with many")
            self._merge(sides[0] + sides[1], _fused(*map(_side_by_side, sides)))

    def _ordinary(self, kernel):
        if any(task.transfer_us for task in self.of(kernel)):
            raise IllegalEditError("a waiter must stay as it is")
        return self.of(kernel)

    def _merge(self, members, whole):
        """The whole has the edges of all its members, and is submitted as early as they allow."""
        whole.after = [each for task in members for each in task.after if each not in members]
        whole.reads = [each for task in members for each in task.reads]
        self.tasks[min(map(self.tasks.index, members))] = whole
        self.tasks = [task for task in self.tasks if task not in members]
        self._redirect(set(members), [whole])
        self._put_in_order()

    def _redirect(self, old, new):
        def redirected(tasks):
            return list(dict.fromkeys(each for task in tasks for each in (new if task in old else [task])))

        for task in self.tasks:
            task.after, task.reads = redirected(task.after), redirected(task.reads)

    def _put_in_order(self):
        """A task is submitted after those that it names. Otherwise the order stays."""
        place = {task: at for at, task in enumerate(self.tasks)}
        sorter = TopologicalSorter({task: task.after + task.reads for task in self.tasks})
        try:
            sorter.prepare()
        except CycleError as error:
            raise IllegalEditError("a task lies between") from error
        free, ordered = [], []
        while sorter.is_active():
            for task in sorter.get_ready():
                heappush(free, place[task])
            ordered.append(self.tasks[heappop(free)])
            sorter.done(ordered[-1])
        self.tasks = ordered


def _side_by_side(tasks):
    """One task with the blocks of all."""
    whole = replace(tasks[0]).with_times([time for task in tasks for time in task.times])
    if len(tasks) > 1 and whole.pieces:
        whole.pieces = tuple(whole.work_in(whole.blocks))
    return whole


def _fused(first, second):
    """A block runs both bodies, and is set up once. A MIX block has two vector cores, and holds them to its end."""
    is_mixed = first.shape != second.shape
    widths = [2 if is_mixed and task.shape == "aiv" else 1 for task in (first, second)]
    blocks = max(-(-task.blocks // width) for task, width in zip((first, second), widths, strict=True))
    parts = [
        [work / width for work in task.work_in(blocks)] for task, width in zip((first, second), widths, strict=True)
    ]
    overlap = second.overlap if {first.shape, second.shape} == {"aic", "aiv"} else 0
    setup_us = max(first.setup_us, second.setup_us)
    whole = replace(
        second if second.shape == "mix" else first,
        kernel=f"{first.kernel}+{second.kernel}",
        shape="mix" if is_mixed else first.shape,
        flag=second.flag,
        sync_start=first.sync_start or second.sync_start,
        setup_us=setup_us,
    )
    return whole.with_times([setup_us + sum(both) - overlap * min(both) for both in zip(*parts, strict=True)])
