"""What the kinds of change look at to suggest advice."""

from collections.abc import Callable, Collection

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import chip_of
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import Hold
from swimlane.analysis.schedule.recorded import Schedule, families_of
from swimlane.analysis.schedule.transfers import transfer_is_guessed, transfer_time
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.program import shapes_and_blocks
from swimlane.model.columns import Ints, Mask, order_by, sum_by
from swimlane.model.names import UNKNOWN_KERNEL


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
        self.chip = chip_of(schedule.launch)
        self.shape, self.blocks = (of_task[path.task] for of_task in shapes_and_blocks(schedule, self.chip))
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


class Evidence(Struct, frozen=True, eq=False):
    path: PathByFamily
    costs: Costs
    model_for: Callable[[Collection[str]], Model]  # in which a change to these families can be tried
