"""The report of `swimlane analyze`, conclusion first."""

from collections.abc import Iterator
from itertools import chain

from swimlane.analysis.figures.kernels import KernelCost
from swimlane.analysis.figures.task_story import Neighbour, TaskStory
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.runs.ranks import RankComparison
from swimlane.analysis.schedule.waits import CAUSES
from swimlane.analysis.units import ratio
from swimlane.model.findings import troubles
from swimlane.model.tables import CORE_TYPES
from swimlane.reports.findings import findings_page
from swimlane.reports.page import Element, Facts, Heading, Sentences, Table, counted, micros, number, percent, whole
from swimlane.reports.scheduler import scheduler_page

TOP_KERNELS = 8
_TOP_LINES = 5
_TOP_GAPS = 2
_LISTED_LAUNCHES = 40


def analysis_page(summary: CaptureFigures, *, verbose: bool = False) -> Iterator[Element]:
    if summary.task and not verbose:
        return chain(_task(summary.task), _what_if(summary), limitations_page(summary))
    return chain(
        conclusion_page(summary),
        figures_page(summary, listed_steps=len(summary.critical_path.steps) if verbose else 0),
        kernels_page(summary, len(summary.kernels) if verbose else TOP_KERNELS),
        scheduler_page(summary),
        gaps_page(summary, len(summary.idle_gaps) if verbose else _TOP_GAPS),
        cores_page(summary) if verbose else (),
        limitations_page(summary),
    )


def conclusion_page(summary: CaptureFigures) -> Iterator[Element]:
    if summary.ranks:
        yield from _ranks(summary.ranks)
    several = len(summary.launches) > (len(summary.ranks.lines) if summary.ranks else 1)
    subject = [summary.ranks.slowest] if summary.ranks else []
    subject += [f"launch {summary.launch}, the longest (choose another with --launch)"] if several else []
    yield Heading(f"Verdict for {', '.join(subject)}" if subject else "Verdict")
    yield Sentences(summary.verdict)
    if summary.task:
        yield from _task(summary.task)
    yield from _what_if(summary)
    if several:
        yield from _launches(summary)


def figures_page(summary: CaptureFigures, *, listed_steps: int = 0) -> Iterator[Element]:
    bounds, path = summary.bounds, summary.critical_path

    def share(time: float | None) -> str:
        return "-" if time is None else f"{micros(time)} ({percent(ratio(time, summary.makespan_us or 0))})"

    facts = [
        ("Makespan", f"{micros(summary.makespan_us)}; {counted(summary.rows, 'row')}, {counted(summary.tasks, 'task')}")
    ]
    for core_type in ("aic", "aiv"):
        if shares := [core.utilization or 0 for core in summary.cores if core.core_type == core_type]:
            spread = f"{counted(len(shares), 'core')}, from {percent(min(shares))} to {percent(max(shares))}"
            facts.append(
                (f"{core_type.upper()} utilisation", f"{percent(getattr(summary.utilization, core_type))}; {spread}")
            )
    facts.append(("Work bound", share(bounds.work_us)))
    if summary.static_path:
        facts.append(
            (
                "Dependency bound",
                f"{share(bounds.dependency_us)}; static path of {counted(len(summary.static_path.tasks), 'task')}",
            )
        )
        facts.append(
            (
                "No scheduler delay",
                f"{share(bounds.no_delay_makespan_us)}; the same order on each core, replayed without hand-over delays",
            )
        )
        facts.append(("Graph coverage", percent(summary.graph_coverage)))
    facts.append(("Largest saving", f"{share(bounds.max_saving_us)}; the makespan minus the larger bound"))
    yield Heading("Time")
    yield Facts(facts)
    if path.waits_us is None:
        return
    links = f"{share(path.wait_after_producer_us)} after a producer, {share(path.wait_after_core_us)} after a core"
    gains = ", ".join(f"{each.family} {number(each.change_pct, 1, signed=True)}%" for each in summary.tuning)
    yield Heading(f"Critical path: {counted(len(path.steps), 'task')}")
    yield Facts(
        [
            (
                "Tasks",
                f"{share(path.compute_us)}: "
                + ", ".join(f"{each.family} {percent(each.share)}" for each in path.families[:_TOP_LINES]),
            ),
            (
                "Waits",
                f"{share(path.wait_us)}: {links}"
                + (f", {share(path.wait_at_start_us)} at the start" if path.wait_at_start_us else ""),
            ),
            *((f"  {CAUSES[cause]}", share(time)) for cause, time in path.waits_us.items() if time),
            *(
                [("Between blocks", f"{share(path.between_blocks_us)} of the tasks' time")]
                if path.between_blocks_us
                else []
            ),
            *([("At half their time", gains)] if summary.tuning else []),
        ]
    )
    steps = [
        [
            step.task,
            step.kernel,
            step.after,
            _causes(step.waits_us),
            number(step.start_us),
            number(step.wait_us),
            number(step.compute_us),
        ]
        for step in path.steps[:listed_steps]
    ]
    yield Table(["Task", "Kernel", "After", "Waits", "Start us", "Wait us", "Compute us"], steps, text_columns=4)


def kernels_page(summary: CaptureFigures, limit: int) -> Iterator[Element]:
    """The busiest kernels, and those that a reader must not miss: the path's largest and the most uneven."""
    kernels = summary.kernels
    notable = [
        max(kernels, key=lambda kernel: getattr(kernel, name) or 0)
        for name in ("critical_us", "mix_imbalance")
        if kernels
    ]
    shown = [kernel for at, kernel in enumerate(kernels) if at < limit or kernel in notable]
    rest = f", {len(shown)} of {len(kernels)}" if len(shown) < len(kernels) else ""
    yield Heading(f"Kernels by busy time{rest} (times in us)")
    header = ["Kernel", "Core", "Rows", "Busy", "Share", "Wall", "p50", "p90", "Max", "On path", "Slack", "SPMD", "MIX"]
    yield Table(header, list(map(_kernel_cells, shown)), text_columns=2)
    if any(kernel.spmd_imbalance or kernel.mix_imbalance for kernel in shown):
        yield Sentences(
            ["Imbalance in the worst task. SPMD: longest block / mean block. MIX: longer AIV half / shorter."]
        )


def gaps_page(summary: CaptureFigures, limit: int) -> Iterator[Element]:
    """At most `limit` for each type of core."""
    facts = []
    by_type = ([gap for gap in summary.idle_gaps if gap.core.startswith(name.upper())][:limit] for name in CORE_TYPES)
    for gap in chain(*by_type):
        parts = {f"{gap.waited_for_kernel}({gap.waited_for}) to end": gap.producer_running_us}
        parts |= {CAUSES[cause]: time for cause, time in gap.waits_us.items()}
        reason, time = max(parts.items(), key=lambda part: part[1])
        waited = (
            f"waited {micros(time)} for {reason}"
            if time == gap.producer_running_us
            else f"waited {micros(time)}: {reason}"
        )
        facts.append(
            (
                f"{gap.core} {micros(gap.duration_us)}",
                f"from {number(gap.start_us)}, until {gap.next_kernel}({gap.next_task}), which {waited}",
            )
        )
    if facts:
        yield Heading("Largest idle gaps before a kernel")
        yield Facts(facts)


def cores_page(summary: CaptureFigures) -> Iterator[Element]:
    yield Heading("Cores")
    rows = [[core.core, whole(core.rows), number(core.busy_us), percent(core.utilization)] for core in summary.cores]
    yield Table(["Core", "Rows", "Busy us", "Utilisation"], rows)


def troubles_page(summary: CaptureFigures) -> Iterator[Element]:
    """For where nothing else shows the warnings and errors."""
    if serious := troubles(summary.findings):
        yield from findings_page(serious)


def limitations_page(summary: CaptureFigures) -> Iterator[Element]:
    if summary.limitations:
        yield Heading("What this capture cannot tell")
        yield Sentences(summary.limitations, bulleted=True)


def _kernel_cells(kernel: KernelCost) -> list[str]:
    figures = (kernel.wall_us, kernel.p50_us, kernel.p90_us, kernel.max_us, kernel.critical_us, kernel.slack_us)
    figures_ = (*figures, kernel.spmd_imbalance, kernel.mix_imbalance)
    return [
        kernel.kernel,
        kernel.core_type,
        whole(kernel.rows),
        number(kernel.busy_us),
        percent(kernel.busy_share),
        *map(number, figures_),
    ]


def _causes(waits_us: dict[str, float]) -> str:
    return "; ".join(f"{CAUSES[cause]} {number(time)}" for cause, time in waits_us.items() if time)


def _what_if(summary: CaptureFigures) -> Iterator[Element]:
    if not (estimate := summary.what_if):
        return
    yield Heading("What if " + ", ".join(f"{kernel} x {factor:g}" for kernel, factor in estimate.factors.items()))
    if estimate.makespan_us is None:
        yield Sentences(["An estimate needs the dependency graph."])
    else:
        change, halves = number(estimate.change_pct, 1, signed=True), ", ".join(estimate.unscaled_halves)
        yield Sentences(
            [
                f"Estimated makespan {micros(estimate.makespan_us)}, "
                f"against {micros(summary.makespan_us)} ({change}%).",
                *([f"MIX tasks also wait for {halves}; scale that too, or name the family."] if halves else []),
                estimate.assumptions,
            ]
        )


def _task(story: TaskStory) -> Iterator[Element]:
    def named(other: Neighbour) -> str:
        return f"{other.kernel}({other.task})" + (
            "" if other.end_us is None else f", which ended at {micros(other.end_us)}"
        )

    yield Heading(f"Task {story.kernel}({story.task}): id {story.task_id}, {story.kind}, {counted(story.rows, 'row')}")
    if story.waits_us is None:
        sentences = ["It has no row, so it has no start; dependencies pass through it."]
    else:
        waited = f"{micros(sum(story.waits_us.values()))} after " + (
            "its last producer" if story.waited_for else "the run began"
        )
        sentences = [f"It started on {story.core} at {micros(story.start_us)}, {waited}."]
    if story.on_critical_path is not None and story.slack_us is not None:
        sentences.append(
            f"It is {'on' if story.on_critical_path else 'not on'} the critical path, "
            f"and has {micros(story.slack_us)} of slack."
        )
    yield Sentences(sentences)
    stamps = {
        name: getattr(story, f"{name}_us") for name in ("submitted", "ready", "dispatch", "start", "end", "finish")
    }
    facts = [("Last producer", named(story.waited_for))] if story.waited_for else []
    facts += [("Before it on its core", named(story.previous_on_core))] if story.previous_on_core else []
    facts += [(f"Wait: {CAUSES[cause]}", micros(time)) for cause, time in (story.waits_us or {}).items() if time]
    facts.append(
        (
            "Times (us)",
            ", ".join(f"{name} {number(time)}" for name, time in stamps.items() if time is not None) or "none",
        )
    )
    for label, tasks in (("Producers", [each.task for each in story.producers]), ("Consumers", story.consumers)):
        facts.append(
            (label, f"{len(tasks):,}: {', '.join(tasks[:10])}{', ...' * (len(tasks) > 10)}" if tasks else "none")
        )
    yield Facts(facts)


def _launches(summary: CaptureFigures) -> Iterator[Element]:
    longest = sorted(summary.launches, key=lambda brief: -(brief.makespan_us or 0))[:_LISTED_LAUNCHES]
    rest = f", the {len(longest)} longest of {len(summary.launches)}" if len(longest) < len(summary.launches) else ""
    yield Heading(f"Launches{rest} (times in us)")
    rows = [
        [
            f"{brief.launch} {brief.rank or ''}".strip(),
            whole(brief.rows),
            number(brief.makespan_us),
            percent(brief.utilization.aic),
            percent(brief.utilization.aiv),
            *map(
                number,
                (brief.bounds.work_us, brief.bounds.dependency_us, brief.critical_compute_us, brief.critical_wait_us),
            ),
        ]
        for brief in sorted(longest, key=lambda brief: brief.launch)
    ]
    yield Table(
        ["Launch", "Rows", "Makespan", "AIC", "AIV", "Work bound", "Dep. bound", "Path tasks", "Path waits"], rows
    )


def _ranks(ranks: RankComparison) -> Iterator[Element]:
    yield Heading("Ranks (times in us)")
    yield Sentences(
        [
            f"The slowest is {ranks.slowest}: "
            f"{number(ranks.slower_than_others_pct, 1, signed=True)}% against the median of the others."
        ]
    )
    rows = [
        [
            line.rank,
            whole(line.rows),
            number(line.makespan_us),
            percent(line.utilization.aic),
            percent(line.utilization.aiv),
            number(line.critical_compute_us),
            number(line.critical_wait_us),
        ]
        for line in ranks.lines
    ]
    yield Table(["Rank", "Rows", "Makespan", "AIC", "AIV", "Path tasks", "Path waits"], rows)
    rows = [
        [each.kernel, number(each.slowest_us), number(each.others_us), number(each.difference_us, signed=True)]
        for each in ranks.kernels[:_TOP_LINES]
        if each.difference_us
    ]
    yield Table(["Kernel that differs most", f"Busy on {ranks.slowest}", "Median of the others", "Difference"], rows)
