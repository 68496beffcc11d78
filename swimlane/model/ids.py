"""Task ids and their labels."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import Final

import numpy as np

from swimlane.model.columns import Ids, Ints

NO_TASK: Final = np.uint64(2**64 - 1)

_LABEL = re.compile(r"(?:(?P<letter>[rgxc])(?P<number>\d{1,10}))?(?P<mark>[tdp])(?P<local>\d{1,10})", re.ASCII)


class IdLayout(Enum):
    """How the 64 bits of a task id are divided, and so how it is labelled."""

    RINGS = "rings"  # t7, r2t7
    EXPLICIT_RINGS = "explicit_rings"  # r0t7, r2t7
    GRAPHS = "graphs"  # t7, g3t7, p7
    CORE_COUNTERS = "core_counters"  # c5d7: the 7th dispatch to core 5, where a file has no real ids


def high_bits(ids: Ids) -> Ints:
    return (ids >> np.uint64(32)).astype(np.int64)


def low_bits(ids: Ids) -> Ints:
    return (ids & np.uint64(0xFFFF_FFFF)).astype(np.int64)


def task_labels(ids: Ids, layout: IdLayout) -> list[str]:
    high = high_bits(ids).tolist()
    prefixes = {bits: _prefix(bits, layout) for bits in set(high)}
    return [f"{prefixes[bits]}{local}" for bits, local in zip(high, low_bits(ids).tolist(), strict=True)]


def _prefix(high: int, layout: IdLayout) -> str:
    if layout is IdLayout.CORE_COUNTERS:
        return f"c{high}d"
    if layout is IdLayout.GRAPHS:
        return ("t", f"g{high & 0xF_FFFF}t", "p", f"x{high}t")[high >> 30]
    ring = high & 0xFF
    return f"r{ring}t" if ring or layout is IdLayout.EXPLICIT_RINGS else "t"


def parse_label(label: str) -> int | None:
    """The id that `task_labels` shows as this label, in whichever layout; None for other text."""
    match = _LABEL.fullmatch(label)
    if not match:
        return None
    number = int(match["number"] or 0)
    high = {"g": 1 << 30 | number, "p": 2 << 30}.get(match["letter"] or match["mark"], number)
    return (high << 32 | int(match["local"])) % 2**64


def layout_of_labels(labels: Iterable[str]) -> IdLayout:
    for label in labels:
        if label.startswith("r0t"):
            return IdLayout.EXPLICIT_RINGS
        if label.startswith(("g", "p", "x")):
            return IdLayout.GRAPHS
        if label.startswith("c"):
            return IdLayout.CORE_COUNTERS
    return IdLayout.RINGS
