"""Read a large graph in a second process while this one reads the records.

Decoding JSON holds the interpreter's lock, so a thread would not help. At 191,070 rows this saves a sixth of `convert`.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from swimlane.loaders.content import GraphContent
from swimlane.loaders.folders.companions import Companions, graphs_of
from swimlane.loaders.graph.choice import read_graph_file

GraphReader: TypeAlias = Callable[[Path], GraphContent]

_WORTH_A_PROCESS_BYTES = 24 * 2**20  # of each file; a smaller one is read before the process has started
# Isolated (-I), so that it imports from this process's path and never from the working folder.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import send_graph; send_graph(sys.argv[1])"


@contextmanager
def reading_ahead(records: Path, given: Companions) -> Iterator[GraphReader]:
    """Yields a stand-in for `read_graph_file`, which has a head start on the likeliest graph of these records."""
    likeliest = _graph_worth_a_process(records, given)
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

    def read(path: Path) -> GraphContent:
        """If the child failed, reading the file here says why."""
        if path == likeliest and child.stdout:
            with suppress(EOFError, pickle.UnpicklingError):
                graph: GraphContent = pickle.load(child.stdout)
                return graph
        return read_graph_file(path)

    with child:
        try:
            yield read
        finally:
            child.kill()


def send_graph(path: str) -> None:
    """What the second process runs."""
    gc.disable()  # it makes many objects, no cycles, and then ends
    pickle.dump(read_graph_file(Path(path)), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.flush()


def _graph_worth_a_process(records: Path, given: Companions) -> Path | None:
    if not _is_large(records) or not _has_a_spare_core():
        return None
    graph = given.deps_json or next(iter(graphs_of(records)), None)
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
