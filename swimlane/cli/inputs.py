"""Turn a command's arguments into a loaded capture or a trace."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from swimlane.cli.console import tell
from swimlane.loaders.folders.discovery import newest_capture
from swimlane.model.findings import Finding
from swimlane.pipeline.options import IN_FULL, Drawing, Inputs
from swimlane.pipeline.run import Run, load_run
from swimlane.reports.progress import ShowProgress, progress_bar

_LONG_WORK_BYTES = 20 * 2**20  # a smaller capture is done before a bar could be read
_USUAL_GZIP_RATIO = 10  # records repeat their keys, and pack well


def given_or_newest(capture: Path | None) -> Path:
    if capture is None:
        capture = newest_capture()
        tell(f"Using the newest capture: {capture}")
    return capture


def progress_on(capture: Path) -> AbstractContextManager[ShowProgress]:
    return progress_bar(_is_large(capture))


@contextmanager
def working_on(
    capture: Path | None, inputs: Inputs, load: Callable[[Path, Inputs], Run] = load_run
) -> Iterator[tuple[Run, ShowProgress]]:
    """The loaded capture, under a progress bar if it is large."""
    capture = given_or_newest(capture)
    with progress_on(capture) as progress:
        progress("Reading", 0, None)
        run = load(capture, inputs)
        progress("Checking", 0, None)
        run.findings  # noqa: B018 - worked out while the bar shows
        yield run, progress


@contextmanager
def trace_of(
    source: Path | None, suffix: str, inputs: Inputs, drawing: Drawing = IN_FULL
) -> Iterator[tuple[Path, list[Finding]]]:
    """A finished trace as it is, or a capture's temporary trace and findings."""
    from swimlane.viewer.source import is_finished_trace, temporary_trace

    if source and is_finished_trace(source, inputs, drawing):
        yield source, []
        return
    with ExitStack() as stack:  # the trace outlives the progress bar
        with working_on(source, inputs) as (run, progress):
            trace = stack.enter_context(temporary_trace(run, suffix, drawing, progress))
        yield trace.path, run.findings + trace.findings


def _is_large(capture: Path) -> bool:
    try:
        if capture.is_dir():
            files = [*capture.glob("*.json*"), *capture.glob("*/*/*.json*")]
        else:
            files = [capture, capture.parent / "deps.json"]
        return sum(_unpacked_size(file) for file in files if file.exists()) > _LONG_WORK_BYTES
    except OSError:
        return False


def _unpacked_size(file: Path) -> int:
    size = file.stat().st_size
    return size * _USUAL_GZIP_RATIO if file.suffix == ".gz" else size
