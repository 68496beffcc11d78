"""The answer in sentences, each made from figures that the report also prints, and what the capture cannot tell."""

from collections.abc import Iterator

from swimlane.analysis.figures import Figures
from swimlane.analysis.waits import CAUSES
from swimlane.model.launch import Launch

_POOR_COVERAGE = 0.95
_NOTABLE_IMBALANCE = 1.5


def verdict(figures: Figures, launch: Launch) -> list[str]:
    """Doubts about the graph come first, since every sentence about the path rests on it."""
    return [*_doubts(figures, launch), *_limit(figures), *_path(figures), *_kernel(figures)]


def limitations(figures: Figures, launch: Launch) -> list[str]:
    """What is missing, and how to capture it."""
    scheduler, notes = figures.scheduler, []
    if not launch.has_graph:
        notes.append(
            "No dependency graph, so no critical path, dependency bound, slack, overhead or what-if. Run the program "
            "with dependency capture (dep_gen) on, and put deps.json beside the records or give it with --deps-json."
        )
    if scheduler.head is None:
        notes.append(
            "No dispatch and finish stamps, so waits are unattributed and there is no overhead. "
            "Capture at level 2 or higher."
        )
    if not scheduler.threads:
        notes.append("No scheduler phases, so no loop budget or pop hit rate. Capture at level 3 or higher.")
    if not len(launch.steps):
        notes.append(
            "No orchestrator records, so a task that was submitted late counts as ready, "
            "not dispatched. Capture at level 4."
        )
    elif not launch.setting.one_clock:
        notes.append(
            "The host's clock is not aligned with the device's, so submission times play no part in the waits."
        )
    if (launched := launch.setting.launched_cores or 0) > len(launch.cores) > 0:
        notes.append(
            f"{launched - len(launch.cores)} of {launched} launched cores ran nothing; "
            "utilisation and bounds leave them out."
        )
    return notes


def _doubts(figures: Figures, launch: Launch) -> Iterator[str]:
    coverage = figures.graph_coverage
    if coverage is not None and coverage < _POOR_COVERAGE:
        yield (
            f"The graph covers only {coverage:.1%} of the timed tasks, so the critical path and the dependency bound "
            "are unreliable. Capture deps.json from the same program and inputs; sub-graph nodes never have edges."
        )
    elif launch.has_graph and not launch.graph_is_complete:
        yield (
            "The graph is incomplete, so the dependency bound may be too low "
            "and the path may be wrong. Capture a deps.json."
        )


def _limit(figures: Figures) -> Iterator[str]:
    makespan, bounds = figures.makespan_us, figures.bounds
    if not makespan or bounds.work_us is None or bounds.max_saving_us is None:
        yield "No kernel took any time, so there is nothing to explain."
        return
    cores = f"the {str(bounds.work_core_type).upper()} cores"
    by_work = bounds.work_us >= (bounds.dependency_us or 0)
    if by_work:
        reason = f"{cores} are {bounds.work_us / makespan:.1%} busy and need {bounds.work_us:.2f} us"
    else:
        reason = f"its longest chain of dependencies needs {bounds.dependency_us:.2f} us"
    if bounds.max_saving_us <= makespan / 2:
        limit = "the amount of work" if by_work else "its dependencies"
        yield f"The run takes {makespan:.2f} us and is limited by {limit}: {reason} whatever the scheduler does."
    elif bounds.dependency_us is None:
        yield f"The run takes {makespan:.2f} us, and the cores are mostly idle: {reason}. Only a graph can tell why."
    else:
        yield f"The run takes {makespan:.2f} us, more than twice what its work or its dependencies demand: {reason}."
    yield f"Better scheduling can save at most {bounds.max_saving_us:.2f} us ({bounds.max_saving_us / makespan:.1%})."


def _path(figures: Figures) -> Iterator[str]:
    path, makespan = figures.critical_path, figures.makespan_us
    if not makespan or path.compute_us is None or path.wait_us is None or path.waits_us is None:
        return
    sentence = f"The critical path is {path.compute_us / makespan:.1%} kernels and {path.wait_us / makespan:.1%} waits"
    cause, longest = max(path.waits_us.items(), key=lambda item: item[1])
    yield sentence + (f"; the largest wait is '{CAUSES[cause]}', {longest:.2f} us." if longest else ".")


def _kernel(figures: Figures) -> Iterator[str]:
    if not figures.makespan_us:
        return
    top = max(figures.kernels, key=lambda kernel: (kernel.critical_us or 0, kernel.busy_us))
    if top.critical_us:
        yield (
            f"{top.kernel} holds the path longest, {top.critical_us:.2f} us ({top.critical_share:.1%}): "
            "the first kernel to try in a what-if."
        )
    elif top.busy_share:
        yield f"{top.kernel} is the busiest kernel, with {top.busy_share:.1%} of all kernel time."
    for kernel in figures.kernels:
        if kernel.family == top.family and (kernel.mix_imbalance or 0) >= _NOTABLE_IMBALANCE:
            yield f"The AIV halves of {kernel.kernel} differ by a factor of up to {kernel.mix_imbalance:.2f}."
