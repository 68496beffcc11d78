"""The per-kernel table and the totals, as the runtime's converter defines them: over rows, with nothing clamped."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.units import ratio, us
from swimlane.model.columns import factorize, sum_by
from swimlane.model.launch import Launch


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


def totals(placed: Sequence[tuple[Launch, int]]) -> RuntimeTotals:
    """The totals of launches, each with its time offset."""
    sums: dict[tuple[int, str], list[int]] = {}
    kernel_times, scheduler_times = [], []
    for launch, offset in placed:
        rows = launch.rows
        timed, duration = rows.has_scheduler_timing, rows.end - rows.start
        sample, kernel = factorize(rows.func_id)
        figures = [np.ones_like(duration), duration, timed * 1, duration * timed]
        figures += [
            span * timed for span in (rows.finish - rows.dispatch, rows.start - rows.dispatch, rows.finish - rows.end)
        ]
        by_kernel = np.stack([sum_by(kernel, figure, len(sample)) for figure in figures], axis=1)
        for func_id, line in zip(rows.func_id[sample].tolist(), by_kernel.tolist(), strict=True):
            key = func_id, launch.kernel_name(func_id)
            sums[key] = [new + old for new, old in zip(line, sums.get(key, [0] * len(line)), strict=True)]
        if len(rows):
            kernel_times += [int(rows.start.min()) + offset, int(rows.end.max()) + offset]
        if timed.any():
            scheduler_times += [int(rows.dispatch[timed].min()) + offset, int(rows.finish[timed].max()) + offset]
    rows_in_all, executed, _, timed_exec, latency = (sum(line[at] for line in sums.values()) for at in range(5))
    return RuntimeTotals(
        kernels=[_kernel(*key, executed, *sums[key]) for key in sorted(sums)],
        rows=rows_in_all,
        exec_us=us(executed),
        latency_us=us(latency) if scheduler_times else None,
        exec_of_latency=ratio(timed_exec, latency),
        total_test_time_us=_span(scheduler_times),
        makespan_us=_span(kernel_times),
    )


def _span(times: list[int]) -> float | None:
    return us(max(times) - min(times)) if times else None


def _kernel(
    func_id: int,
    name: str,
    all_exec: int,
    rows: int,
    executed: int,
    timed: int,
    timed_exec: int,
    latency: int,
    head: int,
    tail: int,
) -> KernelTotals:
    return KernelTotals(
        func_id=func_id if func_id >= 0 else None,
        kernel=name,
        rows=rows,
        exec_us=us(executed),
        exec_share=ratio(executed, all_exec),
        mean_exec_us=us(executed) / rows,
        mean_latency_us=ratio(us(latency), timed),
        exec_of_latency=ratio(timed_exec, latency),
        mean_head_us=ratio(us(head), timed),
        mean_tail_us=ratio(us(tail), timed),
    )
