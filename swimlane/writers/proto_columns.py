"""Protobuf's wire format for many messages at once.

A `Column` is one field of n messages. It knows each message's size before anything is written, so that nested
lengths and final offsets are plain sums, and then writes its bytes straight to those offsets.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from swimlane.model.columns import Ids, Ints, Mask, expand_ranges

_VARINT, _FIXED64, _LENGTH = 0, 1, 2
_WORD = 8
# For each count of bytes, the bit that says "more follows" in all but the last.
_CONTINUATION = np.array(
    [0, *(int.from_bytes(b"\x80" * (size - 1), "little") for size in range(1, _WORD + 1))], np.uint64
)

Size: TypeAlias = Ints | int


class Buffer:
    """Zeroed bytes, also seen as a 64-bit word at every offset."""

    def __init__(self, sizes: Ints) -> None:
        size = int(sizes.sum())
        self.shortest = int(sizes.min(initial=_WORD))
        self.bytes = np.zeros(size + _WORD, np.uint8)
        self.words: Ids = np.ndarray(size + 1, "<u8", self.bytes, strides=(1,))


class Word(Struct, frozen=True, eq=False):
    """Up to eight bytes for each message, little-endian, with zeros above `size`. `widest` bounds `size`."""

    value: Any
    size: Size
    widest: int


class Custom(Struct, frozen=True, eq=False):
    """Bytes of any length, and the function that writes them at given offsets."""

    size: Size
    write: Callable[[Buffer, Ints], None]


Column: TypeAlias = list[Word | Custom]


def encoded(data: memoryview) -> Column:
    """Bytes that are ready, for a single message."""

    def write(buffer: Buffer, at: Ints) -> None:
        buffer.bytes[at[0] : at[0] + len(data)] = data

    return [Custom(len(data), write)]


def varint(field: int, values: Size) -> Column:
    """For values from 0 to below 2^56."""
    return [*_tag(field, _VARINT), _varint(values)]


def double(field: int, values: NDArray[np.float64]) -> Column:
    return [*_tag(field, _FIXED64), Word(values.view(np.uint64), _WORD, _WORD)]


def message(field: int, *columns: Column) -> Column:
    parts = [part for column in columns for part in column]
    return [*_tag(field, _LENGTH), _varint(size_of(parts)), *parts]


def strings(field: int, texts: list[str]) -> Column:
    joined = "".join(texts)
    lengths = np.fromiter(map(len, texts if joined.isascii() else map(str.encode, texts)), np.int64, len(texts))

    def write(buffer: Buffer, at: Ints) -> None:
        buffer.bytes[expand_ranges(at, lengths)] = np.frombuffer(joined.encode(), np.uint8)

    return message(field, [Custom(lengths, write)])


def repeated_fixed64(field: int, counts: Ints, values: Ints) -> Column:
    """Each message takes the next `counts[i]` values. They are not packed: Perfetto would ignore them in silence."""
    tag = _tag(field, _FIXED64)
    step = int(size_of(tag)) + _WORD

    def write(buffer: Buffer, at: Ints) -> None:
        places = np.repeat(at - step * (np.cumsum(counts) - counts), counts) + step * np.arange(len(values))
        _write([*tag, Word(values.view(np.uint64), _WORD, _WORD)], buffer, places)

    return [Custom(counts * step, write)]


def only_where(present: Mask, column: Column) -> Column:
    """Spread a column over the messages that are present; the others do not have the field."""
    if present.all():
        return column
    index = np.flatnonzero(present)
    size = np.zeros(len(present), np.int64)
    size[index] = size_of(column)
    return [Custom(size, lambda buffer, at: _write(column, buffer, at[index]))] if len(index) else []


def size_of(column: Column) -> Size:
    fixed = sum(part.size for part in column if isinstance(part.size, int))
    return sum((part.size for part in column if not isinstance(part.size, int)), fixed)


def encode(count: int, *placed: tuple[Ints | slice, Column]) -> memoryview:
    """`count` messages back to back. Each column comes with the places that its messages take among them."""
    sizes = np.zeros(count, np.int64)
    for places, column in placed:
        sizes[places] = size_of(column)
    offsets = np.cumsum(sizes) - sizes
    buffer = Buffer(sizes)
    for places, column in placed:
        _write(column, buffer, offsets[places])
    return buffer.bytes.data[:-_WORD]


def _write(column: Column, buffer: Buffer, at: Ints) -> None:
    for part in _fused(column):
        if isinstance(part, Custom):
            part.write(buffer, at)
        elif buffer.shortest >= _WORD:
            buffer.words[at] |= part.value  # the word's zeros leave the bytes that follow as they are
        else:  # the words of short messages overlap, so each must see those before it
            for byte in range(part.widest):
                np.bitwise_or.at(
                    buffer.bytes, at + byte, np.asarray(part.value >> np.uint64(8 * byte)).astype(np.uint8)
                )
        at = at + part.size


def _fused(column: Column) -> Column:
    """Join neighbours that fit in one word: a shift is far cheaper than a scattered write."""
    fused: Column = []
    for part in column:
        last = fused[-1] if fused else None
        if isinstance(last, Word) and isinstance(part, Word) and last.widest + part.widest <= _WORD:
            shift = np.asarray(last.size * 8, np.int64).view(np.uint64)
            fused[-1] = Word(last.value | part.value << shift, last.size + part.size, last.widest + part.widest)
        else:
            fused.append(part)
    return fused


def _tag(field: int, wire_type: int) -> Column:
    return [_varint(field << 3 | wire_type)]


def _varint(values: Size) -> Word:
    low, high = (
        (values, values) if isinstance(values, int) else (int(values.min(initial=2**56)), int(values.max(initial=0)))
    )
    if low < 0 or high >> 56:
        raise OverflowError("a varint column must lie between 0 and 2^56")
    widest = max(1, (high.bit_length() + 6) // 7)
    if low >= high:
        groups = bytes(high >> 7 * at & 0x7F | 0x80 * (at < widest - 1) for at in range(widest))
        return Word(np.uint64(int.from_bytes(groups, "little")), widest, widest)
    narrowest = max(1, (low.bit_length() + 6) // 7)
    number = np.asarray(values, np.int64)
    size: Size = narrowest
    for at in range(narrowest, widest):
        size = size + (number >> 7 * at > 0)
    spread = number
    for at in range(1, widest):  # each step opens a one-bit gap above the next group of seven
        spread = spread + (spread & -(1 << 8 * at - 1))
    return Word(spread.view(np.uint64) | _CONTINUATION[size], size, widest)
