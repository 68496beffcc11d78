"""A kernel's one colour, in every picture of a run. All are light enough for dark text, and show on white and black."""

from collections.abc import Sequence
from math import cos, radians, sin
from zlib import crc32

import numpy as np

from swimlane.analysis.contents.binning import kernel_busy_ns
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.names import kernel_family

WAIT_COLOUR = "#e5383b"  # no kernel is red

_HUES = (256, 91, 158, 300, 205, 50, 350, 122)  # in OKLCH; each is far from the next
_LIGHTNESSES = (0.7, 0.78, 0.64, 0.74, 0.67, 0.81)
_CHROMAS = (0.14, 0.085)
_HUE_TURN = 4  # degrees, once the lightnesses are used up
_LIGHTEST = 0.84  # still seen on white
_YELLOW_HUE, _YELLOW_REACH = 95, 50

_OKLAB_TO_CONES = np.array([[1, 0.3963378, 0.2158038], [1, -0.1055613, -0.0638542], [1, -0.0894842, -1.2914855]])
_CONES_TO_RGB = np.array(
    [[4.0767417, -3.3077116, 0.2309699], [-1.268438, 2.6097574, -0.3413194], [-0.0041961, -0.7034186, 1.7076147]]
)


def kernel_colours(run: Sequence[Schedule], beside: Sequence[Schedule] = ()) -> dict[str, str]:
    """As `#rrggbb`, the busiest first: a hue for each family, and a lightness for each of its members.

    A family's name chooses its hue, so that it tends to keep it from run to run. It gives way only to a busier family,
    so the busiest never look alike. What is drawn `beside` the run changes none of its colours.
    """
    places: dict[str, tuple[int, int]] = {}  # a family's hue, and how often all hues were used up before it
    members: dict[str, int] = {}
    taken: set[int] = set()
    colours = {}
    for name in kernel_busy_ns(run) | kernel_busy_ns(beside):
        family = kernel_family(name)
        if family not in places:
            wish = crc32(ascii(family).encode()) % len(_HUES)
            hue = next(each for each in _HUES[wish:] + _HUES[:wish] if each not in taken)
            places[family] = hue, len(places) // len(_HUES)
            taken = taken | {hue} if len(places) % len(_HUES) else set()
        members[family] = members.get(family, -1) + 1
        colours[name] = _colour(*places[family], members[family])
    return colours


def _colour(hue: int, lap: int, member: int) -> str:
    yellowness = max(0, 1 - abs(hue - _YELLOW_HUE) / _YELLOW_REACH)  # a dark yellow looks like mud
    usual = _LIGHTNESSES[(lap + member) % len(_LIGHTNESSES)]
    turn = _HUE_TURN * ((member // len(_LIGHTNESSES) + lap // len(_CHROMAS)) % len(_LIGHTNESSES))
    return _from_oklch(usual + 0.8 * yellowness * (_LIGHTEST - usual), _CHROMAS[lap % len(_CHROMAS)], hue + turn)


def _from_oklch(lightness: float, chroma: float, hue: float) -> str:
    cones = _OKLAB_TO_CONES @ [lightness, chroma * cos(radians(hue)), chroma * sin(radians(hue))]
    linear = np.clip(_CONES_TO_RGB @ cones**3, 0, 1)
    srgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return "#" + bytes(np.round(255 * srgb).astype(np.uint8)).hex()
