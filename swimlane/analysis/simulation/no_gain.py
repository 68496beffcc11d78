"""Why a change gains nothing, or less than a smaller one."""

from collections.abc import Iterator

from swimlane.analysis.simulation.changes.options import Changes
from swimlane.analysis.simulation.changes.selection import by_kernel, each_named
from swimlane.analysis.simulation.model import Model, Trial

_MOST_ROWS_TO_REPEAT = 5000
_SMALLER_SHARES = (0.25, 0.5, 0.75)  # of the change that was asked for
_NOTABLE_REVERSAL = 0.005  # of the makespan


def why_no_effect(model: Model, changes: Changes, trial: Trial) -> list[str]:
    if reasons := list(_already_so(model, changes)):
        return reasons
    if changes.arguments and trial.outcome.makespan == model.unchanged.makespan:
        return [
            "The run ends when it did: what was changed is off the model's critical path, "
            "or waits for something else, such as a core or its submission."
        ]
    return []


def reversal(model: Model, changes: Changes, trial: Trial) -> Iterator[str]:
    """Rows that end at other times queue in another order, which can outweigh the change itself."""
    if not changes.only_scale or len(model.program.rows) > _MOST_ROWS_TO_REPEAT:
        return
    if min(changes.scale.values(), default=1) >= 1 or max(changes.scale.values()) > 1:
        return
    smaller = [
        Changes(scale={kernel: round(1 - share * (1 - factor), 4) for kernel, factor in changes.scale.items()})
        for share in _SMALLER_SHARES
    ]
    change, best = min(((model.try_out(each).change, each) for each in smaller), key=lambda tried: tried[0])
    if trial.change - change > _NOTABLE_REVERSAL:
        yield (
            f"A smaller speed-up gains more: {' '.join(best.arguments)} gives {100 * change:+.1f}%. The order in which "
            f"tasks get their cores makes the difference, so take this figure as uncertain by "
            f"{100 * (trial.change - change):.1f} points."
        )


def _already_so(model: Model, changes: Changes) -> Iterator[str]:
    launch, program = model.schedule.launch, model.program
    for core_type, cores in changes.cores.items():
        if getattr(program.chip, core_type) == cores:
            yield f"--cores {core_type}={cores} changes nothing: the run had that many."
    if changes.fuse:  # a fused task is not what either of its parts was
        return
    for pattern, blocks in changes.blocks.items():
        if (program.tasks.blocks[by_kernel(launch, pattern).tasks] == blocks).all():
            yield f"--blocks {pattern}={blocks} changes nothing: its tasks have that many already."
    for name, tasks in each_named(launch, changes.early):
        waiting = tasks[model.schedule.gate[tasks] >= 0]
        if not len(waiting):
            yield f"--early {name} changes nothing: its tasks wait for no other kernel."
        elif program.tasks.early[waiting].all():
            yield f"--early {name} changes nothing: its tasks are already staged where there is room."
