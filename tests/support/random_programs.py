"""Seeded programs, chips and changes, as varied as real ones, and a prediction held against the truth for each."""

import random
from contextlib import suppress
from dataclasses import dataclass, replace
from math import exp, log
from statistics import fmean

import swimlane
from tests.support.edits import IllegalEditError, Program, Task, dealt
from tests.support.runtime import Machine, chain

KINDS = (
    *("scale", "blocks", "cores", "flag", "early", "group", "ungroup"),
    *("fuse", "balance", "sync-start", "add-edge", "drop-edge"),
)
_LONGEST_STAGE_US = 150  # so that no one kernel is the whole run


@dataclass(frozen=True)
class Case:
    seed: int
    program: Program
    level: int
    arguments: list

    def __str__(self):
        return f"seed {self.seed}, level {self.level}, {' '.join(self.arguments)}"

    def capture(self, folder):
        """Of the first run before the change."""
        return self.program.run(200 * self.seed).capture(folder, self.level)

    def runs(self, count):
        """So many runs before the change, and as many after it. Each has a jitter of its own."""
        edited, seeds = self.program.edited(self.arguments), range(100 * self.seed, 100 * self.seed + count)
        return [self.program.run(2 * seed) for seed in seeds], [edited.run(2 * seed + 1) for seed in seeds]


@dataclass(frozen=True)
class Result:
    case: Case
    true_pct: float  # between the means of several runs
    once_pct: float  # between the captured run and one run after the change
    change_pct: float
    range_pct: tuple
    outlook: str
    model_error_pct: float

    @property
    def holds(self):
        return self.range_pct[0] <= self.true_pct <= self.range_pct[1]

    @property
    def holds_once(self):
        return self.range_pct[0] <= self.once_pct <= self.range_pct[1]

    @property
    def is_near(self):
        return is_near(self.change_pct, self.true_pct)

    @property
    def is_false_gain(self):
        return self.outlook == "gain" and self.true_pct > 0

    @property
    def width(self):
        return self.range_pct[1] - self.range_pct[0]


def is_near(predicted_pct, true_pct):
    """Within 3 points, plus a fifth of the true change."""
    return abs(predicted_pct - true_pct) <= 3 + abs(true_pct) / 5


def true_change_pct(before, after):
    return 100 * (fmean(run.makespan_us for run in after) / fmean(run.makespan_us for run in before) - 1)


def try_case(case, folder, runs):
    """As a tuner would: capture one run, ask, make the change, and then time several runs on each side."""
    said = swimlane.simulate(case.capture(folder), case.arguments)
    before, after = case.runs(runs)
    return Result(
        case,
        true_pct=true_change_pct(before, after),
        once_pct=true_change_pct(before[:1], after[:1]),
        change_pct=said.change_pct,
        range_pct=said.range_pct,
        outlook=said.outlook,
        model_error_pct=100 * (said.model_us / said.recorded_us - 1),
    )


def as_advised(case, folder):
    """The case with the change that `analyze` advises first, or None. Being the best of many, it may be a lucky one."""
    advice = swimlane.analyze(case.capture(folder)).advice
    return replace(case, arguments=advice[0]["change"]) if advice else None


def random_case(seed):
    """The kinds of change take turns. Programs are drawn until one allows such a change."""
    chance, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    while True:
        program = _random_program(chance)
        if choices := list(_changes(kind, program, chance)):
            with suppress(IllegalEditError):
                arguments = f"--{kind} {chance.choice(choices)}".split()
                program.edited(arguments)
                return Case(seed, program, chance.choice((1, 2, 3, 4, 4, 4)), arguments)


def _between(chance, low, high):
    """Each order of magnitude is as likely."""
    return exp(chance.uniform(log(low), log(high)))


def _random_machine(chance):
    clusters, threads = chance.choice([(24, 3), (24, 3), (24, 3), (28, 4), (36, 4), (6, 3), (12, 3)])
    return Machine(
        clusters=clusters,
        threads=threads,
        ticks_per_us=1000 if threads == 4 else 50,
        poll=chance.randint(200, 900),
        notice=chance.randint(250, 1000),
        release=chance.randint(20, 120),
        retire=chance.randint(50, 400),
        pop=chance.randint(200, 1400),
        dispatch=chance.randint(250, 750),
        pickup=chance.randint(600, 1200),
        switch=chance.randint(200, 600),
        submit=round(_between(chance, 500, 1500) if chance.random() < 0.8 else _between(chance, 1500, 8000)),
        link=chance.randint(0, 60),
        ring=chance.choice([None] * 8 + [32, 64]),
        jitter=chance.uniform(0.01, 0.06),
    )


def _random_program(chance):
    """One to three layers of the same source, each of which waits for the last stage of the one before."""
    program = Program([], _random_machine(chance))
    source, flagged = chance.random(), chance.choice((0, 0, 0.5, 0.9))
    inputs = [Task("", "alloc")]
    program.tasks += inputs
    for layer in range(chance.choice((1, 1, 2, 3))):
        inputs = _add_layer(program, random.Random(source), inputs, layer, flagged)
    return program


def _add_layer(program, chance, inputs, layer, flagged):
    stages, unread = [inputs], []
    for number in range(chance.randint(5, 12)):
        stage = _random_stage(chance, f"{chr(ord('a') + number)}_kernel", program)
        sources = [len(stages) - 1 if chance.random() < 0.7 else chance.randrange(len(stages))]
        sources += [chance.randrange(len(stages))] * (chance.random() < 0.25)
        for source in dict.fromkeys(sources):
            program.tasks += _connect(chance, stages[source], stage)
        if chance.random() < 0.03 and number:
            stage[0].reads = [stages[-1][-1]]
        is_chain, flag = chance.random() < 0.15 and len(stage) <= 12, chance.random() < flagged
        for task in chain(*stage) if is_chain else stage:
            task.layer, task.flag = layer, flag and not task.transfer_us
        unread = [each for each in unread if each not in sources] + [len(stages)]
        stages.append(stage)
        program.tasks += stage
    last = Task("store", "aiv", 4, 4, [task for at in unread for task in stages[at]], setup_us=1, layer=layer)
    program.tasks.append(last)
    return [last]


def _random_stage(chance, kernel, program):
    """The tasks of one kernel: a waiter, an SPMD task, or a loop of small tasks."""
    if chance.random() < 0.03:
        return [Task(kernel, "aiv", 1, 2, transfer_us=_between(chance, 5, 60))]
    [shape] = chance.choices(("aic", "aiv", "mix"), (3, 3, 1))
    cores = program.cores_for(shape)
    if chance.random() < 0.6:
        count, blocks = 1, chance.choice((1, 2, 4, 8, 16, cores // 2, cores, cores, cores + 2, 2 * cores, 3 * cores))
    else:
        count, blocks = chance.choice((2, 4, 8, 8, 12, 16, 32, 50)), chance.choice((1, 1, 1, 2, 4))
    work_us = _between(chance, 1, min(80, _LONGEST_STAGE_US / -(-count * blocks // cores)))
    unevenness = chance.choice((0, 0, 0, 0.15, 0.5))
    first = Task(kernel, shape, setup_us=chance.uniform(0.3, 2.5), strided=chance.random() < 0.5)
    first.overlap = chance.random()
    first.sync_start = count == 1 and blocks <= cores and chance.random() < 0.12
    first.predicate = True if chance.random() < 0.03 else None
    if shape == "mix":
        first.vectors, first.vector_share = chance.choice((1, 2, 2)), chance.uniform(0.7, 1)

    stage = []
    for _ in range(count):
        sizes = tuple(chance.lognormvariate(0, unevenness) for _ in range(blocks * chance.choice((1, 2, 5))))
        task = replace(first, pieces=sizes if unevenness else (), after=[])
        total = work_us * blocks * sum(sizes) / len(sizes)
        shares = dealt(task.pieces, blocks, strided=task.strided)
        stage.append(task.with_times([task.setup_us + total * share for share in shares]))
    return stage


def _connect(chance, producers, consumers):
    """Tile by tile, through a dummy task, which is returned, or each with all."""
    if min(len(producers), len(consumers)) > 1 and chance.random() < 0.6:
        steps = max(len(producers), len(consumers))
        for step in range(steps):
            consumers[step * len(consumers) // steps].after.append(producers[step * len(producers) // steps])
        return []
    needs_join = len(producers) * len(consumers) > 200 or chance.random() < 0.12
    dummies = [Task("", "dummy", after=list(producers))] * needs_join
    for task in consumers:
        task.after += dummies or producers
    return dummies


def _changes(kind, program, chance):
    """The values that the option could be given."""
    if kind == "cores":
        clusters = round(program.machine.clusters * chance.choice((0.5, 0.75, 1.25, 1.5)))
        yield f"aic={clusters} --cores aiv={2 * clusters}"
        return
    kernels = list(dict.fromkeys(task.kernel for task in program.tasks if task.kernel))
    for at, kernel in enumerate(kernels):
        tasks = [task for task in program.of(kernel) if not task.layer]
        task, cores = tasks[0], program.cores_for(tasks[0].shape)
        producers = list(dict.fromkeys(each.kernel for task in tasks for each in task.after if each.kernel))
        match kind:
            case "scale":
                yield f"{kernel}={chance.choice((0.25, 0.5, 0.8, 0.9, 1.2, 2))}"
            case "blocks":
                counts = {task.blocks // 2, task.blocks - 1, 2 * task.blocks, 4 * task.blocks}
                counts |= {cores, 2 * cores} if len(tasks) == 1 else set()
                yield f"{kernel}={chance.choice(sorted(counts - {0, task.blocks}))}"
            case "flag" if not task.flag and kernel != "store":
                yield kernel
            case "early" if any(not program.of(each)[0].flag for each in producers):
                yield kernel
            case "group" if len(tasks) > 1:
                yield kernel + f"={4 * task.blocks}" * (len(tasks) >= 8 and chance.random() < 0.3)
            case "ungroup" if task.blocks > 1 and not task.sync_start:
                yield kernel
            case "balance" if task.blocks > 1 and task.pieces:
                yield kernel
            case "sync-start" if task.blocks > 1:
                yield f"{kernel}={'off' if task.sync_start else 'on'}"
            case "fuse" if kernel not in producers:
                yield from (f"{each},{kernel}" for each in producers if not _is_chain(program.of(each)))
            case "add-edge":
                yield from (f"{each}:{kernel}" for each in kernels[:at] if not _follows(task, each))
            case "drop-edge":
                yield from (f"{each}:{kernel}" for each in producers if each == kernel or chance.random() < 0.3)


def _is_chain(tasks):
    return any(each.kernel == task.kernel for task in tasks for each in task.after)


def _follows(task, kernel):
    seen, stack = set(), [task]
    while stack:
        new = set(stack.pop().after) - seen
        seen |= new
        stack += new
    return any(each.kernel == kernel for each in seen)
