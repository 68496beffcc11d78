"""Column types, and the grouping and sorting that every layer does on them.

Times, counts and indices are never negative, so one value, `MISSING`, marks a gap in any of them.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Ids: TypeAlias = NDArray[np.uint64]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]

MISSING: Final = -1
_LARGEST: Final = np.iinfo(np.int64).max

_WORTH_PACKING = 1000  # entries; fewer are sorted in less time than packing takes
_WORD_BITS = 64

_Integer = TypeVar("_Integer", np.int64, np.uint64)
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def missing(size: int) -> Ints:
    return np.full(size, MISSING, np.int64)


def count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def marked(size: int, *indices: Ints) -> Mask:
    """A mask that is set at the given indices; `MISSING` marks nothing."""
    mask = np.zeros(size + 1, np.bool_)
    for index in indices:
        mask[index] = True
    return mask[:size]


def pick(values: Ints, index: Ints) -> Ints:
    """`values[index]`, with `MISSING` where the index is."""
    if not len(values):
        return missing(len(index))
    picked = values[index]
    picked[index < 0] = MISSING
    return picked


def fill_missing(preferred: Ints, fallback: Ints | int) -> Ints:
    return np.where(preferred >= 0, preferred, fallback)


def elapsed(start: Ints, end: Ints) -> Ints:
    """`end - start` where both are known and in order."""
    return np.where((start >= 0) & (end >= start), end - start, MISSING)


def run_starts(*keys: NDArray[Any]) -> Mask:
    """True for each entry that differs from the one before it in any key."""
    starts = np.zeros(len(keys[0]), np.bool_)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def place_in_run(starts: Mask) -> Ints:
    """0, 1, 2, ... counted from the start of each run."""
    place = np.arange(len(starts))
    first = place * starts
    place -= np.maximum.accumulate(first, out=first)
    return place


def distinct(values: NDArray[_Integer]) -> NDArray[_Integer]:
    """The sorted distinct values. `np.unique` is slower on integers and imports `numpy.ma`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def median(values: NDArray[Any] | Sequence[float]) -> float:
    """`np.median` takes five times as long on a launch's column, and imports `numpy.ma`, which takes 10 ms."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def factorize(*keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Number the distinct key combinations in sorted order: (an entry with each number, each entry's number)."""
    order = order_by(*keys)
    starts = run_starts(*(key[order] for key in keys))
    codes = np.empty(len(order), np.int64)
    codes[order] = np.cumsum(starts) - 1
    return order[starts], codes


def lookup(sorted_keys: NDArray[_Integer], values: NDArray[_Integer]) -> Ints:
    """The index of each value among `sorted_keys`, or `MISSING`."""
    if not len(sorted_keys):
        return missing(len(values))
    index = np.minimum(np.searchsorted(sorted_keys, values), len(sorted_keys) - 1)
    return np.where(sorted_keys[index] == values, index, MISSING)


def order_by(*keys: NDArray[Any]) -> Ints:
    """A stable sort order, most significant key first.

    NumPy sorts values faster than it finds their order: 7 ms against 85 for 700,000 random ones. So each entry's place
    goes into the low bits of a word, below as much of the keys as fits. Several words are sorted from the last one on.
    """
    size = len(keys[0])
    if size < _WORTH_PACKING:
        return np.asarray(np.lexsort(keys[::-1]))
    place_bits = size.bit_length()
    order = None
    for word in reversed(_packed(keys, _WORD_BITS - place_bits)):
        order = _order_of(word, place_bits) if order is None else order[_order_of(word[order], place_bits)]
    return np.arange(size) if order is None else order


def with_ties_broken(order: Ints, starts: Mask, keys: Sequence[NDArray[Any]]) -> Ints:
    """`order`, with each of its runs sorted by further keys. Where ties are few, that spares sorting all by them."""
    tied = np.flatnonzero(~(starts & np.roll(starts, -1)))
    members = order[tied]
    order[tied] = members[order_by(np.cumsum(starts[tied]), *(key[members] for key in keys))]
    return order


def _order_of(word: Ids, place_bits: int) -> Ints:
    """This uses the column up."""
    word <<= np.uint64(place_bits)
    word |= np.arange(len(word), dtype=np.uint64)
    word.sort()
    word &= np.uint64(2**place_bits - 1)
    return word.view(np.int64)


def _packed(keys: Sequence[NDArray[Any]], width: int) -> list[Ids]:
    """New columns of at most `width` bits, which sort as the keys do."""
    words: list[Ids] = []
    room = 0
    for key in keys:
        low = key.min()
        bits = (int(key.max()) - int(low)).bit_length()
        if not bits:
            continue
        offsets = np.subtract(key, low, dtype=np.uint64, casting="unsafe")
        if bits <= room:
            words[-1] <<= np.uint64(bits)
            words[-1] |= offsets
            room -= bits
        elif bits <= width:
            words.append(offsets)
            room = width - bits
        else:
            words += [offsets >> np.uint64(width), offsets & np.uint64(2**width - 1)]
            room = 0
    return words


def sum_by(group: Ints, values: Ints, size: int) -> Ints:
    sums = np.zeros(size, np.int64)
    np.add.at(sums, group, values)
    return sums


def max_by(group: Ints, values: Ints, size: int) -> Ints:
    """Each group's largest known value."""
    largest = missing(size)
    np.maximum.at(largest, group, values)
    return largest


def min_by(group: Ints, values: Ints, size: int) -> Ints:
    """Each group's smallest known value."""
    smallest = np.full(size, _LARGEST)
    np.minimum.at(smallest, group, fill_missing(values, _LARGEST))
    return np.where(smallest == _LARGEST, MISSING, smallest)


def argmax_by(group: Ints, values: Ints, size: int) -> Ints:
    """The entry with each group's largest known value; the last of equals."""
    hits = np.flatnonzero((values >= 0) & (values == max_by(group, values, size)[group]))
    return max_by(group[hits], hits, size)


def argmin_by(group: Ints, values: Ints, size: int) -> Ints:
    """The entry with each group's smallest known value; the first of equals."""
    hits = np.flatnonzero((values >= 0) & (values == min_by(group, values, size)[group]))
    return min_by(group[hits], hits, size)


def max_before(starts: Mask, values: Ints) -> Ints:
    """The largest earlier value in each entry's run; `MISSING` for a run's first entry."""
    if not len(values):
        return values
    lift = np.cumsum(starts, dtype=np.int64)
    stride = int(values.max()) + 1
    if stride * (int(lift[-1]) + 1) > _LARGEST:
        sample, ranks = factorize(values)
        return pick(values[sample], max_before(starts, ranks))
    # Lifting each run above the one before lets a single accumulation restart at every run.
    lift *= stride
    before = np.empty_like(lift)
    np.maximum.accumulate(values[:-1] + lift[:-1], out=before[1:])
    before -= lift
    before[starts] = MISSING
    return before


def search_in_groups(group: Ints, values: Ints, asked_group: Ints, asked: Ints) -> Ints:
    """`np.searchsorted` among entries that are sorted by group, then by value. Anything may be `MISSING`."""
    stride = int(max(values.max(initial=0), asked.max(initial=0))) + 2
    if stride * (int(max(group.max(initial=0), asked_group.max(initial=0))) + 1) > _LARGEST:
        _, ranks = factorize(np.concatenate([values, asked]))
        return search_in_groups(group, ranks[: len(values)], asked_group, ranks[len(values) :])
    return np.searchsorted(group * stride + values, asked_group * stride + asked)


def count_distinct_by(group: Ints, values: Ints, size: int) -> Ints:
    """How many different values each group has."""
    sample, _ = factorize(group, values)
    return np.bincount(group[sample], minlength=size)


def turns(*keys: NDArray[Any], by: Ints | None = None) -> Ints:
    """0, 1, 2, ... among the entries with the same keys: in the order of `by`, or else as they come."""
    order = order_by(*keys) if by is None else order_by(*keys, by)
    turn = np.empty(len(order), np.int64)
    turn[order] = place_in_run(run_starts(*(key[order] for key in keys)))
    return turn


def match(wanted: Sequence[NDArray[Any]], among: Sequence[NDArray[Any]]) -> Ints:
    """A join on several keys: for each entry of `wanted`, the last of `among` that equals it in all, or `MISSING`."""
    size = len(among[0])
    sample, key = factorize(*map(np.concatenate, zip(among, wanted, strict=True)))
    return max_by(key[:size], np.arange(size), len(sample))[key[size:]]


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """For objects that are no column. Groups and their items keep the order in which they come."""
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def split_by(group: Ints, size: int) -> list[Ints]:
    """The entries of each group, in their order. Entries of group `MISSING` are left out."""
    order = order_by(group)
    return np.split(order, np.searchsorted(group[order], np.arange(size)))[1:]


def expand_ranges(first: Ints, lengths: Ints) -> Ints:
    """The concatenation of `arange(first[i], first[i] + lengths[i])`."""
    before = np.cumsum(lengths) - lengths
    indices: Ints = np.repeat(first - before, lengths) + np.arange(int(lengths.sum()))
    return indices
