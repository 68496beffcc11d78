"""Generated models: a prologue, layers and an epilogue, run by a plain scheduler on four cores of each type."""

import random
from typing import NamedTuple

import pytest

import swimlane
from tests.support.captures import EXAMPLE_CAPTURES, REAL_CAPTURES, listed, make, row

GAP_US = 2

_HARDWARE = [capture for capture in REAL_CAPTURES if "hardware" in capture.name]
realistic_captures = pytest.mark.parametrize("capture", EXAMPLE_CAPTURES + _HARDWARE, ids=lambda path: path.name)


class Step(NamedTuple):
    """Tasks of one kernel, which wait for all of the step before. A step `aside` neither waits nor is waited for."""

    kernel: str
    time_us: float
    tasks: int = 1
    first_core: int = 0
    aside: bool = False


NORM = Step("norm", 6, first_core=10)
ATTENTION = [NORM, Step("qkv", 20, 6), Step("attention", 50, 4), Step("out", 15, 4)]
DENSE = [*ATTENTION, NORM, Step("mlp", 40, 8), Step("add", 4, first_core=10)]
EXPERTS = [*ATTENTION, NORM, Step("router", 8, first_core=10), Step("expert", 45, 12), Step("add", 4, first_core=10)]
PROLOGUE = [Step("embed", 30, first_core=10), Step("cast", 5, first_core=10)]
EPILOGUE = [NORM, Step("head", 90, 4)]


def slowed(layer, kernel, extra_us):
    return [step._replace(time_us=step.time_us + extra_us) if step.kernel == kernel else step for step in layer]


def model(folder, layers, *, prologue=PROLOGUE, epilogue=EPILOGUE, jitter=0.0, seed=0, graph=True, stalls=None):
    """Write the capture, and return when each layer and the epilogue begin. `stalls` delays steps, by their number."""
    chance = random.Random(seed)
    names, rows, tasks, edges, begins = {}, [], [], [], []
    core_free, producers, ready, steps = {}, [], 10.0, 0
    for part in [prologue, *layers, epilogue]:
        begins.append(ready + GAP_US)
        for step in part:
            kernel = names.setdefault(step.kernel, len(names))
            ready += (stalls or {}).get(steps, 0)
            steps += 1
            own = range(len(tasks), len(tasks) + step.tasks)
            for place, task in enumerate(own):
                core = 14 if step.aside else step.first_core + place % 4
                dispatch = max(core_free.get(core, 10), 0 if step.aside else ready) + GAP_US - 0.5
                end = core_free[core] = dispatch + 0.5 + step.time_us * chance.uniform(1 - jitter, 1 + jitter)
                rows.append(row(task, core, dispatch + 0.5, end, dispatch, end + 0.5, kernel=kernel))
                tasks.append(listed(task, kernel) if core < 10 else listed(task, -1, kernel))
            if not step.aside:
                edges += [(producer, task) for producer in producers for task in own]
                producers = own
                ready = max(each["end_time_us"] for each in rows[own.start :])
    make(folder, rows, edges if graph else None, tasks=tasks, names=list(names))
    return begins[1:]


def schedule_of(capture):
    [schedule] = swimlane.load(capture)._run.schedules
    return schedule
