"""Run a program through a discrete-event model of the runtime's scheduler.

The `orchestrator` submits tasks to the `board`, from which the `threads` claim blocks for their `cores`.
"""

import numpy as np
from msgspec import Struct

from swimlane.analysis.simulation.runtime.board import Board
from swimlane.analysis.simulation.runtime.cores import CorePool
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.runtime.threads import Threads
from swimlane.analysis.simulation.unknowns import noise
from swimlane.model.columns import Ints


class Outcome(Struct, frozen=True, eq=False, kw_only=True):
    """The core and the stamps of each of the program's rows, and when each task was submitted."""

    core: Ints
    dispatch: Ints
    start: Ints
    end: Ints
    finish: Ints
    submitted: Ints
    done: Ints

    @property
    def makespan(self) -> int:
        return int(self.end.max() - self.start.min())


def run_program(program: Program, costs: Costs, seed: int = 0) -> Outcome:
    """The seed decides the races between threads."""
    cores = CorePool(program.chip, costs, program.rows.duration.tolist())
    board = Board(program, costs, cores)
    Threads(program, costs, board, cores).run(_races(program, seed))
    start = _column(cores.started)
    return Outcome(
        core=_column(cores.core),
        dispatch=_column(cores.dispatched),
        start=start,
        end=start + program.rows.duration,
        finish=_column(cores.noticed),
        submitted=_column(board.orchestrator.submitted),
        done=_column(board.done),
    )


def _column(values: list[int]) -> Ints:
    return np.fromiter(values, np.int64, len(values))


def _races(program: Program, seed: int) -> list[list[int]]:
    """For each task, the order in which the threads see what it releases.

    The luck goes by the task, so a program meets the same luck before and after a change.
    """
    threads = list(range(program.chip.threads))
    orders = [(threads[first:] + threads[:first])[::direction] for first in threads for direction in (1, -1)]
    luck = (1000 * np.abs(noise(len(program.tasks), seed))).astype(np.int64) % len(orders)
    return [orders[each] for each in luck.tolist()]
