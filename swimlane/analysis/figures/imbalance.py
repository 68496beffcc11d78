"""How unevenly a kernel's work is shared among the blocks of a task, and among the halves of a MIX block."""

from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Floats, Ints, Mask, factorize, max_by, min_by, sum_by
from swimlane.model.tables import AIC, AIV, TaskKind


class Imbalances(NamedTuple):
    """For each kernel, the ratio in its worst task; None where it has no such task."""

    spmd: list[float | None]
    mix: list[float | None]
    aic_to_aiv: list[float | None]


def worst_imbalances(schedule: Schedule) -> Imbalances:
    launch, rows = schedule.launch, schedule.launch.rows
    duration = rows.end - rows.start
    sample, piece = factorize(rows.task, launch.kernels.of_row)  # a piece is what one kernel does for one task
    task = rows.task[sample]

    def worst(of_piece: Floats) -> list[float | None]:
        largest = np.full(len(launch.kernels.names), np.nan)
        np.fmax.at(largest, launch.kernels.of_row[sample], of_piece)
        return [None if np.isnan(value) else value for value in largest.tolist()]

    is_spmd = (launch.tasks.kind[task] == TaskKind.SPMD) | (launch.tasks.kind[task] == TaskKind.SPMD_MIX)
    blocks = _quotient(max_by(piece, duration, len(sample)) * np.bincount(piece), sum_by(piece, duration, len(sample)))
    halves, aic_to_aiv = _mix_ratios(schedule, duration)
    return Imbalances(
        spmd=worst(np.where(is_spmd, blocks, np.nan)),
        mix=worst(np.where(rows.core_type[sample] == AIV, halves[task], np.nan)),
        aic_to_aiv=worst(aic_to_aiv[task]),
    )


def _mix_ratios(schedule: Schedule, duration: Ints) -> tuple[Floats, Floats]:
    """For each MIX task, its longer AIV half over the shorter, and its AIC rows over its AIV rows; else NaN."""
    rows, kind = schedule.launch.rows, schedule.launch.tasks.kind
    in_mix = ((kind == TaskKind.MIX) | (kind == TaskKind.SPMD_MIX))[rows.task]
    vector, index = in_mix & (rows.core_type == AIV), np.arange(len(rows))

    def mean(of: Mask) -> Floats:
        return _quotient(
            sum_by(rows.task[of], duration[of], len(kind)), np.bincount(rows.task[of], minlength=len(kind))
        )

    # Rows carry no block index, but the two AIV cores of a cluster have neighbouring ids.
    is_first = index == min_by(rows.task[vector], index[vector], len(kind))[rows.task]
    half = np.where(kind[rows.task] == TaskKind.MIX, is_first, rows.core_id % 2 == 0)
    one, other = mean(vector & half), mean(vector & ~half)
    one_slot = schedule.launch.tasks.has_kernel_ids & (schedule.launch.tasks.kernel_ids[:, 1:] < 0).any(axis=1)
    halves = np.where(one_slot, np.nan, _quotient(np.maximum(one, other), np.minimum(one, other)))
    return halves, _quotient(mean(in_mix & (rows.core_type == AIC)), mean(vector))


def _quotient(top: Ints | Floats, bottom: Ints | Floats) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
    return quotient
