"""The orchestrator in the model. It submits the tasks one after another, and stops for a value or for room."""

import numpy as np

from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import MISSING, order_by


class Orchestrator:
    """It works out each submission's time as soon as nothing can still delay it, which is ahead of the clock."""

    def __init__(self, program: Program, done: list[int]) -> None:
        tasks = program.tasks
        in_order = order_by(tasks.submit_order)
        cost = tasks.submit_cost.copy()
        cost[program.fused_away] = 0
        waits = np.column_stack([tasks.reads, tasks.anchor])[in_order]
        place, which = np.nonzero(waits >= 0)
        self._done = done
        self._in_order: list[int] = in_order.tolist()
        self._cost = cost.tolist()
        self._waits = list(zip(place.tolist(), waits[place, which].tolist(), strict=True))[::-1]  # the next is last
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
