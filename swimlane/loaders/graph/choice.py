"""Choose the graph of a records file: the file that the user named, one beside it, or the rows' fanout."""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent
from swimlane.loaders.decoding.files import SizeLimit
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader
from swimlane.loaders.folders.recognition import is_submit_trace
from swimlane.loaders.graph.deps import read_deps
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.values import Option

GraphReader: TypeAlias = Callable[[Path, SizeLimit], GraphContent]

_WORTH_A_PROCESS_BYTES = 24 * 2**20  # of each file; a smaller one is read before the process has started
# Isolated (-I), so that it imports from this process's path and never from the working folder.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import send_graph; send_graph(sys.argv[1])"


def choose_graph(companions: CompanionReader, fanout: GraphContent, read: GraphReader) -> GraphContent:
    if graph := next(companions.read(CompanionFile.GRAPH, read), None):
        return _with_fanout(graph, fanout)
    if len(fanout.pred):
        message = (
            "There is no usable deps.json, so edges come from the rows' fanout, "
            "which is incomplete: it misses consumers "
            f"submitted after their producer ended. Capture a deps.json, or give one with {Option('deps_json')}."
        )
        return replace(fanout, findings=make_finding(FindingKind.FANOUT_ONLY, message))
    message = (
        "There is no usable deps.json, so the trace has no dependency arrows. "
        "Run the program once more with the runtime's "
        "dependency capture (dep_gen) on, "
        f"and put its deps.json beside the records or give it with {Option('deps_json')}."
    )
    return replace(fanout, findings=make_finding(FindingKind.NO_GRAPH, message))


def read_graph_file(path: Path, limit: SizeLimit) -> GraphContent:
    if is_submit_trace(path):
        from swimlane.loaders.graph.submit_trace import read_submit_trace

        return read_submit_trace(path, limit)
    return read_deps(path, limit)


def _with_fanout(graph: GraphContent, fanout: GraphContent) -> GraphContent:
    """Fill the gaps of a damaged replay."""
    if graph.is_complete or not len(fanout.pred):
        return graph
    names = ("pred", "succ", "edge_sources", "orders")
    return replace(graph, **{name: np.concatenate([getattr(graph, name), getattr(fanout, name)]) for name in names})


@contextmanager
def reading_ahead(companions: CompanionReader) -> Iterator[GraphReader]:
    """Yields a stand-in for `read_graph_file`, which has a head start on the likeliest graph of these records.

    A large graph is read in a second process while this one reads the records. Decoding JSON holds the interpreter's
    lock, so a thread would not help. At 191,070 rows this saves a sixth of `convert`.
    """
    likeliest = _graph_worth_a_process(companions)
    if likeliest is None:
        yield read_graph_file
        return
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-I", "-c", _PROGRAM, str(likeliest), *map(str, sys.path)]
    try:
        child = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        yield read_graph_file
        return

    def read(path: Path, limit: SizeLimit) -> GraphContent:
        """If the child failed, reading the file here says why."""
        if path == likeliest and child.stdout:
            with suppress(EOFError, pickle.UnpicklingError):
                graph: GraphContent = pickle.load(child.stdout)
                return graph
        return read_graph_file(path, limit)

    with child:
        try:
            yield read
        finally:
            child.kill()


def send_graph(path: str) -> None:
    """What the second process runs."""
    gc.disable()  # it makes many objects, no cycles, and then ends
    pickle.dump(
        read_graph_file(Path(path), CompanionFile.GRAPH.value.limit), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL
    )
    sys.stdout.flush()


def _graph_worth_a_process(companions: CompanionReader) -> Path | None:
    if not _is_large(companions.owner) or not _has_a_spare_core():
        return None
    graph = next(iter(companions.paths(CompanionFile.GRAPH)), None)
    return graph if graph and _is_large(graph) else None


def _is_large(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_size >= _WORTH_A_PROCESS_BYTES
    return False


def _has_a_spare_core() -> bool:
    """The workers of a batch already fill the machine."""
    from multiprocessing import parent_process

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores > 1 and parent_process() is None
