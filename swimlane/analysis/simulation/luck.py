"""The luck of placement: a greedy scheduler can lose time because a row ends sooner, and gain because one ends later.

Such a result turns on the exact order of events, which the next run will not repeat.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.simulation.changes.change import Changes, apply_changes
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.model import Model, model_of

_MOST_ROWS_TO_REPEAT = 5000  # beyond it, three more runs of the model are felt
_SMALLER_SHARES = (0.25, 0.5, 0.75)  # of the change that was asked for
_NOTABLE_REVERSAL = 0.005  # of the makespan; jitter moves a prediction by about as much
_JITTER = 0.02  # of a row's time, as between two runs
_BEYOND_LUCK = 0.04  # twice the most that the luck of placement has moved a real run


class Reversal(NamedTuple):
    """A smaller speed-up that gains more than the one that was asked for."""

    arguments: list[str]
    change: float


def counted_change(before: int, after: int, changes: Changes) -> float:
    """Of the makespan, as a share. There is none where faster kernels lose, or slower ones gain."""
    change, factors = (after - before) / max(before, 1), _only_factors(changes).values()
    against_the_factors = all(factor <= 1 if change > 0 else factor >= 1 for factor in factors)
    return 0.0 if factors and against_the_factors else change


def reversal(model: Model, changes: Changes, change: float) -> Reversal | None:
    """Rows that end at other times queue in another order, which can outweigh the change itself.

    In a Qwen3 layer, `q_proj` at 0.5, 0.25 and 0 gives -2.2%, 0.0% and -1.7%, and jitter does not even that out.
    """
    factors = _only_factors(changes)
    is_speed_up = min(factors.values(), default=1) < 1 and max(factors.values()) <= 1
    if not is_speed_up or len(model.program.rows) > _MOST_ROWS_TO_REPEAT:
        return None
    smaller = [
        Scale({kernel: round(1 - share * (1 - factor), 4) for kernel, factor in factors.items()})
        for share in _SMALLER_SHARES
    ]
    best = min((Reversal(each.arguments, _change_in(model, [each])) for each in smaller), key=lambda each: each.change)
    return best if change - best.change > _NOTABLE_REVERSAL else None


def survives_jitter(model: Model, changes: Changes, change: float) -> bool:
    """A gain that is only luck is gone when the rows take a little more or less time."""
    return -change >= _BEYOND_LUCK or _change_in(_with_jitter(model.schedule), changes) <= change / 2


def _only_factors(changes: Changes) -> dict[str, float]:
    """Empty if anything else is changed too."""
    return changes[0].values if len(changes) == 1 and isinstance(changes[0], Scale) else {}


def _change_in(model: Model, changes: Changes) -> float:
    return counted_change(model.makespan, apply_changes(model, changes).makespan, changes)


@once_per_schedule
def _with_jitter(schedule: Schedule) -> Model:
    model = model_of(schedule)
    rows = model.program.rows
    scattered = np.sin(np.arange(len(rows)) ** 2)  # the same on every machine, unlike a generator's stream
    duration = np.rint(rows.duration * (1 + _JITTER * scattered)).astype(np.int64)
    return replace(model, program=replace(model.program, rows=replace(rows, duration=duration)))
