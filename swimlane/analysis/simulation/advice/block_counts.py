"""Better numbers of blocks: for a few beside idle cores, a nearly empty last wave, or blocks too short to pay."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, Chip, slots_of
from swimlane.analysis.simulation.advice.candidates import Candidate, PathByFamily
from swimlane.analysis.simulation.changes.options import Changes
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.units import us
from swimlane.model.columns import Floats, Ints, count, distinct
from swimlane.model.tables import AIC, AIV

_FAMILIES_EXAMINED = 12
_AS_GOOD = 1.02


class _Task(Struct, frozen=True, kw_only=True):
    """A family's typical task on the path."""

    family: str
    shape: int
    blocks: int
    work: float  # the time of all its blocks, one after the other
    width: int  # how many of its blocks the chip can run at once
    room: int  # how many it could run beside what else ran then


def block_candidates(path: PathByFamily, chip: Chip, costs: Costs, shape: Ints, blocks: Ints) -> Iterator[Candidate]:
    for family, _ in islice(path.largest(path.compute + path.wait, path.is_tunable), _FAMILIES_EXAMINED):
        steps = np.flatnonzero(path.family == family)
        step = int(steps[np.argsort(path.compute[steps], kind="stable")[len(steps) // 2]])
        task = _describe(path, step, chip, int(shape[path.task[step]]), int(blocks[path.task[step]]))
        better, gain = _best_count(task, chip, costs)
        if better != task.blocks:
            yield Candidate(
                kind="blocks",
                against="shape" if better > task.blocks or _fills_waves(task, better) else "scheduling",
                target=task.family,
                families=[task.family],
                changes=Changes(blocks={task.family: better}),
                evidence=_evidence(task, better, costs),
                assumption=f"In {_blocks(better)}, if it divides evenly",
                promise=round(gain * len(distinct(path.task[steps]))),
            )


def _describe(path: PathByFamily, step: int, chip: Chip, shape: int, blocks: int) -> _Task:
    launch, row = path.schedule.launch, path.row[step]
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


def _evidence(task: _Task, better: int, costs: Costs) -> str:
    cores = {ON_AIC: "AIC cores", ON_AIV: "AIV cores"}.get(task.shape, "clusters")
    runs = f"{task.family} runs {_blocks(task.blocks)} on {task.width} {cores}"
    if better > task.blocks:
        return f"{runs}."
    if _fills_waves(task, better):
        return f"{runs}, so its last wave is {task.blocks - better}/{task.room} full."
    handling = (costs.dispatch.per_row + costs.notice.per_row) * len(slots_of(task.shape))
    return (
        f"{task.family} runs {_blocks(task.blocks)} of {us(round(task.work / task.blocks)):.2f} us, "
        f"and each costs the scheduler {us(handling):.2f} us."
    )


def _blocks(blocks: int) -> str:
    return "1 block" if blocks == 1 else f"{blocks:,} blocks"
