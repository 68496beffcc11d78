"""The parts of sentences and the cells of tables. They stay typed until a renderer writes them.

`str()` of a value is its plain text. A `str` among them is literal: no renderer looks into it, so it may hold any name.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from string import Formatter
from typing import TypeAlias

from msgspec import Struct

from swimlane.model.caller import is_command

ABSENT = "-"

_MOST_LISTED = 6  # names or places, so that a sentence stays readable
# Where the command and Python differ by more than dashes.
_FLAGS = {
    "from_time": "--from",
    "to_time": "--to",
    "collectives": "--collective",
    "kernels": "--kernel",
    "views": "--view",
    "output": "-o",
}
_IN_PYTHON = {"info": "capture.info()", "validate": "capture.findings", "graph": "capture.edges"}


class Value(Struct, frozen=True):
    """Something that a medium may write in its own way."""


class Text:
    """Words with values in them: `Text("{kernel} takes {time}.", kernel=name, time=Time(us))`.

    Fields are `{}` or `{name}`, and a plain number may have a format, as in `{:,}`. The template must be a literal:
    users' text goes into the fields.
    """

    def __init__(self, template: str = "", /, *fields: object, **named_fields: object) -> None:
        self.parts = tuple(_parts(template, iter(fields), named_fields))

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def __repr__(self) -> str:
        return f"Text{self.parts!r}"

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __add__(self, other: "Words") -> "Text":
        return Text("{}{}", self, other)


Words: TypeAlias = str | Value | Text


def _parts(template: str, fields: Iterator[object], named_fields: dict[str, object]) -> Iterator[str | Value]:
    for literal, name, spec, _ in Formatter().parse(template):
        if literal:
            yield literal
        if name is not None:
            field = named_fields[name] if name else next(fields)
            yield from parts_of(field if isinstance(field, Value | Text) else format(field, spec or ""))


def parts_of(words: Words) -> Sequence[str | Value]:
    if isinstance(words, Text):
        return words.parts
    return [words] if words else []


def joined(items: Iterable[Words], separator: str = ", ") -> Text:
    fields = list(items)
    return Text(separator.join(["{}"] * len(fields)), *fields)


def listed(items: Iterable[Words], most: int | None = _MOST_LISTED, conjunction: str = "and") -> Text:
    """`a, b and c`; of more than `most`, `a, b and 5 more`."""
    *first, last = items
    if most is not None and len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2} more"
    return joined(filter(None, [joined(first), last]), f" {conjunction} ")


class Number(Value, frozen=True):
    value: float | None
    decimals: int | None = 2  # None: as many as it has
    signed: bool = False

    def __str__(self) -> str:
        if self.value is None:
            return ABSENT
        sign = "+" if self.signed else ""
        digits = "g" if self.decimals is None else f".{self.decimals}f"
        is_zero = not float(format(self.value, digits))  # as it is shown; it must not read as -0.0
        return format(0.0 if is_zero else self.value, sign + digits)


class Time(Value, frozen=True):
    """`2650.12 us` in text, where a table's cell has no unit; `2.65 ms` in HTML."""

    us: float | None
    decimals: int | None = 2
    signed: bool = False
    bare: bool = False  # text names the unit nearby, as in `1.00 to 2.00 us`

    @property
    def number(self) -> Number:
        return Number(self.us, self.decimals, self.signed)

    def __str__(self) -> str:
        return str(self.number) if self.bare or self.us is None else f"{self.number} us"


class Unit(Value, frozen=True):
    """Words that name the unit of bare times. HTML leaves them out, since there each time has its own."""

    words: str
    otherwise: str = ""  # what HTML says instead

    def __str__(self) -> str:
        return self.words


US = Unit(" us")
TIMES_IN_US = Unit(" (times in us)")


class Share(Value, frozen=True):
    """A part of 1, as `12.5%`."""

    value: float | None
    decimals: int = 1

    def __str__(self) -> str:
        return ABSENT if self.value is None else f"{self.value:.{self.decimals}%}"


class PercentChange(Value, frozen=True):
    """A change in percent, as `+12.5%`."""

    pct: float | None
    decimals: int = 1

    def __str__(self) -> str:
        return ABSENT if self.pct is None else f"{Number(self.pct, self.decimals, signed=True)}%"


class Count(Value, frozen=True):
    """`1 row`, `1,200 rows`."""

    size: int
    noun: str
    plural: str = ""

    def __str__(self) -> str:
        return f"{self.size:,} {self.noun if self.size == 1 else self.plural or self.noun + 's'}"


class Option(Value, frozen=True):
    """An option by its name in Python, in the words of the caller.

    `Option("rank", "fastest")` reads `--rank fastest` under the command, and `rank='fastest'` in Python. No message
    spells a flag itself, and one that is made at import time is a `Text`, since the caller is not known by then.
    """

    name: str
    value: object = None  # as Python takes it; None names the option alone

    @property
    def flag(self) -> str:
        return _FLAGS.get(self.name, "--" + self.name.replace("_", "-"))

    @property
    def source(self) -> str:
        if is_command():
            return shlex.join(_shell_words(self.flag, self.value))
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"

    def __str__(self) -> str:
        return self.source if is_command() else f"`{self.source}`"


def _shell_words(flag: str, value: object) -> list[str]:
    match value:
        case None | True:
            return [flag]
        case False:
            return [flag.replace("--", "--no-", 1)]
        case dict():
            written = {
                name: ("on" if each else "off") if isinstance(each, bool) else each for name, each in value.items()
            }
            return [word for name, each in written.items() for word in (flag, f"{name}={each}")]
    return [flag, str(value)]


class Command(Value, frozen=True):
    """Arguments to copy into a shell, and what a caller in Python copies instead, if that is given."""

    arguments: Sequence[str]
    in_python: str | None = None

    def __str__(self) -> str:
        return shlex.join(self.arguments) if self.in_python is None or is_command() else self.in_python


class Code(Value, frozen=True):
    """A command or an expression that a sentence mentions."""

    source: str

    def __str__(self) -> str:
        return f"`{self.source}`"


class Subcommand(Value, frozen=True):
    """`swimlane info`, or to a caller in Python what does the same there."""

    name: str

    @property
    def source(self) -> str:
        return f"swimlane {self.name}" if is_command() else _IN_PYTHON.get(self.name, f"swimlane.{self.name}")

    def __str__(self) -> str:
        return f"`{self.source}`"


def window_options(since: str, until: str) -> Command:
    return Command(["--from", since, "--to", until], f"from_time={since!r}, to_time={until!r}")


def time_with_share(time_us: float | None, whole_us: float | None) -> Words:
    if time_us is None:
        return ABSENT
    return Text("{} ({})", Time(time_us), Share(time_us / whole_us if whole_us else None))
