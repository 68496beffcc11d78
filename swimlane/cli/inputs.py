"""Turn a command's arguments into a loaded capture and the API's options."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swimlane.api.arguments import InputOptions, TraceOptions
from swimlane.api.capture import run_of
from swimlane.api.conversion import parse_trace_options
from swimlane.api.run import Run
from swimlane.cli.console import tell
from swimlane.cli.options import ArrowChoice
from swimlane.loaders.folders.discovery import newest_capture
from swimlane.reports.progress import ShowProgress, progress_bar

_LONG_WORK_BYTES = 20 * 2**20


def chosen(capture: Path | None) -> Path:
    if capture is None:
        capture = newest_capture()
        tell(f"Using the newest capture: {capture}")
    return capture


def input_options(
    deps_json: Path | None, func_names: Path | None, kernel_config: Path | None, launch: int | None
) -> InputOptions:
    return InputOptions(deps_json=deps_json, func_names=func_names, kernel_config=kernel_config, launch=launch)


@contextmanager
def working_on(capture: Path | None, options: InputOptions) -> Iterator[tuple[Run, ShowProgress]]:
    """The loaded capture, under a progress bar if it is large."""
    capture = chosen(capture)
    with progress_bar(_is_large(capture)) as report:
        report("Reading", 0, None)
        run = run_of(capture, options)
        report("Checking", 0, None)
        run.findings  # noqa: B018 - worked out while the bar shows
        yield run, report


def trace_options(
    arrows: ArrowChoice,
    overhead: bool,
    from_time: str | None = None,
    to_time: str | None = None,
    kernels: list[str] | None = None,
    cores: list[str] | None = None,
    views: list[str] | None = None,
) -> TraceOptions:
    options = TraceOptions(
        arrows=arrows.value,
        overhead=overhead,
        from_time=from_time,
        to_time=to_time,
        kernels=kernels or [],
        cores=cores or [],
        views=views or [],
    )
    parse_trace_options(options)
    return options


def _is_large(capture: Path) -> bool:
    try:
        files = (
            [*capture.glob("*.json*"), *capture.glob("*/*/*.json*")]
            if capture.is_dir()
            else [capture, capture.parent / "deps.json"]
        )
        return (
            sum(file.stat().st_size * (10 if file.suffix == ".gz" else 1) for file in files if file.exists())
            > _LONG_WORK_BYTES
        )
    except OSError:
        return False
