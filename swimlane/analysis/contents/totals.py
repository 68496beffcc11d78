"""The per-kernel table and the totals, as the runtime's converter defines them: over rows, with nothing clamped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from swimlane.analysis.placed import Placed, by_stack
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import factorize, sum_by
from swimlane.model.tables import Rows


class KernelTotals(Struct, frozen=True):
    """Means are over rows; those that need the scheduler's stamps are over the rows that have them."""

    func_id: int | None
    kernel: str
    rows: int
    exec_us: float
    exec_share: float | None
    mean_exec_us: float
    mean_latency_us: float | None
    exec_of_latency: float | None
    mean_head_us: float | None
    mean_tail_us: float | None


class RuntimeTotals(Struct, frozen=True):
    kernels: list[KernelTotals]
    rows: int
    exec_us: float
    latency_us: float | None
    exec_of_latency: float | None
    total_test_time_us: float | None  # first dispatch to last finish
    makespan_us: float | None  # first start to last end


class _Sums(NamedTuple):
    """Nanoseconds and counts. All but the first two are over the rows that have the scheduler's stamps."""

    rows: int = 0
    executed: int = 0
    stamped_rows: int = 0
    stamped_executed: int = 0
    latency: int = 0
    head: int = 0
    tail: int = 0

    def plus(self, other: "_Sums") -> "_Sums":
        return _Sums(*map(add, self, other))


def totals(launches: Sequence[Placed]) -> RuntimeTotals:
    by_kernel: defaultdict[tuple[int, str], _Sums] = defaultdict(_Sums)
    kernel_times, scheduler_times = [], []
    for stack, offset in by_stack(launches):
        launch, rows = stack.launch, stack.launch.rows
        for func_id, sums in _sums_by_func_id(rows):
            key = func_id, launch.kernel_name(func_id)
            by_kernel[key] = by_kernel[key].plus(sums)
        if len(rows):
            kernel_times += [int(rows.start.min()) + offset, int(rows.end.max()) + offset]
        if (stamped := rows.has_scheduler_timing).any():
            scheduler_times += [int(rows.dispatch[stamped].min()) + offset, int(rows.finish[stamped].max()) + offset]
    whole = reduce(_Sums.plus, by_kernel.values(), _Sums())
    return RuntimeTotals(
        kernels=[_kernel_line(func_id, name, sums, whole) for (func_id, name), sums in sorted(by_kernel.items())],
        rows=whole.rows,
        exec_us=us(whole.executed),
        latency_us=us(whole.latency) if scheduler_times else None,
        exec_of_latency=ratio(whole.stamped_executed, whole.latency),
        total_test_time_us=_span(scheduler_times),
        makespan_us=_span(kernel_times),
    )


def _sums_by_func_id(rows: Rows) -> Iterator[tuple[int, _Sums]]:
    sample, kernel = factorize(rows.func_id)
    duration = rows.end - rows.start
    stamped = rows.has_scheduler_timing
    columns = {
        "rows": np.ones_like(duration),
        "executed": duration,
        "stamped_rows": stamped.astype(np.int64),
        "stamped_executed": np.where(stamped, duration, 0),
        "latency": np.where(stamped, rows.finish - rows.dispatch, 0),
        "head": np.where(stamped, rows.start - rows.dispatch, 0),
        "tail": np.where(stamped, rows.finish - rows.end, 0),
    }
    sums = {name: sum_by(kernel, column, len(sample)).tolist() for name, column in columns.items()}
    for at, func_id in enumerate(rows.func_id[sample].tolist()):
        yield func_id, _Sums(**{name: values[at] for name, values in sums.items()})


def _span(times: list[int]) -> float | None:
    return us(max(times) - min(times)) if times else None


def _kernel_line(func_id: int, name: str, own: _Sums, whole: _Sums) -> KernelTotals:
    return KernelTotals(
        func_id=func_id if func_id >= 0 else None,
        kernel=name,
        rows=own.rows,
        exec_us=us(own.executed),
        exec_share=ratio(own.executed, whole.executed),
        mean_exec_us=us(own.executed) / own.rows,
        mean_latency_us=ratio(us(own.latency), own.stamped_rows),
        exec_of_latency=ratio(own.stamped_executed, own.latency),
        mean_head_us=ratio(us(own.head), own.stamped_rows),
        mean_tail_us=ratio(us(own.tail), own.stamped_rows),
    )
