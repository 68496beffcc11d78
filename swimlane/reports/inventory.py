"""What a capture holds, as `swimlane info` and `swimlane convert` print it."""

from collections.abc import Iterator

from swimlane.analysis.contents.inventory import Contents, Inventory, LaunchLine, ThreadRecords
from swimlane.analysis.contents.totals import RuntimeTotals
from swimlane.model.columns import grouped
from swimlane.model.values import TIMES_IN_US, US, Count, Number, Option, Share, Text, Time
from swimlane.reports.page import Cell, Element, Fact, Facts, Heading, Table, ranges, tally


def inventory_page(inventory: Inventory) -> Iterator[Element]:
    for label, each in (inventory.ranks or {"": inventory}).items():
        yield Heading(f"Capture {label}".strip())
        yield Facts([*_files(each), *_optional_files(each), *_contents(each)])
        yield from _threads("Scheduler phases", each.scheduler_threads)
        yield from _threads("Orchestrator phases", each.orchestrator_threads)
        yield from _core_to_thread(each.core_to_thread)
        if each.kernel_names:
            yield Heading("Kernel names")
            yield Table(["ID", "Name"], list(each.kernel_names.items()), text_columns=2)
    yield from launches_table(inventory.launches)


def overview_page(inventory: Inventory) -> Iterator[Element]:
    """The short form, for a notebook."""
    yield Facts([*_files(inventory)[:1], *_contents(inventory)])
    yield from launches_table(inventory.launches)


def launches_table(lines: list[LaunchLine]) -> Iterator[Element]:
    if len(lines) < 2:
        return
    yield Heading(Text("Launches (choose one with {})", Option("launch")))
    yield Table(
        [
            "Launch",
            "Rank",
            "Epoch",
            "Rows",
            "Tasks",
            "Edges",
            "Coverage",
            Text("First start{}", US),
            Text("Last end{}", US),
        ],
        [
            [
                line.launch,
                line.rank,
                line.run_epoch,
                line.rows,
                line.tasks,
                line.edges,
                Share(line.graph_coverage),
                Time(line.time_range.first_start_us, 3),
                Time(line.time_range.last_end_us, 3),
            ]
            for line in lines
        ],
        text_columns=2,
    )


def _optional_files(inventory: Contents) -> list[Fact]:
    files = {"Counters": inventory.files.counters, "Source": ", ".join(inventory.files.source)}
    return [(title, paths) for title, paths in files.items() if paths]


def _files(inventory: Contents) -> list[Fact]:
    files = inventory.files
    if inventory.generation == "trace":
        own = "its own"
        return [("Trace", files.records), ("Graph", files.graph or own), ("Names", ", ".join(files.names) or own)]
    return [("Records", files.records), ("Graph", files.graph or "none"), ("Names", ", ".join(files.names) or "none")]


def _contents(inventory: Contents) -> Iterator[Fact]:
    yield (
        "Generation",
        inventory.generation + (f", counter at {inventory.clock_hz / 1e6:g} MHz" if inventory.clock_hz else ""),
    )
    yield "Level", f"{inventory.level}: {', '.join(inventory.level_includes)}"
    yield (
        "Rows",
        f"{inventory.rows:,}: {tally(inventory.rows_by_core_type)}; by task: {tally(inventory.rows_by_task_kind)}",
    )
    if inventory.damaged_rows:
        yield "Damaged rows", f"{inventory.damaged_rows:,} more, without a usable kernel time"
    yield "Tasks", f"{inventory.tasks:,} timed; in all: {tally(inventory.tasks_by_kind)}"
    used = (
        "; ".join(f"{len(ids)} {name.upper()} ({ranges(ids)})" for name, ids in inventory.cores.items() if ids)
        or "none"
    )
    yield "Cores", used + (f"; {inventory.launched_cores} launched" if inventory.launched_cores else "")
    times = inventory.time_range
    for label, first, last in (
        ("Time range", times.first_start_us, times.last_end_us),
        ("Dispatch to finish", times.first_dispatch_us, times.last_finish_us),
    ):
        if first is not None and last is not None:
            yield label, Text("{} to {} ({})", Time(first, 3, bare=True), Time(last, 3), Time(last - first, 3))
    if inventory.edge_source == "none":
        yield "Edges", "none"
    else:
        caveat = "" if inventory.edges_complete else ", incomplete"
        sources = tally(inventory.edges_by_source)
        if sum(inventory.edges_by_source.values()) > inventory.edges:
            sources += " (some edges have several)"
        yield "Edges", f"{inventory.edges:,} from {inventory.edge_source}{caveat}; by source: {sources}"
    if inventory.submissions is not None:
        yield "Submissions", f"{inventory.submissions:,}" + (", on the host" if inventory.host_orchestrated else "")
    if inventory.uploads:
        yield "Uploads", f"{inventory.uploads:,}"
    if inventory.lifecycle_stages:
        yield "Lifecycle", Count(inventory.lifecycle_stages, "stage")
    if inventory.host_clock_uncertainty_us is not None:
        yield "Host clock", Text("aligned to within {}", Time(inventory.host_clock_uncertainty_us, decimals=None))


def _threads(title: str, threads: list[ThreadRecords]) -> Iterator[Element]:
    if threads:
        yield Heading(
            f"{title}: {Count(sum(each.records for each in threads), 'record')} on {Count(len(threads), 'thread')}"
        )
        yield Facts([(f"Thread {each.thread}", f"{each.records:,}: {tally(each.by_kind)}") for each in threads])


def _core_to_thread(owners: list[int]) -> Iterator[Element]:
    cores = grouped(range(len(owners)), lambda core: owners[core])
    if cores:
        yield Heading(f"Core to thread: {Count(len(owners), 'core')}")
        yield Facts(
            [(f"Thread {thread}" if thread >= 0 else "No thread", ranges(cores[thread])) for thread in sorted(cores)]
        )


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
    rows: list[list[Cell]] = [
        [
            kernel.func_id,
            kernel.kernel,
            kernel.rows,
            Time(kernel.exec_us),
            Share(kernel.exec_share),
            Time(kernel.mean_exec_us),
            Time(kernel.mean_latency_us),
            Share(kernel.exec_of_latency),
            Time(kernel.mean_head_us),
            Time(kernel.mean_tail_us),
        ]
        for kernel in totals.kernels
    ]
    yield Heading(Text("Kernels{}", TIMES_IN_US))
    yield Table(header, rows, text_columns=2)


def total_lines(totals: RuntimeTotals) -> list[str]:
    """Other programs scrape `TOTAL` and `Total Test Time`, so these lines are never wrapped, indented or coloured."""
    lines = [f"TOTAL {totals.rows} {Number(totals.exec_us)} {Number(totals.latency_us)}"]
    if totals.total_test_time_us is not None:
        lines.append(f"Total Test Time: {Time(totals.total_test_time_us)}")
        lines.append(f"Exec is {Share(totals.exec_of_latency)} of latency (dispatch to finish).")
    if totals.makespan_us is not None:
        lines.append(f"Makespan: {Time(totals.makespan_us)} (first start to last end)")
    return lines
