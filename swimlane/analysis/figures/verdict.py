"""The answer in sentences, each made from figures that the report also prints, and what the capture cannot tell."""

from collections.abc import Iterator

from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.waits import CAUSES
from swimlane.model.launch import Launch
from swimlane.model.names import UNKNOWN_KERNEL

_POOR_COVERAGE = 0.95
_NOTABLE_IMBALANCE = 1.5
_NOTABLE_SHARE = 0.1
_NOTABLE_GAIN_PCT = 1


def verdict(figures: LaunchFigures, schedule: Schedule) -> list[str]:
    """Doubts about the graph come first, since every sentence about the path rests on it."""
    doubts = list(_doubts(figures, schedule))
    return [*doubts, *_limit(figures, trusts_graph=not doubts), *_path(figures), *_kernel(figures)]


def limitations(figures: LaunchFigures, launch: Launch) -> list[str]:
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
    if not len(launch.steps) and scheduler.head:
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


def _doubts(figures: LaunchFigures, schedule: Schedule) -> Iterator[str]:
    launch, coverage = schedule.launch, figures.graph_coverage
    unreliable = "so the critical path and the dependency bound are unreliable."
    recapture = "Capture deps.json from the same program and inputs."
    if coverage is not None and coverage < _POOR_COVERAGE:
        remedy = "The nodes of recorded sub-graphs never have edges." if (launch.tasks.parent >= 0).any() else recapture
        yield f"The graph covers only {coverage:.1%} of the timed tasks, {unreliable} {remedy}"
    elif launch.has_graph and not launch.graph_is_complete:
        yield f"The graph is incomplete, {unreliable} {recapture}"
    if violations := len(schedule.violations.pred):
        yield f"The run did not obey {violations:,} of the graph's edges, {unreliable} {recapture}"


def _limit(figures: LaunchFigures, *, trusts_graph: bool) -> Iterator[str]:
    makespan, bounds, between_blocks = figures.makespan_us, figures.bounds, figures.critical_path.between_blocks_us
    if not makespan or bounds.work_us is None or bounds.max_saving_us is None:
        yield "No kernel took any time, so there is nothing to explain."
        return
    run, cores = f"The run takes {makespan:.2f} us", f"the {str(bounds.work_core_type).upper()} cores"
    work = f"{cores} are {bounds.work_us / makespan:.1%} busy and need {bounds.work_us:.2f} us"
    chain = f"its longest chain of dependencies needs {bounds.dependency_us or 0:.2f} us"
    by_work = bounds.work_us >= (bounds.dependency_us or 0)
    if not by_work and between_blocks and between_blocks > _NOTABLE_SHARE * makespan:
        yield (
            f"{run}, and {between_blocks:.2f} us ({between_blocks / makespan:.1%}) pass between the blocks of tasks on "
            f"the critical path, when none of them runs; {work}."
        )
        yield "The dependency bound and the path count a task from its first start to its last end, gaps included."
        return
    if by_work and bounds.max_saving_us <= makespan / 2:
        yield f"{run} and is limited by the amount of work: {work} whatever the scheduler does."
    elif bounds.dependency_us is None:
        yield f"{run}, and the cores are mostly idle: {work}. Only a graph can tell why."
    elif not trusts_graph:
        yield f"{run}; {work}, and by this graph {chain}."
    elif bounds.max_saving_us <= makespan / 2:
        yield f"{run} and is limited by its dependencies: {chain} whatever the scheduler does."
    else:
        yield f"{run}, more than twice what its work or its dependencies demand: {work if by_work else chain}."
    yield f"Better scheduling can save at most {bounds.max_saving_us:.2f} us ({bounds.max_saving_us / makespan:.1%})."


def _path(figures: LaunchFigures) -> Iterator[str]:
    path, makespan = figures.critical_path, figures.makespan_us
    if not makespan or path.compute_us is None or path.wait_us is None or path.waits_us is None:
        return
    sentence = f"The critical path is {path.compute_us / makespan:.1%} tasks and {path.wait_us / makespan:.1%} waits"
    cause, time = max(path.waits_us.items(), key=lambda item: item[1])
    yield sentence + (f"; their largest cause is '{CAUSES[cause]}', with {time:.2f} us in all." if time else ".")


def _kernel(figures: LaunchFigures) -> Iterator[str]:
    named = [kernel for kernel in figures.kernels if kernel.kernel != UNKNOWN_KERNEL]
    if not figures.makespan_us or not named:
        return
    family, gain = (
        (figures.tuning[0].family, -(figures.tuning[0].change_pct or 0)) if figures.tuning else (named[0].family, 0)
    )
    if gain >= _NOTABLE_GAIN_PCT:
        yield f"Tune {family} first: at half its time, the run would be an estimated {gain:.1f}% shorter."
    elif figures.tuning:
        yield f"Faster kernels gain little: halving any of the path's largest saves under {_NOTABLE_GAIN_PCT}%."
    elif named[0].busy_share:
        yield f"{named[0].kernel} is the busiest kernel, with {named[0].busy_share:.1%} of all kernel time."
    for kernel in named:
        if kernel.family == family and (kernel.mix_imbalance or 0) >= _NOTABLE_IMBALANCE:
            yield f"The AIV halves of {kernel.kernel} differ by a factor of up to {kernel.mix_imbalance:.2f}."
