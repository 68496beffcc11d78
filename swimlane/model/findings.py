"""Findings: one record for each kind of trouble in a capture."""

from collections.abc import Iterable
from enum import Enum
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from swimlane.model.paths import valid_text
from swimlane.model.values import Option

Severity = Literal["info", "warning", "error"]

MAX_EXAMPLES = 3
_WORST_FIRST = ("error", "warning", "info")


class FindingKind(Enum):
    """Every kind of finding. `docs/findings.md` is held against this list.

    A code is a promise to programs: it is never renamed or removed.
    """

    def __init__(self, code: str, severity: Severity) -> None:
        self.code = code
        self.severity = severity

    # The capture contradicts itself.
    END_BEFORE_START = "end_before_start", "error"
    DISPATCH_AFTER_START = "dispatch_after_start", "error"
    FINISH_BEFORE_END = "finish_before_end", "error"
    OVERLAPPING_KERNELS = "overlapping_kernels", "error"
    RECEIVE_BEFORE_DISPATCH = "receive_before_dispatch", "error"
    CORES_OF_TWO_TYPES = "cores_of_two_types", "error"
    PHASE_ENDS_BEFORE_START = "phase_ends_before_start", "error"
    ORDER_VIOLATIONS = "order_violations", "error"
    CYCLES = "cycles", "error"
    SELF_EDGES = "self_edges", "error"
    UNREADABLE_RANK = "unreadable_rank", "error"

    # Data is lost or suspect.
    LOST_BUFFERS = "lost_buffers", "warning"
    LOST_ROWS = "lost_rows", "warning"
    UNMATCHED_SCHEDULER_ROWS = "unmatched_scheduler_rows", "warning"
    ROWS_WITHOUT_SCHEDULER_STAMPS = "rows_without_scheduler_stamps", "warning"
    MISSING_ROWS = "missing_rows", "warning"
    TASKS_WITHOUT_ROWS = "tasks_without_rows", "warning"
    PHASES_STOP_EARLY = "phases_stop_early", "warning"
    MISSING_SUBMISSIONS = "missing_submissions", "warning"
    PHASES_DROPPED = "phases_dropped", "warning"
    HOST_RECORDS_LOST = "host_records_lost", "warning"
    RECORDS_DROPPED = "records_dropped", "warning"
    PARTIAL_TRACE = "partial_trace", "warning"
    LAUNCH_MARKS_LOST = "launch_marks_lost", "warning"
    CORE_TYPES_CORRECTED = "core_types_corrected", "warning"
    MISSING_SCHEDULER_STAMPS = "missing_scheduler_stamps", "warning"
    MISSING_SCHEDULER_PHASES = "missing_scheduler_phases", "warning"
    MISSING_ORCHESTRATOR_PHASES = "missing_orchestrator_phases", "warning"
    UNWRITTEN_STAMPS = "unwritten_stamps", "warning"
    UNWRITTEN_PHASE_STAMPS = "unwritten_phase_stamps", "warning"
    ROWS_WITHOUT_TASK = "rows_without_task", "warning"
    NO_ROWS = "no_rows", "warning"
    DUPLICATE_ROWS = "duplicate_rows", "warning"
    UNMATCHED_METRICS = "unmatched_metrics", "warning"
    UNLISTED_CORES = "unlisted_cores", "warning"
    UNKNOWN_COLUMNS = "unknown_columns", "warning"
    ROUNDED_VALUES = "rounded_values", "warning"
    COUNTER_IDS = "counter_ids", "warning"
    MISSING_RECORDS = "missing_records", "warning"
    UNREADABLE_PATH = "unreadable_path", "warning"
    OTHER_CAPTURES = "other_captures", "warning"
    PREDICTED = "predicted", "warning"
    REPEATED_RUN = "repeated_run", "warning"
    UNREADABLE_COMPANION = "unreadable_companion", "warning"
    AMBIGUOUS_NAMES = "ambiguous_names", "warning"
    COMPUTED_NAMES = "computed_names", "warning"
    UNEQUAL_LAUNCHES = "unequal_launches", "warning"
    IDLE_OPTION = "idle_option", "warning"
    UNLIKE_REPEATS = "unlike_repeats", "warning"
    UNEQUAL_PROFILING = "unequal_profiling", "warning"
    DIFFERENT_PROGRAMS = "different_programs", "warning"
    SEVERAL_PROGRAMS = "several_programs", "warning"
    NOT_VALIDATED = "not_validated", "warning"
    ROUGH_TIMING = "rough_timing", "warning"
    POOR_GRAPH_COVERAGE = "poor_graph_coverage", "warning"
    FOREIGN_TASKS = "foreign_tasks", "warning"
    KERNEL_MISMATCH = "kernel_mismatch", "warning"
    EXTRA_ROWS = "extra_rows", "warning"
    FANOUT_BEYOND_GRAPH = "fanout_beyond_graph", "warning"
    PMU_DAMAGED = "pmu_damaged", "warning"
    PMU_UNJOINED = "pmu_unjoined", "warning"
    PMU_SUSPECT = "pmu_suspect", "warning"
    STALE_SOURCE = "stale_source", "warning"
    UNREADABLE_SOURCE = "unreadable_source", "warning"

    # A limit of a healthy capture.
    NO_GRAPH = "no_graph", "info"
    FANOUT_ONLY = "fanout_only", "info"
    DAMAGED_ARGUMENT_TYPES = "damaged_argument_types", "info"
    INCOMPLETE_GRAPH = "incomplete_graph", "info"
    SUB_GRAPH_NODES = "sub_graph_nodes", "info"
    UNKNOWN_KERNELS = "unknown_kernels", "info"
    AMBIGUOUS_AIV_KERNELS = "ambiguous_aiv_kernels", "info"
    EMPTY_LAUNCH = "empty_launch", "info"
    LOSSES_UNCOUNTED = "losses_uncounted", "info"
    FINISHED_TRACE = "finished_trace", "info"
    OUTPUT_RENAMED = "output_renamed", "info"
    GRAPH_SPLIT = "graph_split", "info"
    NO_NAMES = "no_names", "info"
    NO_OVERHEAD_COUNTERS = "no_overhead_counters", "info"
    PROGRAM_NAMES = "program_names", "info"
    NO_PHASES_RECORDED = "no_phases_recorded", "info"
    CLOCKS_ALIGNED = "clocks_aligned", "info"
    CLOCKS_APART = "clocks_apart", "info"
    PLACED_ON_HOST = "placed_on_host", "info"
    NOT_PLACED_ON_HOST = "not_placed_on_host", "info"
    GRAPH_FROM_SIBLING = "graph_from_sibling", "info"
    GRAPH_WITHOUT_RECORDS = "graph_without_records", "info"
    REPEATED_PATH = "repeated_path", "info"
    RANKS_ALIGNED = "ranks_aligned", "info"
    RANKS_NOT_ALIGNED = "ranks_not_aligned", "info"
    UNKNOWN_KEYS = "unknown_keys", "info"
    UNKNOWN_RUNTIME = "unknown_runtime", "info"
    MEDIAN_RUN = "median_run", "info"
    OVERVIEW = "overview", "info"
    FOLDED = "folded", "info"
    PMU_ON = "pmu_on", "info"
    PMU_BY_KERNEL = "pmu_by_kernel", "info"
    KERNELS_WITHOUT_SOURCE = "kernels_without_source", "info"


class Finding(Struct, frozen=True):
    """One kind of trouble.

    `info` is a limit of the format in a healthy capture, `warning` is lost or suspect data,
    and `error` is a capture that contradicts itself or the format.
    """

    code: str
    severity: Severity
    count: int
    message: str
    examples: tuple[str, ...] = ()


class Validation(Struct, frozen=True):
    """The result of `swimlane validate`."""

    passed: bool
    findings: list[Finding]


def idle_option(option: Option | str, reason: str, is_idle: bool = True) -> list[Finding]:
    """Tell the user that an option which they gave changes nothing here."""
    return make_finding(FindingKind.IDLE_OPTION, f"{option} has no effect: {reason}.", is_idle)


def make_finding(
    kind: FindingKind, message: str, count: int = 1, examples: Iterable[str] = (), *, harmless: bool = False
) -> list[Finding]:
    """The finding in a list, which is empty when `count` is 0. Only the first few `examples` are consumed.

    `harmless` lowers it to `info`, for a kind that sound captures also show.
    """
    if not count:
        return []
    shown = tuple(map(valid_text, islice(examples, MAX_EXAMPLES)))
    return [Finding(kind.code, "info" if harmless else kind.severity, int(count), valid_text(message), shown)]


def troubles(findings: Iterable[Finding]) -> list[Finding]:
    """The warnings and errors."""
    return [finding for finding in findings if finding.severity != "info"]


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Add up the findings that say the same, and put the worst first."""
    merged: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        key = finding.code, finding.message
        if earlier := merged.get(key):
            examples = tuple(dict.fromkeys(earlier.examples + finding.examples))[:MAX_EXAMPLES]
            merged[key] = replace(earlier, count=earlier.count + finding.count, examples=examples)
        else:
            merged[key] = finding
    return sorted(merged.values(), key=lambda finding: _WORST_FIRST.index(finding.severity))
