"""The chips of a run, and which of their launches ran together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import LOCAL_RANK, Recording

SharedLaunch: TypeAlias = dict[str, Placed]  # by rank


class RankGroup(Struct, frozen=True, eq=False):
    by_rank: dict[str, list[Schedule]]  # a rank's shared launches, or all of them if it shares none
    shared: list[SharedLaunch]
    collectives: frozenset[str]  # the kernels that all ranks leave together

    @property
    def comparable(self) -> list[str]:
        """The ranks that share a launch, or all if none does."""
        sharing = {rank for launch in self.shared for rank in launch}
        return [rank for rank in self.by_rank if rank in sharing or not sharing]


def group_ranks(placed: Sequence[Placed], collectives: frozenset[str]) -> RankGroup:
    parts = [each for each in placed if each.rank != LOCAL_RANK]
    shared = _shared_launches(parts)
    in_shared: dict[str, list[Schedule]] = {}
    for launch in shared:
        for rank, part in launch.items():
            in_shared.setdefault(rank, []).append(part.schedule)
    in_all: dict[str, list[Schedule]] = {}
    for part in parts:
        in_all.setdefault(part.rank, []).append(part.schedule)
    return RankGroup(in_all | in_shared, shared, collectives)


def keep_rank(name: str, recordings: Sequence[Recording], source: Path) -> list[Recording]:
    """`rank1`, or `1` for short; with several nodes, `node0 rank1` or `node0/rank1`."""
    ranks = list(dict.fromkeys(recording.rank for recording in recordings if recording.rank))
    wanted = next((rank for rank in ranks if rank in (str(name).replace("/", " "), f"rank{name}")), None)
    if wanted is None:
        remedy = f"Choose from: {', '.join(ranks)}" if ranks else "It is the capture of one chip; leave out --rank"
        raise SwimlaneError(f"{source}: there is no rank '{name}'. {remedy}.")
    return [recording for recording in recordings if recording.rank == wanted]


def _shared_launches(parts: Sequence[Placed]) -> list[SharedLaunch]:
    """Files that ran together can hold several launches, which answer to each other if they are equally many."""
    together: dict[str, dict[str, list[Placed]]] = {}
    for part in parts:
        recording = part.recording
        if recording.shared_launch is not None and len(part.schedule.launch.rows):
            together.setdefault(recording.shared_launch, {}).setdefault(recording.rank, []).append(part)
    return [
        dict(zip(by_rank, launch, strict=True))
        for by_rank in together.values()
        if len(by_rank) > 1 and len({len(own) for own in by_rank.values()}) == 1
        for launch in zip(*by_rank.values(), strict=True)
    ]
