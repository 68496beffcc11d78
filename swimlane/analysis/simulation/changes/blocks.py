"""Divide the work of a kernel's tasks among another number of blocks.

That is advised for a few blocks beside idle cores, a nearly empty last wave, or blocks too short to pay.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, Chip, slots_of
from swimlane.analysis.simulation.changes.change import Assignments, Candidate, require_count
from swimlane.analysis.simulation.changes.evidence import Evidence, PathByFamily
from swimlane.analysis.simulation.changes.selection import by_kernel
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import Program, deal_out_work
from swimlane.analysis.units import us
from swimlane.model.columns import Floats, Ints, Mask, count, distinct
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.tables import AIC, AIV
from swimlane.model.values import Count, Text, Time

_MAX_BLOCKS = 100_000  # with the next, a limit on the model's time and memory
_MAX_ADDED_ROWS = 2_000_000
_FAMILIES_EXAMINED = 12  # those with most time on the path; each costs a pass over all rows
_AS_GOOD = 1.02  # times the best count's time, since the rough estimate cannot tell closer ones apart


class Blocks(Assignments[int]):
    option = "--blocks"
    metavar = "K=N"
    meaning = "Each task of K has N blocks, and the same work in all."
    form = "KERNEL=BLOCKS, such as gate_proj=24"
    read_value = int
    advice_kind = "blocks"
    most_tried = 3

    def check(self, name: str, value: object) -> None:
        require_count(value, _MAX_BLOCKS, f"blocks for '{name}'")

    def apply(self, program: Program, launch: Launch) -> Program:
        for pattern, blocks in self.values.items():
            program = _divide(program, by_kernel(launch, pattern).among(program), blocks)
        return program

    def already_so(self, model: Model, changed: Program) -> Iterator[Text]:
        if len(changed.fused_away):  # a fused task is not what either of its parts was
            return
        for pattern, blocks in self.values.items():
            if (model.program.tasks.blocks[by_kernel(model.schedule.launch, pattern).tasks] == blocks).all():
                yield Text("--blocks {}={} changes nothing: its tasks have that many already.", pattern, blocks)

    @classmethod
    def candidates(cls, evidence: Evidence) -> Iterator[Candidate]:
        path, costs = evidence.path, evidence.costs
        for family, _ in path.largest(path.compute + path.wait, path.is_tunable)[:_FAMILIES_EXAMINED]:
            steps = np.flatnonzero(path.family == family)
            task = _describe(path, int(steps[np.argsort(path.compute[steps], kind="stable")[len(steps) // 2]]))
            better, gain = _best_count(task, path.chip, costs)
            if better != task.blocks:
                yield Candidate(
                    change=cls({task.family: better}),
                    against="shape" if better > task.blocks or _fills_waves(task, better) else "scheduling",
                    target=task.family,
                    families=[task.family],
                    evidence=_evidence(task, better, costs),
                    assumption=Text("In {}, if it divides evenly", Count(better, "block")),
                    promise=round(gain * len(distinct(path.task[steps]))),
                )


def _divide(program: Program, chosen: Mask, blocks: int) -> Program:
    tasks = replace(program.tasks, blocks=np.where(chosen, blocks, program.tasks.blocks))
    size = int((tasks.blocks * tasks.rows_per_block).sum())
    if size - len(program.rows) > _MAX_ADDED_ROWS:
        raise SwimlaneError(
            f"In {blocks:,} blocks the run would have {size:,} rows, and a change may add {_MAX_ADDED_ROWS:,}. "
            "Give fewer blocks."
        )
    return replace(program, tasks=tasks, rows=deal_out_work(program, tasks, np.arange(len(tasks))))


class _Task(Struct, frozen=True, kw_only=True):
    """A family's typical task on the path."""

    family: str
    shape: int
    blocks: int
    work: float  # the time of all its blocks, one after the other
    width: int  # how many of its blocks the chip can run at once
    room: int  # how many it could run beside what else ran then


def _describe(path: PathByFamily, step: int) -> _Task:
    launch, chip = path.schedule.launch, path.chip
    row, shape, blocks = path.row[step], int(path.shape[step]), int(path.blocks[step])
    rows = launch.rows
    own = np.flatnonzero(rows.task == path.task[step])
    core_type = AIC if shape & ON_AIC else AIV
    middle = (rows.start[row] + rows.end[row]) // 2
    running = np.flatnonzero((rows.start <= middle) & (middle < rows.end) & (rows.core_type == core_type))
    of_family = path.family_of_kernel[launch.kernels.of_row[running]] == path.family[step]
    # The tasks of the family that run side by side share the cores that the other kernels leave.
    left = 1 - count(~of_family) / (chip.aic if core_type == AIC else chip.aiv)
    side_by_side = max(1, len(distinct(rows.task[running[of_family]])))
    width = chip.width(shape)
    return _Task(
        family=path.names[path.family[step]],
        shape=shape,
        blocks=blocks,
        work=float((rows.end[own] - rows.start[own]).sum() / len(slots_of(shape))),
        width=width,
        room=max(round(width * left) // side_by_side, min(blocks, width)),
    )


def _best_count(task: _Task, chip: Chip, costs: Costs) -> tuple[int, float]:
    """Of the counts that are about as good as the best, the nearest to the present one; and what it gains."""
    full_waves = max(task.blocks // task.room, 1) * task.room
    counts = np.array([task.blocks, full_waves, *range(1, task.room + 1)])
    time = _rough_time(task, counts, chip, costs)
    good = np.flatnonzero(time <= _AS_GOOD * time.min())
    nearest = good[np.abs(counts[good] - task.blocks).argmin()]
    return int(counts[nearest]), float(time[0] - time[nearest])


def _rough_time(task: _Task, blocks: Ints, chip: Chip, costs: Costs) -> Floats:
    """The waves and their stagger, or the threads' time for all the rows if that is more."""
    rows_per_thread = len(slots_of(task.shape)) / chip.threads
    waves = np.ceil(blocks / task.room) * task.work / blocks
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
        return Text(
            "{} on {} {}, so its last wave is {}/{} full.", runs, task.width, cores, task.blocks - better, task.room
        )
    each = Time(us(round(task.work / task.blocks)))
    handling = Time(us((costs.dispatch.per_row + costs.notice.per_row) * len(slots_of(task.shape))))
    return Text("{} of {}, and each costs the scheduler {}.", runs, each, handling)
