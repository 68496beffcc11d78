"""Captures to trace files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec import Struct
from msgspec.structs import replace

from swimlane.api import arguments
from swimlane.api.arguments import InputOptions, PathLike, TraceOptions
from swimlane.api.capture import Capture, run_of
from swimlane.loaders.folders.discovery import has_input_name
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding
from swimlane.model.names import kernels_named, no_such_kernel
from swimlane.model.paths import PROTOBUF_SUFFIXES, is_protobuf_name
from swimlane.reports.progress import ShowProgress, silent
from swimlane.timeline.builder import Part, build_timeline
from swimlane.timeline.model import Timeline
from swimlane.timeline.options import Options, names_core
from swimlane.writers.output import refuse_inputs, write_file

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_TRACE = "merged_swimlane.json"
TRACE_SUFFIXES = (".json", *PROTOBUF_SUFFIXES)


class ConvertOptions(InputOptions, TraceOptions, total=False):
    pass


class Trace(Struct, frozen=True, kw_only=True):
    """A trace that was written. It can be used wherever a path can."""

    path: Path
    size_bytes: int  # before compression
    slices: int
    arrows: int
    slices_left_out: int  # by the selection
    arrows_left_out: int
    backward_arrows: int  # which Perfetto cannot draw
    findings: list[Finding] = []  # of the capture

    def __fspath__(self) -> str:
        return str(self.path)


def convert(
    capture: Capture | PathLike | None = None, output: PathLike | None = None, **options: Unpack[ConvertOptions]
) -> Trace:
    """Write a capture as a Perfetto trace, by default `merged_swimlane.json` beside it.

    The format follows the name: `.json` or `.pftrace`, either with `.gz`. Beside `load`'s options it takes:

    - `arrows`: `all`, `gating` (each task's last producer), `critical` or `none`.
    - `overhead`: add the idle, ready and overhead counters.
    - `from_time`, `to_time`: a window, as text with a unit (`"1.5ms"`) or a number of microseconds.
    - `kernels`, `cores`, `views`: keep only these.
    """
    inputs, drawing = split_options(options)
    parse_trace_options(drawing)
    run = run_of(capture, inputs)
    trace = write_trace(run.parts, output_path(output, run.folder, DEFAULT_TRACE), drawing, run.inputs)
    return replace(trace, findings=list(run.findings))


def split_options(options: ConvertOptions) -> tuple[InputOptions, TraceOptions]:
    inputs = {key: value for key, value in options.items() if key in InputOptions.__annotations__}
    drawing = {key: value for key, value in options.items() if key not in inputs}
    return cast(InputOptions, inputs), cast(TraceOptions, drawing)


def output_path(
    output: PathLike | None, folder: Path, default_name: str, suffixes: Sequence[str] = TRACE_SUFFIXES
) -> Path:
    """The file to write; a folder stands for the default name in it."""
    path = folder if output is None else arguments.as_path(output)
    if os.path.isdir(path) or os.fspath(output or "").endswith(("/", os.sep)):  # noqa: PTH112 - it never raises
        return path / default_name
    if path.name == "-" or path.suffix.lower() not in (*suffixes, ".gz", ""):
        raise UsageError(f"{path}: the name does not fit the format. End it in {' or '.join(suffixes[:2])}.")
    if has_input_name(path) and os.path.exists(path):  # noqa: PTH110
        raise SwimlaneError(
            f"{path}: this is an input of a capture, and is never overwritten. Choose another name with -o."
        )
    return path


def write_trace(
    parts: Sequence[Part], path: Path, options: TraceOptions, inputs: Sequence[Path], report: ShowProgress = silent
) -> Trace:
    refuse_inputs(path, inputs)
    report("Drawing", 0, None)
    timeline = timeline_of(parts, options)
    return Trace(
        path=path,
        size_bytes=write_file(path, encode(timeline, is_protobuf_name(path.name), report)),
        slices=len(timeline.start),
        arrows=len(timeline.arrows.source),
        slices_left_out=timeline.left_out.slices,
        arrows_left_out=timeline.left_out.arrows,
        backward_arrows=timeline.left_out.backward_arrows,
    )


def timeline_of(parts: Sequence[Part], options: TraceOptions) -> Timeline:
    chosen = _for_parts(parts, options)
    if chosen.selects_rows and not any(
        chosen.selected(part.schedule.launch, part.schedule.launch.rows).any() for part in parts
    ):
        raise SwimlaneError("None of the chosen kernels ran on the chosen cores. Widen the selection.")
    timeline = build_timeline(parts, chosen)
    if not len(timeline.start):
        end = max(part.schedule.run_end + part.offset_ns for part in parts) / 1000
        has_window = chosen.from_ns is not None or chosen.to_ns is not None
        reason = (
            f"Widen the window; the last kernel ends at {end:g} us"
            if has_window
            else "The capture has nothing for these views"
        )
        raise SwimlaneError(f"Nothing is left to draw. {reason}.")
    return timeline


def encode(timeline: Timeline, as_protobuf: bool, report: ShowProgress = silent) -> Iterator[bytes | memoryview]:
    if as_protobuf:
        from swimlane.writers.perfetto import perfetto_protobuf as writer
    else:
        from swimlane.writers.chrome import chrome_json as writer
    done, total = 0, timeline.event_count
    for data, events in writer(timeline):
        report("Writing", done, total)
        done += events
        yield data


def parse_trace_options(options: TraceOptions) -> Options:
    """The options that can be judged without a capture, so that a slip shows before a long load."""
    arguments.refuse_unknown(options, TraceOptions)
    since, until = arguments.parse_time(options.get("from_time")), arguments.parse_time(options.get("to_time"))
    if until is not None and until <= (since or 0):
        raise UsageError("The window is empty: --to must be later than --from.")
    return Options(
        arrows=arguments.parse_arrows(options.get("arrows", "all")),
        overhead=options.get("overhead", False),
        from_ns=since,
        to_ns=until,
        cores=tuple(arguments.comma_separated(options.get("cores", ()))),
        views=arguments.parse_views(options.get("views", ())),
    )


def _for_parts(parts: Sequence[Part], options: TraceOptions) -> Options:
    general, launches = parse_trace_options(options), [part.schedule.launch for part in parts]
    names = list(dict.fromkeys(name for launch in launches for name in launch.kernels.names))
    kernels: set[str] = set()
    for given in arguments.as_list(options.get("kernels", ())):
        for pattern in [given] if given in names else arguments.comma_separated(given):
            if not (matches := kernels_named(pattern, names)):
                raise SwimlaneError(no_such_kernel(pattern, names))
            kernels.update(matches)
    for pattern in general.cores:
        cores = (
            core
            for launch in launches
            for core in zip(launch.cores.type.tolist(), launch.cores.id.tolist(), strict=True)
        )
        if not any(names_core(pattern, *core) for core in cores):
            raise SwimlaneError(
                f"No core '{pattern}' ran anything. Give aic, aiv, AIC_3, 3 or 0-7; `swimlane info` lists the cores."
            )
    return replace(general, kernels=frozenset(kernels))
