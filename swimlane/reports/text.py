"""Plain text, Markdown and CSV, in which users' text stays text.

Importing rich's tables would take longer than converting a usual capture.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from textwrap import wrap

from swimlane.model.values import ABSENT, Command, Option, Time, Value, Words, parts_of
from swimlane.reports.page import Cell, Element, Facts, Heading, Page, Sentences, Table

WIDTH = 110
_NO_BREAK = "\N{NO-BREAK SPACE}"
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$#@!]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Control characters spelled out, so that a name can neither move the cursor nor forge a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def plain(words: Words) -> str:
    return printable(str(words))


def plain_cell(cell: Cell) -> str:
    """A time is bare, since the table or its heading names the unit."""
    if cell is None:
        return ABSENT
    return printable(str(cell.number if isinstance(cell, Time) else cell))


def as_text(page: Page, *, width: int = WIDTH, emphasis: Callable[[str], str] = str) -> str:
    """Sentences and facts are wrapped to `width`; tables never are."""
    parts = []
    for element in page:
        lines = "\n".join(_text_lines(element, width, emphasis))
        parts.append(lines + ("\n" if isinstance(element, Heading) else "\n\n") if lines else "")
    return "".join(parts).rstrip("\n")


def as_markdown(page: Page) -> str:
    return "\n\n".join(filter(None, ("\n".join(_markdown_lines(element)) for element in page)))


def _text_lines(element: Element, width: int, emphasis: Callable[[str], str]) -> Iterator[str]:
    def wrapped(first: str, text: Words) -> list[str]:
        indent = " " * len(first)
        lines = wrap(
            "".join(map(_unbroken, parts_of(text))),
            max(width, len(first) + 30),
            initial_indent=first,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [line.replace(_NO_BREAK, " ") for line in lines]

    match element:
        case Heading(text):
            yield emphasis(plain(text))
        case Sentences(lines, bulleted):
            for line in lines:
                yield from wrapped("  - " if bulleted else "  ", line)
        case Facts(pairs):
            indent = max((len(plain(label)) for label, _ in pairs), default=0)
            for label, value in pairs:
                yield from wrapped(f"  {plain(label):<{indent}}  ", value)
        case Table(_, rows, text_columns) if rows:
            cells = [list(map(plain_cell, row)) for row in (element.titles, *rows)]
            widths = [max(map(_cell_width, column)) for column in zip(*cells, strict=True)]
            for row in cells:
                padding = [" " * (room - _cell_width(cell)) for cell, room in zip(row, widths, strict=True)]
                padded = (
                    cell + pad if at < text_columns else pad + cell
                    for at, (cell, pad) in enumerate(zip(row, padding, strict=True))
                )
                yield ("  " + "  ".join(padded)).rstrip()


def _unbroken(part: str | Value) -> str:
    """An option stays on one line with its value, to be copied."""
    if isinstance(part, Option | Command):
        return plain(part).replace(" ", _NO_BREAK).replace(f"{_NO_BREAK}--", " --")
    return plain(part)


def _cell_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _markdown_lines(element: Element) -> Iterator[str]:
    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(_markdown(plain_cell(cell)) for cell in cells)} |"

    match element:
        case Heading(text):
            yield f"### {_markdown(text)}"
        case Sentences(lines, bulleted):
            yield from (("- " if bulleted else "") + _markdown(each) for each in lines)
        case Facts(pairs):
            yield from (f"- **{_markdown(label)}**: {_markdown(value)}" for label, value in pairs)
        case Table(_, rows, text_columns) if rows:
            yield line(element.titles)
            yield "|" + "|".join("---" if at < text_columns else "--:" for at in range(len(element.header))) + "|"
            yield from map(line, rows)


def _markdown(text: Words) -> str:
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", plain(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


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
