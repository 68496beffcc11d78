"""`ptoas/<kernel>.pto`: MLIR text in which each operation names the line of the program that it came from."""

import re
from pathlib import Path
from typing import NamedTuple

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.model.errors import SwimlaneError

_LOCATION = re.compile(r'\bloc\("([^"\n\x00]{1,4096})":(\d{1,9}):(\d{1,9})\)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2})")


class Location(NamedTuple):
    file: str
    line: int
    column: int


def read_locations(path: Path, limit: SizeLimit) -> tuple[Path, list[Location]]:
    """The distinct ones, in the order of the operations. An older build has none."""
    text = read_utf8(path, limit).decode(errors="replace")
    found = dict.fromkeys(match.groups() for match in _LOCATION.finditer(text))
    if not found and "func" not in text:
        raise SwimlaneError(f"{path}: not the MLIR text of a kernel. Build the program again.")
    return path, [Location(_unescaped(file), int(line), int(column)) for file, line, column in found]


def _unescaped(text: str) -> str:
    """MLIR writes each byte that is not printable ASCII as two hex digits."""
    return _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode()).decode(errors="replace")
