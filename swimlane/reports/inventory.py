"""The verbose dump of `swimlane info` and `swimlane convert -v`."""

from collections.abc import Iterator

from swimlane.analysis.contents.inventory import Contents, Inventory, ThreadRecords
from swimlane.reports.page import Element, Facts, Heading, Table, counted, number, percent, ranges, tally, whole


def inventory_page(inventory: Inventory) -> Iterator[Element]:
    for label, each in (inventory.ranks or {"": inventory}).items():
        yield Heading(f"Capture {label}".strip())
        yield Facts([*_files(each), *_contents(each)])
        yield from _threads("Scheduler phases", each.scheduler_threads)
        yield from _threads("Orchestrator phases", each.orchestrator_threads)
        yield from _core_to_thread(each.core_to_thread)
        if each.kernel_names:
            yield Heading("Kernel names")
            yield Table(
                ["ID", "Name"], [[str(func_id), name] for func_id, name in each.kernel_names.items()], text_columns=2
            )
    yield from launches_table(inventory)


def overview_page(inventory: Inventory) -> Iterator[Element]:
    """The short form, for a notebook."""
    yield Facts([*_files(inventory)[:1], *_contents(inventory)])
    yield from launches_table(inventory)


def launches_table(inventory: Inventory) -> Iterator[Element]:
    if len(inventory.launches) < 2:
        return
    yield Heading("Launches (choose one with --launch)")
    yield Table(
        ["Launch", "Rank", "Epoch", "Rows", "Tasks", "Edges", "Coverage", "First start us", "Last end us"],
        [
            [
                str(line.launch),
                line.rank or "-",
                *map(whole, (line.run_epoch, line.rows, line.tasks, line.edges)),
                percent(line.graph_coverage),
                number(line.time_range.first_start_us, 3),
                number(line.time_range.last_end_us, 3),
            ]
            for line in inventory.launches
        ],
        text_columns=2,
    )


def _files(inventory: Contents) -> list[tuple[str, str]]:
    files = inventory.files
    if inventory.generation == "trace":
        own = "its own"
        return [("Trace", files.records), ("Graph", files.graph or own), ("Names", ", ".join(files.names) or own)]
    return [("Records", files.records), ("Graph", files.graph or "none"), ("Names", ", ".join(files.names) or "none")]


def _contents(inventory: Contents) -> Iterator[tuple[str, str]]:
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
            yield label, f"{first:.3f} to {last:.3f} us ({last - first:.3f} us)"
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
        yield "Lifecycle", counted(inventory.lifecycle_stages, "stage")
    if inventory.host_clock_uncertainty_us is not None:
        yield "Host clock", f"aligned to within {inventory.host_clock_uncertainty_us:g} us"


def _threads(title: str, threads: list[ThreadRecords]) -> Iterator[Element]:
    if threads:
        yield Heading(
            f"{title}: {counted(sum(each.records for each in threads), 'record')} on {counted(len(threads), 'thread')}"
        )
        yield Facts([(f"Thread {each.thread}", f"{each.records:,}: {tally(each.by_kind)}") for each in threads])


def _core_to_thread(owners: list[int]) -> Iterator[Element]:
    cores: dict[int, list[int]] = {}
    for core, thread in enumerate(owners):
        cores.setdefault(thread, []).append(core)
    if cores:
        yield Heading(f"Core to thread: {counted(len(owners), 'core')}")
        yield Facts(
            [(f"Thread {thread}" if thread >= 0 else "No thread", ranges(cores[thread])) for thread in sorted(cores)]
        )
