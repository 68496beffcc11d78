"""A report as headings, sentences and tables, which is then rendered as text, Markdown or HTML."""

from collections.abc import Iterable, Sequence
from enum import Flag, auto
from typing import NamedTuple, TypeAlias

from swimlane.model.values import Words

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
    kernels: Sequence[str] = ()  # names or families, whose tasks stand out
    exact: bool = False  # only the rows of those very names stand out
    task: str | None = None  # a label; the task is selected
    core: str | None = None  # which of the task's rows
    path: bool = False  # the critical path stands out
    launch: int | None = None  # by default, the launch that is described
    rank: str | None = None
    in_base: bool = False  # in the base run of a comparison
    predicted: bool = False  # the run that the first piece of advice predicts is shown too


class Column(NamedTuple):
    """The head of a table's column, which explains itself in the report."""

    title: Words
    meaning: Words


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


Element: TypeAlias = Heading | Sentences | Facts | Table
Page: TypeAlias = Iterable[Element]


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{total:,} {name}" for name, total in counts.items()) or "none"


def ranges(numbers: Sequence[int]) -> str:
    """Sorted numbers as `0-7, 9`."""
    present = set(numbers)
    firsts = [each for each in numbers if each - 1 not in present]
    lasts = [each for each in numbers if each + 1 not in present]
    return ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in zip(firsts, lasts, strict=True))
