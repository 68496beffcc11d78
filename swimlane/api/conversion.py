"""Captures to trace files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from swimlane.api.capture import Capture, run_of
from swimlane.pipeline.options import ConvertOptions, PathLike, inputs_and_drawing
from swimlane.pipeline.tracing import Trace, trace_path, write_trace

if TYPE_CHECKING:
    from typing_extensions import Unpack


def convert(
    capture: Capture | PathLike | None = None, output: PathLike | None = None, **options: Unpack[ConvertOptions]
) -> Trace:
    """Write a capture as a Perfetto trace, by default `merged_swimlane.json` beside it.

    The format follows the name: `.json` or `.pftrace`, either with `.gz`. Beside `load`'s options it takes:

    - `arrows`: `all`, `gating` (each task's last producer), `critical` or `none`.
    - `overhead`: add the idle, ready and overhead counters.
    - `overview`: outline the whole run, and draw only its typical and its slow parts in full. `None` chooses by size.
    - `from_time`, `to_time`: a window, as text with a unit (`"1.5ms"`) or a number of microseconds.
    - `layer`: only this layer, from 0. `layer_by`: the kernel with which each layer begins.
    - `kernels`, `cores`, `views`: keep only these.
    """
    inputs, drawing = inputs_and_drawing(options)
    run = run_of(capture, inputs)
    trace = write_trace(
        run.placed, trace_path(output, run.folder, run.recordings[0].files.records), drawing, run.inputs
    )
    return replace(trace, findings=run.findings + trace.findings)
