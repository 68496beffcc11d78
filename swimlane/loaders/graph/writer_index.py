"""The views of one buffer that tasks have written, indexed so that a lookup costs about as much as its hits."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import product
from math import prod
from typing import Literal, TypeAlias

from msgspec import Struct

Overlap: TypeAlias = Literal["covered", "other"]
_Cell: TypeAlias = tuple[int, ...]


class TensorView(Struct, frozen=True, gc=False):
    """A box in a buffer. `begin` and `shape` hold all five stored dimensions, of which `ndims` count."""

    version: int
    ndims: int
    zero_offsets: bool
    begin: tuple[int, ...]
    shape: tuple[int, ...]


def overlap(argument: TensorView, written: TensorView) -> Overlap | None:
    """The runtime's comparison; None means disjoint."""
    if argument.version > written.version:
        return "other"
    can_miss = not (argument.zero_offsets and written.zero_offsets)
    covered = True
    for dim in range(written.ndims):
        begin, written_begin = argument.begin[dim], written.begin[dim]
        end, written_end = begin + argument.shape[dim], written_begin + written.shape[dim]
        if can_miss and (end <= written_begin or written_end <= begin):
            return None
        covered &= begin <= written_begin and written_end <= end
    return "covered" if covered else "other"


class _Grid:
    """Views of about one size, filed by their first corner in cells of that size."""

    def __init__(self, shifts: _Cell, first: _Cell) -> None:
        self.shifts = shifts
        self.cells: dict[_Cell, set[int]] = {}
        self._low = self._high = first

    def add(self, cell: _Cell, writer: int) -> None:
        self.cells.setdefault(cell, set()).add(writer)
        self._low, self._high = tuple(map(min, self._low, cell)), tuple(map(max, self._high, cell))

    def near(self, view: TensorView) -> Iterable[set[int]]:
        spans = [
            range(max(low, (begin >> shift) - (shift > 0)), min(high, (begin + max(size, 1) - 1) >> shift) + 1)
            for begin, size, shift, low, high in zip(
                view.begin, view.shape, self.shifts, self._low, self._high, strict=False
            )
        ]
        if not all(spans):
            return ()
        if prod(map(len, spans)) <= len(self.cells):
            return filter(None, map(self.cells.get, product(*spans)))
        return (writers for cell, writers in self.cells.items() if all(map(range.__contains__, spans, cell)))


class WriterIndex:
    """Writers are numbered by the caller."""

    def __init__(self) -> None:
        self._views: dict[int, TensorView] = {}
        self._grids: dict[_Cell, _Grid] = {}
        self._by_version: dict[int, set[int]] = {}
        self._versions: list[int] = []

    def add(self, writer: int, view: TensorView) -> None:
        self._views[writer] = view
        shifts, cell = _filed_under(view)
        if shifts not in self._grids:
            self._grids[shifts] = _Grid(shifts, cell)
        self._grids[shifts].add(cell, writer)
        if view.version not in self._by_version:
            insort(self._versions, view.version)
        self._by_version.setdefault(view.version, set()).add(writer)

    def remove(self, writer: int) -> None:
        view = self._views.pop(writer)
        shifts, cell = _filed_under(view)
        cells = self._grids[shifts].cells
        cells[cell].remove(writer)
        if not cells[cell]:
            del cells[cell]
        if not cells:
            del self._grids[shifts]
        self._by_version[view.version].remove(writer)
        if not self._by_version[view.version]:
            del self._by_version[view.version], self._versions[bisect_left(self._versions, view.version)]

    def overlapping(self, view: TensorView) -> list[tuple[int, Overlap]]:
        """The writers that are not disjoint from the view, newest first."""
        candidates: set[int] = set()
        for version in self._versions[: bisect_left(self._versions, view.version)]:
            candidates |= self._by_version[version]
        for grid in self._grids.values():
            candidates.update(*grid.near(view))
        return [
            (writer, kind)
            for writer in sorted(candidates, reverse=True)
            if (kind := overlap(view, self._views[writer]))
        ]


def _filed_under(view: TensorView) -> tuple[_Cell, _Cell]:
    shifts = tuple((max(size, 1) - 1).bit_length() for size in view.shape[: view.ndims])
    return shifts, tuple(begin >> shift for begin, shift in zip(view.begin, shifts, strict=False))
