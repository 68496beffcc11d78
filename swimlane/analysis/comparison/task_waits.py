"""One task on both sides of a comparison."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec import Struct

from swimlane.analysis.figures.task_story import TaskStory, explain_task
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, distinct
from swimlane.model.errors import SwimlaneError
from swimlane.model.names import kernel_family


class TaskPair(Struct, frozen=True):
    """In each side's median run. A side that lacks the task's kernel has null."""

    base: TaskStory | None
    new: TaskStory | None
    is_same_task: bool  # if not, its kernel's number of tasks changed, and the other side has its most critical one
    rank: str | None
    launch: int | None  # where it was found, if there are several


def task_pair(base: Sequence[Placed], new: Sequence[Placed], name: str | int) -> TaskPair:
    """`base` and `new` are one rank's launches. The name is looked up in the base first, from its longest launch on."""
    for own, other in ((base, new), (new, base)):
        for turn, placed in sorted(enumerate(own), key=lambda each: -each[1].schedule.makespan):
            if story := _story(placed.schedule, name):
                twin, is_same = _counterpart(story, placed.schedule, [*other[turn:], *other[:turn]])
                before, after = (story, twin) if own is base else (twin, story)
                return TaskPair(before, after, is_same, placed.rank or None, placed.launch.number if own[1:] else None)
    story = explain_task(base[0].schedule, name)  # it refuses a name that fits nothing
    raise SwimlaneError(f"Task {story.task} ran on no core, so it has no waits. Give a task that has rows.")


def _story(schedule: Schedule, name: str | int) -> TaskStory | None:
    with suppress(SwimlaneError):
        story = explain_task(schedule, name)
        return story if story.rows else None
    return None


def _counterpart(story: TaskStory, own: Schedule, launches: Sequence[Placed]) -> tuple[TaskStory | None, bool]:
    """Ids shift with an edit, and their order does not. So the same task is the one in the same turn of its family."""
    family = kernel_family(story.kernel)
    here = _tasks_of(family, own)
    for other in (placed.schedule for placed in launches):
        there = _tasks_of(family, other)
        if len(there) == len(here):
            twin = there[np.searchsorted(here, own.launch.find_task(story.task))]
            return explain_task(other, other.launch.label(int(twin))), True
        if len(there):
            return explain_task(other, family), False
    return None, False


def _tasks_of(family: str, schedule: Schedule) -> Ints:
    kernels = schedule.launch.kernels
    names = [name for name in kernels.names if kernel_family(name) == family]
    return distinct(schedule.launch.rows.task[kernels.rows_named(names)])
