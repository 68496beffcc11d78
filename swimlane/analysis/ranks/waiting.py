"""What the other ranks mean for the analysis of one. Waiting in a collective only looks like work, or like shape."""

from collections.abc import Mapping

from msgspec import Struct

from swimlane.analysis.placed import Placed
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.lateness import (
    LONG_SHARE_OF_RUN,
    NOTABLE_SHARE_OF_RUN,
    Lateness,
    lateness_of,
    timing_within,
)
from swimlane.model.names import kernel_family

_MOSTLY_COST = 0.1  # with more waiting than this share of its cost, tuning a collective would gain less than predicted


class Wait(Struct, frozen=True):
    """A rank's time in collectives, beyond the least of any rank."""

    rank: str
    time_ns: int
    out_of_ns: int  # the length of the launch or the window
    lateness: Lateness  # within that

    @property
    def is_notable(self) -> bool:
        return self.time_ns > NOTABLE_SHARE_OF_RUN * self.out_of_ns


class UnmeasuredWait(Struct, frozen=True):
    """Time on the critical path in collectives that have no counterpart on other ranks. Any of it may be waiting."""

    kernels: list[str]
    time_us: float
    out_of_us: float


class Waiting(Struct, frozen=True, kw_only=True):
    """Of one launch, or of a window in it."""

    own: Wait | None = None  # None unless the launch is shared
    lateness: Lateness | None = None  # in the window, or else in the whole run
    is_window: bool = False
    unmeasured: frozenset[str] = frozenset()  # the collectives whose waiting cannot be measured
    lacks_peers: bool = False  # that is because the capture holds no other rank

    @property
    def kernels(self) -> frozenset[str]:
        """The kernels in which ranks wait for their peers. Their time is no work, so they are not to be tuned.

        `launch.kernels.rows_named(waiting.kernels)` marks their rows.
        """
        costs = self.own.lateness.collectives if self.own else []
        return self.unmeasured | {each.kernel for each in costs if each.wait_us > _MOSTLY_COST * each.cost_us}

    @property
    def families(self) -> frozenset[str]:
        return frozenset(map(kernel_family, self.kernels))

    @property
    def is_notable(self) -> bool:
        """Whether this rank was seen to wait, so that what it gains may only make it wait longer."""
        return self.own is not None and self.own.is_notable

    def why_hidden(
        self, shape_lead_us: float | None, critical_us: Mapping[str, float], makespan_us: float | None
    ) -> Wait | UnmeasuredWait | None:
        """The wait that is long, or long enough to make the shape look like the limit.

        `shape_lead_us` is by how much the shape exceeds the ledger's next part, if it is the largest.
        `critical_us` is each kernel's time on the critical path.
        """
        if (own := self.own) and own.time_ns:
            makes_shape_lead = shape_lead_us is not None and own.time_ns / 1000 > shape_lead_us
            if makes_shape_lead or own.time_ns >= LONG_SHARE_OF_RUN * own.out_of_ns:
                return own
        kernels = [kernel for kernel in critical_us if kernel in self.unmeasured]
        time_us = sum(critical_us[kernel] for kernel in kernels)
        if makespan_us and time_us >= LONG_SHARE_OF_RUN * makespan_us:
            return UnmeasuredWait(kernels, time_us, makespan_us)
        return None


NO_WAITING = Waiting()


def waiting_of(group: RankGroup, placed: Placed, span_ns: tuple[int, int] | None = None) -> Waiting:
    """`span_ns` is a window, on the launch's own clock."""
    timing = group.timing_of_launch.get(placed.launch.number)
    if timing is None:
        kernels = group.collectives.all & set(placed.launch.kernels.names)
        return Waiting(unmeasured=kernels, lacks_peers=len(group.launches) == 1) if kernels else NO_WAITING
    if span_ns:
        timing = timing_within(timing, placed.rank, *span_ns)
    here = lateness_of([timing])
    return Waiting(
        own=Wait(placed.rank, timing.waited.get(placed.rank, 0), timing.lengths[placed.rank], here),
        lateness=here if span_ns else group.lateness,
        is_window=span_ns is not None,
        unmeasured=frozenset(timing.matching.unpaired),
    )
