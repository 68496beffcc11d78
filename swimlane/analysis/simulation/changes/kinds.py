"""The kinds of change. The command's options, the keywords in Python and the candidates for advice come from here."""

from collections.abc import Mapping, Sequence
from functools import reduce

from swimlane.analysis.simulation.changes.blocks import Blocks
from swimlane.analysis.simulation.changes.change import Candidate, Change, Changes
from swimlane.analysis.simulation.changes.cores import Cores
from swimlane.analysis.simulation.changes.early import Early
from swimlane.analysis.simulation.changes.edges import DropEdge
from swimlane.analysis.simulation.changes.evidence import Evidence, PathByFamily
from swimlane.analysis.simulation.changes.fusion import Fuse
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.model import Model
from swimlane.model.errors import UsageError

# In the order of applying: edges are dropped before tasks are fused, and a fused task can then be divided.
KINDS: list[type[Change]] = [
    Scale,
    DropEdge,
    Fuse,
    Blocks,
    Early,
    Cores,
]


def candidates(model: Model) -> list[Candidate]:
    """Of all kinds, the most promising first."""
    evidence = Evidence(PathByFamily(model.schedule), model.costs, lambda _: model)
    return sorted((each for kind in KINDS for each in kind.candidates(evidence)), key=lambda each: -each.promise)


def parse_changes(arguments: Sequence[str], keywords: Mapping[type[Change], object] | None = None) -> Changes:
    """From arguments of `swimlane simulate`, and from the values of its keywords in Python."""
    if isinstance(arguments, str) or len(arguments) % 2:
        raise UsageError(f"{arguments!r} is not a list of options and values, such as ['--blocks', 'proj_a=24'].")
    given = [_kind_of(option).from_text(text) for option, text in zip(arguments[::2], arguments[1::2], strict=True)]
    given += [kind.from_python(value) for kind, value in (keywords or {}).items() if value is not None]
    by_kind = ([change for change in given if type(change) is kind and change.texts] for kind in KINDS)
    return [reduce(lambda earlier, later: earlier.joined(later), own) for own in by_kind if own]


def _kind_of(option: str) -> type[Change]:
    for kind in KINDS:
        if kind.option == option:
            return kind
    *others, last = (kind.option for kind in KINDS)
    raise UsageError(f"There is no change '{option}'. Give {', '.join(others)} or {last}.")
