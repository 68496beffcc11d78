"""What the kinds of change look at to suggest advice: the tasks on the critical path and on the chains near it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import Hold, held_until, release_of
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.schedule.transfers import transfer_is_guessed
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.stretches.intervals import covered_time
from swimlane.model.columns import Ints, Mask, marked, order_by, pick, split_by
from swimlane.model.names import UNKNOWN_KERNEL

_NEAR = 0.02  # of the makespan, in slack; two runs differ by as much, so such a chain may be the critical one next time


class Family(NamedTuple):
    """Some tasks of a family, and a time that they take."""

    name: str
    tasks: Ints
    time: int


class Chains:
    """Each column has an entry for each task of the launch. Unnamed and `left_out` kernels suggest nothing."""

    def __init__(self, model: Model, left_out: Collection[str]) -> None:
        schedule, families = model.schedule, families_of(model.schedule)
        self.schedule, self.launch, self.program, self.costs = schedule, schedule.launch, model.program, model.costs
        self.path = observed_path(schedule)
        self.names = families.names
        self.family = pick(families.of_kernel, schedule.kernel)
        self.is_editable = self.of_families([name for name in self.names if name not in {UNKNOWN_KERNEL, *left_out}])
        # A producer that was only guessed to start a transfer may not be on the path at all.
        self.near: Mask = self.is_editable & (task_slack(schedule) <= _NEAR * schedule.makespan)
        self.near &= ~transfer_is_guessed(schedule)

        release = release_of(schedule)
        self.producer, self.ready = release.producer, release.time
        has_no_transfer = self.program.tasks.transfer == 0  # no change shortens one
        held_by = pick(held_until(schedule).argmax(axis=0), schedule.first_row)
        hands_over = np.append(self.is_editable & has_no_transfer, False)
        self.after_producer: Mask = self.near & (held_by == Hold.PRODUCER) & hands_over[self.producer]

    def of_families(self, names: list[str]) -> Mask:
        chosen: Mask = np.array([*(name in names for name in self.names), False])[self.family]
        return chosen

    def families_in(self, tasks: Mask) -> list[str]:
        present = marked(len(self.names), self.family[tasks])
        return [name for name, is_present in zip(self.names, present, strict=True) if is_present]

    def largest(self, tasks: Mask, since: Ints, until: Ints) -> list[Family]:
        """The families of these tasks, each with the time that their spans cover; the largest first.

        Chains run side by side, so their times must not add up.
        """
        chosen = np.flatnonzero(tasks)
        time = covered_time(self.family[chosen], since[chosen], until[chosen], len(self.names))
        own = split_by(self.family[chosen], len(self.names))
        return [Family(self.names[each], chosen[own[each]], int(time[each])) for each in order_by(-time) if time[each]]
