"""All that a graph file says beyond the pairs: tensors, and its export as a D4 `deps.json`.

Only `swimlane graph` needs it.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Uint64
from swimlane.loaders.decoding.files import read_utf8
from swimlane.loaders.folders.recognition import is_submit_trace
from swimlane.loaders.graph.deps import DepsEdge
from swimlane.loaders.graph.submit_trace import ReplayedLog, replay
from swimlane.model.launch import Launch
from swimlane.model.tables import edge_source_names
from swimlane.model.tensors import EdgeReason, TaskArgument, TensorView

Pair = tuple[int, int]  # the ids of a producer and a consumer

_Object: TypeAlias = dict[str, Any]

_DTYPE_BYTES = {"FLOAT32": 4, "FLOAT16": 2, "INT32": 4, "INT16": 2, "INT8": 1, "UINT8": 1, "BFLOAT16": 2, "INT64": 8}
_DTYPE_BYTES |= {"UINT64": 8, "UINT16": 2, "UINT32": 4}  # in the order of their codes in a submission log
_ARGUMENT_TYPES = ("INPUT", "OUTPUT", "INOUT", "OUTPUT_EXISTING", "NO_DEP", "UNKNOWN")
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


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
        self._document = _as_deps(path)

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
            if (task_id := _parse_task_id(task.task_id)) in ids
        }

    def retaining_pairs(self) -> set[Pair] | None:
        """The edges that keep their producer's buffers alive; None if the file has no flags to tell by."""
        edges = self._read("edges", list[DepsEdge | tuple[Uint64, Uint64]])
        flagged = [(edge, edge.flags) for edge in edges if isinstance(edge, DepsEdge) and edge.flags is not None]
        return {_pair(edge) for edge, flags in flagged if "retain" in flags} if flagged else None

    @cached_property
    def _buffers(self) -> dict[Uint64 | None, _Buffer]:
        return {buffer.tensor_id: buffer for buffer in self._read("tensors", list[_Buffer])}

    def _read(self, key: str, shape: Any) -> Any:
        return self._document.get(key, shape, [])

    def _resolve(self, view: _View) -> TensorView:
        buffer = self._buffers.get(view.tensor_id)
        if buffer and buffer.raw_shapes and view.strides is None:  # D2 has an offset in each dimension
            start, flat_strides = _flat_geometry(buffer.raw_shapes, view.offset or ())
            return TensorView(view.dtype, view.shape, prod(buffer.raw_shapes), start, flat_strides)
        strides = view.strides and tuple(map(_signed, view.strides))
        return TensorView(view.dtype, view.shape, buffer.buffer_numel if buffer else None, view.start_offset, strides)


def _pair(edge: _Edge | DepsEdge) -> Pair:
    return _parse_task_id(edge.pred), _parse_task_id(edge.succ)


def _signed(stride: int) -> int:
    """Strides are signed 32-bit numbers, written unsigned."""
    return stride - 2**32 if 2**31 <= stride < 2**32 else stride


def deps_json(launch: Launch, path: Path | None) -> bytes:
    """The launch's whole graph, with all that `path`, the file it came from, says about it."""
    content = _content(path)
    listed = {(edge["pred"], edge["succ"]) for edge in content["edges"]}
    ends = (map(str, launch.tasks.id[end].tolist()) for end in (launch.edges.pred, launch.edges.succ))
    content["edges"] += [
        {"pred": pred, "succ": succ, "arg": -1, "source": edge_source_names(sources)[0]}
        for pred, succ, sources in zip(*ends, launch.edges.sources.tolist(), strict=True)
        if (pred, succ) not in listed
    ]
    if not launch.graph_is_complete:
        content.setdefault("incomplete", f"from {launch.graph_source}, which misses edges")
    return msgspec.json.encode(content) + b"\n"


def _parse_task_id(task_id: Any) -> int:
    return int(msgspec.convert(task_id, Uint64, strict=False)) % 2**64


def _content(path: Path | None) -> _Object:
    content: _Object = {"tasks": [], "tensors": [], "edges": []}
    if path:
        document = _as_deps(path)
        content |= {key: document.get(key, Any, content.get(key)) for key in document if key != "version"}
    content["tasks"] = [task | {"task_id": str(_parse_task_id(task["task_id"]))} for task in content["tasks"]]
    edges = (
        edge if isinstance(edge, dict) else {"pred": edge[0], "succ": edge[1], "arg": -1, "source": "unspecified"}
        for edge in content["edges"]
    )
    content["edges"] = [edge | {end: str(_parse_task_id(edge[end])) for end in ("pred", "succ")} for edge in edges]
    return content


def _as_deps(path: Path) -> Document:
    """A submission log reads as the `deps.json` that its run would have written."""
    text = msgspec.json.encode(_replayed_content(replay(path))) if is_submit_trace(path) else read_utf8(path)
    return Document(path, text)


def _flat_geometry(buffer_shape: Sequence[int], offsets: Sequence[int]) -> tuple[int, tuple[int, ...]]:
    """The start offset and the strides of a view in a row-major buffer."""
    strides = tuple(prod(buffer_shape[dim + 1 :]) for dim in range(len(buffer_shape)))
    return sum(offset * stride for offset, stride in zip(offsets, strides, strict=False)), strides


def _replayed_content(log: ReplayedLog) -> _Object:
    tensors: dict[str, _Object] = {}
    tasks = [
        {
            "task_id": str(record["task_id"]),
            "scope": "manual" if record["flags"] & 1 else "auto",
            "args": list(_arguments(record, types, tensors)),
        }
        for record, types in zip(log.records, log.types.tolist(), strict=True)
    ]
    edges = []
    for pred, record, argument, source in sorted(
        zip(*(each.tolist() for each in (log.pred, log.record, log.argument, log.source)), strict=True),
        key=lambda edge: edge[1],
    ):
        edge = {
            "pred": str(pred),
            "succ": tasks[record]["task_id"],
            "arg": argument,
            "source": edge_source_names(source)[0],
        }
        if argument >= 0:
            view: Any = tasks[record]["args"][argument]
            edge |= {"tensor_id": view["tensor_id"]} | {
                f"consumer_{key}": view[key] for key in ("dtype", "shape", "start_offset", "strides")
            }
        edges.append(edge)
    return {"tasks": tasks, "tensors": list(tensors.values()), "edges": edges}


def _arguments(record: Any, types: list[int], tensors: dict[str, _Object]) -> Iterator[_Object]:
    """A record's arguments; their buffers are added to `tensors`."""
    for index, tensor in enumerate(record["tensors"][: record["arguments"]]):
        argument = {"idx": index, "type": _ARGUMENT_TYPES[types[index]]}
        if argument["type"] == "OUTPUT":
            yield argument
            continue
        shape, raw_shape, offsets = (
            tensor[name][: tensor["ndims"]].tolist() for name in ("shape", "raw_shape", "offsets")
        )
        buffer_shape = shape if tensor["whole_shape"] else raw_shape
        start, strides = _flat_geometry(buffer_shape, () if tensor["zero_offsets"] else offsets)
        dtype = [*_DTYPE_BYTES, "UNKNOWN"][min(tensor["dtype"], len(_DTYPE_BYTES))]
        numel = int(tensor["size"]) // _DTYPE_BYTES[dtype] if dtype in _DTYPE_BYTES else prod(buffer_shape)
        tensor_id = str(_fnv1a(tensor["addr"].tobytes() + tensor["version"].tobytes()))
        buffer = {
            "buffer_addr": str(tensor["addr"]),
            "version": int(tensor["version"]),
            "dtype": dtype,
            "buffer_numel": str(numel),
        }
        tensors.setdefault(tensor_id, {"tensor_id": tensor_id} | buffer)
        yield argument | {
            "tensor_id": tensor_id,
            "dtype": dtype,
            "shape": shape,
            "start_offset": str(start),
            "strides": strides,
        }


def _fnv1a(data: bytes) -> int:
    digest = _FNV_OFFSET
    for byte in data:
        digest = (digest ^ byte) * _FNV_PRIME % 2**64
    return digest
