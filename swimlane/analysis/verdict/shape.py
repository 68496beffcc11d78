"""Why even a perfect scheduler would leave cores idle, in the words of the program's author."""

import numpy as np

from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_is_guessed, transfer_time
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, argmax_by, count, sum_by
from swimlane.model.tables import CORE_TYPES

_EXPLAINED_SHARE = 0.75  # of the ideal schedule, by the longest chain
_SERIAL_TASKS = 4
_UNEVEN = 1.5


def shape_evidence(schedule: Schedule, ideal_us: float) -> str:
    """The largest single reason: the kernel that holds the longest chain while it leaves most cores unused."""
    workload = workload_of(schedule)
    chain = workload.chain[schedule.launch.timed[workload.chain]]
    least = workload.least_in_waves[chain]
    if us(least.sum()) < _EXPLAINED_SHARE * ideal_us:
        return "too few blocks are ready at a time, or they do not divide evenly among the cores"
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
        waited = f"{us(transfer_time(schedule)[chain[is_own]].sum()):.2f} us"
        if transfer_is_guessed(schedule)[task]:
            return (
                f"the consumers of {name} wait at least {waited} for an asynchronous transfer of one of their producers"
            )
        return f"the consumers of {name} wait {waited} for its asynchronous transfer"
    if in_a_row >= _SERIAL_TASKS:
        return f"{in_a_row:,} tasks of {name} wait for each other in a chain"
    return _of_blocks(schedule, task, name, busiest_type)


def _of_blocks(schedule: Schedule, task: int, name: str, busiest_type: int) -> str:
    workload, rows = workload_of(schedule), schedule.launch.rows
    core_type = int((workload.work[task] / workload.cores).argmax())
    own = (rows.task == task) & (rows.core_type == core_type)
    blocks, width = count(own), int(workload.cores[core_type])
    cores = f"{width} {CORE_TYPES[core_type].upper()} core{'' if width == 1 else 's'}"
    if blocks < width:
        time = f"{us(workload.least_in_waves[task]):.2f} us"
        return f"{name} runs {blocks} block{'' if blocks == 1 else 's'} on {cores} for {time}"
    if blocks % width:
        wave = "second" if blocks < 2 * width else "last"
        return f"{name} runs {blocks:,} blocks on {cores}, so its {wave} wave is only {blocks % width}/{width} full"
    longest, mean = workload.duration[own].max(), workload.duration[own].mean()
    if longest > _UNEVEN * mean:
        return f"the longest block of {name} takes {longest / mean:.1f} times the mean"
    return f"the {CORE_TYPES[busiest_type].upper()} cores have to wait while {name} runs on {cores}"


def _longest_stretch(places: Ints) -> int:
    """Of consecutive numbers."""
    return int(np.bincount(places - np.arange(len(places))).max())
