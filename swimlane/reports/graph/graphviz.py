"""DOT to SVG, through Graphviz and within bounded time."""

import shutil
import subprocess

from swimlane.model.errors import SwimlaneError

MAX_NODES, MAX_EDGES = 500, 1500
_TIME_LIMIT_S = 30
_QUICK_FROM_SIZE = 400
_QUICK_LAYOUT = ("-Gnslimit=1", "-Gnslimit1=1", "-Gmclimit=0.1", "-Gsplines=line")
# A steep straight edge would end between two stacked nodes, and seem to join them.
_SIDE_TO_SIDE = ("-Etailport=e", "-Eheadport=w")


def lay_out(dot: str, *, size: int) -> str:
    """`size` is the number of nodes and edges."""
    if not (program := shutil.which("dot")):
        raise SwimlaneError(
            "SVG and HTML need Graphviz, and its `dot` is not on PATH. Install it (apt install graphviz, "
            "or conda install graphviz), or write the graph with -o graph.dot."
        )
    command = [program, "-Tsvg", *(_QUICK_LAYOUT + _SIDE_TO_SIDE if size > _QUICK_FROM_SIZE else ())]
    try:
        return subprocess.run(
            command, input=dot.encode(), capture_output=True, timeout=_TIME_LIMIT_S, check=True
        ).stdout.decode()
    except subprocess.TimeoutExpired:
        problem = f"found no layout in {_TIME_LIMIT_S} s"
    except subprocess.CalledProcessError as error:
        problem = f"failed ({error.stderr.decode(errors='replace').strip():.200})"
    except OSError as error:
        problem = f"cannot be run ({error.strerror})"
    raise SwimlaneError(
        f"Graphviz {problem}. Make the view smaller with --task, --fold or --reduce, or write -o graph.dot."
    )
