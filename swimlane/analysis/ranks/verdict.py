"""What the other ranks mean for the verdict on one. Waiting in a collective only looks like work, or like shape."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.lateness import LateCause, Timing, awaited_ranks, late_rank, timing_of, timing_within
from swimlane.analysis.ranks.side_by_side import RankComparison, collective_costs
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.verdict.sentences import verdict
from swimlane.model.names import kernel_family

_NOTABLE_WAITING = 0.1  # of a rank's makespan, of a collective's cost, or of the wait for the late rank
_WORTH_TELLING = 0.01  # of a rank's makespan
_MOST_NAMED = 3


class AmongRanks:
    """Judges the launches of one capture, and their windows."""

    def __init__(self, chips: RankGroup, ranks: RankComparison | None) -> None:
        timings = [timing_of(launch, chips.collectives) for launch in chips.shared]
        self._collectives = chips.collectives if ranks else frozenset()
        self._timings = {part.schedule.launch.number: timing for timing in timings for part in timing.launch.values()}
        self._lateness = list(_lateness(timings, ranks.late_causes)) if ranks else []

    def judge(
        self, figures: LaunchFigures, schedule: Schedule, rank: str, window: tuple[int, int] | None = None
    ) -> tuple[LaunchFigures, list[str]]:
        """The figures without the limit and the advice that waiting would falsify, and their verdict."""
        timing = self._timings.get(schedule.launch.number)
        lateness = self._lateness if timing else []
        if timing and window:
            timing = timing_within(timing, rank, *window)
            lateness = list(_lateness([timing], causes=()))
        doubts = doubts_about(schedule)
        caveats = [*doubts.about_rows, *doubts.about_graph]
        if timing and _waiting_hides_limit(figures, timing, rank):
            return _without_limit(figures), [*caveats, _own_waiting(timing, rank), *lateness, _remedy(timing, rank)]
        if unmeasured := self._unmeasured_waiting(figures, timing):
            return _without_limit(figures), [*caveats, *lateness, unmeasured]
        if timing is None:
            return figures, verdict(figures, schedule)
        figures, sentences = _without_tuning_of_waits(figures, schedule, timing)
        own = [sentence for sentence in sentences if sentence not in caveats]
        if figures.ledger and timing.waited.get(rank, 0) > _WORTH_TELLING * timing.lengths[rank]:
            own.append(f"{_own_waiting(timing, rank)} The figures above include that wait.")
        return figures, [*caveats, *lateness, *own]

    def _unmeasured_waiting(self, figures: LaunchFigures, timing: Timing | None) -> str | None:
        """Any part of a collective that cannot be set beside those of the other ranks may be waiting."""
        unpaired = timing.matching.unpaired if timing else self._collectives
        on_path = {each.kernel: each.critical_us or 0 for each in figures.kernels if each.kernel in unpaired}
        time_us = sum(on_path.values())
        if not figures.makespan_us or time_us < _NOTABLE_WAITING * figures.makespan_us:
            return None
        return (
            f"Of {figures.makespan_us:.2f} us, the critical path spends {time_us:.2f} us in {', '.join(on_path)}. "
            "This capture cannot tell how much of that is waiting for other ranks, and so what the limit is."
        )


def _without_limit(figures: LaunchFigures) -> LaunchFigures:
    return replace(figures, limit="unknown", ledger=None, tuning=[], advice=[], advice_basis=None)


def _without_tuning_of_waits(
    figures: LaunchFigures, schedule: Schedule, timing: Timing
) -> tuple[LaunchFigures, list[str]]:
    costs = collective_costs([timing])
    waited_in = {kernel_family(each.kernel) for each in costs if each.wait_us > _NOTABLE_WAITING * each.cost_us}
    figures = replace(
        figures,
        tuning=[each for each in figures.tuning if each.family not in waited_in],
        advice=[each for each in figures.advice if waited_in.isdisjoint(each.kernels)],
    )
    tunable = replace(figures, kernels=[each for each in figures.kernels if each.family not in waited_in])
    return figures, verdict(tunable, schedule)


def _lateness(timings: Sequence[Timing], causes: Sequence[LateCause]) -> Iterator[str]:
    over = f" over {len(timings):,} launches" if len(timings) > 1 else ""
    place = _main_collective(timings)
    if late := late_rank(timings):
        rank, time = late
        if place:
            sentence = f"{rank} is late: the others wait {time / 1000:.2f} us{over} for it in {place}."
        else:
            sentence = f"{rank} is late: it ends {time / 1000:.2f} us{over} after the others."
        if losses := " and ".join(f"{cause.excess_us:.2f} us to {cause.what}" for cause in causes):
            sentence += f" Against them, it loses {losses}."
        if close := _close_behind(timings, rank, time):
            sentence += f" Almost as late: {', '.join(close)}."
        yield sentence
    elif awaited := list(awaited_ranks(timings).items()):
        waits = ", ".join(f"{time / 1000:.2f} us for {rank}" for rank, time in awaited[:_MOST_NAMED])
        rest = f", and for {len(awaited) - _MOST_NAMED:,} more" if len(awaited) > _MOST_NAMED else ""
        where = f" in {place}" if place else ""
        yield f"The ranks take turns at being late{where}: the others wait {waits}{rest}{over}."
    elif early := _earliest(timings):
        rank, time = early
        yield f"No single rank is late, but {rank} is early: it waits {time / 1000:.2f} us{over} in {place}."


def _close_behind(timings: Sequence[Timing], late: str, late_by_ns: float) -> list[str]:
    """The ranks that hardly wait for the late one. Little is gained unless they become quicker too."""
    waited = _total(timing.waited for timing in timings)
    return [rank for rank, time in waited.items() if rank != late and time < _NOTABLE_WAITING * late_by_ns]


def _earliest(timings: Sequence[Timing]) -> tuple[str, int] | None:
    """The rank that waits longest, if that is notable."""
    lengths = _total(timing.lengths for timing in timings)
    for rank, time in _total(timing.waited for timing in timings).most_common(1):
        if time >= _NOTABLE_WAITING * lengths[rank] > 0:
            return rank, time
    return None


def _total(times: Iterable[dict[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for by_rank in times:
        total.update(by_rank)
    return total


def _waiting_hides_limit(figures: LaunchFigures, timing: Timing, rank: str) -> bool:
    """Whether the rank waits for long, or for long enough to make the shape look like the limit."""
    waited = timing.waited.get(rank, 0)
    if not waited:
        return False
    if waited >= _NOTABLE_WAITING * timing.lengths[rank]:
        return True
    if figures.ledger is None or figures.limit != "shape":
        return False
    (_, shape_us), (_, next_us), *_ = figures.ledger.largest_first()
    return shape_us - waited / 1000 < next_us


def _own_waiting(timing: Timing, rank: str) -> str:
    waited, length = timing.waited[rank], timing.lengths[rank]
    return (
        f"Of these {length / 1000:.2f} us, {rank} waits {waited / 1000:.2f} us ({waited / length:.1%}) "
        f"for other ranks in {_main_collective([timing])}."
    )


def _remedy(timing: Timing, rank: str) -> str:
    awaited = awaited_ranks([timing])
    if rank in awaited:
        return (
            f"The others also wait {awaited[rank] / 1000:.2f} us for {rank}, so its own work matters too. "
            "To see what limits it, choose a stretch in which it does not wait, with --layer, or --from and --to."
        )
    last = next(iter(awaited), None) or min(timing.waited, key=timing.waited.__getitem__)
    return (
        f"Nothing on {rank} can shorten that wait: look at a rank that it waits for, with --rank {shlex.quote(last)}."
    )


def _main_collective(timings: Sequence[Timing]) -> str | None:
    costs = collective_costs(timings)
    if not costs:
        return None
    main, *others = costs
    return main.kernel + (" and other collectives" if any(each.wait_us for each in others) else "")
