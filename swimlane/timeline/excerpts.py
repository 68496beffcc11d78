"""What an overview draws in full, and how it averages its counters elsewhere. Times are those of the trace."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.stretches.intervals import reaches_into
from swimlane.model.columns import Floats, Ints, Mask, distinct, order_by, run_starts

_FEWEST_PER_REPEAT = 10  # fewer bins show no shape within a layer, only a comb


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


def bin_edges(since: int, until: int, repeats: Ints, bins: int) -> Ints:
    """About so many bins. They keep step with the bounds of the repeats: others would beat against them in waves."""
    even = np.linspace(since, until, bins + 1).astype(np.int64)
    count = len(repeats) - 1
    if count < 1:
        return even
    if count * _FEWEST_PER_REPEAT <= bins:
        in_step = np.linspace(repeats[:-1], repeats[1:], bins // count, endpoint=False).astype(np.int64).ravel()
    else:
        in_step = repeats[:: count // bins + 1]
    outside = even[(even < repeats[0]) | (even > repeats[-1])]
    return distinct(np.concatenate([outside, in_step, repeats[-1:]]))


def binned(time: Ints, value: Ints, overview: Overview) -> tuple[Ints, Floats]:
    """A step function as its mean over each bin, except in the excerpts, where it stays as it is."""
    in_time = order_by(time)
    time, value = time[in_time], value[in_time]
    if len(time) <= len(overview.bin_edges):
        return time, value.astype(np.float64)
    bounds = np.array([bound for each in overview.excerpts for bound in (each.start, each.end)], np.int64)
    exact = time[in_excerpts(overview.excerpts, time, time)]
    edges = distinct(np.concatenate([time[[0, -1]], overview.bin_edges, bounds, exact]).clip(time[0], time[-1]))

    area_at_sample = np.concatenate([[0], np.cumsum(value[:-1] * np.diff(time))])
    sample = np.searchsorted(time, edges, "right") - 1
    area_at_edge = area_at_sample[sample] + value[sample] * (edges - time[sample])
    mean = np.append(np.diff(area_at_edge) / np.diff(edges), value[-1]).round(3)
    changed = run_starts(mean)
    return edges[changed], mean[changed]
