"""Values as HTML words them: times in the units that people write, and every text of bounded length."""

from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup, escape

from swimlane.model.values import ABSENT, Code, Command, Option, Subcommand, Time, Unit, Value, Words, parts_of
from swimlane.reports.page import Cell, Column, Element, Facts, Page, Sentences, Table

# A report must stay under 3 MB whatever the capture holds, and the timeline needs most of that.
_MAX_TABLE_ROWS = 400
_MAX_LINES = 64
_MAX_NAME = 120
_MAX_SENTENCE = 1000


def sentence_html(words: Words, room: int = _MAX_SENTENCE) -> Markup:
    """`room` is in characters."""
    written = Markup()
    for part in parts_of(words):
        text = str(part)
        if len(text) > room:
            return written + shortened(text, room)
        written += _part_html(part)
        room -= len(text)
    return written


def cell_html(cell: Cell) -> Markup:
    match cell:
        case None:
            return escape(ABSENT)
        case Time():
            return escape(_rounded_duration(cell))
        case int():
            return escape(cell)
    return sentence_html(cell, _MAX_NAME)


def label_text(words: Words) -> str:
    """For the timeline, whose script sets text and no markup."""
    return "".join(
        _rounded_duration(part) if isinstance(part, Time) else shortened(str(part)) for part in parts_of(words)
    )


def _part_html(part: str | Value) -> Markup:
    match part:
        case Time():
            return escape(_time_in_sentence(part))
        case Unit():
            return escape(part.otherwise)
        case Code() | Option() | Subcommand():
            return Markup("<code>{}</code>").format(part.source)
        case Command():
            return Markup("<code>{}</code>").format(part)
    return escape(part)


def _time_in_sentence(time: Time) -> str:
    """It stays on one line with its unit, and one that was rounded on purpose gains no digit."""
    written = _rounded_duration(time)
    if time.us is not None and abs(time.us) < 1000:
        written = min(written, f"{time.number} µs", key=len)
    return written.replace(" ", "\N{NO-BREAK SPACE}")


def _rounded_duration(time: Time) -> str:
    """Of the figure that the text shows, so that the two never disagree."""
    if time.us is None:
        return ABSENT
    time_us = time.us if time.decimals is None else round(time.us, time.decimals)
    sign = "+" if str(time.number).startswith("+") else ""
    return sign + duration(time_us)


def duration(time_us: float) -> str:
    """Three digits below a millisecond, as in 43.1 µs; then two decimals, as in 2.65 ms."""
    size = abs(time_us)
    if size >= 999_995:
        return f"{time_us / 1e6:,.2f} s"
    if size >= 999.5:
        return f"{time_us / 1e3:.2f} ms"
    return f"{time_us:#.3g}".removesuffix(".") + " µs" if size >= 1 else f"{time_us:.2f} µs"


def shortened(text: str, length: int = _MAX_NAME) -> str:
    return text if len(text) <= length else text[: max(length - 3, 0)] + "..."


def by_meaning(table: Table) -> list[tuple[str, list[Column]]]:
    """Neighbouring columns of one meaning are explained once."""
    columns = [head for head in table.header if isinstance(head, Column)]
    return [(meaning, list(alike)) for meaning, alike in groupby(columns, lambda column: column.meaning)]


def bounded(page: Page) -> Iterator[Element]:
    for element in page:
        left_out = 0
        match element:
            case Table(_, rows):
                left_out = len(rows) - _MAX_TABLE_ROWS
                yield element._replace(rows=rows[:_MAX_TABLE_ROWS])
            case Facts(pairs):
                left_out = len(pairs) - _MAX_LINES
                yield element._replace(pairs=pairs[:_MAX_LINES])
            case Sentences(lines):
                left_out = len(lines) - _MAX_LINES
                yield element._replace(lines=lines[:_MAX_LINES])
            case _:
                yield element
        if left_out > 0:
            whole = Command(["--json"], "to_dict()")
            of = f"{Subcommand('analyze')} or {Subcommand('compare')}"
            yield Sentences([f"{left_out:,} more lines are left out; {whole} of {of} has them all."])
