"""The dependency graph of a capture, or of a lone graph file, as text or as a file."""

from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.integrity import check_graph
from swimlane.analysis.contents.graph_view import GraphSummary, GraphView, folded, graph_summary, reduced, task_view
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.loaders.decoding.files import read_bytes
from swimlane.loaders.folders.recognition import lone_graph_file
from swimlane.loaders.graph.details import Pair, TensorFile, deps_json
from swimlane.loaders.recording import load_lone_graph
from swimlane.model.columns import Mask
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding, FindingKind, make_finding, merge_findings
from swimlane.model.paths import format_suffix
from swimlane.model.tables import Edges, EdgeSource, edge_source_names
from swimlane.model.tensors import EdgeReason
from swimlane.pipeline.destination import refuse_input
from swimlane.pipeline.options import Inputs
from swimlane.pipeline.run import Run, load_run
from swimlane.reports.graph import graphviz
from swimlane.reports.graph.graphviz import as_dot
from swimlane.reports.graph.picture import as_html, as_svg
from swimlane.reports.graph.wording import GraphDrawing, Tensors, view_sentence
from swimlane.writers.output import write_file

FORMATS = (".dot", ".svg", ".html", ".json")


class ViewOptions(Struct, frozen=True):
    task: str | None = None
    depth: int = 1
    fold: bool = False
    reduce: bool = False
    tensors: bool = False

    @property
    def changes_graph(self) -> bool:
        return self.task is not None or self.fold or self.reduce


def graph_format(output: Path, options: ViewOptions) -> str:
    suffix = format_suffix(output)
    if suffix not in FORMATS:
        raise UsageError(f"{output}: the name does not tell the format. End it in {', '.join(FORMATS)}.")
    if suffix == ".json" and options.changes_graph:
        raise UsageError(
            f"{output}: a deps.json holds the whole graph. Leave out --task, --fold and --reduce, or write DOT."
        )
    return suffix


class Graph:
    """The graph with the rows of the first launch, or of the one that was asked for."""

    def __init__(self, path: Path, inputs: Inputs) -> None:
        if lone := lone_graph_file(path):
            self._run = Run(lone, [load_lone_graph(lone, inputs)], [])
        else:
            self._run = load_run(path, inputs)
        recording, self._schedule = self._run.placed[0].recording, self._run.placed[0].schedule
        self._file = recording.files.graph
        is_split = any(finding.code == FindingKind.GRAPH_SPLIT.code for finding in recording.findings)
        if is_split and self._file and inputs.launch is None:  # no launch holds the whole graph
            self._schedule = Schedule(load_lone_graph(self._file, inputs).launches[0])
        self._launch = self._schedule.launch
        if len(self._run.recordings) > 1 and recording.files.records.parent != path:
            raise SwimlaneError(
                f"{path}: each rank has its own graph. Name one, such as {recording.files.records.parent}."
            )
        findings = recording.findings + check_graph(self._schedule) if lone else self._run.findings
        others = [str(each.files.records) for each in self._run.recordings[1:]]
        message = "This is the graph of the folder's own records. For that of a later window or launch, name its file."
        left_out = make_finding(FindingKind.OTHER_CAPTURES, message, len(others), others, harmless=True)
        self.findings: list[Finding] = merge_findings(findings + left_out)
        if not self._launch.has_graph:
            causes = (FindingKind.UNREADABLE_COMPANION.code, FindingKind.NO_GRAPH.code)
            raise SwimlaneError(f"{path}: " + " ".join(each.message for each in self.findings if each.code in causes))

    @property
    def summary(self) -> GraphSummary:
        return graph_summary(self._schedule)

    def write(self, output: Path, options: ViewOptions) -> GraphDrawing:
        """Write the file, and return what is in it."""
        suffix = graph_format(output, options)
        if suffix == ".json":
            self._export(output)
            return self.draw(ViewOptions())
        refuse_input(output)
        drawing = self.draw(options, for_layout=suffix != ".dot")
        if suffix == ".dot":
            text = as_dot(drawing)
        elif suffix == ".svg":
            text = as_svg(drawing, self._schedule)
        else:
            text = as_html(drawing, self._schedule, self._run.title, self.findings)
        write_file(output, [text.encode()], inputs=self._run.inputs)
        return drawing

    def _export(self, output: Path) -> None:
        content = deps_json(self._launch, self._file)
        if not (output.is_file() and read_bytes(output) == content):  # the same command may be run twice
            refuse_input(output)
        write_file(output, [content], inputs=self._run.inputs)

    def draw(self, options: ViewOptions, *, for_layout: bool = False) -> GraphDrawing:
        details = TensorFile(self._file) if self._file and (options.reduce or options.tensors) else None
        retaining = details.retaining_pairs() if details and options.reduce else None
        focus = None if options.task is None else self._launch.find_task(options.task)
        tasks = task_view(self._schedule, self._retains(retaining), focus, options.depth)
        view = self._fit_for_layout(tasks, options) if for_layout else _shape(tasks, options)
        return GraphDrawing(
            view,
            tensors=self._tensors(view, details) if options.tensors else None,
            retention_is_recorded=retaining is not None,
            has_other_launches=len(self._run.schedules) > 1,
        )

    def _fit_for_layout(self, tasks: GraphView, options: ViewOptions) -> GraphView:
        is_hopeless = len(tasks.nodes) > graphviz.MAX_NODES and not options.fold  # reducing takes no node away
        view = tasks if is_hopeless else _shape(tasks, options)
        if _is_too_large(view) and not options.fold:
            message = (
                f"The view is too large to lay out ({view_sentence(view)}), "
                "so it is folded by kernel. --task shows a part in full."
            )
            self.findings += make_finding(FindingKind.FOLDED, message)
            view = _shape(tasks, replace(options, fold=True))
        if _is_too_large(view):
            raise SwimlaneError(
                f"Even folded, the graph is too large to lay out ({view_sentence(view)}). "
                "Use --task, or write -o graph.dot."
            )
        return view

    def _retains(self, flagged: set[Pair] | None) -> Mask:
        """By edge. Without flags, only an edge from a buffer's creator is known to keep it alive."""
        edges = self._launch.edges
        if flagged is None:
            return (edges.sources & EdgeSource.CREATOR).astype(np.bool_)
        return np.array([pair in flagged for pair in self._id_pairs(edges)], np.bool_)

    def _tensors(self, view: GraphView, details: TensorFile | None) -> Tensors | None:
        if view.task is None:
            message = "A folded view shows no tensors. To see them, give --task and leave out --fold."
            self.findings += make_finding(FindingKind.FOLDED, message)
            return None
        edges = self._launch.edges.take(view.edges.edge)
        pairs = self._id_pairs(edges)
        ids = self._launch.tasks.id[view.task].tolist()
        reasons = details.edge_reasons(set(pairs)) if details else {}
        arguments = details.task_arguments(set(ids)) if details else {}
        return Tensors(
            of_edge=[
                reasons.get(pair) or list(map(EdgeReason, edge_source_names(sources)))
                for pair, sources in zip(pairs, edges.sources.tolist(), strict=True)
            ],
            of_node=[arguments.get(task_id, []) for task_id in ids],
        )

    def _id_pairs(self, edges: Edges) -> list[Pair]:
        ids = self._launch.tasks.id
        return list(zip(ids[edges.pred].tolist(), ids[edges.succ].tolist(), strict=True))


def _shape(tasks: GraphView, options: ViewOptions) -> GraphView:
    view = folded(tasks) if options.fold else tasks
    return reduced(view) if options.reduce else view


def _is_too_large(view: GraphView) -> bool:
    return len(view.nodes) > graphviz.MAX_NODES or len(view.edges) > graphviz.MAX_EDGES
