"""The changed program."""

from msgspec.structs import replace

from swimlane.analysis.schedule.chip import shape_name
from swimlane.analysis.simulation.changes.edges import drop_edges
from swimlane.analysis.simulation.changes.fusion import fuse
from swimlane.analysis.simulation.changes.options import Changes
from swimlane.analysis.simulation.changes.selection import (
    by_kernel,
    by_kernel_or_label,
    each_named,
    factors_by_kernel,
    pair_of,
)
from swimlane.analysis.simulation.changes.work import divide, scale
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import Mask
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch


def apply_changes(program: Program, launch: Launch, changes: Changes) -> Program:
    """The order is fixed: edges are dropped before tasks are fused, and a fused task can then be divided."""
    if changes.scale:
        program = scale(program, factors_by_kernel(launch, changes.scale))
    for pair in changes.drop_edge:
        program = drop_edges(program, *pair_of(launch, pair, ":", by_kernel_or_label))
    for pair in changes.fuse:
        program = fuse(program, *pair_of(launch, pair, ",", by_kernel))
    for pattern, blocks in changes.blocks.items():
        program = divide(program, by_kernel(launch, pattern).among(program), blocks)
    for selected in each_named(launch, changes.early):
        program = _stage_early(program, selected.among(program))
    if changes.cores:
        program = replace(program, chip=replace(program.chip, **changes.cores))
    _require_enough_cores(program, launch)
    return program


def _stage_early(program: Program, chosen: Mask) -> Program:
    return replace(program, tasks=replace(program.tasks, early=program.tasks.early | chosen))


def _require_enough_cores(program: Program, launch: Launch) -> None:
    tasks, width = program.tasks, program.width
    if (homeless := (tasks.blocks > 0) & (width == 0)).any():
        task = int(homeless.argmax())
        shape = shape_name(int(tasks.shape[task]))
        raise SwimlaneError(f"A block of task {launch.label(task)} takes {shape} of one cluster. Give more cores.")
    if (too_wide := tasks.together & (tasks.blocks > width)).any():
        task = int(too_wide.argmax())
        raise SwimlaneError(
            f"Task {launch.label(task)} starts its blocks together (sync_start), and only {width[task]} of "
            f"{tasks.blocks[task]} would have cores. Give it fewer blocks, or give more cores."
        )
