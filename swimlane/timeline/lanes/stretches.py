"""The Layers and Stages lanes, each a single row at the top."""

import numpy as np

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import outline_of
from swimlane.analysis.stretches.stages import Stages
from swimlane.model.columns import MISSING, marked
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Number, Text, Time
from swimlane.timeline.options import ONE_ROW_LANES, View

_LAYERS_WITH_STAGES = 4  # besides the typical one
_LAYERS_WITH_STAGES_IN_AN_OVERVIEW = 2000  # each takes a millisecond


def draw_stretches(canvas: Canvas, schedule: Schedule) -> None:
    """With layers, the stages are those of the typical one and the worst outliers, or of the few in a window.

    An overview has those of all layers, since they stand in for the kernels.
    """
    layers = outline_of(schedule).layers
    if layers is None:
        _draw_stages(canvas, outline_of(schedule).stages)
        return
    drawn = _draw_layers(canvas, layers)
    is_overview_of_one_launch = canvas.options.overviews and canvas.is_only_launch
    if len(drawn) > (_LAYERS_WITH_STAGES_IN_AN_OVERVIEW if is_overview_of_one_launch else _LAYERS_WITH_STAGES + 1):
        outliers = [layer for layer in layers.outliers.tolist() if layer in drawn]
        drawn = {layers.typical, *outliers[:_LAYERS_WITH_STAGES]}
    for layer in sorted(drawn):
        _draw_stages(canvas, outline_of(schedule).stages_of_layer(layer))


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
