"""The cores that a program runs on, as the model numbers them.

A cluster has three slots: its AIC core and its two AIV cores. The core in slot `s` of cluster `c` is number
`s * clusters + c`, and a set of cores is an integer with those bits, so that one shift lines up the slots of a cluster.
"""

from functools import cached_property, lru_cache

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.threads import core_threads
from swimlane.model.columns import Ints, count, distinct
from swimlane.model.launch import Launch
from swimlane.model.tables import AIC, AIV

SLOTS = range(3)
USUAL_THREADS = 3

# A task's shape has a bit for each slot that a block of it takes.
NO_CORE = 0b000
ON_AIC = 0b001
ON_AIV = 0b010
ON_BOTH_AIV = 0b110


def slots_of(shape: int) -> list[int]:
    return [slot for slot in SLOTS if shape >> slot & 1]


def shape_name(shape: int) -> str:
    names = {ON_AIC: "AIC", ON_AIV: "AIV", ON_BOTH_AIV: "2 AIV", ON_AIC | ON_AIV: "AIC + AIV"}
    return names.get(shape, "AIC + 2 AIV")


class Chip(Struct, frozen=True, dict=True):
    aic: int
    aiv: int
    threads: int  # the clusters are dealt out to them in turn

    @cached_property
    def clusters(self) -> int:
        return max(self.aic, (self.aiv + 1) // 2)

    @cached_property
    def cores(self) -> list[int]:
        """In the order of their ids: the AIC cores, then the AIV cores cluster by cluster."""
        return [*range(self.aic), *((1 + core % 2) * self.clusters + core // 2 for core in range(self.aiv))]

    def thread_of(self, core: int) -> int:
        return core % self.clusters % self.threads

    def cores_of_thread(self, thread: int) -> int:
        return sum(1 << core for core in self.cores if self.thread_of(core) == thread)

    def offsets(self, shape: int) -> list[int]:
        """The cores of a block, counted from its first."""
        slots = slots_of(shape)
        return [(slot - slots[0]) * self.clusters for slot in slots]

    def places(self, shape: int) -> int:
        """The set of cores that can be the first of a block. A lone AIV kernel runs in either AIV slot."""
        return _places(self, shape)

    def width(self, shape: int) -> int:
        """How many blocks of this shape can run at once."""
        return self.places(shape).bit_count()


@lru_cache(64)
def _places(chip: Chip, shape: int) -> int:
    slots = (1, 2) if shape == ON_AIV else slots_of(shape)[:1]
    offsets = chip.offsets(shape)
    existing = set(chip.cores)
    return sum(
        1 << core
        for core in chip.cores
        if core // chip.clusters in slots and all(core + offset in existing for offset in offsets)
    )


def chip_of(launch: Launch) -> Chip:
    types = launch.launched.type
    return Chip(aic=count(types == AIC), aiv=count(types == AIV), threads=_thread_count(launch))


def row_threads(launch: Launch) -> Ints:
    """The thread that served each row. Where the capture does not tell, the clusters are dealt out as usual."""
    stated = core_threads(launch)
    if (stated >= 0).all():
        return stated[launch.cores.of_row]
    core, matrix_cores = launch.launched.of_row, count(launch.launched.type == AIC)
    return np.where(core < matrix_cores, core, (core - matrix_cores) // 2) % USUAL_THREADS


def _thread_count(launch: Launch) -> int:
    stated = core_threads(launch)
    if (stated < 0).any():
        return USUAL_THREADS
    owners = np.array([*launch.setting.core_to_thread, *stated.tolist()], np.int64)
    return len(distinct(owners[owners >= 0]))
