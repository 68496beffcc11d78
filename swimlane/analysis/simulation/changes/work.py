"""Change how long the rows take, and how a task's work is divided among them."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import SLOTS
from swimlane.analysis.simulation.runtime.program import Program, ProgramRows, ProgramTasks, RowLayout
from swimlane.model.columns import Ints, Mask, factorize, max_by, sum_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.names import kernel_name

MAX_ADDED_ROWS = 2_000_000


def scale(program: Program, factors: Mapping[str, float]) -> Program:
    rows = program.rows
    sample, kernel = factorize(rows.func_id)
    names = [kernel_name(func_id, program.kernel_names) for func_id in rows.func_id[sample].tolist()]
    factor = np.array([factors.get(name, 1.0) for name in names])[kernel]
    return replace(program, rows=replace(rows, duration=np.rint(rows.duration * factor).astype(np.int64)))


def divide(program: Program, chosen: Mask, blocks: int) -> Program:
    tasks = replace(program.tasks, blocks=np.where(chosen, blocks, program.tasks.blocks))
    size = int((tasks.blocks * tasks.rows_per_block).sum())
    if size - len(program.rows) > MAX_ADDED_ROWS:
        raise SwimlaneError(
            f"In {blocks:,} blocks the run would have {size:,} rows, and a change may add {MAX_ADDED_ROWS:,}. "
            "Give fewer blocks."
        )
    return replace(program, tasks=tasks, rows=deal_out_work(program, tasks, np.arange(len(tasks))))


def deal_out_work(program: Program, tasks: ProgramTasks, moves_to: Ints) -> ProgramRows:
    """The rows of `tasks`, when each of the program's tasks gives its work to the task `moves_to`.

    Between tasks with equally many blocks, work goes block by block. Otherwise it is spread evenly, slot by slot.
    """
    rows, old, new = program.rows, program.layout, RowLayout.of(tasks)
    target = moves_to[old.task]
    stays_whole = tasks.blocks[target] == program.tasks.blocks[old.task]
    same_place = new.bounds[target] + np.arange(len(rows)) - old.bounds[old.task]
    whole = sum_by(same_place[stays_whole], rows.duration[stays_whole], len(new.task))

    pools = len(tasks) * len(SLOTS)
    old_pool, new_pool = target * len(SLOTS) + old.part, new.task * len(SLOTS) + new.part
    pooled = sum_by(old_pool[~stays_whole], rows.duration[~stays_whole], pools)[new_pool]
    share, rest = np.divmod(pooled, tasks.blocks[new.task])
    return ProgramRows(
        duration=whole + share + (new.block < rest), func_id=max_by(old_pool, rows.func_id, pools)[new_pool]
    )
