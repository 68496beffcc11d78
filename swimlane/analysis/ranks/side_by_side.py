"""Several chips side by side. They are matched by kernel name, since their task ids need not agree."""

from collections.abc import Mapping, Sequence
from statistics import median

from msgspec import Struct

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.comparison.profile import Headline, KernelProfile, Profile, headline_fields, profile
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.lateness import (
    Alignment,
    LateCause,
    Timing,
    late_causes,
    late_rank,
    placement_width_us,
    start_skew_us,
    timing_of,
)
from swimlane.analysis.units import ratio, us


class RankLine(Headline, frozen=True):
    rank: str
    rows: int
    collective_wait_us: float | None  # null without a collective


class KernelDifference(Struct, frozen=True):
    """Busy time on the slowest rank, against the median of the other ranks."""

    kernel: str
    slowest_us: float
    others_us: float
    difference_us: float


class CollectiveCost(Struct, frozen=True):
    """Added up over a kernel's tasks."""

    kernel: str
    cost_us: float  # the least time of any rank
    wait_us: float  # by how much the rank that stays longest exceeds that


class RankComparison(Struct, frozen=True, kw_only=True):
    lines: list[RankLine]
    shared_launches: int  # if there are any, the ranks are compared in those alone
    slowest: str  # by its makespan less its waiting in collectives
    slower_than_others_pct: float | None  # null if a rank lost records
    kernels: list[KernelDifference]  # the largest difference first, without collectives
    late: str | None  # the rank that the others wait for
    late_by_us: float | None
    late_causes: list[LateCause]
    start_skew_us: float | None
    aligned_by: Alignment | None  # what that skew rests on
    placement_width_us: float | None  # of the host's clock, if the skew rests on that
    collectives: list[CollectiveCost]
    incomplete: list[str]  # the ranks that lost records
    doubts: list[str]  # why a kernel is not counted as a collective


def compare_ranks(chips: RankGroup) -> RankComparison | None:
    if len(chips.by_rank) < 2:
        return None
    timings = [timing_of(launch, chips.collectives) for launch in chips.shared]
    profiles = {rank: profile(schedules) for rank, schedules in chips.by_rank.items()}
    waited_us = {rank: _waited_us(timings, rank) for rank in profiles}
    own_us = {rank: profiles[rank].makespan_us - (waited_us[rank] or 0) for rank in chips.comparable}
    slowest = max(own_us, key=own_us.__getitem__)
    usual_us = median(time for rank, time in own_us.items() if rank != slowest)
    costs = collective_costs(timings)
    incomplete = [rank for rank in own_us if any(doubts_about(each).rows_are_unsound for each in chips.by_rank[rank])]
    late, late_by = late_rank(timings) or (None, 0)
    return RankComparison(
        lines=[RankLine(rank, each.rows, waited_us[rank], **headline_fields(each)) for rank, each in profiles.items()],
        shared_launches=len(chips.shared),
        slowest=slowest,
        slower_than_others_pct=None if incomplete else ratio(100 * (own_us[slowest] - usual_us), usual_us),
        kernels=_differences({rank: profiles[rank] for rank in own_us}, slowest, {cost.kernel for cost in costs}),
        late=late,
        late_by_us=late_by / 1000 if late else None,
        late_causes=late_causes(timings, late, late_by) if late else [],
        start_skew_us=start_skew_us(timings),
        aligned_by=next((timing.aligned_by for timing in timings if timing.aligned_by), None),
        placement_width_us=placement_width_us(timings),
        collectives=costs,
        incomplete=incomplete,
        doubts=_doubts(timings),
    )


def _doubts(timings: Sequence[Timing]) -> list[str]:
    sentences: dict[str, str] = {}
    for timing in timings:
        for kernel, reason in timing.matching.unpaired.items():
            sentences.setdefault(kernel, f"The waiting in {kernel} cannot be measured: {reason}.")
        for kernel, reason in timing.matching.local.items():
            sentences.setdefault(kernel, f"{kernel} is not counted as a collective: {reason}.")
    return list(sentences.values())


def _waited_us(timings: Sequence[Timing], rank: str) -> float | None:
    waits = [timing.waited[rank] for timing in timings if rank in timing.waited]
    return us(sum(waits)) if waits else None


def collective_costs(timings: Sequence[Timing]) -> list[CollectiveCost]:
    cost: dict[str, int] = {}
    wait: dict[str, int] = {}
    for meetings in (timing.meetings for timing in timings if timing.meetings):
        spent = meetings.end - meetings.start
        for kernel, least, most in zip(meetings.kernels, spent.min(axis=0), spent.max(axis=0), strict=True):
            cost[kernel] = cost.get(kernel, 0) + least
            wait[kernel] = wait.get(kernel, 0) + most - least
    costs = [CollectiveCost(kernel, us(cost[kernel]), us(wait[kernel])) for kernel in cost]
    return sorted(costs, key=lambda each: -each.wait_us)


def _differences(profiles: Mapping[str, Profile], slowest: str, collectives: set[str]) -> list[KernelDifference]:
    differences = []
    for name in sorted({name for each in profiles.values() for name in each.kernels} - collectives):
        busy = {rank: each.kernels.get(name, KernelProfile()).busy_us for rank, each in profiles.items()}
        own = busy.pop(slowest)
        usual = median(busy.values())
        differences.append(KernelDifference(name, own, usual, round(own - usual, 4)))
    return sorted(differences, key=lambda line: -abs(line.difference_us))
