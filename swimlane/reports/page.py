"""A report as headings, sentences and tables, which is then rendered as text, Markdown or HTML."""

from collections.abc import Iterable, Sequence
from enum import Flag, auto
from typing import NamedTuple, TypeAlias

from swimlane.model.values import ABSENT, Words

Cell: TypeAlias = Words | int | None
Fact: TypeAlias = tuple[Words, Words]  # a label and its value


class Medium(Flag):
    """Where a page will be read. Markdown takes the pages of `TEXT`."""

    TEXT = auto()
    VERBOSE = auto()
    ONE_TASK = auto()  # the text of `analyze --task`
    NOTEBOOK = auto()
    REPORT = auto()
    ALL = TEXT | VERBOSE | ONE_TASK | NOTEBOOK | REPORT

    @property
    def lists_everything(self) -> bool:
        return self in Medium.VERBOSE | Medium.REPORT


class Heading(NamedTuple):
    text: Words


class Place(NamedTuple):
    """Where a line leads in the report's timeline. Give what is known; other media ignore it."""

    start_us: float | None = None  # with `end_us`, a stretch of time
    end_us: float | None = None
    kernels: Sequence[str] = ()  # names or families, which stand out
    task: str | None = None  # a label; the task is selected
    core: str | None = None  # which of the task's rows
    path: bool = False  # the critical path stands out
    launch: int | None = None  # by default, the launch that is described
    rank: str | None = None
    in_base: bool = False  # in the base run of a comparison


class Column(NamedTuple):
    """The head of a table's column, which explains itself in the report."""

    title: Words
    meaning: str
    is_time: bool = False  # its cells are microseconds; the report writes 2650.12 as 2.65 ms


class Sentences(NamedTuple):
    """A paragraph each."""

    lines: Sequence[Words]
    bulleted: bool = False
    places: Sequence[Place | None] = ()  # one for each line, or none


class Facts(NamedTuple):
    """Labelled values."""

    pairs: Sequence[Fact]
    places: Sequence[Place | None] = ()  # one for each pair, or none


class Table(NamedTuple):
    """The first `text_columns` columns hold text and are set left; the others hold figures."""

    header: Sequence[Words | Column]
    rows: Sequence[Sequence[Cell]]
    text_columns: int = 1
    places: Sequence[Place | None] = ()  # one for each row, or none

    @property
    def titles(self) -> list[Words]:
        return [head.title if isinstance(head, Column) else head for head in self.header]

    def is_time(self, row: Sequence[str], column: int) -> bool:
        """Whether a cell is in microseconds: its column says so, or its row's label does, as in `Makespan us`."""
        head = self.header[column]
        if isinstance(head, Column) and head.is_time:
            return True
        return column >= self.text_columns and (row[0].endswith(" us") or str(self.titles[column]).endswith(" us"))


Element: TypeAlias = Heading | Sentences | Facts | Table
Page: TypeAlias = Iterable[Element]


def number(value: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    return ABSENT if value is None else f"{value:{'+' if signed else ''}.{decimals}f}"


def micros(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.2f} us"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"


def time_and_share(time_us: float | None, whole_us: float | None) -> str:
    return ABSENT if time_us is None else f"{micros(time_us)} ({percent(time_us / whole_us if whole_us else None)})"


def whole(value: int | None) -> str:
    return ABSENT if value is None else str(value)


def counted(size: int, noun: str, plural: str = "") -> str:
    return f"{size:,} {noun if size == 1 else plural or noun + 's'}"


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{total:,} {name}" for name, total in counts.items()) or "none"


def ranges(numbers: Sequence[int]) -> str:
    """Sorted numbers as `0-7, 9`."""
    present = set(numbers)
    firsts = [each for each in numbers if each - 1 not in present]
    lasts = [each for each in numbers if each + 1 not in present]
    return ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in zip(firsts, lasts, strict=True))
