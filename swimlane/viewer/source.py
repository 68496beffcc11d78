"""The file that Perfetto is given: a finished trace as it is, or a capture's temporary one."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from swimlane.loaders.folders.recognition import is_trace
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.paths import is_protobuf_name
from swimlane.pipeline.options import IN_FULL, Drawing, Inputs
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace, write_trace
from swimlane.reports.progress import ShowProgress, silent

_PACKET_TAG = b"\n"  # field 1, followed by its length


def is_finished_trace(path: Path, inputs: Inputs, drawing: Drawing = IN_FULL) -> bool:
    """Whether there is nothing to convert; then no option can apply."""
    if not is_trace(path):
        return False
    if inputs.given or drawing not in (IN_FULL, Drawing(overview=None)):
        raise UsageError(f"{path}: a finished trace is used as it is. For these options, give its capture.")
    if is_protobuf_name(path.name) and _ends_inside_a_packet(path):
        raise SwimlaneError(f"{path}: the trace is truncated. Copy it again, or convert its capture again.")
    return True


@contextmanager
def temporary_trace(
    run: Run, suffix: str, drawing: Drawing = IN_FULL, progress: ShowProgress = silent
) -> Iterator[Trace]:
    """It is always fresh, leaves nothing behind, and needs no right to write beside the capture."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", run.title[:100] or "trace")
    with TemporaryDirectory(prefix="swimlane-") as folder:
        yield write_trace(run.placed, Path(folder, name + suffix), drawing, run.inputs, progress)


def _ends_inside_a_packet(trace: Path) -> bool:
    """Perfetto notices a cut in JSON or gzip, but shows the first part of a plain protobuf trace without a word."""
    with trace.open("rb") as file:
        while file.read(1) == _PACKET_TAG:
            file.seek(_read_varint(file), os.SEEK_CUR)
        return file.tell() > trace.stat().st_size


def _read_varint(file: BinaryIO) -> int:
    """Seven bits in each byte, lowest first; the eighth says that more follow."""
    value = 0
    for shift in range(0, 35, 7):
        byte = file.read(1)
        if not byte:
            return 1  # at least this much is missing
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            break
    return value
