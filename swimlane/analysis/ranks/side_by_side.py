"""Several chips side by side. They are matched by kernel name, since their task ids need not agree."""

from collections import ChainMap
from collections.abc import Mapping
from statistics import median

from msgspec import Struct

from swimlane.analysis.comparison.profile import Headline, KernelProfile, Profile, headline_fields, profile
from swimlane.analysis.ranks.collectives import UnequalCounts, has_losses
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.late_causes import LateCause, late_causes
from swimlane.analysis.ranks.lateness import Alignment, CollectiveCost, placement_width_us, start_skew_us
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


class RankFigures(Struct, frozen=True, kw_only=True):
    lines: list[RankLine]
    shared_launches: int  # if there are any, the ranks are compared in those alone
    slowest: str  # by its makespan less its waiting in collectives
    slower_than_others_pct: float | None  # null if a rank lost records
    kernels: list[KernelDifference]  # the largest difference first, without collectives
    late: str | None  # the rank that the others wait for; without a collective, the one that ends last
    late_by_us: float | None
    start_skew_us: float | None
    aligned_by: Alignment | None  # what that skew rests on
    counters_agree: bool  # the collectives show that the chips' own counters are one clock, so the skew rests on those
    placement_width_us: float | None  # of the host's clock, if the skew rests on that
    collectives: list[CollectiveCost]
    incomplete: list[str]  # the ranks that lost records


class RankComparison(RankFigures, frozen=True, kw_only=True):
    """With what a report puts into words."""

    late_causes: list[LateCause]
    unpaired: dict[str, UnequalCounts | None]  # these two are `Matching`'s, from the first launch that tells
    local: dict[str, float]
    seen: list[str]  # the collectives that are known by their behaviour, and not only by their names


def compare_ranks(group: RankGroup) -> RankComparison | None:
    if len(group.launches) < 2:
        return None
    timings, lateness = group.timings, group.lateness
    profiles = {rank: profile(own) for rank, own in group.launches.items()}
    waited_us = {rank: us(time) for rank, time in lateness.waited.items()}
    own_us = {rank: profiles[rank].makespan_us - waited_us.get(rank, 0) for rank in group.comparable}
    slowest = max(own_us, key=own_us.__getitem__)
    usual_us = median(time for rank, time in own_us.items() if rank != slowest)
    incomplete = [rank for rank in own_us if has_losses(group.launches[rank])]
    collectives = {cost.kernel for cost in lateness.collectives}
    late = lateness.late
    return RankComparison(
        lines=[
            RankLine(rank, each.rows, waited_us.get(rank), **headline_fields(each)) for rank, each in profiles.items()
        ],
        shared_launches=len(group.shared),
        slowest=slowest,
        slower_than_others_pct=None if incomplete else ratio(100 * (own_us[slowest] - usual_us), usual_us),
        kernels=_differences({rank: profiles[rank] for rank in own_us}, slowest, collectives),
        late=late,
        late_by_us=lateness.awaited[late] / 1000 if late else None,
        late_causes=late_causes(timings, late, lateness.awaited[late]) if late else [],
        start_skew_us=start_skew_us(timings),
        aligned_by=next((timing.aligned_by for timing in timings if timing.aligned_by), None),
        counters_agree=any(timing.counters_agree for timing in timings),
        placement_width_us=placement_width_us(timings),
        collectives=lateness.collectives,
        incomplete=incomplete,
        seen=[cost.kernel for cost in lateness.collectives if cost.kernel in group.collectives.seen],
        unpaired=dict(ChainMap(*(timing.matching.unpaired for timing in timings))),
        local=dict(ChainMap(*(timing.matching.local for timing in timings))),
    )


def _differences(profiles: Mapping[str, Profile], slowest: str, collectives: set[str]) -> list[KernelDifference]:
    differences = []
    for name in sorted({name for each in profiles.values() for name in each.kernels} - collectives):
        busy = {rank: each.kernels.get(name, KernelProfile()).busy_us for rank, each in profiles.items()}
        own = busy.pop(slowest)
        usual = median(busy.values())
        differences.append(KernelDifference(name, own, usual, round(own - usual, 4)))
    return sorted(differences, key=lambda line: -abs(line.difference_us))
