"""The table that `swimlane convert` prints."""

from collections.abc import Iterator

from swimlane.analysis.contents.totals import RuntimeTotals
from swimlane.reports.page import Element, Heading, Table, number, percent, whole


def kernel_table(totals: RuntimeTotals) -> Iterator[Element]:
    header = [
        "ID",
        "Kernel",
        "Count",
        "Exec sum",
        "Share",
        "Avg exec",
        "Avg latency",
        "Exec/latency",
        "Avg head",
        "Avg tail",
    ]
    rows = [
        [
            whole(kernel.func_id),
            kernel.kernel,
            whole(kernel.rows),
            number(kernel.exec_us),
            percent(kernel.exec_share),
            number(kernel.mean_exec_us),
            number(kernel.mean_latency_us),
            percent(kernel.exec_of_latency),
            number(kernel.mean_head_us),
            number(kernel.mean_tail_us),
        ]
        for kernel in totals.kernels
    ]
    yield Heading("Kernels (times in us)")
    yield Table(header, rows, text_columns=2)


def total_lines(totals: RuntimeTotals) -> list[str]:
    """Other programs scrape `TOTAL` and `Total Test Time`, so these lines are never wrapped, indented or coloured."""
    lines = [f"TOTAL {totals.rows} {number(totals.exec_us)} {number(totals.latency_us)}"]
    if totals.total_test_time_us is not None:
        lines.append(f"Total Test Time: {number(totals.total_test_time_us)} us")
        lines.append(f"Exec is {percent(totals.exec_of_latency)} of latency (dispatch to finish).")
    if totals.makespan_us is not None:
        lines.append(f"Makespan: {number(totals.makespan_us)} us (first start to last end)")
    return lines
