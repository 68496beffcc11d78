"""Captures to Perfetto traces, and PerfettoSQL on either."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from swimlane.api.arguments import public
from swimlane.api.capture import Capture, run_of
from swimlane.pipeline.options import ConvertOptions, InputOptions, PathLike, as_path, inputs_and_drawing, parse_inputs
from swimlane.pipeline.tracing import Trace, convert_run

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


@public(ConvertOptions)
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
    return convert_run(run_of(capture, inputs), output, drawing)


@public(InputOptions)
def query(
    capture_or_trace: Capture | PathLike,
    sql: str,
    *,
    perfetto_shell: PathLike | None = None,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """Run PerfettoSQL on a trace, or on the trace of a capture. The other options are `load`'s.

    The trace processor is `perfetto_shell`, else `PERFETTO_SHELL` in the environment, else a download.
    """
    import pandas as pd

    from swimlane.viewer.source import is_finished_trace, temporary_trace
    from swimlane.viewer.sql import QUERIED_FORMAT, find_shell, run_query

    inputs = parse_inputs(options)
    shell = find_shell(perfetto_shell)
    with ExitStack() as stack:
        if not isinstance(capture_or_trace, Capture) and is_finished_trace(as_path(capture_or_trace), inputs):
            trace = as_path(capture_or_trace)
        else:
            trace = stack.enter_context(temporary_trace(run_of(capture_or_trace, inputs), QUERIED_FORMAT)).path
        header, rows = run_query(trace, sql, shell)
    columns = {at: _column([row[at] for row in rows]) for at in range(len(header))}  # by place: names may repeat
    return pd.DataFrame(columns).set_axis(header, axis="columns")


def _column(values: list[Any]) -> pd.Series:
    """Integers with nulls among them must not pass through floats."""
    import pandas as pd

    is_nullable_integer = {type(value) for value in values} == {int, type(None)}
    return pd.Series(values, dtype="Int64" if is_nullable_integer else None)
