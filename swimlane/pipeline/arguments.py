"""Arguments as users give them, checked and turned into what the inner layers take."""

import operator
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias, TypedDict, cast, get_args

from swimlane.analysis.stretches.scope import Scope
from swimlane.model.errors import UsageError
from swimlane.timeline.options import ArrowMode, DrawOptions, View

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]

_TIME = re.compile(r"(\d+\.?\d*(?:e[+-]?\d{1,2})?|\.\d+)\s*(ns|us|\u00b5s|\u03bcs|ms|s)", re.IGNORECASE)
_UNIT_NS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_LATEST_NS = 2**55


class InputOptions(TypedDict, total=False):
    """See `swimlane.load`."""

    deps_json: PathLike | None
    func_names: PathLike | None
    kernel_config: PathLike | None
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


class ConvertOptions(InputOptions, TraceOptions, total=False):
    """Both groups."""


def split_options(options: ConvertOptions) -> tuple[InputOptions, TraceOptions]:
    inputs = {key: value for key, value in options.items() if key in InputOptions.__annotations__}
    drawing = {key: value for key, value in options.items() if key not in inputs}
    return cast(InputOptions, inputs), rereadable(cast(TraceOptions, drawing))


def rereadable(options: TraceOptions) -> TraceOptions:
    """The same options with lists for iterators, which a first reading would use up."""
    listed = {key: list(value) if isinstance(value, Iterator) else value for key, value in options.items()}
    return cast(TraceOptions, listed)


def refuse_unknown(options: Mapping[str, object], kind: type) -> None:
    """What Python does for a misspelt keyword, which `**options` would let pass."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")


def as_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def parse_trace_options(options: TraceOptions) -> DrawOptions:
    """The options that can be judged without a capture, so that a slip shows before a long load."""
    refuse_unknown(options, TraceOptions)
    scope = parse_scope(options)
    return DrawOptions(
        arrows=parse_arrows(options.get("arrows", "all")),
        overhead=options.get("overhead", False),
        from_ns=scope.from_ns,
        to_ns=scope.to_ns,
        cores=tuple(comma_separated(options.get("cores", ()))),
        views=parse_views(options.get("views", ())),
    )


def parse_scope(options: WindowOptions) -> Scope:
    layer = options.get("layer")
    scope = Scope(
        from_ns=parse_time(options.get("from_time")),
        to_ns=parse_time(options.get("to_time")),
        layer=None if layer is None else operator.index(layer),
        layer_by=options.get("layer_by"),
    )
    if scope.to_ns is not None and scope.to_ns <= (scope.from_ns or 0):
        raise UsageError("The window is empty: --to must be later than --from.")
    if layer is not None and (scope.from_ns, scope.to_ns) != (None, None):
        raise UsageError("A layer is a window already. Give either --layer, or --from and --to.")
    return scope


def parse_time(time: str | float | None) -> int | None:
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


def parse_arrows(arrows: ArrowMode) -> ArrowMode:
    if arrows not in get_args(ArrowMode):
        raise UsageError(f"'{arrows}' is no choice of arrows. Choose from: {', '.join(get_args(ArrowMode))}.")
    return arrows


def parse_views(views: Names) -> frozenset[View]:
    by_name = {view.option: view for view in View}
    names = [name.lower() for name in comma_separated(views)]
    for name in names:
        if name not in by_name:
            raise UsageError(f"'{name}' is not a view. Choose from: {', '.join(by_name)}.")
    return frozenset(by_name[name] for name in names) or frozenset(View)


def as_list(values: int | Names | Iterable[int]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return [str(value) for value in values]


def comma_separated(values: int | Names | Iterable[int]) -> list[str]:
    return [part.strip() for value in as_list(values) for part in value.split(",") if part.strip()]
