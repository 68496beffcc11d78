"""A view of the dependency graph as DOT. Node `n7` is the view's node 7."""

from collections.abc import Sequence
from textwrap import wrap

from swimlane.reports.graph.wording import Drawing
from swimlane.reports.text import printable

FILLS = {"aic": "#c9d8fb", "aiv": "#fbe7b2", "mix": "#cdebd3", "": "#eceef1"}
_LONGEST_LINE = 200  # Graphviz fails on very long strings
_MOST_LINES = 40
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})  # in quotes, it reads backslashes and entities


def as_dot(drawing: Drawing) -> str:
    view = drawing.view
    lines = [
        "digraph swimlane {",
        "  graph [rankdir=LR, nodesep=0.15, ranksep=0.6, outputorder=edgesfirst];",
        '  node [shape=box, style="rounded,filled", color="#566070", fontname="Helvetica", fontsize=11];',
        '  edge [color="#7a8494", arrowsize=0.7, fontname="Helvetica", fontsize=9];',
    ]
    for at, node in enumerate(view.nodes):
        label = _label([node.kernel, node.label], drawing.argument_lines(at))
        focus = ', color="#e5383b", penwidth=3' if node.is_focus else ""
        lines.append(f'  n{at} [label={label}, fillcolor="{FILLS[node.cores]}"{focus}];')
        lines += (_comment(f"holds {members}") for members in wrap(" ".join(node.members), 100))
    for at, (pred, succ) in enumerate(zip(view.edges.pred.tolist(), view.edges.succ.tolist(), strict=True)):
        said = drawing.edge_lines(at)
        lines.append(f"  n{pred} -> n{succ} [label={_label(said)}];" if said else f"  n{pred} -> n{succ};")
    if view.hidden:
        lines += (_comment(f"hidden: {drawing.hidden_line(edge)}") for edge in view.hidden)
        lines += map(_comment, drawing.hidden_caveats())
    return "\n".join([*lines, "}", ""])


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
