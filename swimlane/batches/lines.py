"""The lines of a batch's two tables."""

from msgspec import Struct


class RunLine(Struct, frozen=True, kw_only=True):
    """A line of the summary. Several launches are added up."""

    path: str
    generation: str | None = None
    level: int | None = None
    launches: int | None = None
    rows: int | None = None
    makespan_us: float | None = None
    utilization_aic: float | None = None
    utilization_aiv: float | None = None
    critical_compute_us: float | None = None
    critical_wait_us: float | None = None
    findings: int | None = None  # warnings and errors
    finding_codes: str | None = None
    trace: str | None = None
    skipped: bool = False  # it was up to date
    error: str | None = None
    kernels_digest: str | None = None  # ties the line to its kernels' figures, which a later batch may replace


class KernelLine(Struct, frozen=True):
    path: str
    kernel: str
    rows: int
    busy_us: float
    wall_us: float
    critical_us: float | None
