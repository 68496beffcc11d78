"""The makespan if some kernels were faster or slower."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import Replay
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import distinct, marked
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.names import UNKNOWN_KERNEL, kernels_named, no_such_kernel

MAX_FACTOR = 1000
_TRIED = 4
ASSUMPTIONS = (
    "The recorded schedule is replayed: every row keeps its core, its place in that core's order and its hand-over "
    "delay (a wait for its submission included), and none starts before it was submitted. "
    "The real scheduler may order the work differently, "
    "and kernels are taken not to slow each other down."
)


class WhatIf(Struct, frozen=True):
    """The figures are null without a graph."""

    factors: dict[str, float]
    makespan_us: float | None
    change_pct: float | None
    unscaled_halves: list[str] = []  # kernels that share MIX tasks with the scaled ones, and so still hold those up
    assumptions: str = ASSUMPTIONS


class Halved(Struct, frozen=True):
    """The estimate if a family of kernels took half its time."""

    family: str
    makespan_us: float | None
    change_pct: float | None


def halving_estimates(schedule: Schedule, replay: Replay, families: Sequence[str]) -> list[Halved]:
    """The first few families, the largest gain first. Time on the path alone misleads where others run close behind."""
    estimates = {name: what_if(schedule, replay, {name: 0.5}) for name in families[:_TRIED] if name != UNKNOWN_KERNEL}
    return sorted(
        (Halved(name, each.makespan_us, each.change_pct) for name, each in estimates.items()),
        key=lambda each: each.makespan_us or 0,
    )


def what_if(schedule: Schedule, replay: Replay | None, factors: Mapping[str, float]) -> WhatIf:
    rows, kernels = schedule.launch.rows, schedule.launch.kernels
    by_name: dict[str, float] = {}
    for pattern, factor in factors.items():
        if not isinstance(factor, Real) or not 0 <= float(factor) <= MAX_FACTOR:
            raise UsageError(
                f"The factor {factor!r} for '{pattern}' is not between 0 and {MAX_FACTOR}; 0.5 halves its time."
            )
        if not (names := kernels_named(pattern, kernels.names)):
            raise SwimlaneError(no_such_kernel(pattern, kernels.names))
        by_name |= dict.fromkeys(names, float(factor))
    if replay is None:
        return WhatIf(by_name, None, None)
    scale = np.array([by_name.get(name, 1.0) for name in kernels.names])[kernels.of_row]
    makespan = replay.makespan(np.rint((rows.end - rows.start) * scale).astype(np.int64))
    in_scaled_task = marked(len(schedule.start), rows.task[scale < 1])[rows.task]
    halves = [kernels.names[at] for at in distinct(kernels.of_row[in_scaled_task & (scale >= 1)]).tolist()]
    return WhatIf(by_name, us(makespan), ratio(100 * (makespan - schedule.makespan), schedule.makespan), halves)
