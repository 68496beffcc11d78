"""The door of the API: arguments of the wrong type are turned away, and errors leave without the library's frames.

An argument's name means the same in every function, so one table says what each takes.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from numbers import Integral, Real
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from swimlane.model.errors import ArgumentError, SwimlaneError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Takes(NamedTuple):
    words: str
    fits: Callable[[Any], bool]
    or_several: bool = False


def _is_a(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds) and not isinstance(value, bool)


def _is_named(name: str) -> Callable[[Any], bool]:
    """For a class that imports this module, or is slow to import."""
    return lambda value: any(kind.__name__ == name for kind in type(value).__mro__)


def _is_run(value: object) -> bool:
    return isinstance(value, str | os.PathLike) or _is_named("Capture")(value)


_CAPTURE = _Takes("a capture or its path", _is_run)
_RUNS = _Takes("a capture, a path or a list of those", _is_run, or_several=True)
_PATH = _Takes("a path", _is_a(str, os.PathLike))
_TEXT = _Takes("a string", _is_a(str))
_NAMES = _Takes("a name or a list of names", _is_a(str), or_several=True)
_WHOLE = _Takes("a whole number", _is_a(Integral))
_SWITCH = _Takes("True or False", lambda value: isinstance(value, Integral | np.bool_))
_TIME = _Takes("a number of microseconds, or a string with a unit such as '1.5ms'", _is_a(str, Real))
_CHANGE = _Takes("a piece of advice's arguments", _is_a(str, list, tuple))

TAKES = {
    **dict.fromkeys(["capture", "capture_or_trace"], _CAPTURE),
    **dict.fromkeys(["base", "new"], _RUNS),
    **dict.fromkeys(["path", "output", "output_dir", "folder", "perfetto_shell", "filepath", "config_path"], _PATH),
    **dict.fromkeys(["deps_json", "func_names", "kernel_config", "pmu", "source"], _PATH),
    **dict.fromkeys(["sql", "format", "arrows", "layer_by", "ui_url"], _TEXT),
    **dict.fromkeys(["collectives", "kernels", "views"], _NAMES),
    **dict.fromkeys(["launch", "layer", "jobs", "top"], _WHOLE),
    **dict.fromkeys(["overhead", "overview", "paired", "force", "progress", "brief"], _SWITCH),
    **dict.fromkeys(["from_time", "to_time"], _TIME),
    "change": _CHANGE,
    "what_if": _Takes(
        "kernels with their factors, as in {'gate_proj': 0.5}, or a `change`", _is_a(Mapping, str, list, tuple)
    ),
    "task": _Takes("a task's label or id, or a kernel's name", _is_a(str, Integral)),
    "rank": _Takes("a rank's name or number, or 'fastest'", _is_a(str, Integral)),
    "cores": _Takes("a core such as 'aic', 'AIC_3' or 3, or a list of those", _is_a(str, Integral), or_several=True),
    "roots": _PATH._replace(words="a path, a glob or a list of those", or_several=True),
    "executor": _Takes("an Executor, such as Dask's client.get_executor()", lambda value: hasattr(value, "submit")),
    "runs": _Takes(
        "the DataFrame that `swimlane.batch` returned, with its column `trace`",
        lambda value: "trace" in getattr(value, "columns", ()),
    ),
    "ax": _Takes("matplotlib's Axes", _is_named("Axes")),
}
# What the user most likely meant, by the type of what they gave.
_FOR_A_RUN = {
    "Simulation": "For the predicted run, give `simulation.predicted`.",
    "Analysis": "Give the capture that was analysed.",
    "Comparison": "Give one of the captures that were compared.",
    "DataFrame": "Give the capture itself, or a batch's column `path`.",
}


def public(
    *option_groups: type, self_checking: Callable[[], list[str]] = list
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """For each function and method that users call. `option_groups` are the `TypedDict`s of its `**options`.

    `self_checking` names the keywords whose values the function checks itself.
    """
    options = [name for group in option_groups for name in group.__annotations__]

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        @wraps(function)
        def checked(*given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
            unchecked = self_checking()
            parameters = _with_keywords(signature(function), options + unchecked)
            try:
                arguments = _bound(function.__name__, parameters, given, named)
                for name, value in arguments.items():
                    is_default = value is None and parameters.parameters[name].default is None
                    if name != "self" and name not in unchecked and not is_default:
                        arguments[name] = _checked(function.__name__, name, value)
                return function(**arguments)  # type: ignore[call-arg]
            except SwimlaneError as error:
                # The message says all there is to say: the frames below are not the user's to mend.
                error.__traceback__ = error.__cause__ = None
                raise

        return checked

    return decorate


def _with_keywords(declared: Signature, keywords: list[str]) -> Signature:
    own = [each for each in declared.parameters.values() if each.kind is not Parameter.VAR_KEYWORD]
    return Signature(own + [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in keywords])


def _bound(function: str, parameters: Signature, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    names = [name for name in parameters.parameters if name != "self"]
    for unknown in sorted(named.keys() - names):
        from difflib import get_close_matches

        meant = sorted((name for name in names if name.startswith(unknown)), key=len) or get_close_matches(
            unknown, names, 1
        )
        remedy = f"Did you mean '{meant[0]}'?" if meant else f"It takes {', '.join(names)}."
        raise ArgumentError(f"{function}() got an unexpected keyword argument '{unknown}'. {remedy}")
    try:
        return parameters.bind(*given, **named).arguments
    except TypeError as error:
        usage = [name + "=" * (parameters.parameters[name].kind is Parameter.KEYWORD_ONLY) for name in names]
        raise ArgumentError(f"{function}(): {error}. Call it as {function}({', '.join(usage)}).") from None


def _checked(function: str, name: str, value: Any) -> Any:
    """The value; an iterator comes back as a list, since checking uses it up."""
    takes = TAKES[name]
    if takes.fits(value):
        return bool(value) if takes is _SWITCH else value
    is_several = takes.or_several and isinstance(value, Iterable) and not _is_named("DataFrame")(value)
    if is_several and isinstance(value, Iterator):
        value = list(value)
    for each in value if is_several and not isinstance(value, Mapping | bytes) else [value]:
        if not takes.fits(each):
            problem = f"{function}(): `{name}` takes {takes.words}, not {_described(each)}."
            raise ArgumentError(f"{problem} {_remedy(takes, each)}".rstrip())
    return value


def _described(value: object) -> str:
    if value is None or isinstance(value, str | Real):
        return repr(value)
    kind = "dict" if isinstance(value, dict) else type(value).__name__
    return f"{'an' if kind[0] in 'AEIOUaeiou' else 'a'} {kind}"


def _remedy(takes: _Takes, value: object) -> str:
    if takes is _CHANGE and isinstance(value, Mapping) and "change" in value:
        return "Give `piece['change']`."
    if takes is _CHANGE:
        factors = dict(value) if isinstance(value, Mapping) else {"gate_proj": 0.5}
        return f"Give any other change by its keyword, as in `scale={factors!r}`."
    if takes in (_CAPTURE, _RUNS):
        several = "To work on several, use `swimlane.batch`." if isinstance(value, list | tuple) else ""
        return _FOR_A_RUN.get(type(value).__name__, several)
    return ""
