"""Which records files of a run are one launch on several chips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from swimlane.loaders.folders.places import PlaceInRun
from swimlane.model.columns import grouped
from swimlane.model.launch import DispatchIdentity

_Chip: TypeAlias = tuple[str, str, str]  # its network, node and rank


class _File(Struct, frozen=True):
    index: int
    place: PlaceInRun
    identity: DispatchIdentity


class LaunchFiles(Struct, frozen=True):
    """One launch on several chips."""

    name: str
    files: list[_File]

    @property
    def members(self) -> list[int]:
        return [file.index for file in self.files]

    @property
    def ranks(self) -> set[_Chip]:
        return {file.place.chip for file in self.files}

    def shortages(self, unidentified: set[_Chip]) -> Iterator[str]:
        """Where fewer ranks left files than `group_size` says, even if the `unidentified` ones took part."""
        size = self.files[0].identity.group_size or 1
        ranks = self.ranks | unidentified
        if not self._counts_by_node(size):
            if len(ranks) < size:
                yield f"{self.name} has {len(ranks)} of {size} ranks"
            return
        for host, present in sorted(Counter(chip[:2] for chip in ranks).items()):
            if present < size:
                yield f"{self.name} has {present} of {size} ranks on {' '.join(filter(None, host))}"

    def _counts_by_node(self, size: int) -> bool:
        """Whether each node counts its own ranks, so that there are more than one group has, or two with one index."""
        index_of = {file.place.chip: file.identity.group_index for file in self.files}
        indices = [index for index in index_of.values() if index is not None]
        has_nodes = len({file.place.host for file in self.files}) > 1
        return has_nodes and (len(index_of) > size or len(set(indices)) < len(indices))


def shared_launches(places: Sequence[PlaceInRun], identities: Sequence[DispatchIdentity | None]) -> list[LaunchFiles]:
    """`d<k>` counts one rank's own captures, so it pairs files only where no identity says better."""
    on_chips = [
        _File(at, place, identities[at] or DispatchIdentity()) for at, place in enumerate(places) if place.is_on_chip
    ]
    if not any(identities[file.index] for file in on_chips):
        return _by_folder(on_chips)
    in_groups = [file for file in on_chips if (file.identity.group_size or 1) > 1]
    owned = [file for file in on_chips if file.identity.group_size == 1 and file.identity.owner_instance_id]
    return [*_by_slot(in_groups), *_by_owner(owned)]


def _by_slot(files: list[_File]) -> Iterator[LaunchFiles]:
    """The runtime gives the ranks of a group one slot, which they can use again."""
    slots = grouped(files, lambda file: f"run {file.identity.run_id} slot {file.identity.task_slot}")
    for name, in_slot in slots.items():
        yield from _in_turns(name, in_slot)


def _by_owner(files: list[_File]) -> Iterator[LaunchFiles]:
    """PyPTO gives each rank a slot of its own, so only the run and the order tell which files belong together.

    If a rank has more launches in the run than another, each program's launches are matched apart.
    """
    runs = grouped(files, lambda file: f"run {file.identity.run_id} of {file.identity.owner_instance_id}")
    for name, in_run in runs.items():
        if _are_equally_many(in_run):
            yield from _in_turns(name, in_run)
            continue
        for digest, own in grouped(in_run, lambda file: file.identity.callable_digest).items():
            if _are_equally_many(own):
                yield from _in_turns(f"{name}, {digest}", own)


def _are_equally_many(files: list[_File]) -> bool:
    captures = {(file.place.chip, file.place.dispatch) for file in files}
    return len(set(Counter(chip for chip, _ in captures).values())) == 1


def _in_turns(name: str, files: list[_File]) -> list[LaunchFiles]:
    """The first capture of each chip is one launch, the second the next, and so on."""
    turns_of: dict[_Chip, dict[str, int]] = {}
    launches: dict[int, list[_File]] = {}
    for file in files:
        turns = turns_of.setdefault(file.place.chip, {})
        launches.setdefault(turns.setdefault(file.place.dispatch, len(turns)), []).append(file)
    return [LaunchFiles(f"{name} turn {turn + 1}" if turn else name, own) for turn, own in launches.items()]


def _by_folder(files: list[_File]) -> list[LaunchFiles]:
    folders = grouped(files, lambda file: file.place.dispatch or "d0")
    launches = [LaunchFiles(name, own) for name, own in folders.items()]
    chips = {file.place.chip for file in files}
    return launches if all(launch.ranks == chips for launch in launches) else []
