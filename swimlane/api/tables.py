"""Lists and dictionaries that notebooks show as tables. To a program they are just that."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from swimlane.model.findings import Finding
from swimlane.model.values import ABSENT, Number, Words, joined
from swimlane.reports.page import Element, Facts, Sentences, Table

_Item = TypeVar("_Item")

_ADVICE_COLUMNS = ("kind", "change", "edit", "assumption", "change_pct", "range_pct")
_FINDING_COLUMNS = ("severity", "code", "message", "examples", "count")


class Record(dict[str, Any]):
    """A line for each key."""

    def _repr_html_(self) -> str:
        return _html(Facts([(key, _words(key, value)) for key, value in self.items()]))


class Listing(list[_Item]):
    """A row for each item, which `as_table` makes of what the list holds by then."""

    def __init__(self, items: Iterable[_Item], as_table: Callable[[list[_Item]], Element] | None = None) -> None:
        """`dataclasses.asdict` copies a list by calling its class with the items alone."""
        super().__init__(items)
        self._as_table = as_table

    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return Listing(found, self._as_table) if isinstance(at, slice) else found

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str | None:
        if self._as_table is None:
            return None
        return _html(self._as_table(self) if self else Sentences(["The list is empty."]))


def sentences(lines: Iterable[Words]) -> list[str]:
    return Listing(map(str, lines), Sentences)


def findings(found: Iterable[Finding]) -> list[Finding]:
    def as_table(shown: list[Finding]) -> Table:
        return _table([{key: getattr(each, key) for key in _FINDING_COLUMNS} for each in shown], _FINDING_COLUMNS, 4)

    return Listing(found, as_table)


def advice(pieces: Iterable[Record]) -> list[dict[str, Any]]:
    """A single piece shows all its keys."""
    return Listing[dict[str, Any]](pieces, lambda shown: _table(shown, _ADVICE_COLUMNS, 4))


def records(lines: Iterable[Record]) -> list[dict[str, Any]]:
    return Listing[dict[str, Any]](lines, lambda shown: _table(shown, list(shown[0]), 1))


def _table(lines: Iterable[Mapping[str, Any]], keys: Iterable[str], text_columns: int) -> Table:
    header = list(keys)
    return Table(header, [[_words(key, line.get(key)) for key in header] for line in lines], text_columns)


def _words(key: str, value: object) -> Words:
    match value:
        case None:
            return ABSENT
        case float():
            return Number(value)
        case list() if key == "change":
            from swimlane.analysis.simulation.changes.kinds import as_options

            return as_options(value)
        case [float() as low, float() as high]:
            return joined([Number(low), Number(high)], " to ")
        case list() | tuple():
            return joined(_words(key, each) for each in value)
        case dict():
            return joined(joined([name, _words(name, each)], ": ") for name, each in value.items())
    return str(value)


def _html(element: Element) -> str:
    from swimlane.reports.html.notebook import fragment

    return fragment([element])
