"""Protobuf's wire format for many messages at once. Protobuf's own encoder needs a Python call for each field.

A `Column` is some fields of n messages, as a list of pieces that lie side by side in each message. Varints are padded
to the width of the largest in their column, which the format allows and Perfetto's own writer does too. So most pieces
have one width in all messages, and a run of such pieces is copied to its place in one step.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import TypeAlias, cast

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from swimlane.model.columns import Ints, Mask, order_by, run_starts

_VARINT, _FIXED64, _LENGTH = 0, 1, 2
_WORD = 8

Bytes: TypeAlias = NDArray[np.uint8]
Cells: TypeAlias = NDArray[np.void]  # equally many bytes for each message


class Ragged(Struct, frozen=True, eq=False):
    """Any number of bytes for each message, back to back."""

    data: Bytes
    sizes: Ints


# Plain `bytes` are the same in every message.
Column: TypeAlias = list[bytes | Cells | Ragged]


def varint(field: int, values: Ints | int) -> Column:
    """For values from 0 to below 2^56."""
    return [_tag(field, _VARINT), _varint(values)]


def double(field: int, values: NDArray[np.float64]) -> Column:
    return [_tag(field, _FIXED64), _low_bytes(values.astype("<f8", copy=False), _WORD)]


def message(field: int, *columns: Column) -> Column:
    pieces = [piece for column in columns for piece in column]
    return [_tag(field, _LENGTH), _varint(_size_of(pieces)), *pieces]


def strings(field: int, texts: list[str]) -> Column:
    joined = "".join(texts)
    lengths = np.fromiter(map(len, texts if joined.isascii() else map(str.encode, texts)), np.int64, len(texts))
    return message(field, [Ragged(np.frombuffer(joined.encode(), np.uint8), lengths)])


def constant_bytes(field: int, data: bytes) -> Column:
    return message(field, [data])


def repeated_fixed64(field: int, counts: Ints, values: Ints) -> Column:
    """Each message takes the next `counts[i]` values. They are not packed: Perfetto would ignore them in silence."""
    if not len(values):
        return []
    entries = _side_by_side(len(values), [_tag(field, _FIXED64), _low_bytes(values.astype("<i8", copy=False), _WORD)])
    return [Ragged(entries.view(np.uint8), counts * entries.itemsize)]


def only_where(present: Mask, column: Column) -> Column:
    """Spread a column over the messages that are present; the others do not have the field."""
    index = np.flatnonzero(present)
    if len(index) == len(present):
        return column
    if not len(index):
        return []
    encoded = encode(len(index), column)
    sizes = np.zeros(len(present), np.int64)
    sizes[index] = encoded.sizes
    return [Ragged(encoded.data, sizes)]


def encode_one(column: Column) -> bytes:
    """A message whose fields are all constants."""
    return b"".join(cast(list[bytes], column))


def encode(count: int, column: Column) -> Ragged:
    """`count` messages, back to back."""
    if any(isinstance(piece, Ragged) for piece in column):
        return interleave(count, [(np.arange(count), column)])
    cells = _side_by_side(count, column)
    return Ragged(cells.view(np.uint8), np.full(count, cells.itemsize))


def interleave(count: int, placed: list[tuple[Ints, Column]]) -> Ragged:
    """`count` messages of several kinds. Each column comes with the places that its messages take among them."""
    sizes = np.zeros(count, np.int64)
    for places, column in placed:
        sizes[places] = _size_of(column)
    offsets = np.cumsum(sizes) - sizes
    data = np.empty(int(sizes.sum()), np.uint8)
    for places, column in placed:
        at = offsets[places]
        for piece in _with_runs_joined(len(places), column):
            if isinstance(piece, Ragged):
                _copy_ragged(piece, data, at)
                at += piece.sizes
            else:
                _cell_at_every_offset(data, piece.itemsize)[at] = piece
                at += piece.itemsize
    return Ragged(data, sizes)


def _size_of(column: Column) -> Ints | int:
    fixed = sum(_width(piece) for piece in column if not isinstance(piece, Ragged))
    return sum((piece.sizes for piece in column if isinstance(piece, Ragged)), fixed)


def _width(piece: bytes | Cells) -> int:
    return len(piece) if isinstance(piece, bytes) else piece.itemsize


def _with_runs_joined(count: int, column: Column) -> Iterator[Cells | Ragged]:
    for is_ragged, run in groupby(column, lambda piece: isinstance(piece, Ragged)):
        if is_ragged:
            yield from (piece for piece in run if isinstance(piece, Ragged))
        else:
            yield _side_by_side(count, list(run))


def _side_by_side(count: int, column: Column) -> Cells:
    """Join pieces of fixed width: every message starts as a copy of the constant bytes, with gaps for the others."""
    template = bytearray()
    gaps: dict[int, Cells] = {}
    for piece in column:
        if isinstance(piece, np.ndarray):
            gaps[len(template)] = piece
            template += bytes(piece.itemsize)
        elif isinstance(piece, bytes):
            template += piece
    joined: Cells = np.repeat(np.frombuffer(template, f"V{len(template)}"), count)
    for offset, cells in gaps.items():
        joined.getfield(cells.dtype, offset)[:] = cells
    return joined


def _copy_ragged(piece: Ragged, data: Bytes, at: Ints) -> None:
    """All entries of one size are copied together. There are few sizes, since n different ones take n^2 / 2 bytes."""
    first = np.cumsum(piece.sizes) - piece.sizes
    by_size = order_by(piece.sizes)
    bounds = [*np.flatnonzero(run_starts(piece.sizes[by_size])).tolist(), len(by_size)]
    for low, high in pairwise(bounds):
        entries = by_size[low:high]
        if size := int(piece.sizes[entries[0]]):
            _cell_at_every_offset(data, size)[at[entries]] = _cell_at_every_offset(piece.data, size)[first[entries]]


def _cell_at_every_offset(data: Bytes, width: int) -> Cells:
    """A view whose entry `i` is the bytes from `i` to `i + width`."""
    return np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))


def _low_bytes(words: NDArray[np.int64] | NDArray[np.float64], width: int) -> Cells:
    """The first bytes of each little-endian word."""
    return np.ndarray(len(words), f"V{width}", np.ascontiguousarray(words), strides=(_WORD,))


def _tag(field: int, wire_type: int) -> bytes:
    return _one_varint(field << 3 | wire_type)


def _one_varint(value: int) -> bytes:
    """Seven bits to a byte, the lowest first. The top bit says that more follow."""
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _one_varint(value >> 7)


def _varint(values: Ints | int) -> bytes | Cells:
    if isinstance(values, int):
        return _one_varint(values)
    bits_in_use = int(np.bitwise_or.reduce(values))
    if not 0 <= bits_in_use < 2**56:
        raise OverflowError("a varint column must lie between 0 and 2^56")
    width = len(_one_varint(bits_in_use))
    spread = values.astype("<i8")
    for byte in range(1, width):
        # Adding a number's upper bits to it moves them up by one, which frees the top bit of this byte.
        spread += spread & -(1 << 8 * byte - 1)
    spread |= int.from_bytes(b"\x80" * (width - 1), "little")
    return _low_bytes(spread, width)
