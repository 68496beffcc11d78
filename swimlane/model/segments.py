"""Which entries of a column belong to which launch of a stack."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from swimlane.model.columns import MISSING, Ints, Mask, distinct


class Segments:
    """The launch at place `i` has the entries from `bounds[i]` up to `bounds[i + 1]`."""

    def __init__(self, sizes: Iterable[int]) -> None:
        self.bounds: Ints = np.cumsum([0, *sizes])
        self.sizes: Ints = self.bounds[1:] - self.bounds[:-1]

    def __iter__(self) -> Iterator[slice]:
        return (slice(*pair) for pair in pairwise(self.bounds.tolist()))

    @cached_property
    def launch(self) -> Ints:
        """Each entry's launch, as its place in the stack."""
        return self.spread(np.arange(len(self.sizes)))

    def spread(self, of_launch: Ints) -> Ints:
        """Each launch's value for each of its entries."""
        if len(of_launch) == 1:  # then the column takes no memory
            return np.broadcast_to(of_launch, self.sizes[0])
        return np.repeat(of_launch, self.sizes)

    def where(self, of_launch: Mask) -> Mask:
        """The entries of these launches."""
        return np.repeat(of_launch, self.sizes)

    def count(self, mask: Mask) -> Ints:
        """How many of each launch's entries are set."""
        before = np.searchsorted(np.flatnonzero(mask), self.bounds)
        return before[1:] - before[:-1]

    def any(self, mask: Mask) -> Mask:
        return self.count(mask) > 0

    def split(self, entries: Ints) -> list[tuple[int, Ints]]:
        """Rising entries by launch, for the launches that have any."""
        if not len(entries):
            return []
        before = np.searchsorted(entries, self.bounds)
        return [(at, entries[before[at] : before[at + 1]]) for at in distinct(self.launch[entries]).tolist()]

    def joined(self, indices: Iterable[Ints]) -> Ints:
        """A column for each launch, of indices among its own entries, as one column of indices among all."""
        firsts = self.bounds[:-1].tolist()
        return np.concatenate(
            [np.where(own >= 0, own + first, MISSING) for own, first in zip(indices, firsts, strict=True)]
        )
