"""The tables of a launch: equally long NumPy columns, with times in integer nanoseconds.

`task_id` and `epoch` are what the file says; `task` is the index into the launch's `Tasks`.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum, IntFlag
from typing import Any, ClassVar, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from swimlane.model.columns import MISSING, Ids, Ints, Mask, fill_missing, marked
from swimlane.model.ids import NO_TASK

CORE_TYPES = ("aic", "aiv")
AIC, AIV = 0, 1
QUEUE_TYPES = ("aic", "aiv", "mix")
QUEUE_FIELDS = ("shared_at_start", "shared_at_end", "local_at_start", "local_at_end")

_T = TypeVar("_T", bound="Table")


def _absent(size: int, name: str) -> Any:
    """A column that takes no memory, for a field that a file does not have."""
    if name == "kind_names":
        return ()
    shape = (size, len(QUEUE_TYPES)) if name in QUEUE_FIELDS else (size,)
    return np.broadcast_to(NO_TASK if name == "task_id" else np.int64(MISSING), shape)


class Table(Struct, frozen=True, eq=False, kw_only=True):
    STAMPS: ClassVar[tuple[str, ...]] = ()  # the columns that hold instants

    def __len__(self) -> int:
        return len(getattr(self, self.__struct_fields__[0]))

    @classmethod
    def of(cls: type[_T], size: int, **columns: Any) -> _T:
        """A table in which the columns that are not given are missing throughout."""
        return cls(**{name: _absent(size, name) for name in cls.__struct_fields__ if name not in columns}, **columns)

    @classmethod
    def joined(cls: type[_T], tables: Sequence[_T]) -> _T:
        """One after the other. Tables with kinds must have the same `kind_names`, as those of one file do."""

        def joined(columns: list[Any]) -> Any:
            if not isinstance(columns[0], np.ndarray):
                return columns[0]
            filled = [column for column in columns if len(column)]
            if filled and not any(any(column.strides) or column.flat[0] != filled[0].flat[0] for column in filled):
                return np.broadcast_to(filled[0][0], (sum(map(len, filled)), *filled[0].shape[1:]))
            return np.concatenate(columns)

        return cls(**{name: joined([getattr(each, name) for each in tables]) for name in cls.__struct_fields__})

    def take(self: _T, which: Ints | Mask) -> _T:
        index = np.flatnonzero(which) if which.dtype == np.bool_ else which

        def taken(column: Any) -> Any:
            if not isinstance(column, np.ndarray):
                return column
            if len(column) and not column.strides[0]:
                return np.broadcast_to(column[0], (len(index), *column.shape[1:]))
            return column.take(index, axis=0)

        return type(self)(**{name: taken(column) for name, column in asdict(self).items()})

    def with_stamps(self: _T, move: Callable[[Ints], Ints]) -> _T:
        """The table on another clock. `move` is applied to each column of instants, missing ones included."""

        def moved(column: Ints) -> Ints:
            return move(column) if column.strides[0] else np.broadcast_to(move(column[:1]), column.shape)

        return replace(self, **{name: moved(getattr(self, name)) for name in self.STAMPS})


class Rows(Table, frozen=True, eq=False, kw_only=True):
    """One dispatch to one core each."""

    STAMPS = ("dispatch", "receive", "start", "end", "finish")

    start: Ints
    end: Ints
    dispatch: Ints
    receive: Ints
    finish: Ints
    core_id: Ints
    core_type: Ints
    func_id: Ints
    task_id: Ids
    task: Ints
    epoch: Ints
    counted: Ints  # its line in the launch's `Counters`

    @property
    def has_scheduler_timing(self) -> Mask:
        return (self.dispatch >= 0) & (self.finish >= self.dispatch)

    @property
    def sent(self) -> Ints:
        """When each row went to its core, by the earliest stamp that it has."""
        return fill_missing(self.dispatch, fill_missing(self.receive, self.start))

    @property
    def scheduler_bar(self) -> tuple[Ints, Ints]:
        """From dispatch to finish. Where one of the two is lost, the kernel's start or end stands in for it."""
        start = np.where(self.dispatch >= 0, self.dispatch, self.start)
        end = np.where(self.finish >= 0, self.finish, self.end)
        has_bar = ((self.dispatch >= 0) | (self.finish >= 0)) & (start <= end)
        return np.where(has_bar, start, MISSING), end


class Intervals(Table, frozen=True, eq=False, kw_only=True):
    """Named stretches of a thread's time."""

    STAMPS = ("start", "end")

    start: Ints
    end: Ints
    thread: Ints
    kind: Ints
    kind_names: tuple[str, ...]
    task_id: Ids
    task: Ints
    epoch: Ints

    def is_kind(self, *names: str) -> Mask:
        codes = np.array([code for code, name in enumerate(self.kind_names) if name in names], np.int64)
        return marked(len(self.kind_names), codes)[self.kind]


class Phases(Intervals, frozen=True, eq=False, kw_only=True):
    """What the scheduler threads did. The four queue columns have one entry for each of `QUEUE_TYPES`."""

    loop_iter: Ints
    tasks_processed: Ints
    pop_hit: Ints
    pop_miss: Ints
    shared_at_start: Ints
    shared_at_end: Ints
    local_at_start: Ints
    local_at_end: Ints


class Steps(Intervals, frozen=True, eq=False, kw_only=True):
    """What the orchestrator did to submit each task."""

    submit_idx: Ints


class Uploads(Intervals, frozen=True, eq=False, kw_only=True):
    """Copies from the host to the device."""

    size_bytes: Ints


class TaskKind(IntEnum):
    PLAIN = 0
    MIX = 1
    SPMD = 2
    SPMD_MIX = 3
    DUMMY = 4
    PREDICATED_OFF = 5
    ALLOC = 6
    GRAPH = 7
    UNTIMED = 8  # it has no row, and the capture does not say why


TASK_KIND_NAMES = tuple(kind.name.lower() for kind in TaskKind)


class Tasks(Table, frozen=True, eq=False, kw_only=True):
    """Every task that the launch or its graph mentions, sorted by id."""

    id: Ids
    kind: Ints
    listed_at: Ints  # its place in the order of submission, if the graph lists it
    kernel_ids: Ints  # the aic, aiv0 and aiv1 slots
    has_kernel_ids: Mask
    block_num: Ints
    early_dispatch: Ints  # 1 if it lets its consumers be staged on cores before it ends, 0 if not
    parent: Ints  # the outer task, for a node of a recorded sub-graph


class EdgeSource(IntFlag):
    """Stored traces hold these values."""

    EXPLICIT = 1
    CREATOR = 2
    TENSORMAP = 4
    FANOUT = 8
    UNSPECIFIED = 16


def edge_source_names(sources: int) -> list[str]:
    return [name.lower() for name, flag in EdgeSource.__members__.items() if sources & flag]


class Edges(Table, frozen=True, eq=False, kw_only=True):
    """Distinct dependencies between task indices, sorted by producer, then consumer."""

    pred: Ints
    succ: Ints
    sources: Ints  # `EdgeSource` bits
    orders: Mask  # False for an edge that only keeps a buffer alive
