"""The lanes that outline a run: Layers and Stages, each a single row at the top, and Overview.

The last says what is drawn in full and what is left out, so that nobody takes the latter for idle time.
"""

from collections.abc import Sequence

import numpy as np

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import Outline, outline_of
from swimlane.analysis.stretches.stages import Stages
from swimlane.model.columns import MISSING, Ints, marked
from swimlane.model.values import Option, window_options
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Number, Text, Time
from swimlane.timeline.excerpts import Excerpt, gaps_between
from swimlane.timeline.options import ONE_ROW_LANES, View

_LAYERS_WITH_STAGES = 5  # enough to set the worst outliers beside the typical layer
_LAYERS_WITH_STAGES_IN_AN_OVERVIEW = 2000  # each takes a millisecond
_ABOVE_THE_CORES = -1  # a section of the Worker View


def draw_outline(canvas: Canvas, schedule: Schedule) -> None:
    outlines = list(map(outline_of, schedule.parts))
    _draw_layers(canvas, {place: each.layers for place, each in enumerate(outlines) if each.layers})
    _draw_stages(canvas, [(place, own) for place, each in enumerate(outlines) for own in _shown_stages(canvas, each)])


def _shown_stages(canvas: Canvas, outline: Outline) -> list[Stages]:
    """With layers, those of the typical one and the worst outliers, or of the few in a window.

    An overview has those of all layers, since they stand in for the kernels.
    """
    if outline.layers is None:
        return [outline.stages]
    drawn = set(np.flatnonzero(canvas.in_window(outline.layers.start, outline.layers.end)).tolist())
    is_overview_of_one_launch = canvas.options.overviews and canvas.is_only_launch
    if len(drawn) > (_LAYERS_WITH_STAGES_IN_AN_OVERVIEW if is_overview_of_one_launch else _LAYERS_WITH_STAGES):
        typical, *outliers = outline.notable_layers
        drawn = {typical, *[layer for layer in outliers if layer in drawn][: _LAYERS_WITH_STAGES - 1]}
    return [outline.stages_of_layer(layer) for layer in sorted(drawn)]


def _draw_layers(canvas: Canvas, of_launch: dict[int, Layers]) -> None:
    if not of_launch:
        return
    columns = [
        (np.full(len(own), place), np.arange(len(own)), own.start, own.end, own.usual_duration)
        for place, own in of_launch.items()
    ]
    launch, number, start, end, usual = map(np.concatenate, zip(*columns, strict=True))
    is_outlier = np.concatenate([marked(len(own), own.outliers) for own in of_launch.values()])
    names = [f"layer {layer}{remark}" for layer in range(number.max() + 1) for remark in ("", " (slow)")]
    canvas.slices(
        canvas.named_track(View.LAYERS, ONE_ROW_LANES[View.LAYERS], len(number)),
        start,
        end,
        launch=launch,
        name=Text(2 * number + is_outlier, names),
        colour=Text(is_outlier.astype(np.int64), ["layer", "slow layer"]),
        arguments={
            "layer": Number(number),
            "median_us": Time(usual),
            "excess_us": Time(np.where(is_outlier, end - start - usual, MISSING)),
        },
        is_outline=True,
    )


def _draw_stages(canvas: Canvas, tilings: list[tuple[int, Stages]]) -> None:
    """Each comes with its launch's place in the stack."""
    if not tilings:
        return
    launch, stages = zip(*tilings, strict=True)
    sizes = list(map(len, stages))
    each = np.arange(sum(sizes))
    canvas.slices(
        canvas.named_track(View.STAGES, ONE_ROW_LANES[View.STAGES], len(each)),
        np.concatenate([own.start for own in stages]),
        np.concatenate([own.end for own in stages]),
        launch=np.repeat(launch, sizes),
        name=Text(each, [f"stage: {name}" for own in stages for name in own.names]),
        colour=Text(each, [families[0] if families else "idle" for own in stages for families in own.families]),
        arguments={"layer": Number(np.repeat([MISSING if own.layer is None else own.layer for own in stages], sizes))},
        is_outline=True,
    )


def draw_overview(canvas: Canvas, excerpts: Sequence[Excerpt], launches: Sequence[Placed]) -> None:
    start, end = np.array([placed.extent for placed in launches], np.int64).T
    _draw_stretches(canvas, {(each.start, each.end): f"in full: {each.title}" for each in excerpts})
    left_out = f"left out: see any part with {Option('from_time')} and {Option('to_time')}"
    _draw_stretches(canvas, dict.fromkeys(gaps_between(excerpts, int(start.min()), int(end.max())), left_out))
    if len(launches) > 1:
        _draw_launches(canvas, launches, start, end)


def _draw_stretches(canvas: Canvas, names: dict[tuple[int, int], str]) -> None:
    start, end = np.array(list(names), np.int64).reshape(-1, 2).T
    each = np.arange(len(names))
    windows = [str(window_options(f"{since / 1000:.3f}us", f"{until / 1000:.3f}us")) for since, until in names]
    canvas.slices(
        canvas.named_track(View.WORKER, "Overview", len(names), section=_ABOVE_THE_CORES),
        start,
        end,
        launch=0,
        name=Text(each, list(names.values())),
        arguments={"window": Text(each, windows)},
        is_outline=True,
    )


def _draw_launches(canvas: Canvas, launches: Sequence[Placed], start: Ints, end: Ints) -> None:
    """Many launches are outlined by one slice each; their layers and stages show only in the excerpts."""
    canvas.slices(
        canvas.named_track(View.LAYERS, ONE_ROW_LANES[View.LAYERS], len(launches)),
        start,
        end,
        launch=0,
        name=Text(np.arange(len(launches)), [f"launch {placed.launch.number}" for placed in launches]),
        arguments={},
        is_outline=True,
    )
