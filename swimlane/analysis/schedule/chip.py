"""The cores of a launch, their clusters, and the scheduler threads that serve them.

A cluster has three slots: its AIC core and its two AIV cores. The core in slot `s` of cluster `c` is number
`3 * c + s`, and a set of cores is an integer with those bits, so that one shift lines up the slots of a cluster.
"""

from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.threads import threads_by_dispatches
from swimlane.model.columns import MISSING, Ints, distinct, fill_missing, pick
from swimlane.model.launch import Launch
from swimlane.model.tables import AIC, AIV, CORE_TYPES

SLOTS = range(3)
# The runtime's defaults. A capture that does not name its threads does not name its chip, so the cores must tell.
_A2A3_THREADS = 3
_A5_THREADS = 4
_A2A3_MOST_CLUSTERS = 25

# A task's shape has a bit for each slot that a block of it takes.
NO_CORE = 0b000
ON_AIC = 0b001
ON_AIV = 0b010
ON_BOTH_AIV = 0b110

_Cores = TypeVar("_Cores", int, Ints)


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
        aic = (len(SLOTS) * core for core in range(self.aic))
        return [*aic, *(len(SLOTS) * (core // 2) + 1 + core % 2 for core in range(self.aiv))]

    def cluster_of(self, core: _Cores) -> _Cores:
        return core // len(SLOTS)

    def slot_of(self, core: _Cores) -> _Cores:
        return core % len(SLOTS)

    def thread_of(self, core: _Cores) -> _Cores:
        return self.cluster_of(core) % self.threads

    def cores_of_thread(self, thread: int) -> int:
        return _cores_of_thread(self, thread)

    def offsets(self, shape: int) -> list[int]:
        """The cores of a block, counted from its first."""
        slots = slots_of(shape)
        return [slot - slots[0] for slot in slots]

    def places(self, shape: int) -> int:
        """The set of cores that can be the first of a block. A lone AIV kernel runs in either AIV slot."""
        return _places(self, shape)

    def width(self, shape: int) -> int:
        """How many blocks of this shape can run at once."""
        return self.places(shape).bit_count()


@lru_cache(64)
def _cores_of_thread(chip: Chip, thread: int) -> int:
    return sum(1 << core for core in chip.cores if chip.thread_of(core) == thread)


@lru_cache(64)
def _places(chip: Chip, shape: int) -> int:
    slots = (1, 2) if shape == ON_AIV else slots_of(shape)[:1]
    offsets = chip.offsets(shape)
    existing = set(chip.cores)
    return sum(
        1 << core
        for core in chip.cores
        if chip.slot_of(core) in slots and all(core + offset in existing for offset in offsets)
    )


def chip_of(launch: Launch) -> Chip:
    """Its `cores` are in the order of `launch.launched`."""
    cores = cores_by_type(launch).tolist()
    return Chip(aic=cores[AIC], aiv=cores[AIV], threads=_thread_count(launch))


def cores_by_type(launch: Launch) -> Ints:
    return np.bincount(launch.launched.type, minlength=len(CORE_TYPES))


def cores_by_launch(launch: Launch) -> Ints:
    """`cores_by_type`, with a line for each launch of a stack."""
    if len(launch.launched) == len(launch.setting.core_types):  # the file lists them all
        return np.tile(cores_by_type(launch), (len(launch.parts), 1))
    return np.array(list(map(cores_by_type, launch.parts)))


def fills_clusters(launch: Launch) -> bool:
    """With `n` whole clusters, cluster `c` is the cores with the ids `c`, `n + 2c` and `n + 2c + 1`."""
    cores = launch.launched
    clusters = len(cores) // len(SLOTS)
    types = np.repeat([AIC, AIV], [clusters, 2 * clusters])
    return clusters > 0 and np.array_equal(cores.id, np.arange(len(cores))) and np.array_equal(cores.type, types)


def row_clusters(launch: Launch) -> Ints:
    """The cluster that ran each row. It is a guess unless the launch `fills_clusters`."""
    chip = chip_of(launch)
    return chip.cluster_of(np.array(chip.cores, np.int64))[launch.launched.of_row]


def core_threads(launch: Launch) -> Ints:
    """The thread of each core that has rows: as the file says, or else as its dispatches show. It may be missing."""
    stated = _stated_threads(launch)
    return stated if (stated >= 0).all() else fill_missing(stated, threads_by_dispatches(launch))


def known_row_threads(launch: Launch) -> Ints:
    """`core_threads` for each row, also of a stack."""
    if ((stated := _stated_threads(launch)) >= 0).all():
        return stated[launch.cores.of_row]
    return np.concatenate([core_threads(part)[part.cores.of_row] for part in launch.parts])


def _stated_threads(launch: Launch) -> Ints:
    cores, owners = launch.cores, np.array(launch.setting.core_to_thread, np.int64)
    return pick(owners, np.where(cores.id < len(owners), cores.id, MISSING))


def row_threads(launch: Launch) -> Ints:
    """The thread that served each row. Where the capture does not tell, the clusters are dealt out as usual."""
    known = core_threads(launch)
    return known[launch.cores.of_row] if (known >= 0).all() else row_clusters(launch) % _usual_threads(launch)


def _thread_count(launch: Launch) -> int:
    known = core_threads(launch)
    if (known < 0).any():
        return _usual_threads(launch)
    owners = np.array([*launch.setting.core_to_thread, *known.tolist()], np.int64)
    return len(distinct(owners[owners >= 0]))


def _usual_threads(launch: Launch) -> int:
    return _A5_THREADS if cores_by_type(launch)[AIC] > _A2A3_MOST_CLUSTERS else _A2A3_THREADS
