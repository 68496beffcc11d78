"""`dispatch_identity.json`, and which files of different ranks are one launch."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.problems import unreadable_companion
from swimlane.loaders.folders.companions import find_companions
from swimlane.loaders.folders.file_names import CompanionFile
from swimlane.loaders.folders.places import PlaceInRun
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding
from swimlane.model.host import DispatchIdentity


class LaunchFiles(Struct, frozen=True):
    """One launch on several chips. `members` are indices of files; `size` counts the ranks that took part."""

    name: str
    size: int
    members: list[int]
    ranks: set[tuple[str, str, str]]


def read_identity(records: Path) -> tuple[DispatchIdentity | None, list[Finding]]:
    """The identity beside a records file, or the finding about a broken one."""
    paths = find_companions(records, CompanionFile.DISPATCH_IDENTITY)
    if not paths:
        return None, []
    try:
        document = Document(paths[0])
        identity = DispatchIdentity(**{key: document.get(key, int) for key in DispatchIdentity.__struct_fields__})
        for key in ("run_id", "task_slot", "group_size"):
            if getattr(identity, key) is None:
                raise document.error(key, "it is absent")
    except SwimlaneError as error:
        return None, unreadable_companion(error)
    return identity, []


def shared_launches(places: Sequence[PlaceInRun], identities: Sequence[DispatchIdentity | None]) -> list[LaunchFiles]:
    """`d<k>` counts one rank's own captures, so it pairs files only where no identity says better."""
    on_chips = {at: place for at, place in enumerate(places) if place.is_on_chip}
    if any(identities[at] for at in on_chips):
        return _by_identity(on_chips, identities)
    return _by_folder(on_chips)


def _by_identity(places: dict[int, PlaceInRun], identities: Sequence[DispatchIdentity | None]) -> list[LaunchFiles]:
    launches: dict[str, LaunchFiles] = {}
    turns: dict[tuple[object, ...], dict[str, int]] = {}  # a rank can use one slot of a run again
    for at, place in places.items():
        identity = identities[at]
        if identity is None or (size := identity.group_size or 1) < 2:
            continue
        own_turns = turns.setdefault((place.chip, identity.run_id, identity.task_slot), {})
        turn = own_turns.setdefault(place.dispatch, len(own_turns))
        name = f"run {identity.run_id} slot {identity.task_slot}" + (f" turn {turn + 1}" if turn else "")
        launch = launches.setdefault(name, LaunchFiles(name, size, [], set()))
        launch.members.append(at)
        launch.ranks.add(place.chip)
    return list(launches.values())


def _by_folder(places: dict[int, PlaceInRun]) -> list[LaunchFiles]:
    chips = {place.chip for place in places.values()}
    launches: dict[str, LaunchFiles] = {}
    for at, place in places.items():
        name = place.dispatch or "d0"
        launch = launches.setdefault(name, LaunchFiles(name, len(chips), [], set()))
        launch.members.append(at)
        launch.ranks.add(place.chip)
    return list(launches.values()) if all(launch.ranks == chips for launch in launches.values()) else []
