"""What the hardware counted in each kernel: the sums of its rows, and the ratios of those sums."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.intervals import covered_time
from swimlane.model.columns import Ints, factorize, sum_by
from swimlane.model.counters import TOTAL_CYCLES, Counters, Platform
from swimlane.model.launch import Launch

# The counter of each pipe's busy cycles, on a2a3 and on a5.
_PIPES = {
    "cube": ("cube_busy_cycles", "cube_instr_busy"),
    "vec": ("vec_busy_cycles", "pmu_idc_aic_vec_busy_o"),
    "scalar": ("scalar_busy_cycles", "scalar_instr_busy"),
    "mte1": ("mte1_busy_cycles", "mte1_instr_busy"),
    "mte2": ("mte2_busy_cycles", "mte2_instr_busy"),
    "mte3": ("mte3_busy_cycles", "mte3_instr_busy"),
    "fix": ("pmu_fix_instr_busy",),
}
_READ_HITS = ("r0_read_cache_hit", "r1_read_cache_hit", "bif_sc_pmu_ar_close_l2_hit_core")
_READ_MISSES = ("r0_read_cache_miss_allocate", "r1_read_cache_miss_allocate", "bif_sc_pmu_ar_close_l2_miss_core")
_WRITE_HITS = ("write_cache_hit", "bif_sc_pmu_aw_close_l2_hit_core")
_WRITE_MISSES = ("write_cache_miss_allocate", "bif_sc_pmu_aw_close_l2_miss_core")
_BANK_STALLS = ("bankgroup_stall_cycles", "bank_stall_cycles", "stu_pmu_wctl_ub_cflt", "ldu_pmu_ib_ub_cflt")

# The counters above and below the line, of which a file has those of its platform. Real files are known only for
# groups 4 and 7 on a2a3, which have none of these.
_QUOTIENTS = {
    **{f"{pipe}_share": (busy, (TOTAL_CYCLES,)) for pipe, busy in _PIPES.items()},
    "icache_miss_rate": (("icache_miss",), ("icache_req",)),
    "bank_stall_share": (_BANK_STALLS, (TOTAL_CYCLES,)),
    "unit_stall_share": (("vec_resc_conflict_cycles",), (TOTAL_CYCLES,)),
    "l2_read_hit_rate": (_READ_HITS, _READ_HITS + _READ_MISSES),
    "l2_write_hit_rate": (_WRITE_HITS, _WRITE_HITS + _WRITE_MISSES),
}
# A counter of requests, and the bytes of one, which are inferred from the tiles of real kernels on a2a3.
_MAIN_REQUEST_BYTES = 512  # at most: a request for a short row moves less
_L1_REQUEST_BYTES = 256
_RATES = {
    "main_read_req": ("main_read_max_gb_per_s", _MAIN_REQUEST_BYTES),
    "main_write_req": ("main_write_max_gb_per_s", _MAIN_REQUEST_BYTES),
    "main_mem_write_bw": ("main_write_max_gb_per_s", _MAIN_REQUEST_BYTES),  # a count, despite its name
    "l1_read_req": ("l1_read_gb_per_s", _L1_REQUEST_BYTES),
    "l1_write_req": ("l1_write_gb_per_s", _L1_REQUEST_BYTES),
}


class KernelCounters(Struct, frozen=True, kw_only=True):
    """Pipes overlap, so their shares may add up to more than 1. Rates are those of one core while it runs a row."""

    group: int | None
    platform: Platform | None
    same_run: bool  # or else the counters are of another run, and rates use this run's mean row
    rows: int  # that were counted
    cores_at_once: float | None  # how many run the kernel, on average, while any does; null if rows are lost
    busiest_pipe: str | None  # only group 2 tells
    sums: dict[str, int]
    ratios: dict[str, float]
    unconfirmed: list[str]  # the ratios whose formula no file from real hardware has confirmed


def kernel_counters(schedule: Schedule) -> dict[str, KernelCounters]:
    """By name, for the kernels that have any."""
    launch = schedule.launch
    counters, kernels = launch.counters, launch.kernels
    if counters is None or not len(launch.rows):
        return {}
    size = len(kernels.names)
    duration = launch.rows.end - launch.rows.start
    busy = sum_by(kernels.of_row, duration, size)
    if counters.same_run:
        has_line = launch.rows.counted >= 0
        line, kernel = launch.rows.counted[has_line], kernels.of_row[has_line]
        rows = np.bincount(kernel, minlength=size)
        time_ns = sum_by(kernel, duration[has_line], size).tolist()
    else:
        line, kernel = _lines_by_kernel(launch, counters)
        rows = np.bincount(kernel, minlength=size)
        time_ns = (rows * (busy / np.bincount(kernels.of_row))).tolist()
    totals = np.stack([sum_by(kernel, column[line], size) for column in counters.values.T], axis=1)
    cores_at_once = busy / np.maximum(covered_time(kernels.of_row, launch.rows.start, launch.rows.end, size), 1)
    figures = {}
    for at in np.flatnonzero(rows).tolist():
        sums = dict(zip(counters.names, totals[at].tolist(), strict=True))
        ratios = dict(_quotients(sums)) | dict(_rates(sums, time_ns[at], counters.same_run))
        shares = {pipe: ratios.get(f"{pipe}_share", 0) for pipe in _PIPES}
        figures[kernels.names[at]] = KernelCounters(
            group=counters.group,
            platform=counters.platform,
            same_run=counters.same_run,
            rows=int(rows[at]),
            cores_at_once=float(cores_at_once[at]) if trust_of(schedule).tells_idle_time else None,
            busiest_pipe=max(shares, key=shares.__getitem__) if any(shares.values()) else None,
            sums=sums,
            ratios=ratios,
            unconfirmed=[name for name in ratios if name in _QUOTIENTS],
        )
    return figures


def _lines_by_kernel(launch: Launch, counters: Counters) -> tuple[Ints, Ints]:
    """The lines whose kernel the launch has, and that kernel."""
    index = {name: at for at, name in enumerate(launch.kernels.names)}
    sample, codes = factorize(counters.func_id)
    names = map(launch.kernel_name, counters.func_id[sample].tolist())
    kernel = np.array([index.get(name, -1) for name in names], np.int64)[codes]
    return np.flatnonzero(kernel >= 0), kernel[kernel >= 0]


def _quotients(sums: Mapping[str, int]) -> Iterator[tuple[str, float]]:
    for name, (above, below) in _QUOTIENTS.items():
        whole = sum(sums.get(counter, 0) for counter in below)
        if whole and any(counter in sums for counter in above):
            yield name, sum(sums.get(counter, 0) for counter in above) / whole


def _rates(sums: Mapping[str, int], time_ns: float, same_run: bool) -> Iterator[tuple[str, float]]:
    if not time_ns:
        return
    for counter, (name, request_bytes) in _RATES.items():
        if counter in sums:
            yield name, sums[counter] * request_bytes / time_ns
    if same_run:
        yield "clock_mhz", 1000 * sums[TOTAL_CYCLES] / time_ns
