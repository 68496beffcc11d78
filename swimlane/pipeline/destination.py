"""Where an output goes, and what it must not replace.

An output ends in a note of its origin, which tells a later command whether anything is lost by replacing it.
"""

import csv
import os
import re
from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.recognition import alternative_name, has_input_name, is_records_file, stands_for_its_run
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Launch
from swimlane.model.paths import format_suffix
from swimlane.model.trace_notes import OPENING, Origin
from swimlane.model.values import Option
from swimlane.pipeline.options import PathLike, as_path

_TAIL_BYTES = 512  # room for any origin
_ORIGIN_AT_END = re.compile(rb'"origin":(\{[^{}]*\})(?:\}\}\}| -->)\s*\Z')
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_TELLING_COLUMNS = 3  # fewer could be anybody's


class DefaultName(Struct, frozen=True):
    """A path that the user did not choose, and so did not agree to lose."""

    path: Path


def output_path(
    output: PathLike | None, folder: Path, default_name: str, suffixes: Sequence[str]
) -> Path | DefaultName:
    """The file that is asked for; a folder stands for the default name in it."""
    path = folder if output is None else as_path(output)
    if os.path.isdir(path) or os.fspath(output or "").endswith(("/", os.sep)):  # noqa: PTH112 - it never raises
        return DefaultName(path / default_name)
    if path.name == "-" or format_suffix(path) not in (*suffixes, ""):
        raise UsageError(f"{path}: the name does not fit the format. End it in {' or '.join(suffixes[:2])}.")
    refuse_input(path)
    return path


def settle_path(wanted: Path | DefaultName, origin: Origin) -> tuple[Path, list[Finding]]:
    """The file to write. A default name gives way to the first alternative under which nothing is lost."""
    if isinstance(wanted, Path):
        return wanted, []
    usual = wanted.path
    candidates = chain([usual], (alternative_name(usual, number) for number in count(1)))
    path = next(each for each in candidates if not os.path.lexists(each) or _supersedes(origin, each))
    if path == usual:
        return path, []
    message = (
        f"{usual} is kept, since it may hold what this output lacks; {path.name} is written instead. "
        f"To replace it, delete it or name it with {Option('output')}."
    )
    return path, make_finding(FindingKind.OUTPUT_RENAMED, message)


def origin_of(launches: Sequence[Launch], selection: object = None) -> Origin:
    """`selection` is whatever narrows the output, with the same `repr` in every process."""
    checksum = 0
    for launch in launches:
        for times in (launch.rows.start, launch.rows.end):
            checksum = crc32(times.tobytes(), checksum)
    return Origin(
        records=f"{sum(len(launch.rows) for launch in launches)}-{checksum:08x}",
        selection=f"{crc32(ascii(selection).encode()):08x}" if selection else "",
        graphs=sum(launch.has_graph for launch in launches),
        edges=sum(len(launch.edges) for launch in launches),
        names=sum(len(launch.kernel_names) for launch in launches),
        host_clocks=sum(launch.setting.host_clock is not None for launch in launches),
        counters=sum(launch.counters is not None for launch in launches),
        sources=sum(len(launch.sites) for launch in launches),
    )


def as_html_comment(origin: Origin) -> bytes:
    """The last line of a report."""
    return b'<!-- "origin":%s -->\n' % msgspec.json.encode(origin)


def _supersedes(new: Origin, path: Path) -> bool:
    """Whether the file is our own output of the same records, and was made from no input that the new one lacks."""
    old = _read_origin(path)
    return (
        old is not None
        and new.records == old.records
        and new.selection in ("", old.selection)
        and new.graphs >= old.graphs
        and new.edges >= old.edges
        and new.names >= old.names
        and new.host_clocks >= old.host_clocks
        and new.counters >= old.counters
        and new.sources >= old.sources
    )


def _read_origin(path: Path) -> Origin | None:
    """It ends the file, so a trace of any size costs one small read."""
    if not os.path.isfile(path):  # noqa: PTH113 - it never raises
        return None
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            found = _ORIGIN_AT_END.search(file.read())
        return msgspec.json.decode(found[1], type=Origin) if found else None
    except (OSError, msgspec.DecodeError):
        return None


def refuse_input(path: Path) -> None:
    """Records, graphs and name maps are JSON objects under any name, so of those only a trace may be replaced."""
    if not os.path.isfile(path):  # noqa: PTH113
        return
    head = read_head(path)
    is_data = _JSON_OBJECT.match(head) and '"traceEvents"' not in head
    if is_data or _is_all_that_is_left(path, head) or has_input_name(path) or has_input_name(path.resolve()):
        raise SwimlaneError(
            f"{path}: this is an input of a capture or other data, and is never overwritten. "
            f"Choose another name with {Option('output')}, or delete it first."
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
