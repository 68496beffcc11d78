"""Why one task started when it did: `analyze --task`."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.task_story import Neighbour, TaskStory
from swimlane.analysis.schedule.critical_path import CAUSES, causes_that_took_time
from swimlane.model.values import Count, Number, Text, Time, Words
from swimlane.reports.page import Element, Fact, Facts, Heading, Medium, Sentences
from swimlane.reports.sections.time import has_several_launches

_LISTED_TASKS = 10
_STAMPS = ("submitted", "ready", "dispatch", "start", "end", "finish")


def section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    story = figures.task
    if story is None:
        return
    launch = f"launch {figures.launch}" if has_several_launches(figures) else None
    name = ", ".join(filter(None, [f"{story.kernel}({story.task})", figures.rank, launch]))
    yield Heading(f"Task {name}: id {story.task_id}, {story.kind}, {Count(story.rows, 'row')}")
    yield Sentences(list(_sentences(story)))
    yield Facts(list(_facts(story, has_graph=figures.trust.has_graph)))


def _sentences(story: TaskStory) -> Iterator[Words]:
    if story.one_of and story.one_of > 1:
        reason = "is the longest" if story.slack_us is None else "has the least slack"
        if story.on_critical_path:
            reason = "has the most time on the critical path"
        yield f"Of the kernel's {story.one_of:,} tasks, this one {reason}."
    if not story.rows:
        yield "It has no row, so it has no start."
    else:
        yield Text("It started on {} at {}{}.", story.core, Time(story.start_us), _delay(story))
    if story.on_critical_path is not None and story.slack_us is not None:
        place = "on" if story.on_critical_path else "not on"
        yield Text("It is {} the critical path, and has {} of slack.", place, Time(story.slack_us))


def _delay(story: TaskStory) -> Words:
    if story.waits_us is None:
        return ""
    since = "its last producer" if story.waited_for else "the run began"
    return Text(", {} after {}", Time(sum(causes_that_took_time(story.waits_us).values())), since)


def _facts(story: TaskStory, *, has_graph: bool) -> Iterator[Fact]:
    if story.waited_for:
        yield "Last producer", _neighbour(story.waited_for)
    if story.awaited_value:
        submitted = "Probably submitted" if story.awaited_value_is_guess else "Submitted"
        yield f"{submitted} after the value of", _neighbour(story.awaited_value)
    if story.previous_on_core:
        yield "Before it on its core", _neighbour(story.previous_on_core)
    for cause, time in causes_that_took_time(story.waits_us).items():
        yield f"Wait: {CAUSES[cause]}", Time(time)
    stamps = {name: time for name in _STAMPS if (time := getattr(story, f"{name}_us")) is not None}
    known = [f"{name} {Number(stamps[name])}" for name in sorted(stamps, key=stamps.__getitem__)]
    yield "Times (us)", ", ".join(known) or "none"
    if staging := _staging(story):
        yield "Staged early", staging
    if unflagged := story.staging.unflagged_producers:
        kernels = {each.task: each.kernel for each in story.producers}
        yield "Producers without the flag", _listed([f"{kernels[task]}({task})" for task in unflagged])
        if len(unflagged) > _LISTED_TASKS:
            yield "Their kernels", _listed(story.staging.unflagged_kernels or [])
    if has_graph:
        yield "Producers", _listed([each.task for each in story.producers])
        yield "Consumers", _listed(story.consumers)


def _staging(story: TaskStory) -> str | None:
    staging = story.staging
    return f"{staging.staged} {staging.staged_rows}/{story.rows}" if staging.staged_rows else staging.staged


def _neighbour(other: Neighbour) -> Words:
    name = f"{other.kernel}({other.task})"
    return name if other.end_us is None else Text("{}, which ended at {}", name, Time(other.end_us))


def _listed(tasks: list[str]) -> str:
    if not tasks:
        return "none"
    more = ", ..." if len(tasks) > _LISTED_TASKS else ""
    return f"{len(tasks):,}: {', '.join(tasks[:_LISTED_TASKS])}{more}"
