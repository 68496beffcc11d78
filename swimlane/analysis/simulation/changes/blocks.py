"""Divide the work of a kernel's tasks among another number of blocks.

That is advised for a few blocks beside idle cores, a nearly empty last wave, or blocks too short to pay.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, Chip, slots_of
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Assignments, Candidate, require_count
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.graph import refuse_waiters
from swimlane.analysis.simulation.changes.selection import by_kernel
from swimlane.analysis.simulation.changes.work import DIVIDING, MAX_BLOCKS, block_cost, divided, with_work, work_of
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import LIKELIEST, Unknowns
from swimlane.analysis.units import us
from swimlane.model.columns import Floats, Ints, count, distinct, order_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.tables import AIC, AIV
from swimlane.model.values import Count, Option, Text, Time

_MAX_ADDED_ROWS = 2_000_000  # a limit on the model's time and memory
_FAMILIES_EXAMINED = 12  # those with most time near the path; each costs a pass over all rows
_AS_GOOD = 1.02  # times the best count's time, since the rough estimate cannot tell closer ones apart
_SPLIT = "make {} a for i in pl.spmd({}):, and divide its work by i"
_RESIZE = "set the block count of {} to {}, and the tile size to match"


class Blocks(Assignments[int]):
    option = "--blocks"
    form = "KERNEL=BLOCKS, such as gate_proj=24"
    read_value = int
    advice_kind = "blocks"
    turns_on = DIVIDING
    most_tried = 5

    def check(self, name: str, value: object) -> None:
        require_count(value, MAX_BLOCKS, f"blocks for '{name}'")

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        blocks = program.tasks.blocks
        for pattern, wanted in self.values.items():
            selected = by_kernel(launch, pattern)
            if wanted > 1:
                refuse_waiters(program, selected, "divided")
            blocks = np.where(selected.among(program), wanted, blocks)
        size = int((blocks * program.tasks.rows_per_block).sum())
        if size - len(program.rows) > _MAX_ADDED_ROWS:
            raise SwimlaneError(
                f"In these blocks the run would have {size:,} rows, and a change may add {_MAX_ADDED_ROWS:,}. "
                "Give fewer blocks."
            )
        return with_work(program, program, divided(work_of(program), blocks, unknowns))

    def already_so(self, program: Program, launch: Launch) -> Iterator[Text]:
        for pattern, blocks in self.values.items():
            if (program.tasks.blocks[by_kernel(launch, pattern).among(program)] == blocks).all():
                yield Text("{} changes nothing: its tasks have that many already.", Option("blocks", {pattern: blocks}))

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """The blocks of a sync_start task may meet at a barrier, which fixes their number."""
        schedule, tasks = chains.schedule, chains.program.tasks
        barred = chains.of_families(chains.families_in(tasks.waiter | tasks.together))
        for family in chains.largest(chains.near & ~barred, schedule.start, schedule.end)[:_FAMILIES_EXAMINED]:
            length = (schedule.end - schedule.start)[family.tasks]
            task = _describe(chains, family.name, int(family.tasks[order_by(length)[len(length) // 2]]))
            better, gain = _best_count(task, chains.program.chip, chains.costs)
            if better != task.blocks:
                yield Candidate(
                    change=cls({task.family: better}),
                    against="shape" if better > task.blocks or _fills_waves(task, better) else "scheduling",
                    families=[task.family],
                    action=Text("give {} {}", task.family, Count(better, "block")),
                    assumption=Text("if its work can be divided so"),
                    evidence=_evidence(task, better, chains.costs),
                    edit=edit_at(chains.launch, [task.family], _SPLIT if task.blocks == 1 else _RESIZE, better),
                    promise=round(gain * family.time),
                )


class _Task(Struct, frozen=True, kw_only=True):
    """A family's typical task near the path."""

    family: str
    shape: int
    blocks: int
    work: float  # the time of all its blocks, one after the other
    width: int  # how many of its blocks the chip can run at once
    room: int  # how many it could run beside what else ran then


def _describe(chains: Chains, family: str, task: int) -> _Task:
    rows, chip, tasks = chains.launch.rows, chains.program.chip, chains.program.tasks
    row, shape, blocks = chains.schedule.last_row[task], int(tasks.shape[task]), int(tasks.blocks[task])
    own = np.flatnonzero(rows.task == task)
    core_type = AIC if shape & ON_AIC else AIV
    middle = (rows.start[row] + rows.end[row]) // 2
    running = rows.task[(rows.start <= middle) & (middle < rows.end) & (rows.core_type == core_type)]
    of_family = chains.family[running] == chains.family[task]
    # The tasks of the family that run side by side share the cores that the other kernels leave.
    left = 1 - count(~of_family) / (chip.aic if core_type == AIC else chip.aiv)
    side_by_side = max(1, len(distinct(running[of_family])))
    width = chip.width(shape)
    return _Task(
        family=family,
        shape=shape,
        blocks=blocks,
        work=float((rows.end[own] - rows.start[own]).sum() / len(slots_of(shape))),
        width=width,
        room=max(round(width * left) // side_by_side, min(blocks, width)),
    )


def _best_count(task: _Task, chip: Chip, costs: Costs) -> tuple[int, float]:
    """Of the counts that are about as good as the best, the nearest to the present one; and the share it saves."""
    full_waves = max(task.blocks // task.room, 1) * task.room
    counts = np.array([task.blocks, full_waves, *range(1, task.room + 1)])
    time = _rough_time(task, counts, chip, costs)
    good = np.flatnonzero(time <= _AS_GOOD * time.min())
    # Tiles seldom divide by an odd count, so a power of two or a full wave is preferred.
    is_round = (counts & (counts - 1) == 0) | (counts % task.room == 0) | (counts == task.blocks)
    nearest = good[order_by(~is_round[good], np.abs(counts[good] - task.blocks))[0]]
    return int(counts[nearest]), float(1 - time[nearest] / max(time[0], 1))


def _rough_time(task: _Task, blocks: Ints, chip: Chip, costs: Costs) -> Floats:
    """The waves and their stagger, or the threads' time for all the rows if that is more."""
    rows_per_thread = len(slots_of(task.shape)) / chip.threads
    fixed = int(block_cost(np.array(round(task.work / task.blocks)), LIKELIEST))
    waves = np.ceil(blocks / task.room) * (fixed + (task.work - fixed * task.blocks) / blocks)
    stagger = np.minimum(blocks, task.room) * rows_per_thread * max(costs.dispatch.per_row, costs.notice.per_row)
    handling = blocks * rows_per_thread * (costs.dispatch.per_row + costs.notice.per_row)
    return np.asarray(np.maximum(waves + stagger, handling))


def _fills_waves(task: _Task, better: int) -> bool:
    return better == task.blocks - task.blocks % task.room


def _evidence(task: _Task, better: int, costs: Costs) -> Text:
    cores = {ON_AIC: "AIC cores", ON_AIV: "AIV cores"}.get(task.shape, "clusters")
    runs = Text("{} runs {}", task.family, Count(task.blocks, "block"))
    if better > task.blocks:
        return Text("{} on {} {}.", runs, task.width, cores)
    if _fills_waves(task, better):
        free = cores if task.room == task.width else f"{cores} that the other tasks leave"
        return Text(
            "{} on {} {}, so its last wave is {}/{} full.", runs, task.room, free, task.blocks - better, task.room
        )
    each = Time(us(round(task.work / task.blocks)))
    handling = Time(us((costs.dispatch.per_row + costs.notice.per_row) * len(slots_of(task.shape))))
    return Text("{} of {}, and each costs the scheduler {}.", runs, each, handling)
