"""Decide whether a trace is an overview, and tell the user what is in it."""

from collections.abc import Sequence

from msgspec.structs import replace

from swimlane.analysis.placed import Placed
from swimlane.analysis.stretches.outline import outline_of
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.values import Option
from swimlane.timeline.excerpts import Excerpt
from swimlane.timeline.options import DrawOptions
from swimlane.timeline.overview import WHOLE_RUN, Choice, choose_overview, estimated_events

_COMFORTABLE_EVENTS = 1_000_000  # about 140 layers of Qwen3; past it, the Perfetto UI takes over 10 s to open a trace


def plan_overview(
    parts: Sequence[Placed], options: DrawOptions, wanted: bool | None
) -> tuple[DrawOptions, list[Finding]]:
    """`None` wants an overview only of a run that is too large to open, and of which the user has chosen no part."""
    reason = ""
    if wanted is None:
        events = estimated_events(parts)
        if options.selects_anything or events <= _COMFORTABLE_EVENTS:
            return options, []
        reason = (
            f"The whole trace would have about {events / 1e6:.1f} million events and be slow to open "
            f"({Option('overview', False)} draws it all the same). "
        )
    choice = choose_overview(parts, options)
    is_all_there = not choice.without_room and [excerpt.title for excerpt in choice.excerpts] == [WHOLE_RUN]
    message = reason + _describe(choice) + ("" if is_all_there else _how_to_see_more(parts))
    findings = make_finding(FindingKind.OVERVIEW, message.strip())
    return replace(options, overviews=choice.overviews), findings


def _describe(choice: Choice) -> str:
    shown = "; ".join(map(_name, choice.excerpts)) or "nothing"
    more = len(choice.without_room)
    no_room = f" There is no room for {more} more, such as {_name(choice.without_room[0])}." if more else ""
    return f"This trace is an overview: layers, stages and averaged counters. In full: {shown}.{no_room} "


def _how_to_see_more(parts: Sequence[Placed]) -> str:
    by_layer = (
        f", or its number with {Option('layer')}" if any(outline_of(part.schedule).layers for part in parts) else ""
    )
    return (
        f"To see any other part in full, give its times with {Option('from_time')} and {Option('to_time')}{by_layer}."
    )


def _name(excerpt: Excerpt) -> str:
    of_label = f" of {excerpt.label}" if excerpt.label else ""
    return f"{excerpt.title}{of_label}, {excerpt.start / 1000:.0f} to {excerpt.end / 1000:.0f} us"
