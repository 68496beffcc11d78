"""The makespan if some kernels were faster or slower."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from swimlane.analysis.replay import Replay
from swimlane.analysis.schedule import Schedule
from swimlane.analysis.units import ratio, us
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.names import kernels_named, no_such_kernel

MAX_FACTOR = 1000
ASSUMPTIONS = (
    "The recorded schedule is replayed: every row keeps its core, its place in that core's order and its hand-over "
    "delay, and none starts before it was submitted. The real scheduler may order the work differently, "
    "and kernels are taken not to slow each other down."
)


class WhatIf(Struct, frozen=True):
    """The figures are null without a graph."""

    factors: dict[str, float]
    makespan_us: float | None
    change_pct: float | None
    assumptions: str = ASSUMPTIONS


def what_if(schedule: Schedule, replay: Replay | None, factors: Mapping[str, float]) -> WhatIf:
    rows, kernels = schedule.launch.rows, schedule.launch.kernels
    by_name: dict[str, float] = {}
    for pattern, factor in factors.items():
        if not 0 <= factor <= MAX_FACTOR:
            raise UsageError(
                f"The factor {factor:g} for '{pattern}' is not between 0 and {MAX_FACTOR}; 0.5 halves its time."
            )
        if not (names := kernels_named(pattern, kernels.names)):
            raise SwimlaneError(no_such_kernel(pattern, kernels.names))
        by_name |= dict.fromkeys(names, float(factor))
    if replay is None:
        return WhatIf(by_name, None, None)
    scale = np.array([by_name.get(name, 1.0) for name in kernels.names])[kernels.of_row]
    makespan = replay.makespan(np.rint((rows.end - rows.start) * scale).astype(np.int64))
    return WhatIf(by_name, us(makespan), ratio(100 * (makespan - schedule.makespan), schedule.makespan))
