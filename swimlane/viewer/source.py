"""The file that Perfetto is given: a finished trace as it is, or a capture's temporary one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from swimlane.loaders.folders.discovery import is_trace
from swimlane.model.errors import UsageError
from swimlane.pipeline.arguments import TraceOptions
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import write_trace
from swimlane.reports.progress import ShowProgress, silent


def is_finished_trace(path: Path, options: Mapping[str, object]) -> bool:
    """Whether there is nothing to convert; then no option can apply."""
    if not is_trace(path):
        return False
    if any(value is not None for value in options.values()):
        raise UsageError(f"{path}: a finished trace is used as it is. For these options, give its capture.")
    return True


@contextmanager
def temporary_trace(run: Run, suffix: str, options: TraceOptions, progress: ShowProgress = silent) -> Iterator[Path]:
    """It is always fresh, leaves nothing behind, and needs no right to write beside the capture."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", run.title[:100] or "trace")
    with TemporaryDirectory(prefix="swimlane-") as folder:
        yield write_trace(run.parts, Path(folder, name + suffix), options, (), progress).path
