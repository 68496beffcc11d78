"""The launches of one file as one launch, so that a column operation pays its fixed cost once and not for each.

With 330 launches of one layer, that halves the time of `convert`.

The tables lie one after the other, and each launch keeps tasks of its own, so no edge leads from one to another.
Whatever follows from a row, its task and that task's edges therefore comes out as it does for each launch alone.
Anything else, such as the start of the run or the row before on a core, must go by the launch's `Segments`.
"""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import asdict, replace

from swimlane.model.launch import Launch
from swimlane.model.segments import Segments
from swimlane.model.tables import Table

_Table = TypeVar("_Table", bound=Table)


class _StackedLaunch(Launch, frozen=True, eq=False, dict=True, kw_only=True):
    """Its `number`, `epoch`, `graph_is_complete` and `host_call` are only those of the first."""

    launches: Sequence[Launch]

    @property
    def parts(self) -> Sequence[Launch]:
        return self.launches


def stacked(launches: Sequence[Launch]) -> Launch:
    tasks = Segments(len(launch.tasks) for launch in launches)

    def joined(tables: list[_Table], *task_columns: str) -> _Table:
        whole = type(tables[0]).joined(tables)
        first_task = Segments(map(len, tables)).spread(tasks.bounds[:-1])
        own = {name: getattr(whole, name) for name in task_columns}
        return replace(whole, **{name: task + first_task * (task >= 0) for name, task in own.items()})

    return replace(
        _StackedLaunch(**asdict(launches[0]), launches=launches),
        rows=joined([launch.rows for launch in launches], "task"),
        damaged_rows=joined([launch.damaged_rows for launch in launches], "task"),
        phases=joined([launch.phases for launch in launches], "task"),
        steps=joined([launch.steps for launch in launches], "task"),
        uploads=joined([launch.uploads for launch in launches]),
        lifecycle=joined([launch.lifecycle for launch in launches]),
        tasks=joined([launch.tasks for launch in launches], "parent"),
        edges=joined([launch.edges for launch in launches], "pred", "succ"),
    )
