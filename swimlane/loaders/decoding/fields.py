"""Decoded JSON records to columns."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from swimlane.loaders.decoding.document import Document
from swimlane.model.columns import MISSING, Ids, Ints, distinct
from swimlane.model.findings import FindingKind, make_finding

# A float or a negative number in place of an unsigned 64-bit integer is another tool's doing, and is read too.
Uint64: TypeAlias = int | float
Natural: TypeAlias = Annotated[int, Meta(ge=0, le=2**53)]
NaturalOrNone: TypeAlias = Annotated[int, Meta(ge=MISSING, le=2**53)]

# A stamp that was never written surfaces as 1.8e16 or 3.7e17; this bound also keeps nanoseconds within 63 bits.
_NEVER_WRITTEN_US = 9e15
_EXACT_IN_FLOAT = 2**53
_ROUNDING_SAMPLE = 64  # a tool rounds all large values or none, so a few tell


class Record(Struct, gc=False, forbid_unknown_fields=True, kw_only=True):
    """An object of a records file, in which unknown keys are reported."""


def values(records: Iterable[Any], field: str) -> list[Any]:
    return list(map(attrgetter(field), records))


def integers(records: Sequence[Any], field: str) -> Ints:
    return np.fromiter(map(attrgetter(field), records), np.int64, len(records))


def nanoseconds(microseconds: list[float | None]) -> Ints:
    """`MISSING` for a time that is absent or negative, or was never written."""
    micros = np.array(microseconds, np.float64)
    written = (micros >= 0) & (micros < _NEVER_WRITTEN_US)
    return np.where(written, np.rint(np.where(written, micros, 0) * 1000).astype(np.int64), MISSING)


def triples(items: list[tuple[int, int, int] | None]) -> Ints:
    """Three columns; an absent triple is missing in each."""
    if not any(items):
        return np.broadcast_to(np.int64(MISSING), (len(items), 3))
    absent = (MISSING,) * 3
    flat = chain.from_iterable([item or absent for item in items])
    return np.fromiter(flat, np.int64, 3 * len(items)).reshape(-1, 3)


def categories(names: list[str]) -> tuple[Ints, tuple[str, ...]]:
    """Each name's code, and the sorted distinct names."""
    codes = {name: code for code, name in enumerate(sorted(set(names)))}
    return np.fromiter(map(codes.__getitem__, names), np.int64, len(names)), tuple(codes)


def flatten(lists: Sequence[Sequence[Any]]) -> tuple[list[Any], Ints]:
    """All items, and the position of the list that each came from."""
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    return list(chain.from_iterable(lists)), np.repeat(np.arange(len(lists)), lengths)


def unsigned(document: Document, place: str, numbers: list[Any]) -> Ids:
    """Exact 64-bit values. Negative ones wrap around, and null is all ones."""
    try:
        return np.frombuffer(array("Q", numbers), np.uint64)
    except (TypeError, OverflowError):
        exact = [_unsigned(document, place, number) for number in numbers]
    lossy = [repr(number) for number in numbers if isinstance(number, float) and _EXACT_IN_FLOAT < abs(number) < 2**64]
    _note_rounded(document, place, lossy)
    return np.array(exact, np.uint64)


def plain_table(text: bytes) -> Ids | None:
    """A JSON list of equally long lists of plain unsigned integers, read without an object for each; else None.

    msgspec reads the same, but loading 191,070 rows then takes 1.22 s of this process's CPU time in place of 1.05 s
    (medians of four).
    """
    skeleton = text.translate(None, b"0123456789 \t\r\n")
    width = skeleton.find(b"]") - 1
    if width < 2:
        return None
    empty_row = b"[" + b"," * (width - 1) + b"]"
    row_count = len(skeleton) // (len(empty_row) + 1)
    if skeleton != b"[" + b",".join([empty_row] * row_count) + b"]":
        return None
    table = np.fromstring(text.translate(None, b"[] \t\r\n"), np.uint64, sep=",").reshape(-1, width)
    return None if table.max() == 2**64 - 1 else table  # which may stand for any larger number


def task_ids(document: Document, place: str, numbers: list[Any]) -> Ids:
    ids = unsigned(document, place, numbers)
    check_not_rounded(document, place, ids)
    return ids


def optional_task_ids(document: Document, place: str, records: Sequence[Any]) -> Ids:
    return task_ids(document, place, [2**64 - 1 if id_ is None else id_ for id_ in values(records, "task_id")])


def check_not_rounded(document: Document, place: str, column: Ids) -> None:
    """Report large integers that all look as a float prints them: its own value, or its digits padded with zeros."""
    large = distinct(column[column > np.uint64(_EXACT_IN_FLOAT)])[:_ROUNDING_SAMPLE].tolist()
    large = [number for number in large if number != 2**64 - 1]
    if not large:
        return
    exact = [number for number in large if int(float(number)) == number]
    padded = [number for number in large if _as_float_prints(number) == number]
    # One or two exact values prove nothing: node 0 of a sub-graph has such an id.
    if (len(padded) == len(large) and padded != exact) or len(exact) == len(large) > 2:
        _note_rounded(document, place, [str(number) for number in large])


def _as_float_prints(number: int) -> int:
    digits, _, exponent = repr(float(number)).partition("e")
    whole, _, fraction = digits.partition(".")
    return int(whole + fraction) * int(10 ** (int(exponent) - len(fraction))) if exponent else int(whole)


def _unsigned(document: Document, place: str, number: int | float | None) -> int:
    # 2^64 - 1, which means "none", comes back from a float as 2^64.
    if number is None or (2**64 <= number <= 2**64 + 2048):
        return 2**64 - 1
    if not -(2**63) <= number < 2**64 or number != int(number):
        raise document.error(place, f"{number!s:.40} is not a 64-bit integer")
    return int(number) % 2**64


def _note_rounded(document: Document, place: str, examples: list[str]) -> None:
    message = (
        f"Values of {place} in {document.path.name} were rounded through floats by another tool, "
        "so different ids or times may have become one. Use the file as the runtime wrote it."
    )
    if all(finding.message != message for finding in document.findings):
        document.note(make_finding(FindingKind.ROUNDED_VALUES, message, len(examples), examples))
