"""The time and memory of whole processes."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import psutil

_SAMPLE_EVERY_S = 0.05
# Another installed release must not import this checkout.
_OWN_IMPORTS_ONLY = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@dataclass(frozen=True)
class Command:
    arguments: list
    is_foreign: bool = False


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mib: float  # the peak of the process and its children together


def measure(command):
    began = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command.arguments)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=_OWN_IMPORTS_ONLY if command.is_foreign else None,
    )
    ended, samples = threading.Event(), [0]
    sampler = threading.Thread(target=_sample_memory, args=(child.pid, ended, samples))
    sampler.start()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - began
    ended.set()
    sampler.join()
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"failed: {' '.join(child.args)}")
    largest_process = usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(largest_process, *samples) / 2**20)


def side_by_side(commands, repeats):
    """Each command's median cost, by its key. They take turns, so that a slow spell of the machine hits all."""
    rounds = [{key: measure(command) for key, command in commands.items()} for _ in range(repeats)]
    return {key: _median([each[key] for each in rounds]) for key in commands}


def _median(costs):
    return Cost(
        median(cost.seconds for cost in costs),
        median(cost.cpu_seconds for cost in costs),
        median(cost.mib for cost in costs),
    )


def _sample_memory(pid, ended, samples):
    """The system reports only the peak of the largest process."""
    while not ended.wait(_SAMPLE_EVERY_S):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            samples.append(sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
