"""The Overview lane: what is drawn in full and what is left out, so that nobody takes the latter for idle time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Text
from swimlane.timeline.options import ONE_ROW_LANES, View
from swimlane.timeline.overview.excerpts import Excerpt, gaps_between

_ABOVE_THE_CORES = -1
_LEFT_OUT = "left out: see any part with --from and --to"


class LaunchSpan(NamedTuple):
    number: int
    start: int
    end: int


def draw_overview(canvas: Canvas, excerpts: Sequence[Excerpt], launches: Sequence[LaunchSpan]) -> None:
    since = min(launch.start for launch in launches)
    until = max(launch.end for launch in launches)
    _draw_stretches(canvas, {(each.start, each.end): f"in full: {each.title}" for each in excerpts})
    _draw_stretches(canvas, dict.fromkeys(gaps_between(excerpts, since, until), _LEFT_OUT))
    if len(launches) > 1:
        _draw_launches(canvas, launches)


def _draw_stretches(canvas: Canvas, names: dict[tuple[int, int], str]) -> None:
    start, end = np.array(list(names), np.int64).reshape(-1, 2).T
    each = np.arange(len(names))
    windows = [f"--from {since / 1000:.3f}us --to {until / 1000:.3f}us" for since, until in names]
    canvas.slices(
        canvas.named_track(View.WORKER, "Overview", len(names), section=_ABOVE_THE_CORES),
        start,
        end,
        name=Text(each, list(names.values())),
        arguments={"window": Text(each, windows)},
        is_outline=True,
    )


def _draw_launches(canvas: Canvas, launches: Sequence[LaunchSpan]) -> None:
    """Many launches are outlined by one slice each; their layers and stages show only in the excerpts."""
    number, start, end = np.array(launches, np.int64).T
    canvas.slices(
        canvas.named_track(View.LAYERS, ONE_ROW_LANES[View.LAYERS], len(launches)),
        start,
        end,
        name=Text(np.arange(len(launches)), [f"launch {each}" for each in number.tolist()]),
        arguments={},
        is_outline=True,
    )
