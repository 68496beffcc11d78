"""Changes that the critical path suggests: faster kernels, fewer hand-overs, a chain that may not be one."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import Hold
from swimlane.analysis.schedule.recorded import Schedule, families_of
from swimlane.analysis.schedule.transfers import transfer_is_guessed, transfer_time
from swimlane.analysis.simulation.changes.options import Changes
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, Mask, order_by, place_in_run, sum_by
from swimlane.model.names import UNKNOWN_KERNEL

Kind = Literal["tune", "blocks", "fuse", "early", "edge"]
LedgerPart = Literal["work", "shape", "scheduling"]

_SHORTEST_CHAIN = 3


class Candidate(Struct, frozen=True, kw_only=True):
    kind: Kind
    against: LedgerPart
    target: str
    families: list[str]
    producers: list[str] = []  # those that must get the early-dispatch flag
    changes: Changes
    evidence: str
    assumption: str
    promise: int  # about what the path would gain, by which candidates are chosen for a trial


class PathByFamily:
    """The steps of the critical path. Those of a kernel without a name suggest nothing."""

    def __init__(self, schedule: Schedule) -> None:
        path = observed_path(schedule)
        families = families_of(schedule)
        self.schedule = schedule
        self.names = families.names
        self.family_of_kernel = families.of_kernel
        self.row = path.row
        self.task = path.task
        self.family: Ints = families.of_kernel[path.kernel]
        self.compute = path.compute
        self.wait: Ints = path.compute_start - np.concatenate([[schedule.run_start], path.compute_end[:-1]])
        self.is_named: Mask = np.array([name != UNKNOWN_KERNEL for name in self.names])[self.family]
        # A producer that was only guessed to start a transfer may not be on the path at all.
        self.is_tunable: Mask = self.is_named & ~transfer_is_guessed(schedule)[path.task]
        hands_over = self.is_named & (transfer_time(schedule)[path.task] == 0)  # no change shortens a transfer
        self.after_producer: Mask = (path.held_by == Hold.PRODUCER) & self.is_named & np.roll(hands_over, 1)

    def largest(self, time: Ints, steps: Mask) -> list[tuple[int, int]]:
        """The families that have any of this time, each with its sum, the largest first."""
        sums = sum_by(self.family[steps], time[steps], len(self.names))
        return [(family, int(sums[family])) for family in order_by(-sums).tolist() if sums[family] > 0]


def tuning_candidates(path: PathByFamily) -> Iterator[Candidate]:
    for family, time in path.largest(path.compute, path.is_tunable):
        name = path.names[family]
        yield Candidate(
            kind="tune",
            against="work",
            target=name,
            families=[name],
            changes=Changes(scale={name: 0.5}),
            evidence=f"{name} is {time / path.schedule.makespan:.0%} of the critical path.",
            assumption="Tuned to half its time",
            promise=time // 2,
        )


def fusion_candidates(path: PathByFamily, shape: Ints) -> Iterator[Candidate]:
    steps = np.flatnonzero(path.after_producer & (shape[path.task] == np.roll(shape[path.task], 1)))
    waits: Counter[tuple[int, int]] = Counter()
    for step in steps.tolist():
        waits[path.family[step - 1], path.family[step]] += int(path.wait[step])
    for (producer, consumer), wait in waits.most_common():
        first, second = path.names[producer], path.names[consumer]
        between = f"between tasks of {first}" if first == second else f"between {first} and {second}"
        yield Candidate(
            kind="fuse",
            against="scheduling",
            target=f"{first},{second}",
            families=[first, second],
            changes=Changes(fuse=[f"{first},{second}"]),
            evidence=f"The path waits {_rounded(wait)} {between}.",
            assumption="Fused, if the work stays the same",
            promise=wait,
        )


def edge_candidates(path: PathByFamily) -> Iterator[Candidate]:
    continues_chain = path.after_producer & (path.family == np.roll(path.family, 1))
    length = place_in_run(~continues_chain) + 1
    for family, time in path.largest(path.compute + path.wait, continues_chain):
        name, longest = path.names[family], int(length[path.family == family].max())
        if longest >= _SHORTEST_CHAIN:
            yield Candidate(
                kind="edge",
                against="shape",
                target=name,
                families=[name],
                changes=Changes(drop_edge=[f"{name}:{name}"]),
                evidence=f"{longest:,} tasks of {name} wait for each other in a chain; must they?",
                assumption="If they touch separate data",
                promise=time,
            )


def _rounded(time: int) -> str:
    return f"{us(time):.2f} us"
