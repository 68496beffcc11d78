"""Load one records file with its companions, or a graph file alone."""

from pathlib import Path

from msgspec.structs import replace

from swimlane.loaders.assembly import assemble
from swimlane.loaders.content import NO_GRAPH, GraphContent, RecordsContent
from swimlane.loaders.folders.companions import CompanionReader, Companions
from swimlane.loaders.graph.choice import choose_graph, read_graph_file, reading_ahead
from swimlane.loaders.names import choose_names
from swimlane.loaders.records.generations import read_records
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Launch, Recording, Setting


def load_recording(path: Path, given: Companions) -> Recording:
    companions = CompanionReader(path, given)
    with reading_ahead(companions) as read_graph:
        content = read_records(path)
        has_task_ids = content.setting.id_layout is not IdLayout.CORE_COUNTERS
        graph = choose_graph(companions, content.fanout, read_graph) if has_task_ids else NO_GRAPH
    troubles_before = len(companions.findings)
    names = choose_names(companions)
    is_explained = names.findings or len(companions.findings) > troubles_before
    recording = assemble(_with_layout_of(graph, content), graph, names, companions)
    if names.by_id or is_explained:
        return recording
    return replace(recording, findings=recording.findings + _ask_for_names(recording.launches))


def load_lone_graph(path: Path, given: Companions) -> Recording:
    """As a launch that has no rows."""
    companions = CompanionReader(path, replace(given, deps_json=path))
    graph = choose_graph(companions, NO_GRAPH, read_graph_file)
    content = RecordsContent(setting=Setting(generation="none", level=0))
    return assemble(_with_layout_of(graph, content), graph, choose_names(companions), companions)


def _with_layout_of(graph: GraphContent, content: RecordsContent) -> RecordsContent:
    """A graph may name the runtime where the records do not."""
    if graph.id_layout and content.setting.id_layout is IdLayout.RINGS:
        return replace(content, setting=replace(content.setting, id_layout=graph.id_layout))
    return content


def _ask_for_names(launches: list[Launch]) -> list[Finding]:
    message = (
        "Kernels have no names, and are shown by their ids. Put the run's name_map*.json beside the records, "
        "or give it with --func-names, or the program's kernel_config.py with -k."
    )
    return make_finding(FindingKind.NO_NAMES, message, any((launch.rows.func_id >= 0).any() for launch in launches))
