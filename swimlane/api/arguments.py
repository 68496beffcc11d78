"""Arguments as users give them, checked and turned into what the inner layers take."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias, TypedDict, get_args

from swimlane.model.errors import UsageError
from swimlane.timeline.options import ArrowMode, View

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]

_TIME = re.compile(r"(\d+\.?\d*(?:e[+-]?\d{1,2})?|\.\d+)\s*(ns|us|\u00b5s|\u03bcs|ms|s)", re.IGNORECASE)
_UNIT_NS = {"ns": 1, "ms": 10**6, "s": 10**9}
_LATEST_NS = 2**55


class InputOptions(TypedDict, total=False):
    """See `swimlane.load`."""

    deps_json: PathLike | None
    func_names: PathLike | None
    kernel_config: PathLike | None
    launch: int | None


class TraceOptions(TypedDict, total=False):
    """See `swimlane.convert`."""

    arrows: ArrowMode
    overhead: bool
    from_time: str | float | None
    to_time: str | float | None
    kernels: Names
    cores: int | Names | Iterable[int]
    views: Names


def refuse_unknown(options: Mapping[str, object], kind: type) -> None:
    """What Python does for a misspelt keyword, which `**options` would let pass."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")


def as_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def ui_origin(ui_url: str) -> str:
    """The origin that a browser reports for a page at this address."""
    if not (match := re.fullmatch(r"(https?)://([\w.\[\]:-]+?)(?::(\d+))?(/[!-~]*)?", ui_url, re.ASCII)):
        raise UsageError(f"'{ui_url}' is not the address of a Perfetto UI, such as https://ui.perfetto.dev.")
    scheme, host, port, _ = match.groups()
    return f"{scheme}://{host.lower()}" + (
        f":{port}" if port not in (None, "443" if scheme == "https" else "80") else ""
    )


def parse_time(time: str | float | None) -> int | None:
    """Nanoseconds from text with a unit, or from a number of microseconds."""
    if time is None:
        return None
    match = _TIME.fullmatch(time.strip() + "s" * (time.strip() == "0") if isinstance(time, str) else f"{time:f}us")
    if not match:
        raise UsageError(
            f"'{time}' is not a time. Give a number from 0 up with a unit (ns, us, ms or s), such as 250us."
        )
    return round(min(float(match[1]) * _UNIT_NS.get(match[2].lower(), 1000), _LATEST_NS))


def parse_arrows(arrows: ArrowMode) -> ArrowMode:
    if arrows not in get_args(ArrowMode):
        raise UsageError(f"'{arrows}' is no choice of arrows. Choose from: {', '.join(get_args(ArrowMode))}.")
    return arrows


def parse_views(views: Names) -> frozenset[View]:
    by_name = {view.option: view for view in View}
    for name in (names := [name.lower() for name in comma_separated(views)]):
        if name not in by_name:
            raise UsageError(f"'{name}' is not a view. Choose from: {', '.join(by_name)}.")
    return frozenset(by_name[name] for name in names) or frozenset(View)


def as_list(values: int | Names | Iterable[int]) -> list[str]:
    return list(map(str, values)) if isinstance(values, Iterable) and not isinstance(values, str) else [str(values)]


def comma_separated(values: int | Names | Iterable[int]) -> list[str]:
    return [part.strip() for value in as_list(values) for part in value.split(",") if part.strip()]
