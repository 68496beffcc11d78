"""The overview picture of the HTML report, as shapes for its SVG template. Its size is bounded whatever the run's."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from swimlane.analysis.contents.binning import BinnedLane, overview
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import run_starts
from swimlane.model.tables import CORE_TYPES
from swimlane.reports import palette

_MAX_BINS, _MAX_CELLS, _MAX_LANES = 1000, 60_000, 128
_SHADES = 4
_PATH_HEIGHT, _GAP, _CURVE_HEIGHT = 22, 10, 44


class Shape(NamedTuple):
    colour: str
    opacity: float
    stroke_width: float  # 0 for a filled shape
    outline: str


class Picture(NamedTuple):
    """Shapes have x in bins and y in pixels."""

    bins: int
    height: int
    shapes: list[Shape]
    labels: list[tuple[float, str]]
    ticks: list[tuple[float, str]]  # at a share of the width
    legend: list[tuple[str, str]]
    note: str


def picture_of(schedule: Schedule) -> Picture | None:
    cores = len(schedule.launch.cores)
    if not cores:
        return None
    bins = min(_MAX_BINS, _MAX_CELLS // min(cores, _MAX_LANES))
    binned = overview([("", schedule, 0)], bins)
    strokes: defaultdict[tuple[str, float, float], list[str]] = defaultdict(list)
    areas, labels, top = [], [], 0
    lane_height, every = int(np.clip(500 // cores, 5, 18)), -(-cores // _MAX_LANES)

    def draw(lane: BinnedLane, height: int) -> None:
        colour, shade = np.minimum(lane.kernel, len(palette.KERNELS)), np.ceil(lane.busy * _SHADES - 1e-6).astype(int)
        starts = np.flatnonzero(run_starts(colour, shade)).tolist()
        for left, right in zip(starts, [*starts[1:], bins], strict=True):
            if shade[left]:
                key = (*palette.KERNELS, palette.OTHER)[colour[left]], shade[left] / _SHADES, height - 1
                strokes[key].append(f"M{left} {top + height / 2:g}h{right - left}")

    for lane in (lane for lane in binned.lanes if lane.core_type < 0):
        strokes[palette.WAIT, 1, _PATH_HEIGHT - 1].append(f"M0 {_PATH_HEIGHT / 2:g}h{bins}")
        draw(lane, _PATH_HEIGHT)
        labels.append((_PATH_HEIGHT / 2, lane.name))
        top += _PATH_HEIGHT + _GAP
    for code, name in enumerate(CORE_TYPES):
        if not (lanes := [lane for lane in binned.lanes if lane.core_type == code]):
            continue
        heights = np.rint(np.mean([lane.busy for lane in lanes], axis=0) * _CURVE_HEIGHT).astype(int).tolist()
        curve = "".join(f"V{top + _CURVE_HEIGHT - height}h1" for height in heights)
        areas.append(Shape("#5b6b82", 0.45, 0, f"M0 {top + _CURVE_HEIGHT}{curve}V{top + _CURVE_HEIGHT}z"))
        labels.append((top + _CURVE_HEIGHT / 2, f"{name.upper()} busy"))
        top += _CURVE_HEIGHT + _GAP // 2
        for at, lane in enumerate(lanes[::every]):
            draw(lane, lane_height)
            labels += [(top + lane_height / 2, lane.name)] * (at % -(-16 // lane_height) == 0)
            top += lane_height
        top += _GAP

    legend = palette.legend(binned.kernels)
    legend += [(palette.WAIT, "wait on the critical path")] * schedule.launch.has_graph
    note = f"Each column is {(binned.edges[1] - binned.edges[0]) / 1000:.3g} us; paler means less busy."
    note += f" One core in {every} is shown." * (every > 1)
    shapes = [Shape(*key, "".join(segments)) for key, segments in strokes.items()]
    return Picture(bins, top, areas + shapes, labels, _ticks(*binned.edges[[0, -1]] / 1000), legend, note)


def _ticks(first_us: float, last_us: float) -> list[tuple[float, str]]:
    span = last_us - first_us
    step = next(step for factor in (1, 2, 5, 10) if span / (step := factor * 10 ** np.floor(np.log10(span / 10))) <= 10)
    return [
        ((time - first_us) / span, f"{time:,.10g} us")
        for time in np.arange(np.ceil(first_us / step), last_us / step) * step
    ]
