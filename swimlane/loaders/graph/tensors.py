"""What a graph file says about tensors: those of each edge and each task, and which edges keep a buffer alive."""

from collections.abc import Collection
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from swimlane.loaders.decoding.fields import Uint64
from swimlane.loaders.graph.choice import is_submit_trace
from swimlane.loaders.graph.deps import DepsEdge, open_deps
from swimlane.loaders.graph.details import parse_task_id
from swimlane.loaders.graph.submit_objects import flat_geometry, replayed_content
from swimlane.loaders.graph.submit_trace import replay
from swimlane.model.tensors import EdgeReason, TaskArgument, TensorView

Pair = tuple[int, int]  # the ids of a producer and a consumer


class _Buffer(Struct):
    tensor_id: Uint64
    buffer_numel: int | None = None
    raw_shapes: tuple[int, ...] | None = None


class _View(Struct, gc=False):
    tensor_id: Uint64 | None = None
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    offset: tuple[int, ...] | None = None
    start_offset: int | None = None
    strides: tuple[int, ...] | None = None


class _Argument(_View, gc=False):
    idx: int | None = None
    type: str = "UNKNOWN"


class _Task(Struct, gc=False):
    task_id: Uint64
    args: list[_Argument] = []


class _Edge(Struct, gc=False):
    pred: Uint64
    succ: Uint64
    source: str = "unspecified"
    tensor_id: Uint64 | None = None
    consumer_dtype: str | None = None
    consumer_shape: tuple[int, ...] | None = None
    consumer_offset: tuple[int, ...] | None = None
    consumer_start_offset: int | None = None
    consumer_strides: tuple[int, ...] | None = None

    @property
    def view(self) -> _View:
        return _View(
            self.tensor_id,
            self.consumer_dtype,
            self.consumer_shape,
            self.consumer_offset,
            self.consumer_start_offset,
            self.consumer_strides,
        )


class TensorFile:
    """A `deps.json` or a `submit_trace.bin`. Each of its lists is read only when it is asked for."""

    def __init__(self, path: Path) -> None:
        self._content = replayed_content(replay(path)) if is_submit_trace(path) else open_deps(path)

    def edge_reasons(self, pairs: Collection[Pair]) -> dict[Pair, list[EdgeReason]]:
        reasons: dict[Pair, list[EdgeReason]] = {}
        for edge in self._read("edges", list[_Edge | tuple[Uint64, Uint64]]):
            if isinstance(edge, _Edge) and (pair := _pair(edge)) in pairs:
                reasons.setdefault(pair, []).append(EdgeReason(edge.source, self._resolve(edge.view)))
        return reasons

    def task_arguments(self, ids: Collection[int]) -> dict[int, list[TaskArgument]]:
        return {
            task_id: [TaskArgument(each.idx or at, each.type, self._resolve(each)) for at, each in enumerate(task.args)]
            for task in self._read("tasks", list[_Task])
            if (task_id := parse_task_id(task.task_id)) in ids
        }

    def retaining_pairs(self) -> set[Pair] | None:
        """The edges that keep their producer's buffers alive; None if the file has no flags to tell by."""
        edges = self._read("edges", list[DepsEdge | tuple[Uint64, Uint64]])
        flagged = [(edge, edge.flags) for edge in edges if isinstance(edge, DepsEdge) and edge.flags is not None]
        return {_pair(edge) for edge, flags in flagged if "retain" in flags} if flagged else None

    @cached_property
    def _buffers(self) -> dict[Uint64 | None, _Buffer]:
        return {buffer.tensor_id: buffer for buffer in self._read("tensors", list[_Buffer])}

    def _read(self, key: str, kind: Any) -> Any:
        if isinstance(self._content, dict):
            return msgspec.convert(self._content[key], kind, strict=False)
        return self._content.get(key, kind, [])

    def _resolve(self, view: _View) -> TensorView:
        buffer = self._buffers.get(view.tensor_id)
        if buffer and buffer.raw_shapes and view.strides is None:  # D2 has an offset in each dimension
            start, flat_strides = flat_geometry(buffer.raw_shapes, view.offset or ())
            return TensorView(view.dtype, view.shape, prod(buffer.raw_shapes), start, flat_strides)
        strides = view.strides and tuple(map(_signed, view.strides))
        return TensorView(view.dtype, view.shape, buffer.buffer_numel if buffer else None, view.start_offset, strides)


def _pair(edge: _Edge | DepsEdge) -> Pair:
    return parse_task_id(edge.pred), parse_task_id(edge.succ)


def _signed(stride: int) -> int:
    """Strides are signed 32-bit numbers, written unsigned."""
    return stride - 2**32 if 2**31 <= stride < 2**32 else stride
