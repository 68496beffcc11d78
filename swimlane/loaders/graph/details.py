"""All that a graph file says, as the objects of a D4 `deps.json`. Only `swimlane graph` needs more than the pairs."""

from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from swimlane.loaders.decoding.fields import Uint64
from swimlane.loaders.graph.choice import is_submit_trace
from swimlane.loaders.graph.deps import open_deps
from swimlane.loaders.graph.submit_trace import ReplayedLog, replay
from swimlane.model.launch import Launch
from swimlane.model.tables import edge_source_names

_Object: TypeAlias = dict[str, Any]

_DTYPE_BYTES = {"FLOAT32": 4, "FLOAT16": 2, "INT32": 4, "INT16": 2, "INT8": 1, "UINT8": 1, "BFLOAT16": 2, "INT64": 8}
_DTYPE_BYTES |= {"UINT64": 8, "UINT16": 2, "UINT32": 4}  # in the order of their codes in a submission log
_ARGUMENT_TYPES = ("INPUT", "OUTPUT", "INOUT", "OUTPUT_EXISTING", "NO_DEP", "UNKNOWN")
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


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


def parse_task_id(task_id: Any) -> int:
    return int(msgspec.convert(task_id, Uint64, strict=False)) % 2**64


def flat_geometry(buffer_shape: Sequence[int], offsets: Sequence[int]) -> tuple[int, tuple[int, ...]]:
    """The start offset and the strides of a view in a row-major buffer."""
    strides = tuple(prod(buffer_shape[dim + 1 :]) for dim in range(len(buffer_shape)))
    return sum(offset * stride for offset, stride in zip(offsets, strides, strict=False)), strides


def _content(path: Path | None) -> _Object:
    if path and is_submit_trace(path):
        return replayed_content(replay(path))
    content: _Object = {"tasks": [], "tensors": [], "edges": []}
    if path:
        document = open_deps(path)
        content |= {key: document.get(key, Any, content.get(key)) for key in document if key != "version"}
    content["tasks"] = [task | {"task_id": str(parse_task_id(task["task_id"]))} for task in content["tasks"]]
    edges = (
        edge if isinstance(edge, dict) else {"pred": edge[0], "succ": edge[1], "arg": -1, "source": "unspecified"}
        for edge in content["edges"]
    )
    content["edges"] = [edge | {end: str(parse_task_id(edge[end])) for end in ("pred", "succ")} for edge in edges]
    return content


def replayed_content(log: ReplayedLog) -> _Object:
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
        start, strides = flat_geometry(buffer_shape, () if tensor["zero_offsets"] else offsets)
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
