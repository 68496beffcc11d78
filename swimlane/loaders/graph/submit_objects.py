"""A replayed submission log as the tasks, tensors and edges that a D4 `deps.json` would list."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, TypeAlias

from swimlane.loaders.graph.submit_trace import ReplayedLog
from swimlane.model.tables import edge_source_names

_Object: TypeAlias = dict[str, Any]

_DTYPE_BYTES = {"FLOAT32": 4, "FLOAT16": 2, "INT32": 4, "INT16": 2, "INT8": 1, "UINT8": 1, "BFLOAT16": 2, "INT64": 8}
_DTYPE_BYTES |= {"UINT64": 8, "UINT16": 2, "UINT32": 4}  # in the order of their codes in a submission log
_ARGUMENT_TYPES = ("INPUT", "OUTPUT", "INOUT", "OUTPUT_EXISTING", "NO_DEP", "UNKNOWN")
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


def flat_geometry(buffer_shape: Sequence[int], offsets: Sequence[int]) -> tuple[int, tuple[int, ...]]:
    """The start offset and the strides of a view in a row-major buffer."""
    strides = tuple(prod(buffer_shape[dim + 1 :]) for dim in range(len(buffer_shape)))
    return sum(offset * stride for offset, stride in zip(offsets, strides, strict=False)), strides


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
