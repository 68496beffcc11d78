"""What `simulate` predicts, from the base run alone, for the change of structure that was made."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.comparison.edit_guesses import Version, guesses
from swimlane.analysis.comparison.kernel_changes import KernelChange
from swimlane.analysis.comparison.profile import Profile
from swimlane.analysis.comparison.repeat import SideRuns, structures_of
from swimlane.analysis.comparison.structure import StructureChange, is_steady
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.analysis.simulation.changes.change import apply_changes
from swimlane.analysis.simulation.changes.graph import depths
from swimlane.analysis.simulation.changes.kinds import parse_changes
from swimlane.analysis.simulation.model import model_of, obstacle
from swimlane.analysis.simulation.prediction import LEAST_CHANGE, Prediction, predict
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.errors import SwimlaneError

Unpredicted: TypeAlias = Literal["no_graph", "several_parts", "unlike_repeats", "kernel_times", "inexpressible"]
Launches: TypeAlias = Callable[[], Sequence[Schedule]]  # loads one launch of each side's median run

_RETIMED = 0.15  # of a kernel's busy time; on hardware, long kernels that were not edited moved by up to 6%


def expected(
    base: SideRuns, new: SideRuns, changes: Sequence[StructureChange], kernels: Sequence[KernelChange], load: Launches
) -> Prediction | Unpredicted:
    """A prediction of a part of the change would be held against the effect of the whole, so there is none."""
    runs = [*base.repeats.values(), *new.repeats.values()]
    before, after = structures_of(base, new, None)
    is_one_program = not any(run.rank for run in runs) and all(each.programs == 1 for each in before + after)
    if not is_one_program or len({run.profile.launches for run in runs}) > 1:
        return "several_parts"
    if not is_steady(before) or not is_steady(after):
        return "unlike_repeats"
    if _has_retimed_kernel(changes, kernels, runs[0].profile):
        return "kernel_times"
    options = guesses(
        Version(before[0], {kernel.kernel: kernel.base_busy_us or 0 for kernel in kernels}),
        Version(after[0], {kernel.kernel: kernel.new_busy_us or 0 for kernel in kernels}),
        changes,
    )
    old, now = load()
    return _first_that_fits(options, old, now)


def _has_retimed_kernel(changes: Sequence[StructureChange], kernels: Sequence[KernelChange], base: Profile) -> bool:
    """Whether a kernel whose work was not divided anew, or fused, changed so much that its code must have."""
    redone = {each.kernel for each in changes if each.what in ("blocks", "tasks")}
    moved = sum(kernel.base_busy_us or 0 for kernel in kernels if kernel.status == "removed")
    for kernel in kernels:
        if kernel.status == "both" and kernel.kernel not in redone:
            unexplained = max(kernel.busy_change_us - moved, -kernel.busy_change_us)
            matters = unexplained / base.cores_used[kernel.kernel] > LEAST_CHANGE * base.makespan_us
            if matters and unexplained > _RETIMED * (kernel.base_busy_us or 0):
                return True
    return False


def _first_that_fits(
    guessed: Iterable[list[tuple[str, str]]], base: Schedule, new: Schedule
) -> Prediction | Unpredicted:
    """A guess counts only if it turns the base's program into the new one."""
    if any(obstacle(each) or not trust_of(each).has_sound_graph for each in (base, new)):
        return "no_graph"
    model, goal = model_of(base), model_of(new).program
    launches = base.launch, new.launch
    if all(each.tells_launched_cores for each in launches) and len({len(each.launched) for each in launches}) > 1:
        return "inexpressible"
    wanted = _fingerprint(goal)
    for options in guessed:
        with suppress(SwimlaneError):  # `simulate` refuses it
            parsed = parse_changes([word for option in options for word in option])
            if parsed and _fingerprint(apply_changes(model, parsed).program) == wanted:
                return predict(base, parsed)
    return "inexpressible"


def _fingerprint(program: Program) -> Counter[tuple[int, ...]]:
    """Each task's place in the graph, blocks, shape and flag: what no renaming and no redundant edge changes."""
    tasks, edges = program.tasks, program.edges
    runs = tasks.blocks > 0
    before, after = (depths(program, links, runs.astype(np.int64)) for links in (edges, Links(edges.succ, edges.pred)))
    columns = before, after, tasks.blocks, tasks.shape, tasks.flagged
    return Counter(zip(*(column[runs].tolist() for column in columns), strict=True))
