"""Rows take longer when more cores work beside them, since they share the memory's bandwidth.

Recorded times already hold the crowding of the recorded run, so only a kernel's change in company counts.
"""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import Floats, Ints


def crowded(program: Program, outcome: Outcome, recorded: tuple[Program, Outcome], per_core: float) -> Program:
    """The program with the times that its rows would take in the company that they have in this outcome."""
    before, after = _company(*recorded), _company(program, outcome)
    kernels, kernel_of_row = np.unique(program.rows.func_id, return_inverse=True)
    factor = np.array(
        [(1 + per_core * after[each]) / (1 + per_core * before.get(each, after[each])) for each in kernels.tolist()]
    )
    duration = np.rint(program.rows.duration * factor[kernel_of_row]).astype(np.int64)
    return replace(program, rows=replace(program.rows, duration=duration))


def _company(program: Program, outcome: Outcome) -> dict[int, float]:
    """For each kernel, how many other cores of its type are busy while it runs, on average."""
    duration, is_vector = program.rows.duration, program.chip.slot_of(outcome.core) > 0
    beside = np.zeros(len(duration))
    for rows in (is_vector, ~is_vector):
        if rows.any():
            beside[rows] = _busy_during(outcome.start[rows], outcome.end[rows]) - duration[rows]
    kernels, kernel_of_row = np.unique(program.rows.func_id, return_inverse=True)
    mean = np.bincount(kernel_of_row, beside) / np.maximum(np.bincount(kernel_of_row, duration), 1)
    return dict(zip(kernels.tolist(), mean.tolist(), strict=True))


def _busy_during(start: Ints, end: Ints) -> Floats:
    """For each row, the time that all these rows run between its start and its end."""
    times, place = np.unique(np.concatenate([start, end]), return_inverse=True)
    running = np.cumsum(np.bincount(place, np.repeat([1, -1], len(start))))
    busy_until = np.concatenate([[0], np.cumsum(running[:-1] * np.diff(times))])[place]
    return np.asarray(busy_until[len(start) :] - busy_until[: len(start)])
