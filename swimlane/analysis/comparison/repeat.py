"""What a comparison keeps of each run, so that it holds only one capture at a time."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.comparison.completeness import Extent
from swimlane.analysis.comparison.course import Course, course_of
from swimlane.analysis.comparison.profile import Profile, profile, within_layers
from swimlane.analysis.comparison.structure import Structure, structure_of
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.findings import Finding
from swimlane.model.names import kernel_family


class Repeat(Struct, frozen=True, kw_only=True):
    """What a comparison keeps of one run. With several chips, `profile` and `course` are the longest one's."""

    profile: Profile
    layered: Profile | None
    course: Course
    extent: Extent
    structures: dict[str, Structure]  # of each rank
    level: int
    pmu_on: bool
    tells_idle_time: bool
    rank: str | None
    late_rank: str | None
    waits_for_late: bool  # `rank` is seen to wait for `late_rank`, in a collective
    start_skew_us: float | None


class SideRuns(Struct, frozen=True):
    """One side of a comparison."""

    repeats: dict[str, Repeat]  # by the capture's path
    passed_over: list[Finding] = []  # what might have been further repeats

    @property
    def profiles(self) -> list[Profile]:
        return [repeat.profile for repeat in self.repeats.values()]

    @property
    def layered(self) -> list[Profile]:
        """Empty unless every run has layers."""
        profiles = [repeat.layered for repeat in self.repeats.values() if repeat.layered]
        return profiles if len(profiles) == len(self.repeats) else []

    @property
    def courses(self) -> list[Course]:
        return [repeat.course for repeat in self.repeats.values()]

    @property
    def extents(self) -> dict[str, Extent]:
        return {path: repeat.extent for path, repeat in self.repeats.items()}


def by_family(placed: Placed) -> Placed:
    """The same launch with each kernel named for its family, since copies get new numbers and swap places."""
    names = {func_id: kernel_family(name) for func_id, name in placed.launch.kernel_names.items()}
    if names == placed.launch.kernel_names:
        return placed
    return replace(placed, schedule=Schedule(replace(placed.launch, kernel_names=names)))


def repeat_of(
    ranks: Mapping[str, Sequence[Placed]],
    all_ranks: Mapping[str, Sequence[Placed]],
    extent: Extent,
    *,
    late_rank: str | None,
    waiting_ranks: Sequence[str],
    start_skew_us: float | None,
) -> Repeat:
    """A run on several chips lasts as long as the longest of `ranks`. The launches must be `by_family`."""
    profiles = {rank: profile(own) for rank, own in ranks.items()}
    longest = max(profiles, key=lambda rank: (profiles[rank].makespan_us, profiles[rank].rows))
    return Repeat(
        profile=profiles[longest],
        layered=within_layers(profiles[longest], ranks[longest]),
        course=course_of(ranks[longest]),
        extent=extent,
        structures={rank: structure_of([part.schedule for part in own]) for rank, own in all_ranks.items()},
        level=max(part.launch.setting.level for part in ranks[longest]),
        pmu_on=any(part.launch.setting.pmu_on for part in ranks[longest]),
        tells_idle_time=all(trust_of(part.schedule).tells_idle_time for part in ranks[longest]),
        rank=longest or None,
        late_rank=late_rank,
        waits_for_late=longest in waiting_ranks,
        start_skew_us=start_skew_us,
    )


def typical_run(repeats: Mapping[str, Repeat]) -> str:
    """The run with the median makespan."""
    by_makespan = sorted(repeats, key=lambda path: repeats[path].profile.makespan_us)
    return by_makespan[(len(by_makespan) - 1) // 2]


def structures_of(base: SideRuns, new: SideRuns, rank: str | None) -> tuple[list[Structure], list[Structure]]:
    """Ranks may differ by their data, so one that all runs have is held against itself."""
    runs = [*base.repeats.values(), *new.repeats.values()]
    shared = [name for name in (rank or "", *runs[0].structures) if all(name in run.structures for run in runs)]
    structures = [run.structures[shared[0] if shared else run.rank or ""] for run in runs]
    return structures[: len(base.repeats)], structures[len(base.repeats) :]
