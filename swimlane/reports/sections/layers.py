"""The layers, and those that take too long."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.figures.layers import LayerFigures, LayerTime, Outlier
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.frames.records import records_frame
from swimlane.reports.page import Element, Facts, Heading, Medium, Place, counted, micros, ranges

if TYPE_CHECKING:
    import pandas as pd

_TOP_OUTLIERS = 3
_MOST_KINDS = 4
_LISTED_LAYERS = 40  # characters


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    layers = figures.layers
    if layers is None or (layers.count == 1 and not layers.outliers):
        return
    slow = counted(len(layers.outliers), "outlier") if layers.outliers else "no outlier"
    yield Heading(f"Layers: {layers.count:,}, with a median of {micros(layers.median_us)} and {slow}")
    shown = layers.outliers if medium.lists_everything else layers.outliers[:_TOP_OUTLIERS]
    kinds = list(_kinds(layers))
    lines = [(f"Layer {outlier.layer}", _story(outlier)) for outlier in shown]
    places = [Place(each.start_us, each.end_us, kernels=[each.kernel] if each.kernel else []) for each in shown]
    yield Facts([*lines, *kinds], places=[*places, *(None for _ in kinds)])


def frame(figures: CaptureFigures) -> pd.DataFrame:
    each = figures.layers.each if figures.layers else []
    outliers = {outlier.layer: outlier for outlier in figures.layers.outliers} if figures.layers else {}
    slow = [outliers.get(line.layer) for line in each]
    return records_frame(LayerTime, each, launch=figures.launch).assign(
        duration_us=np.array([line.end_us - line.start_us for line in each], float),
        excess_us=np.array([outlier and outlier.excess_us for outlier in slow], float),
        kernel=np.array([outlier and outlier.kernel for outlier in slow], object),
    )


def _story(outlier: Outlier) -> str:
    excess = f"{micros(outlier.excess_us)} too long"
    if outlier.cause == "kernel":
        return f"{excess}: {outlier.kernel} runs {micros(outlier.cause_us)} longer than usual"
    where = f"; the longest pause is before {outlier.kernel}" if outlier.kernel else ""
    return f"{excess}: no core works for {micros(outlier.cause_us)} more than usual{where}"


def _kinds(layers: LayerFigures) -> Iterator[tuple[str, str]]:
    """Nothing if all are of one kind."""
    by_kind: dict[int, list[LayerTime]] = {}
    for line in layers.each:
        by_kind.setdefault(line.kind, []).append(line)
    if len(by_kind) == 1:
        return
    for kind, lines in sorted(by_kind.items())[:_MOST_KINDS]:
        numbers = ranges([line.layer for line in lines])
        if len(numbers) > _LISTED_LAYERS:
            numbers = f"{numbers[:_LISTED_LAYERS].rpartition(', ')[0]}, ..."
        usual = median(line.end_us - line.start_us for line in lines)
        yield f"Kind {kind}", f"{counted(len(lines), 'layer')} ({numbers}), with a median of {micros(usual)}"
