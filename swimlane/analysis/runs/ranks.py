"""Several chips side by side. They are matched by kernel name, since their task ids need not agree."""

from collections.abc import Mapping
from statistics import median

from msgspec import Struct

from swimlane.analysis.runs.headline import Headline, KernelProfile, Profile, headline_fields
from swimlane.analysis.units import ratio


class RankLine(Headline, frozen=True):
    rank: str
    rows: int


class KernelDifference(Struct, frozen=True):
    """Busy time on the slowest rank, against the median of the other ranks."""

    kernel: str
    slowest_us: float
    others_us: float
    difference_us: float


class RankComparison(Struct, frozen=True):
    lines: list[RankLine]
    slowest: str
    slower_than_others_pct: float | None
    kernels: list[KernelDifference]  # the largest difference first


def compare_ranks(profiles: Mapping[str, Profile]) -> RankComparison:
    slowest = max(profiles, key=lambda rank: profiles[rank].makespan_us)
    others = [profile for rank, profile in profiles.items() if rank != slowest]
    differences = []
    for name in sorted({name for profile in profiles.values() for name in profile.kernels}):
        own, *rest = (profile.kernels.get(name, KernelProfile()).busy_us for profile in (profiles[slowest], *others))
        differences.append(KernelDifference(name, own, median(rest), round(own - median(rest), 4)))
    usual = median(profile.makespan_us for profile in others)
    return RankComparison(
        lines=[RankLine(rank, each.rows, **headline_fields(each)) for rank, each in profiles.items()],
        slowest=slowest,
        slower_than_others_pct=ratio(100 * (profiles[slowest].makespan_us - usual), usual),
        kernels=sorted(differences, key=lambda line: -abs(line.difference_us)),
    )
