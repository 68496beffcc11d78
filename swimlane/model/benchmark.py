"""What one process printed while it timed a program without profiling."""

from msgspec import Struct


class ProgramTime(Struct, frozen=True, kw_only=True):
    """One program's effective time, which is no makespan. A median is None where the log has no usable one."""

    line: int  # of its headline
    median_us: float | None  # over the rounds, each of which counts by its slowest rank
    rank_medians_us: list[float | None] = []


class BenchLog(Struct, frozen=True, kw_only=True):
    path: str
    digest: str
    timings: list[ProgramTime]  # one for each program
    kernels: list[str]  # the programs' names, where the log gives them
    failed_at: int | None  # the first line that reports wrong results
    has_passed: bool  # the closing PASS follows the last timing
    is_flattened: bool  # the harness could not tell the rounds apart
    has_untimed_rounds: bool
