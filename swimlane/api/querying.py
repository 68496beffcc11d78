"""PerfettoSQL on a capture or a trace."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from swimlane.api.capture import Capture, run_of
from swimlane.pipeline.options import InputOptions, PathLike, as_path, parse_inputs
from swimlane.viewer.source import is_finished_trace, temporary_trace
from swimlane.viewer.sql import QUERIED_FORMAT, find_shell, run_query

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


def query(
    source: Capture | PathLike, sql: str, *, perfetto_shell: PathLike | None = None, **options: Unpack[InputOptions]
) -> pd.DataFrame:
    """Run PerfettoSQL on a trace, or on the trace of a capture. The other options are `load`'s.

    The trace processor is `perfetto_shell`, else `PERFETTO_SHELL` in the environment, else a download.
    """
    import pandas as pd

    inputs = parse_inputs(options)
    shell = find_shell(perfetto_shell)
    with ExitStack() as stack:
        if not isinstance(source, Capture) and is_finished_trace(as_path(source), inputs):
            trace = as_path(source)
        else:
            trace = stack.enter_context(temporary_trace(run_of(source, inputs), QUERIED_FORMAT)).path
        header, rows = run_query(trace, sql, shell)
    columns = {at: _column([row[at] for row in rows]) for at in range(len(header))}  # by place: names may repeat
    return pd.DataFrame(columns).set_axis(header, axis="columns")


def _column(values: list[Any]) -> pd.Series:
    """Integers with nulls among them must not pass through floats."""
    import pandas as pd

    is_nullable_integer = {type(value) for value in values} == {int, type(None)}
    return pd.Series(values, dtype="Int64" if is_nullable_integer else None)
