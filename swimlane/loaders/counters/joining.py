"""Give the lines of a `pmu.csv` to the rows that they count or, if they are of another run, to its kernels.

A line has no time, token or block index. It is known by its core, its task, and its place among that core's lines.
"""

from typing import Any

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.counters.table import PmuFile
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    count,
    factorize,
    marked,
    max_by,
    missing,
    order_by,
    pick,
    place_in_run,
    run_starts,
)
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Launch, Recording

# On hardware, a row's cycles give its duration to within 1%. Two runs of one program differ by more than twice that.
_SAME_RUN_TOLERANCE = 0.02
_SUSPECT_TOLERANCE = 0.05  # past this, the counters stopped or ran on, and the line's counts are not the row's
_STAMP_ERROR_NS = 40  # a row's two stamps are rounded to ticks of 20 ns
_NEARLY_ALL = 0.9  # of the lines; a file of the run itself fits in all but the few that were lost or cut short


def join_counters(recording: Recording, file: PmuFile, *, lies_beside: bool) -> tuple[Recording, bool]:
    """The recording with the counters and the findings about them, and whether they are of its own run."""
    join = _Join(recording.launches, file)
    is_same_run = join.is_same_run(lies_beside)
    launches, findings = join.by_row() if is_same_run else join.by_kernel()
    return replace(recording, launches=launches, findings=recording.findings + file.findings + findings), is_same_run


class _Join:
    """The rows of all launches, in running order, beside the file's lines."""

    def __init__(self, launches: list[Launch], file: PmuFile) -> None:
        self._launches = launches
        self._file = file
        self._name = file.counters.path.name
        self._size = sum(len(launch.rows) for launch in launches)
        self._duration = self._rows("end") - self._rows("start")
        self._cycles = file.counters.values[:, 0]
        self._core = [(self._rows("core_id"), file.core_id)]
        self._task = [(self._rows("task_id"), file.task_id), (self._rows("core_type"), file.core_type)]
        self._is_expected = np.ones(len(file.line), np.bool_)
        if file.epoch[0] >= 0 and all(launch.epoch is not None for launch in launches):
            epochs = np.array([launch.epoch for launch in launches], np.int64)
            self._core.append((np.repeat(epochs, [len(launch.rows) for launch in launches]), file.epoch))
            self._is_expected = np.isin(file.epoch, epochs)  # other epochs have records files of their own
        self._row = self._pair()

    def is_same_run(self, lies_beside: bool) -> bool:
        """Another run puts tasks on other cores, and takes other times. Beside the records, one sign is enough."""
        of_row, of_line, size = _codes(*self._core, *self._task)
        on_same_core = count(marked(size, of_row)[of_line])
        possible = min(count(self._is_expected), self._size)
        timed = count((self._row >= 0) & (self._cycles > 0))
        has_same_times = count(self._agrees_with_duration(_SAME_RUN_TOLERANCE)) > _NEARLY_ALL * timed
        has_same_cores = on_same_core > _NEARLY_ALL * possible
        if lies_beside:
            return has_same_cores or (has_same_times and 2 * on_same_core > possible)
        return has_same_cores and has_same_times

    def by_row(self) -> tuple[list[Launch], list[Finding]]:
        file, row = self._file, self._row
        is_trusted = self._agrees_with_duration(_SUSPECT_TOLERANCE)
        func_id = self._rows("func_id")
        func_id[row[row >= 0]] = file.counters.func_id[row >= 0]
        counted = max_by(row[is_trusted], np.flatnonzero(is_trusted), self._size)
        bounds = np.cumsum([len(launch.rows) for launch in self._launches])[:-1]
        launches = [
            replace(launch, rows=replace(launch.rows, func_id=ids, counted=lines), counters=file.counters)
            for launch, ids, lines in zip(
                self._launches, np.split(func_id, bounds), np.split(counted, bounds), strict=True
            )
        ]
        lone_lines, lone_rows = self._is_expected & (row < 0), self._size - count(row >= 0)
        unjoined = (
            f"Counters and rows do not all pair up: {count(lone_lines):,} of {count(self._is_expected):,} lines of "
            f"{self._name} have no row, and {lone_rows:,} of {self._size:,} rows have no line. "
            "The counters' sums leave them out. The run's log counts dropped lines under `PMU reconcile`."
        )
        suspect = (
            f"Lines of {self._name} have cycles that disagree with their row's duration, and are left out. "
            "A query of the chip's utilisation can stop the counters, and the simulator's counts mean nothing."
        )
        return launches, [
            *self._finding(FindingKind.PMU_UNJOINED, unjoined, lone_lines, at_least=lone_rows),
            *self._finding(FindingKind.PMU_SUSPECT, suspect, (row >= 0) & ~is_trusted),
        ]

    def by_kernel(self) -> tuple[list[Launch], list[Finding]]:
        counters = replace(self._file.counters, func_id=self._own_kernel_ids())
        is_known = counters.func_id >= 0
        if 2 * count(is_known) <= len(is_known):
            message = (
                f"The tasks and kernels of {self._name} are not this run's, so its counters are not used. "
                "Give those of the same program."
            )
            if not self._launches[0].has_graph:
                message += " To take those of another run, this one needs its deps.json."
            return self._launches, self._finding(FindingKind.PMU_UNJOINED, message, np.ones_like(is_known))
        kept = is_known & (self._cycles > 0)
        counters = replace(counters, values=counters.values[kept], func_id=counters.func_id[kept], same_run=False)
        other_run = f"{self._name} is of another run of this program, so its counters join by kernel, not by row."
        unjoined = f"Lines of {self._name} are of kernels that this run lacks, and are left out."
        suspect = f"Lines of {self._name} have no cycles, so the counters had stopped. They are left out."
        return [replace(launch, counters=counters) for launch in self._launches], [
            *make_finding(FindingKind.PMU_BY_KERNEL, other_run),
            *self._finding(FindingKind.PMU_UNJOINED, unjoined, ~is_known),
            *self._finding(FindingKind.PMU_SUSPECT, suspect, is_known & ~kept),
        ]

    def _own_kernel_ids(self) -> Ints:
        """Each line's kernel by its id in this run, since an edit can renumber them.

        All programs number their kernels from 0, so without names it takes the same id in the same tasks to tell one.
        """
        func_id, names = self._file.counters.func_id, self._file.kernel_names
        own = {name: at for at, name in self._launches[0].kernel_names.items()}
        sample, kernel = factorize(func_id)
        if names and own:
            if 2 * len(own.keys() & names.values()) <= len(own):  # programs share modules, but not their shapes
                return missing(len(func_id))
            return np.array([own.get(names.get(at, ""), MISSING) for at in func_id[sample].tolist()], np.int64)[kernel]
        of_row, of_line, size = _codes(*self._task, (self._rows("func_id"), func_id))
        fitting = np.bincount(kernel[marked(size, of_row)[of_line]], minlength=len(sample))
        return np.where((2 * fitting > np.bincount(kernel))[kernel], func_id, MISSING)

    def _pair(self) -> Ints:
        """Each line's row: the k-th line of a task on a core has the k-th such row, if there are as many of both."""
        of_row, of_line, size = _codes(*self._core, *self._task)
        rows, lines = np.bincount(of_row, minlength=size), np.bincount(of_line, minlength=size)
        by_key = order_by(of_line)
        turn = np.empty_like(by_key)
        turn[by_key] = place_in_run(run_starts(of_line[by_key]))
        place = np.where((rows == lines)[of_line], (np.cumsum(rows) - rows)[of_line] + turn, MISSING)
        row = pick(order_by(of_row), place)
        # The graph cannot tell which of a MIX task's two vector kernels a core ran, so either may be the line's.
        slots = [launch.tasks.kernel_ids[launch.rows.task] for launch in self._launches]
        known = np.column_stack([self._rows("func_id"), np.concatenate(slots)])[row[row >= 0]]
        is_its_kernel = (known == self._file.counters.func_id[row >= 0, None]).any(axis=1) | (known[:, 0] < 0)
        row[np.flatnonzero(row >= 0)[~is_its_kernel]] = MISSING
        return row

    def _agrees_with_duration(self, tolerance: float) -> Mask:
        """Which lines have a row, and the cycles for it. No file states the cores' clock, so the median row does."""
        duration = pick(self._duration, self._row)
        is_timed = (duration > 0) & (self._cycles > 0)
        if not is_timed.any():
            return is_timed
        cycles_per_ns = np.sort(self._cycles[is_timed] / duration[is_timed])[count(is_timed) // 2]
        agrees: Mask = abs(self._cycles / cycles_per_ns - duration) <= tolerance * duration + _STAMP_ERROR_NS
        agrees &= is_timed
        return agrees & (2 * count(agrees) > count(is_timed))  # some lines of a meaningless file agree by chance

    def _rows(self, column: str) -> Any:
        return np.concatenate([getattr(launch.rows, column) for launch in self._launches])

    def _finding(self, kind: FindingKind, message: str, lines: Mask, at_least: int = 0) -> list[Finding]:
        examples = (f"line {number}" for number in self._file.line[lines])
        return make_finding(kind, message, max(count(lines), at_least), examples)


def _codes(*keys: tuple[Any, Any]) -> tuple[Ints, Ints, int]:
    """Number the values of keys that both rows and lines have: the codes of each, and how many codes there are."""
    sample, codes = factorize(*map(np.concatenate, keys))
    rows = len(keys[0][0])
    return codes[:rows], codes[rows:], len(sample)
