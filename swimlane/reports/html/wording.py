"""A page's elements as HTML words them: times in the units that people write, and every text of bounded length."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from swimlane.model.values import ABSENT, Words
from swimlane.reports.page import Element, Facts, Heading, Page, Sentences, Table
from swimlane.reports.text import plain_cell

_MAX_TABLE_ROWS = 400
_MAX_LINES = 64
_MAX_NAME = 120
_MAX_SENTENCE = 1000
_MICROSECONDS = re.compile(r"(?<![\w.,])(\d[\d,]*(?:\.\d+)?)(?: us\b|(?= to [\d.]+ us\b))")  # also 1.00 to 2.00 us
_CODE = re.compile(r"`([^`]+)`|(?<=  )(--.+)$")
_UNIT_OF_TITLE = re.compile(r"( \(times in us\)|, in us| us| \(us\))$")


def duration(time_us: float) -> str:
    """Three digits below a millisecond, as in 43.1 µs; then two decimals, as in 2.65 ms."""
    size = abs(time_us)
    if size >= 999_995:
        return f"{time_us / 1e6:,.2f} s"
    if size >= 999.5:
        return f"{time_us / 1e3:.2f} ms"
    return f"{time_us:#.3g}".removesuffix(".") + " µs" if size >= 1 else f"{time_us:.2f} µs"


def signed_duration(time_us: float) -> str:
    return f"+{duration(time_us)}" if time_us > 0 else duration(time_us)


def time_cell(cell: str) -> str:
    """For a cell of plain microseconds."""
    try:
        written = duration(float(cell))
    except ValueError:
        return cell or ABSENT
    return f"+{written}" if cell.startswith("+") else written


def with_readable_times(sentence: str) -> str:
    """A time stays on one line with its unit, and one that was rounded on purpose gains no digit."""

    def rewritten(match: re.Match[str]) -> str:
        time_us = float(match[1].replace(",", ""))
        written = duration(time_us)
        if time_us < 1000:
            written = min(written, f"{match[1]} µs", key=len)
        return written.replace(" ", "\N{NO-BREAK SPACE}")

    return _MICROSECONDS.sub(rewritten, sentence)


def with_code(sentence: str) -> Markup:
    """Set as code what stands in backticks, and the arguments that end a line of advice."""
    return Markup(_CODE.sub(lambda match: f"<code>{match[1] or match[2]}</code>", str(escape(sentence))))


def without_unit(words: Words) -> str:
    """Each cell names its own unit."""
    title = str(words)
    return "Time" if title == "us" else _UNIT_OF_TITLE.sub("", title).replace("(times in us, ", "(")


def shortened(words: Words, length: int = _MAX_NAME) -> str:
    text = str(words)
    return text if len(text) <= length else text[: length - 3] + "..."


def bounded(page: Page) -> Iterator[Element]:
    for element in page:
        left_out = 0
        match element:
            case Table(_, rows):
                left_out = len(rows) - _MAX_TABLE_ROWS
                yield element._replace(
                    rows=[[shortened(plain_cell(cell)) for cell in row] for row in rows[:_MAX_TABLE_ROWS]]
                )
            case Facts(pairs):
                left_out = len(pairs) - _MAX_LINES
                shown = [(shortened(label), shortened(value, _MAX_SENTENCE)) for label, value in pairs[:_MAX_LINES]]
                yield element._replace(pairs=shown)
            case Sentences(lines):
                left_out = len(lines) - _MAX_LINES
                yield element._replace(lines=[shortened(line, _MAX_SENTENCE) for line in lines[:_MAX_LINES]])
            case Heading(text):
                yield Heading(shortened(text, _MAX_SENTENCE))
        if left_out > 0:
            yield Sentences([f"{left_out:,} more lines are left out; --json has them all."])
