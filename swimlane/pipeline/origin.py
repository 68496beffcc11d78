"""What an output was made from, which decides whether a default name may replace it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import msgspec

from swimlane.model.launch import Launch
from swimlane.model.trace_notes import Origin

_TAIL_BYTES = 512
_ORIGIN_AT_END = re.compile(rb'"origin":(\{[^{}]*\})(?:\}\}\}| -->)\s*\Z')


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
    )


def as_html_comment(origin: Origin) -> bytes:
    """The last line of a report."""
    return b'<!-- "origin":%s -->\n' % msgspec.json.encode(origin)


def supersedes(new: Origin, path: Path) -> bool:
    """Whether the file is our own output of the same records, and holds nothing that the new one lacks."""
    old = _read_origin(path)
    return (
        old is not None
        and new.records == old.records
        and new.selection in ("", old.selection)
        and new.graphs >= old.graphs
        and new.edges >= old.edges
        and new.names >= old.names
        and new.host_clocks >= old.host_clocks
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
