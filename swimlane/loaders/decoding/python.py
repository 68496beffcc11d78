"""Python source to its syntax tree. Nothing is ever run."""

import ast
import warnings
from pathlib import Path

from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Words


def parse_python(path: Path, source: bytes, remedy: Words) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except SyntaxError as error:
        raise SwimlaneError(f"{path}: line {error.lineno or 1}: not valid Python ({error.msg}). {remedy}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise SwimlaneError(f"{path}: not Python source, or nested too deeply. {remedy}.") from None
