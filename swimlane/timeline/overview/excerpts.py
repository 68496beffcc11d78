"""What an overview draws in full, and where it averages. Times are those of the trace."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.stretches.intervals import reaches_into
from swimlane.model.columns import Ints, Mask


class Excerpt(Struct, frozen=True):
    """A stretch of time that is drawn in full, in the groups under one label."""

    label: str
    title: str
    start: int
    end: int


class Overview(Struct, frozen=True, eq=False):
    """Of the groups under one label."""

    excerpts: list[Excerpt]
    bin_edges: Ints


def in_excerpts(excerpts: Sequence[Excerpt], start: Ints, end: Ints) -> Mask:
    inside = np.zeros(len(start), np.bool_)
    for excerpt in excerpts:
        inside |= reaches_into(start, end, excerpt.start, excerpt.end)
    return inside


def gaps_between(excerpts: Sequence[Excerpt], since: int, until: int) -> Iterator[tuple[int, int]]:
    """The parts of this time that no excerpt covers."""
    for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.start):
        if since < min(excerpt.start, until):
            yield since, min(excerpt.start, until)
        since = max(since, excerpt.end)
    if since < until:
        yield since, until
