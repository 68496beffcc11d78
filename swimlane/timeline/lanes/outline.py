"""The lanes that outline a run: Layers and Stages, each a single row at the top, and Overview.

The last says what is drawn in full and what is left out, so that nobody takes the latter for idle time.
"""

from collections.abc import Sequence

import numpy as np

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import outline_of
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
    """With layers, the stages are those of the typical one and the worst outliers, or of the few in a window.

    An overview has those of all layers, since they stand in for the kernels.
    """
    outline = outline_of(schedule)
    if outline.layers is None:
        _draw_stages(canvas, outline.stages)
        return
    drawn = _draw_layers(canvas, outline.layers)
    is_overview_of_one_launch = canvas.options.overviews and canvas.is_only_launch
    if len(drawn) > (_LAYERS_WITH_STAGES_IN_AN_OVERVIEW if is_overview_of_one_launch else _LAYERS_WITH_STAGES):
        typical, *outliers = outline.notable_layers
        drawn = {typical, *[layer for layer in outliers if layer in drawn][: _LAYERS_WITH_STAGES - 1]}
    for layer in sorted(drawn):
        _draw_stages(canvas, outline.stages_of_layer(layer))


def _draw_layers(canvas: Canvas, layers: Layers) -> set[int]:
    """Return those that are in the window."""
    numbers = np.arange(len(layers))
    is_outlier = marked(len(layers), layers.outliers)
    names = [f"layer {layer}{' (slow)' if slow else ''}" for layer, slow in enumerate(is_outlier.tolist())]
    canvas.slices(
        canvas.named_track(View.LAYERS, ONE_ROW_LANES[View.LAYERS], len(layers)),
        layers.start,
        layers.end,
        name=Text(numbers, names),
        colour=Text(is_outlier.astype(np.int64), ["layer", "slow layer"]),
        arguments={
            "layer": Number(numbers),
            "median_us": Time(layers.usual_duration),
            "excess_us": Time(np.where(is_outlier, layers.duration - layers.usual_duration, MISSING)),
        },
        is_outline=True,
    )
    return set(np.flatnonzero(canvas.in_window(layers.start, layers.end)).tolist())


def _draw_stages(canvas: Canvas, stages: Stages) -> None:
    name = Text(np.arange(len(stages)), [f"stage: {name}" for name in stages.names])
    main_kernel = [families[0] if families else "idle" for families in stages.families]
    canvas.slices(
        canvas.named_track(View.STAGES, ONE_ROW_LANES[View.STAGES], len(stages)),
        stages.start,
        stages.end,
        name=name,
        colour=Text(name.codes, main_kernel),
        arguments={"layer": Number(np.full(len(stages), MISSING if stages.layer is None else stages.layer))},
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
        name=Text(np.arange(len(launches)), [f"launch {placed.launch.number}" for placed in launches]),
        arguments={},
        is_outline=True,
    )
