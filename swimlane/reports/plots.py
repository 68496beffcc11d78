"""Pictures for notebooks. Lanes are drawn as one image, so 200,000 rows cost no more than 200."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from itertools import count

import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.contents.binning import BinnedRun, bin_run, kernel_busy_ns
from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Floats
from swimlane.model.errors import SwimlaneError
from swimlane.model.tables import CORE_TYPES
from swimlane.reports.colours import WAIT_COLOUR, kernel_colours
from swimlane.reports.text import printable

try:
    from matplotlib import pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.colors import to_rgba_array
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import PercentFormatter
except ImportError:
    raise SwimlaneError('Plots need matplotlib. Install the plot extra: pip install ".[plot]" in the clone.') from None

_LANE_BINS, _CURVE_BINS = 1500, 400
_PNG_DPI = 80  # as wide as a notebook's cell
_LANE_LABELS = 25
_KERNELS_IN_LEGEND = 15
_CURVE_COLOURS = ("#4269d0", "#efb118")  # by core type


def plot_lanes(parts: Sequence[Placed], run: Sequence[Schedule], ax: Axes | None) -> Axes:
    """`run` is the whole of which these are parts; it decides the colours."""
    picture = _overview(parts, _LANE_BINS)
    ax = ax or plt.subplots(figsize=_size_for_lanes(len(picture.lanes)), layout="constrained")[1]
    colour_of = kernel_colours(run)
    colours = to_rgba_array([colour_of[name] for name in picture.kernels])
    # The path is drawn thicker, with its waits in their own colour.
    path_rows = max(1, len(picture.lanes) // 25)
    core_number = count()
    label_every = 1 + len(picture.lanes) // _LANE_LABELS
    image: list[Floats] = []
    labels: dict[float, str] = {}
    for lane in picture.lanes:
        row = colours[lane.kernel]
        row[:, 3] = lane.busy
        if lane.core_type < 0:
            row[lane.waiting > lane.busy] = to_rgba_array(WAIT_COLOUR)
            labels[len(image) + (path_rows - 1) / 2] = lane.name
            image += [row] * path_rows + [np.zeros_like(row)]
            continue
        if next(core_number) % label_every == 0:
            labels[len(image)] = lane.name
        image.append(row)
    extent = (picture.edges[0] / 1000, picture.edges[-1] / 1000, len(image) - 0.5, -0.5)
    ax.imshow(np.array(image), aspect="auto", interpolation="nearest", extent=extent)
    ax.set_yticks(list(labels), list(map(_literal, labels.values())), fontsize=8)
    ax.set_xlabel("Time (us)")
    entries = [(colour_of[name], name) for name in picture.kernels[:_KERNELS_IN_LEGEND]]
    if others := picture.kernels[_KERNELS_IN_LEGEND:]:
        entries.append(("none", f"and {len(others):,} more"))
    if any(lane.core_type < 0 for lane in picture.lanes):
        entries.append((WAIT_COLOUR, "wait on the path"))
    handles = [Patch(color=colour) for colour, _ in entries]
    ax.legend(
        handles,
        [" " + _literal(name) for _, name in entries],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=8,
    )
    return ax


def lanes_png(parts: Sequence[Placed]) -> bytes:
    """Drawn without pyplot, which would also show the figure."""
    lanes = sum(len(own[0].launch.cores) for own in by_label(parts).values())
    figure = Figure(_size_for_lanes(lanes), _PNG_DPI, layout="constrained")
    plot_lanes(parts, [part.schedule for part in parts], figure.add_subplot())
    png = BytesIO()
    with warnings.catch_warnings():  # nobody asked for this picture, and most never see it
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(png, format="png")
    return png.getvalue()


def _size_for_lanes(lanes: int) -> tuple[float, float]:
    """In inches; the least height is that of a full legend."""
    return 12, min(10, max(3.2, 2 + 0.08 * lanes))


def plot_utilization(parts: Sequence[Placed], ax: Axes | None) -> Axes:
    if not all(trust_of(part.schedule).tells_idle_time for part in parts):
        raise SwimlaneError("Rows are lost or damaged, so the utilisation is unknown. plot() draws the rest.")
    picture = _overview(parts, _CURVE_BINS)
    ax = ax or plt.subplots(figsize=(12, 3), layout="constrained")[1]
    for code, name in enumerate(CORE_TYPES):
        if lanes := [lane.busy for lane in picture.lanes if lane.core_type == code]:
            ax.stairs(
                np.mean(lanes, axis=0),
                picture.edges / 1000,
                label=f"{name.upper()} ({len(lanes)} cores)",
                color=_CURVE_COLOURS[code],
            )
    ax.set(xlabel="Time (us)", ylabel="Busy cores", ylim=(0, 1.05))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def plot_kernels(schedules: Sequence[Schedule], run: Sequence[Schedule], ax: Axes | None, top: int) -> Axes:
    busy = list(kernel_busy_ns(schedules).items())[:top]
    ax = ax or plt.subplots(figsize=(8, 1 + 0.3 * len(busy)), layout="constrained")[1]
    colour_of = kernel_colours(run)
    ax.barh(range(len(busy)), [ns / 1000 for _, ns in busy], color=[colour_of[name] for name, _ in busy])
    ax.set_yticks(range(len(busy)), [_literal(name) for name, _ in busy])
    ax.invert_yaxis()
    ax.set_xlabel("Busy time over all cores (us)")
    return ax


def _overview(parts: Sequence[Placed], bins: int) -> BinnedRun:
    picture = bin_run(parts, bins)
    if not picture.lanes:
        raise SwimlaneError("The capture has no task rows, so there is nothing to plot.")
    return picture


def _literal(name: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return printable(name)[:60].replace("$", r"\$")
