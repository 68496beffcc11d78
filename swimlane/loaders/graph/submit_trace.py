"""`submit_trace.bin`: the log of submissions, replayed into edges by the runtime's own rules."""

from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from swimlane.loaders.content import GraphContent
from swimlane.loaders.decoding.files import SizeLimit, read_bytes
from swimlane.loaders.graph.writer_index import TensorView, WriterIndex
from swimlane.model.columns import MISSING, Ids, Ints, Mask, count, missing
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.tables import EdgeSource

INPUT, OUTPUT, INOUT, OUTPUT_EXISTING, NO_DEP = range(5)
LOST = MISSING
MAX_EDGES = 20_000_000  # overlaps can grow with the square of the file, and must not take all memory
_SLOTS, _DIMS = 16, 5

_Records: TypeAlias = NDArray[Any]


def _layout(itemsize: int, **fields: tuple[int, Any]) -> np.dtype[Any]:
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": itemsize})


TENSOR = _layout(
    128,
    addr=(0, "<u8"),
    size=(8, "<u8"),
    owner=(16, "<u8"),
    version=(32, "<i4"),
    ndims=(36, "<u4"),
    dtype=(40, "u1"),
    zero_offsets=(41, "u1"),
    whole_shape=(42, "u1"),
    manual_dep=(43, "u1"),
    shape=(44, ("<u4", _DIMS)),
    raw_shape=(64, ("<u4", _DIMS)),
    offsets=(84, ("<u4", _DIMS)),
)
RECORD = _layout(
    2240,
    task_id=(0, "<u8"),
    flags=(8, "<u4"),
    arguments=(12, "<u2"),
    dependencies=(14, "<u2"),
    explicit=(16, ("<u8", _SLOTS)),
    types=(144, ("u1", _SLOTS)),
    tensors=(192, (TENSOR, _SLOTS)),
)


class ReplayedLog(Struct, frozen=True, eq=False):
    """One entry for each reason for an edge: the consumer's record, and its argument unless the edge is explicit."""

    records: _Records
    types: Ints  # of each record's arguments
    pred: Ids
    record: Ints
    argument: Ints
    source: Ints
    lost_types: int


def read_submit_trace(path: Path, limit: SizeLimit | None = None) -> GraphContent:
    replayed = replay(path, limit)
    ids = replayed.records["task_id"].astype(np.uint64)
    message = (
        f"The argument types in {path.name} are damaged, as the runtime wrote them. Explicit and creator edges are "
        "exact, but overlap edges may be missing, even with the rows' fanout. Capture a deps.json for the whole graph."
    )
    return GraphContent(
        source="submit_trace",
        path=path,
        pred=replayed.pred,
        succ=ids[replayed.record],
        edge_sources=replayed.source,
        orders=np.ones(len(replayed.pred), np.bool_),
        is_complete=not replayed.lost_types,
        listed=ids,
        early_dispatch=missing(len(ids)),
        findings=make_finding(FindingKind.DAMAGED_ARGUMENT_TYPES, message, replayed.lost_types),
    ).without_kernels()


def replay(path: Path, limit: SizeLimit | None = None) -> ReplayedLog:
    records, used, blank = _read(path, limit)
    types = _argument_types(records["types"].astype(np.int64), used, blank)
    _refuse(path, (used & (types > NO_DEP)).any(axis=1), "an argument type is not 0 to 4")
    tracked = used & (types != OUTPUT) & (records["flags"] & 1 == 0)[:, None]
    tensors = records["tensors"]
    explicit = np.nonzero(np.arange(_SLOTS) < records["dependencies"][:, None])
    owned = np.nonzero(tracked & (tensors["owner"] != NO_TASK))
    overlapping = tracked & (tensors["manual_dep"] == 0) & (types != NO_DEP)
    writer, reader, argument = _overlaps(path, tensors, types, overlapping)
    sources = (EdgeSource.EXPLICIT, EdgeSource.CREATOR, EdgeSource.TENSORMAP)
    return ReplayedLog(
        records=records,
        types=types,
        pred=np.concatenate([records["explicit"][explicit], tensors["owner"][owned], records["task_id"][writer]]),
        record=np.concatenate([explicit[0], owned[0], reader]),
        argument=np.concatenate([missing(len(explicit[0])), owned[1], argument]),
        source=np.repeat(np.array(sources, np.int64), [len(explicit[0]), len(owned[0]), len(reader)]),
        lost_types=count(overlapping & (types == LOST)),
    )


def _read(path: Path, limit: SizeLimit | None) -> tuple[_Records, Mask, Mask]:
    """The records, which of their argument slots are used, and which hold only zeros."""
    data = read_bytes(path, limit)
    whole, rest = divmod(len(data), RECORD.itemsize)
    if rest or not whole:
        raise SwimlaneError(
            f"{path}: truncated at byte {len(data):,}, or not a submission log: it holds {whole:,} records of "
            f"{RECORD.itemsize:,} bytes and {rest:,} bytes more. Copy it again, or give a deps.json."
        )
    records = np.frombuffer(data, RECORD)
    _refuse(path, (records["task_id"] >> 34 > 0) | (records["flags"] > 1), "the task id or the flags are impossible")
    _refuse(path, np.maximum(records["arguments"], records["dependencies"]) > _SLOTS, f"a count exceeds {_SLOTS}")
    used = np.arange(_SLOTS) < records["arguments"][:, None]
    _refuse(path, (used & (records["tensors"]["ndims"] > _DIMS)).any(axis=1), f"a tensor has over {_DIMS} dimensions")
    words = np.frombuffer(data, np.uint64).reshape(whole, -1)[:, -_SLOTS * TENSOR.itemsize // 8 :]
    return records, used, np.asarray(~words.reshape(whole, _SLOTS, -1).any(axis=2))


def _refuse(path: Path, bad: Any, problem: str) -> None:
    if bad.any():
        at = int(bad.argmax())
        raise SwimlaneError(
            f"{path}: record {at} (byte {at * RECORD.itemsize:,}): {problem}. "
            "The file is damaged or is no submission log; copy it again, or give a deps.json."
        )


def _argument_types(stored: Ints, used: Mask, blank: Mask) -> Ints:
    """The runtime meant to store a byte for each type, but stored the first bytes of an array of 32-bit types."""
    slot = np.arange(_SLOTS)
    if (used & (stored != 0) & (slot % 4 != 0)).any():
        return np.where(blank, OUTPUT, stored)
    survives = 4 * slot < used.sum(axis=1)[:, None]
    return np.where(blank, OUTPUT, np.where(survives, stored[:, 4 * slot % _SLOTS], LOST))


def _overlaps(path: Path, tensors: _Records, types: Ints, tracked: Mask) -> tuple[Ints, Ints, Ints]:
    """(writing record, reading record, its argument) for each hit.

    An argument whose type is lost may have been INOUT, so it retires the writers that it covers;
    it may also have looked nothing up, so it gives no edge. That way no edge is invented.
    """
    record_of, argument_of = np.nonzero(tracked)
    arguments = tensors[record_of, argument_of]
    zero = arguments["zero_offsets"] != 0
    begins = np.where(zero[:, None], 0, arguments["offsets"])
    columns = (arguments["version"], arguments["ndims"], zero, begins, arguments["shape"])
    views = map(TensorView, *(column.tolist() for column in columns))
    entries = zip(record_of.tolist(), types[tracked].tolist(), arguments["addr"].tolist(), views, strict=True)

    buffers: defaultdict[int, WriterIndex] = defaultdict(WriterIndex)
    writers: list[int] = []
    readers: list[int] = []
    pending: list[tuple[int, int, int, TensorView]] = []
    for entry, (record, kind, address, view) in enumerate(entries):
        if pending and pending[0][0] != record:  # a task's writes count only after all its arguments
            for _, writer, written_address, written in pending:
                buffers[written_address].add(writer, written)
            pending.clear()
        if kind != OUTPUT_EXISTING and address in buffers:
            for writer, overlap in buffers[address].overlapping(view):
                if kind != LOST:
                    writers.append(writer)
                    readers.append(entry)
                if kind != INPUT and overlap == "covered":
                    buffers[address].remove(writer)
            if len(writers) > MAX_EDGES:
                raise SwimlaneError(
                    f"{path}: record {record}: over the limit of {MAX_EDGES:,} edges. Capture a shorter run."
                )
        if kind in (INOUT, OUTPUT_EXISTING):
            pending.append((record, entry, address, view))
    return record_of[writers], record_of[readers], argument_of[readers]
