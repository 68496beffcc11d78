"""The argument of the commands that take either a capture or a finished trace."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from swimlane.api.arguments import InputOptions, TraceOptions
from swimlane.api.viewing import is_finished_trace, temporary_trace
from swimlane.cli.inputs import working_on
from swimlane.model.findings import Finding


@contextmanager
def trace_of(
    source: Path | None, suffix: str, inputs: InputOptions, drawing: TraceOptions
) -> Iterator[tuple[Path, list[Finding]]]:
    """A finished trace as it is, or a capture's temporary trace and findings."""
    if source and is_finished_trace(source, {**inputs, **drawing}):
        yield source, []
        return
    with ExitStack() as stack:  # the trace outlives the progress bar
        with working_on(source, inputs) as (run, report):
            trace = stack.enter_context(temporary_trace(run, suffix, drawing, report))
        yield trace, run.findings
