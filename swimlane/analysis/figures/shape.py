"""Why even a perfect scheduler would leave cores idle."""

from enum import Enum, auto

import numpy as np
from msgspec import Struct

from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_is_guessed, transfer_time
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, argmax_by, count, sum_by
from swimlane.model.tables import CORE_TYPES

_EXPLAINED_SHARE = 0.75  # of the ideal schedule; a chain that is shorter does not explain it, and no kernel is blamed
_SERIAL_TASKS = 4  # two or three tasks of one kernel in a row are steps of a program, not a serial loop
UNEVEN = 1.5  # the longest block over the mean; blocks of equal work stay below this


class Flaw(Enum):
    NO_SINGLE_KERNEL = auto()
    TRANSFER = auto()
    GUESSED_TRANSFER = auto()  # it may be that of another producer of the same consumers
    SERIAL_TASKS = auto()
    FEW_BLOCKS = auto()
    PARTIAL_WAVE = auto()
    UNEVEN_BLOCKS = auto()
    OTHER_CORES_WAIT = auto()


class ShapeCause(Struct, frozen=True):
    """Each flaw fills in the fields that show it."""

    flaw: Flaw
    kernel: str = ""
    time_us: float = 0
    tasks: int = 0
    blocks: int = 0
    cores: int = 0
    core_type: str = ""
    busiest_type: str = ""
    imbalance: float = 1


def shape_cause(schedule: Schedule, ideal_us: float) -> ShapeCause:
    """The largest single reason: the kernel that holds the longest chain while it leaves most cores unused."""
    workload = workload_of(schedule)
    chain = workload.chain[schedule.launch.timed[workload.chain]]
    least = workload.least_in_waves[chain]
    if us(least.sum()) < _EXPLAINED_SHARE * ideal_us:
        return ShapeCause(Flaw.NO_SINGLE_KERNEL)
    busiest_type = int((workload.work.sum(axis=0) / workload.cores).argmax())
    unused = least - workload.work[chain, busiest_type] // workload.cores[busiest_type]
    kernels = schedule.launch.kernels
    longest_row = argmax_by(schedule.launch.rows.task, workload.duration, len(workload.work))
    kernel_of = kernels.of_row[longest_row[chain]]
    kernel = int(sum_by(kernel_of, unused, len(kernels.names)).argmax())
    is_own = kernel_of == kernel
    task = int(chain[is_own][unused[is_own].argmax()])
    name = kernels.names[kernel]

    in_a_row = _longest_stretch(np.flatnonzero(is_own))
    if 2 * transfer_time(schedule)[task] > workload.least_in_waves[task]:
        flaw = Flaw.GUESSED_TRANSFER if transfer_is_guessed(schedule)[task] else Flaw.TRANSFER
        return ShapeCause(flaw, name, time_us=us(transfer_time(schedule)[chain[is_own]].sum()))
    if in_a_row >= _SERIAL_TASKS:
        return ShapeCause(Flaw.SERIAL_TASKS, name, tasks=in_a_row)
    return _of_blocks(schedule, task, name, busiest_type)


def _of_blocks(schedule: Schedule, task: int, name: str, busiest_type: int) -> ShapeCause:
    workload, rows = workload_of(schedule), schedule.launch.rows
    core_type = int((workload.work[task] / workload.cores).argmax())
    own = (rows.task == task) & (rows.core_type == core_type)
    blocks, width = count(own), int(workload.cores[core_type])
    imbalance = float(workload.duration[own].max() / workload.duration[own].mean()) if workload.work[task].any() else 1
    unfilled_places = -blocks % width
    if imbalance > UNEVEN and (imbalance - 1) * width >= unfilled_places:  # even blocks gain more than full waves
        flaw = Flaw.UNEVEN_BLOCKS
    elif blocks < width:
        flaw = Flaw.FEW_BLOCKS
    elif blocks % width:
        flaw = Flaw.PARTIAL_WAVE
    else:
        flaw = Flaw.OTHER_CORES_WAIT
    return ShapeCause(
        flaw,
        name,
        time_us=us(workload.least_in_waves[task]),
        blocks=blocks,
        cores=width,
        core_type=CORE_TYPES[core_type],
        busiest_type=CORE_TYPES[busiest_type],
        imbalance=imbalance,
    )


def _longest_stretch(places: Ints) -> int:
    """Of consecutive numbers."""
    return int(np.bincount(places - np.arange(len(places))).max())
