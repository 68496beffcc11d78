"""A view of the dependency graph as DOT, and that as SVG within bounded time. Node `n7` is the view's node 7."""

import shutil
import subprocess
from collections.abc import Sequence
from textwrap import wrap

from swimlane.model.errors import SwimlaneError
from swimlane.reports.graph.wording import DASHED, GraphDrawing, edges_not_shown, excerpt_sentence
from swimlane.reports.text import printable

FILLS = {"aic": "#c9d8fb", "aiv": "#fbe7b2", "mix": "#cdebd3", "": "#eceef1"}
_LONGEST_LINE = 200  # Graphviz fails on very long strings
_MOST_LINES = 40
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})  # in quotes, it reads backslashes and entities

MAX_NODES, MAX_EDGES = 500, 1500  # a larger picture is slow to lay out, and cannot be read
_TIME_LIMIT_S = 30
_QUICK_FROM_SIZE = 400  # nodes and edges; from here on, a plainer layout keeps within the time limit
_QUICK_LAYOUT = ("-Gnslimit=1", "-Gnslimit1=1", "-Gmclimit=0.1", "-Gsplines=line")
# A steep straight edge would end between two stacked nodes, and seem to join them.
_SIDE_TO_SIDE = ("-Etailport=e", "-Eheadport=w")


def as_dot(drawing: GraphDrawing, *, captioned: bool = True) -> str:
    """A page has its own place for the caption of an excerpt."""
    view = drawing.view
    lines = [
        "digraph swimlane {",
        "  graph [rankdir=LR, nodesep=0.15, ranksep=0.6, outputorder=edgesfirst];",
        '  node [shape=box, style="rounded,filled", color="#566070", fontname="Helvetica", fontsize=11];',
        '  edge [color="#7a8494", arrowsize=0.7, fontname="Helvetica", fontsize=9];',
    ]
    if view.excerpt and captioned:
        caption = _label([excerpt_sentence(view.excerpt), DASHED])
        lines.append(f'  graph [label={caption}, labelloc=t, fontname="Helvetica", fontsize=11];')
    for at, node in enumerate(view.nodes):
        outside = edges_not_shown(node)
        label = _label([node.kernel, node.label, *([outside] if outside else [])], drawing.argument_lines(at))
        dashed = ', style="rounded,filled,dashed"' if outside else ""
        focus = ', color="#e5383b", penwidth=3' if node.is_focus else ""
        lines.append(f'  n{at} [label={label}, fillcolor="{FILLS[node.cores]}"{focus}{dashed}];')
        lines += (_comment(f"holds {members}") for members in wrap(" ".join(node.members), 100))
    for at, (pred, succ) in enumerate(zip(view.edges.pred.tolist(), view.edges.succ.tolist(), strict=True)):
        said = drawing.edge_lines(at)
        lines.append(f"  n{pred} -> n{succ} [label={_label(said)}];" if said else f"  n{pred} -> n{succ};")
    if view.hidden:
        lines += (_comment(f"hidden: {drawing.hidden_line(edge)}") for edge in view.hidden)
        lines += map(_comment, drawing.hidden_caveats())
    return "\n".join([*lines, "}", ""])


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


def _label(centred: Sequence[str], set_left: Sequence[str] = ()) -> str:
    text = "\\n".join(_escape(centred))
    if set_left:
        text += "\\n" + "".join(f"{line}\\l" for line in _escape(set_left))
    return f'"{text}"'


def _escape(lines: Sequence[str]) -> list[str]:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES:,} more"]
    return [printable(line)[:_LONGEST_LINE].translate(_ESCAPES) for line in lines]


def _comment(text: str) -> str:
    return f"  // {printable(text)}"
