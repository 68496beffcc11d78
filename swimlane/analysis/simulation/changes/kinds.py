"""The kinds of change. The command's parsing, the keywords in Python and the candidates for advice come from here."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce

from swimlane.analysis.simulation.changes.add_edge import AddEdge
from swimlane.analysis.simulation.changes.balance import Balance
from swimlane.analysis.simulation.changes.blocks import Blocks
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Change, Changes
from swimlane.analysis.simulation.changes.cores import Cores
from swimlane.analysis.simulation.changes.drop_edge import DropEdge
from swimlane.analysis.simulation.changes.early import Early, Flag
from swimlane.analysis.simulation.changes.fusion import Fuse
from swimlane.analysis.simulation.changes.grouping import Group
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.changes.sync_start import SyncStart
from swimlane.analysis.simulation.changes.ungrouping import Ungroup
from swimlane.analysis.simulation.model import Model
from swimlane.model.errors import UsageError
from swimlane.model.values import Command, Option, Text, listed

# In the order of applying: the edges, then which tasks there are, then their blocks, then their flags.
KINDS: list[type[Change]] = [
    Scale,
    DropEdge,
    AddEdge,
    Group,
    Fuse,
    Blocks,
    Balance,
    SyncStart,
    Flag,
    Early,
    Ungroup,
    Cores,
]
_EXAMPLE = Text("Give a change such as {}.", Option("blocks", {"proj_a": 24}))


def candidates(model: Model, left_out: Collection[str] = ()) -> list[Candidate]:
    """Of all kinds, the most promising first. None is about the families that are `left_out`."""
    chains = Chains(model, left_out)
    return _best_first(each for kind in KINDS for each in _best_first(kind.candidates(chains))[: kind.most_tried])


def _best_first(proposed: Iterable[Candidate]) -> list[Candidate]:
    return sorted(proposed, key=lambda each: -each.promise)


def parse_changes(arguments: str | Sequence[str], keywords: Mapping[type[Change], object] | None = None) -> Changes:
    """From arguments of `swimlane simulate`, in a list or as a shell takes them, and from its keywords in Python."""
    words = _words(arguments)
    given = [_kind_of(option).from_text(text) for option, text in zip(words[::2], words[1::2], strict=True)]
    given += [kind.from_python(value) for kind, value in (keywords or {}).items() if value is not None]
    by_kind = ([change for change in given if type(change) is kind and change.texts] for kind in KINDS)
    return [reduce(lambda earlier, later: earlier.joined(later), own) for own in by_kind if own]


def as_options(arguments: Sequence[str]) -> Command:
    """Arguments of `swimlane simulate`, which a caller in Python reads as the keywords of `swimlane.simulate`."""
    return Command(arguments, ", ".join(f"{each.keyword()}={each.to_python()!r}" for each in parse_changes(arguments)))


def _words(arguments: object) -> Sequence[str]:
    words = arguments
    if isinstance(arguments, str):
        with suppress(ValueError):
            words = shlex.split(arguments)
    if not isinstance(words, list | tuple) or len(words) % 2 or not all(isinstance(word, str) for word in words):
        raise UsageError(f"{arguments!r} is not a list of options and values. {_EXAMPLE}")
    return words


def _kind_of(option: str) -> type[Change]:
    for kind in KINDS:
        if kind.option == option:
            return kind
    known = listed((Option(kind.keyword()) for kind in KINDS), most=None, conjunction="or")
    raise UsageError(f"There is no change '{option}'. Give {known}.")
