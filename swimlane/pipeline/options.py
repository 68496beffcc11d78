"""Options: the keywords that users give, and the frozen values into which they are parsed, once.

Commands, functions and batches pass the values on whole. Parsing needs no capture, so a slip shows before a long load.
"""

import operator
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, get_args

from msgspec import Struct
from msgspec.structs import asdict, replace

from swimlane.analysis.stretches.scope import WHOLE_RUN, Scope
from swimlane.loaders.folders.companions import Companions
from swimlane.model.errors import UsageError
from swimlane.model.values import Option
from swimlane.timeline.options import ArrowMode, View

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]

_TIME = re.compile(r"(\d+\.?\d*(?:e[+-]?\d{1,2})?|\.\d+)\s*(ns|us|\u00b5s|\u03bcs|ms|s)", re.IGNORECASE)
_UNIT_NS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_LATEST_NS = 2**55  # over a year, and offsets can still be added to it in 64 bits


class InputOptions(TypedDict, total=False):
    """See `swimlane.load`."""

    deps_json: PathLike | None
    func_names: PathLike | None
    kernel_config: PathLike | None
    pmu: PathLike | None
    source: PathLike | None
    launch: int | None
    rank: str | None
    collectives: Names | None


class WindowOptions(TypedDict, total=False):
    """See `swimlane.analyze`."""

    from_time: str | float | None
    to_time: str | float | None
    layer: int | None
    layer_by: str | None


class TraceOptions(WindowOptions, total=False):
    """See `swimlane.convert`."""

    arrows: ArrowMode
    overhead: bool
    overview: bool | None
    kernels: Names
    cores: int | Names | Iterable[int]
    views: Names


class AnalysisOptions(InputOptions, WindowOptions, total=False):
    """Of `swimlane.analyze` and `swimlane.report`."""


class ConvertOptions(InputOptions, TraceOptions, total=False):
    """Of `swimlane.convert`."""


class Inputs(Companions, frozen=True):
    """What to load: the files that the user named, and the part of the run to keep."""

    launch: int | None = None
    rank: str | None = None
    collectives: tuple[str, ...] = ()

    @property
    def given(self) -> list[str]:
        return [name for name, value in asdict(self).items() if value != getattr(AS_FOUND, name)]


class Drawing(Struct, frozen=True, kw_only=True):
    """What a trace is to show. Equal choices have the same `repr`, however they were spelt."""

    arrows: ArrowMode = "all"
    overhead: bool = False
    overview: bool | None = False  # None chooses by size
    window: Scope = WHOLE_RUN
    kernels: tuple[str, ...] = ()  # names, families and globs; none selects all
    cores: tuple[str, ...] = ()
    views: tuple[View, ...] = tuple(View)

    @property
    def selection(self) -> "Drawing | None":
        """The choices that leave something out of the trace, if any do."""
        selection = replace(self, overhead=False, window=self.window if self.window.is_window else WHOLE_RUN)
        return None if selection == IN_FULL else selection


AS_FOUND = Inputs()
IN_FULL = Drawing()


def parse_inputs(options: InputOptions) -> Inputs:
    files = _split(options, Companions)[0]
    return Inputs(
        **{name: as_path(path) for name, path in files.items() if path is not None},
        launch=_whole_number(options.get("launch")),
        rank=options.get("rank"),
        collectives=tuple(_as_list(options.get("collectives"))),
    )


def parse_scope(options: WindowOptions) -> Scope:
    scope = Scope(
        from_ns=_parse_time(options.get("from_time")),
        to_ns=_parse_time(options.get("to_time")),
        layer=_whole_number(options.get("layer")),
        layer_by=options.get("layer_by"),
    )
    if scope.to_ns is not None and scope.to_ns <= (scope.from_ns or 0):
        raise UsageError(f"The window is empty: {Option('to_time')} must be later than {Option('from_time')}.")
    if scope.layer is not None and (scope.from_ns, scope.to_ns) != (None, None):
        raise UsageError(
            f"A layer is a window already. Give either {Option('layer')}, "
            f"or {Option('from_time')} and {Option('to_time')}."
        )
    return scope


def parse_drawing(options: TraceOptions) -> Drawing:
    return Drawing(
        arrows=_parse_arrows(options.get("arrows", "all")),
        overhead=options.get("overhead", False),
        overview=options.get("overview", False),
        window=parse_scope(_split(options, WindowOptions)[0]),
        kernels=tuple(sorted(_as_list(options.get("kernels")))),
        cores=tuple(sorted(comma_separated(options.get("cores")))),
        views=_parse_views(options.get("views")),
    )


def inputs_and_scope(options: AnalysisOptions) -> tuple[Inputs, Scope]:
    inputs, rest = _split(options, InputOptions)
    return parse_inputs(inputs), parse_scope(rest)


def inputs_and_drawing(options: ConvertOptions) -> tuple[Inputs, Drawing]:
    inputs, rest = _split(options, InputOptions)
    return parse_inputs(inputs), parse_drawing(rest)


def as_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def comma_separated(values: int | Names | Iterable[int] | None) -> list[str]:
    return [part.strip() for value in _as_list(values) for part in value.split(",") if part.strip()]


def _split(options: Mapping[str, object], kind: type) -> tuple[Any, Any]:
    """The options that `kind` has a field for, and the others."""
    own = {name: value for name, value in options.items() if name in kind.__annotations__}
    return own, {name: value for name, value in options.items() if name not in own}


def _whole_number(number: int | None) -> int | None:
    return None if number is None else operator.index(number)


def _parse_time(time: str | float | None) -> int | None:
    """Nanoseconds from text with a unit, or from a number of microseconds."""
    if time is None:
        return None
    text = time.strip() if isinstance(time, str) else f"{time:f}us"
    if text == "0":  # needs no unit
        return 0
    match = _TIME.fullmatch(text)
    if not match:
        raise UsageError(
            f"'{time}' is not a time. Give a number from 0 up with a unit (ns, us, ms or s), such as 250us."
        )
    amount, unit = match.groups()
    return round(min(float(amount) * _UNIT_NS.get(unit.lower(), _UNIT_NS["us"]), _LATEST_NS))


def _parse_arrows(arrows: ArrowMode) -> ArrowMode:
    if arrows not in get_args(ArrowMode):
        raise UsageError(f"'{arrows}' is no choice of arrows. Choose from: {', '.join(get_args(ArrowMode))}.")
    return arrows


def _parse_views(views: Names | None) -> tuple[View, ...]:
    by_name = {view.option: view for view in View}
    names = [name.lower() for name in comma_separated(views)]
    for name in names:
        if name not in by_name:
            raise UsageError(f"'{name}' is not a view. Choose from: {', '.join(by_name)}.")
    return tuple(view for view in View if view.option in names or not names)


def _as_list(values: int | Names | Iterable[int] | None) -> list[str]:
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return [str(value) for value in values]
