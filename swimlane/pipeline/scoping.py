"""`--layer` and `--layer-by`, held against the launches that are to be drawn."""

from collections.abc import Sequence

from msgspec.structs import replace

from swimlane.analysis.placed import Placed
from swimlane.analysis.stretches.scope import Scope
from swimlane.model.errors import SwimlaneError


def layer_parts(parts: Sequence[Placed], scope: Scope) -> list[Placed]:
    schedules = scope.with_layers([part.schedule for part in parts])
    return [replace(part, schedule=schedule) for part, schedule in zip(parts, schedules, strict=True)]


def layer_in_trace(parts: Sequence[Placed], scope: Scope) -> tuple[int, int]:
    """When the scope's layer begins on the first rank and ends on the last, on the trace's clock."""
    holding = [(part, stretch) for part in parts if (stretch := scope.stretch_in(part.schedule))]
    if not holding:
        raise scope.missed([part.schedule for part in parts])
    last_to_begin = max(part.schedule.run_start + part.offset_ns for part, _ in holding)
    if any(part.schedule.run_end + part.offset_ns <= last_to_begin for part, _ in holding):
        raise SwimlaneError(f"Several launches have a layer {scope.layer}. Choose one with --launch.")
    return (
        min(since + part.offset_ns for part, (since, _) in holding),
        max(until + part.offset_ns for part, (_, until) in holding),
    )
