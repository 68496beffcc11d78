"""JSON text from whole columns: orjson encodes a column in one call, and one join interleaves the columns."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from swimlane.model.columns import Ints, Mask

# The same bytes for every record, or a piece for each.
Column: TypeAlias = bytes | list[bytes]
Pieces: TypeAlias = NDArray[np.object_]


def numbers(values: NDArray[Any]) -> list[bytes]:
    if not len(values):
        return []
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


def microseconds(ns: Ints) -> list[bytes]:
    """Below 2^52 ns, the shortest text of the quotient is its exact three decimals."""
    return numbers(ns / 1000)


def strings(texts: Sequence[str]) -> Pieces:
    """Quoted, as raw UTF-8. Indenting puts each on its own line, and no JSON string holds a raw line break."""
    return pieces(orjson.dumps(texts, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ") if texts else [])


def pieces(items: Sequence[bytes]) -> Pieces:
    return np.fromiter(items, object, len(items))


def gather(table: Pieces, codes: Ints) -> list[bytes]:
    gathered: list[bytes] = table.take(codes).tolist()
    return gathered


def only_where(present: Mask, column: list[bytes]) -> list[bytes]:
    """Spread a column over the records that are present; the others get nothing."""
    spread = np.full(len(present), b"", object)
    spread[present] = pieces(column)
    result: list[bytes] = spread.tolist()
    return result


def records(size: int, *columns: Column) -> bytes:
    """The columns side by side, record after record."""
    flat = [column if isinstance(column, bytes) else b"" for column in columns] * size
    for place, column in enumerate(columns):
        if not isinstance(column, bytes):
            flat[place :: len(columns)] = column
    return b"".join(flat)
