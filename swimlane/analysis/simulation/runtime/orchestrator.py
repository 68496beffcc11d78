"""The orchestrator in the model. It submits the tasks one after another, and stops for a value or for room."""

import numpy as np

from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.runtime.program import Program, Role
from swimlane.analysis.simulation.runtime.ring import slot_waits
from swimlane.model.columns import MISSING, order_by


def waits_of(program: Program) -> Links:
    """To each task, from those that must be done before it is submitted."""
    tasks, edges = program.tasks, program.edges
    waits = Links(np.concatenate([tasks.reads, tasks.anchor]), np.tile(np.arange(len(tasks)), 2))
    if tasks.slots.any():
        edges = edges.where(tasks.role[edges.succ] != Role.JUNCTION)
        waits = waits.joined(slot_waits(order_by(tasks.submit_order), tasks.slots * program.is_submitted, edges))
    return waits.where(waits.pred >= 0)


class Orchestrator:
    """It works out each submission's time as soon as nothing can still delay it, which is ahead of the clock."""

    def __init__(self, program: Program, done: list[int]) -> None:
        tasks = program.tasks
        in_order = order_by(tasks.submit_order)
        more_links = np.bincount(program.edges.succ, minlength=len(tasks)) - tasks.links
        cost = np.maximum(tasks.submit_cost + program.link_cost * more_links, 0) * program.is_submitted
        waits = waits_of(program)
        place = positions(in_order)[waits.succ]
        self._done = done
        self._in_order: list[int] = in_order.tolist()
        self._cost = cost.tolist()
        self._waits = sorted(zip(place.tolist(), waits.pred.tolist(), strict=True), reverse=True)  # the next is last
        self._place = self._clock = 0
        self.submitted = [MISSING] * len(tasks)
        self.awaited = MISSING

    def go_on(self, now: int) -> list[int]:
        """Submit the tasks up to the next one that must wait for a task that is not done. Returns them."""
        begin, self.awaited = self._place, MISSING
        self._clock = max(self._clock, now)
        while self._waits:
            place, task = self._waits.pop()
            self._submit_until(place)
            if self._done[task] == MISSING:
                self.awaited = task
                break
        else:
            self._submit_until(len(self._in_order))
        return self._in_order[begin : self._place]

    def _submit_until(self, place: int) -> None:
        clock, cost, submitted = self._clock, self._cost, self.submitted
        for task in self._in_order[self._place : place]:
            submitted[task] = clock = clock + cost[task]
        self._place, self._clock = place, clock
