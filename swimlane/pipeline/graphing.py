"""The dependency graph of a capture, or of a lone graph file, as text or as a file."""

from itertools import chain
from pathlib import Path

from msgspec import Struct

from swimlane.analysis.checks.integrity import check_graph
from swimlane.analysis.contents.graph_view import GraphView, folded, graph_summary, reduced, task_view
from swimlane.loaders.decoding.files import read_bytes
from swimlane.loaders.graph.details import deps_json, edge_reasons
from swimlane.loaders.lone_graph import load_lone_graph, lone_graph_file
from swimlane.model.catalogue import FindingKind
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding, make_finding, merge_findings
from swimlane.model.paths import format_suffix
from swimlane.model.tables import edge_source_names
from swimlane.model.tensors import EdgeReason
from swimlane.pipeline.arguments import InputOptions
from swimlane.pipeline.destination import refuse_input
from swimlane.pipeline.run import Run, companions_of, load_run
from swimlane.reports.graph import graphviz
from swimlane.reports.graph.views import as_dot, edges_page, summary_page, view_sentence
from swimlane.reports.page import Page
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
    """Launches of one file share their graph, so the first stands for all."""

    def __init__(self, path: Path, inputs: InputOptions) -> None:
        if lone := lone_graph_file(path):
            self._run = Run(lone, [load_lone_graph(lone, companions_of(inputs))], [])
        else:
            self._run = load_run(path, inputs)
        recording, self._schedule = self._run.placed[0]
        self._file = recording.files.graph
        if len(self._run.recordings) > 1:
            raise SwimlaneError(
                f"{path}: each rank has its own graph. Name one, such as {recording.files.records.parent}."
            )
        findings = recording.findings + check_graph(self._schedule) if lone else self._run.findings
        self.findings: list[Finding] = merge_findings(findings)
        if not self._schedule.launch.has_graph:
            raise SwimlaneError(
                f"{path}: "
                + " ".join(
                    f.message
                    for f in self.findings
                    if f.code in (FindingKind.UNREADABLE_COMPANION.code, FindingKind.NO_GRAPH.code)
                )
            )

    def page(self, options: ViewOptions) -> Page:
        summary = summary_page(graph_summary(self._schedule))
        if not options.changes_graph and not options.tensors:
            return summary
        view = self._view(options)
        return chain(summary, edges_page(view, self._reasons(view) if options.tensors else None))

    def write(self, output: Path, options: ViewOptions) -> str:
        """Write the file, and say what is in it."""
        suffix = graph_format(output, options)
        if suffix == ".json":
            content = deps_json(self._schedule.launch, self._file)
            if not (output.is_file() and read_bytes(output) == content):  # the same command may be run twice
                refuse_input(output)
            write_file(output, [content], inputs=self._run.inputs)
            return view_sentence(task_view(self._schedule))
        refuse_input(output)
        view = self._view(options, for_layout=suffix != ".dot")
        text = as_dot(view, self._reasons(view) if options.tensors else None)
        if suffix != ".dot":
            text = graphviz.as_svg(text)
        if suffix == ".html":
            from swimlane.reports.html.documents import render

            title = f"{self._run.title}: {view_sentence(view)}"
            text = render("graph.html", title=title, svg=text[text.index("<svg") :])
        write_file(output, [text.encode()], inputs=self._run.inputs)
        return view_sentence(view)

    def _view(self, options: ViewOptions, *, for_layout: bool = False) -> GraphView:
        def too_large(view: GraphView) -> bool:
            return for_layout and (len(view.nodes) > graphviz.MAX_NODES or len(view.pred) > graphviz.MAX_EDGES)

        def thinned(view: GraphView) -> GraphView:
            return (
                reduced(view) if options.reduce and (not for_layout or len(view.nodes) <= graphviz.MAX_NODES) else view
            )

        focus = None if options.task is None else self._schedule.launch.find_task(options.task)
        tasks = task_view(self._schedule, focus, options.depth)
        view = thinned(folded(tasks) if options.fold else tasks)
        if too_large(view) and not options.fold:
            message = (
                f"The view is too large to lay out ({view_sentence(view)}), "
                "so it is folded by kernel. --task shows a part in full."
            )
            self.findings += make_finding(FindingKind.FOLDED, message)
            view = thinned(folded(tasks))
        if too_large(view):
            raise SwimlaneError(
                f"Even folded, the graph is too large to lay out ({view_sentence(view)}). "
                "Use --task, or write -o graph.dot."
            )
        return view

    def _reasons(self, view: GraphView) -> list[list[EdgeReason]] | None:
        if view.task is None:
            return None
        launch, size = self._schedule.launch, len(self._schedule.launch.tasks)
        pred, succ = view.task[view.pred], view.task[view.succ]
        pairs = list(zip(launch.tasks.id[pred].tolist(), launch.tasks.id[succ].tolist(), strict=True))
        sources = launch.edges.sources[(launch.edges.pred * size + launch.edges.succ).searchsorted(pred * size + succ)]
        known = edge_reasons(self._file, set(pairs))
        return [
            known.get(pair) or list(map(EdgeReason, edge_source_names(bits)))
            for pair, bits in zip(pairs, sources.tolist(), strict=True)
        ]
