"""Where an output goes, and what it must not replace."""

import csv
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.file_names import has_input_name
from swimlane.loaders.folders.recognition import is_records_file, stands_for_its_run
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.paths import format_suffix
from swimlane.model.trace_notes import OPENING
from swimlane.pipeline.arguments import PathLike, as_path

_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_TELLING_COLUMNS = 3  # fewer could be anybody's


def output_path(output: PathLike | None, folder: Path, default_name: str, suffixes: Sequence[str]) -> Path:
    """The file to write; a folder stands for the default name in it."""
    path = folder if output is None else as_path(output)
    if os.path.isdir(path) or os.fspath(output or "").endswith(("/", os.sep)):  # noqa: PTH112 - it never raises
        path = path / default_name
    elif path.name == "-" or format_suffix(path) not in (*suffixes, ""):
        raise UsageError(f"{path}: the name does not fit the format. End it in {' or '.join(suffixes[:2])}.")
    refuse_input(path)
    return path


def refuse_input(path: Path) -> None:
    """Records, graphs and name maps are JSON objects under any name, so of those only a trace may be replaced."""
    if not os.path.isfile(path):  # noqa: PTH113
        return
    head = read_head(path)
    is_data = _JSON_OBJECT.match(head) and '"traceEvents"' not in head
    if is_data or _is_all_that_is_left(path, head) or has_input_name(path) or has_input_name(path.resolve()):
        raise SwimlaneError(
            f"{path}: this is an input of a capture or other data, and is never overwritten. "
            "Choose another name with -o, or delete it first."
        )


def _is_all_that_is_left(path: Path, head: str) -> bool:
    """A trace of the runtime's with no records beside it cannot be made again."""
    if head.startswith(OPENING) or not stands_for_its_run(path):
        return False
    return not any(map(is_records_file, path.parent.iterdir()))


def refuse_foreign_table(path: Path, columns: Collection[str]) -> None:
    """A CSV file is replaced only by the same table, which may have gained columns since."""
    if not os.path.isfile(path) or not path.stat().st_size:  # noqa: PTH113
        return
    header = next(csv.reader(read_head(path).splitlines()), [])
    if len(header) < _TELLING_COLUMNS or not set(header) <= set(columns):
        raise SwimlaneError(
            f"{path}: this is another table than the one to be written, and is never overwritten. "
            "Choose another folder, or move the file away."
        )
