"""One task's waits on both sides: `compare --task`."""

from collections.abc import Iterator

from msgspec import Struct

from swimlane.analysis.comparison.task_waits import TaskPair
from swimlane.analysis.figures.task_story import TaskStory
from swimlane.analysis.schedule.critical_path import CAUSES, causes_that_took_time
from swimlane.model.names import kernel_family
from swimlane.model.values import TIMES_IN_US, Text, Time
from swimlane.reports.comparison.tables import SIDES_HEADER, minus
from swimlane.reports.page import Cell, Element, Heading, Sentences, Table


class TaskWait(Struct, frozen=True):
    """A time is null on a side that lacks the task, whose lost rows hide its waits, or that cannot see the cause."""

    cause: str
    base_us: float | None
    new_us: float | None
    change_us: float | None


def task_waits(pair: TaskPair) -> list[TaskWait]:
    """The causes for which it waited on either side."""
    sides = [story.waits_us if story else None for story in (pair.base, pair.new)]
    by_cause = {cause: [None if side is None else side[cause] for side in sides] for cause in CAUSES}
    return [TaskWait(cause, base, new, minus(new, base)) for cause, (base, new) in by_cause.items() if base or new]


def task_section(pair: TaskPair, *, has_repeats: bool) -> Iterator[Element]:
    stories = pair.base, pair.new
    names = dict.fromkeys(f"{kernel_family(story.kernel)}({story.task})" for story in stories if story)
    places = [pair.rank, pair.launch is not None and f"launch {pair.launch}", has_repeats and "in the median runs"]
    yield Heading(
        Text("Task {}{}", ", ".join([" against ".join(names), *(each for each in places if each)]), TIMES_IN_US)
    )
    if not pair.base or not pair.new:
        yield Sentences([f"Only the {'base' if pair.base else 'new'} side has a kernel of this name."])
    elif not pair.is_same_task:
        yield Sentences(["The kernel's number of tasks changed, so these two need not do the same work."])
    before, after = map(_times, stories)
    waits = {f"Wait: {CAUSES[wait.cause]}": (wait.base_us, wait.new_us) for wait in task_waits(pair)}
    times = waits | {name: (before.get(name), after.get(name)) for name in before | after}
    rows: list[list[Cell]] = [["Last producer", *map(_last_producer, stories), ""]]
    rows += [[name, Time(old), Time(now), Time(minus(now, old), signed=True)] for name, (old, now) in times.items()]
    yield Table(["Figure", *SIDES_HEADER], rows)


def _times(story: TaskStory | None) -> dict[str, float | None]:
    """Each run has its own clock, so these are all lengths."""
    if story is None:
        return {}
    return {
        "All waits": None if story.waits_us is None else sum(causes_that_took_time(story.waits_us).values()),
        "First start to last end": minus(story.end_us, story.start_us),
        "Slack": story.slack_us,
    }


def _last_producer(story: TaskStory | None) -> str | None:
    return f"{story.waited_for.kernel}({story.waited_for.task})" if story and story.waited_for else None
