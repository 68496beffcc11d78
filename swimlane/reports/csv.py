"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence

from swimlane.reports.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([escape_formula(cell) for cell in row] for row in (header, *rows))
    return text.getvalue().encode()


def escape_formula(cell: object) -> object:
    """Control characters are spelled out, and a leading apostrophe tells spreadsheets that the cell is no formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
