"""The makespan if some kernels were faster or slower: `analyze --what-if`, which is `simulate --scale`."""

from collections.abc import Mapping

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import as_dict
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.model import Obstacle, obstacle
from swimlane.analysis.simulation.prediction import Prediction, predict


class WhatIf(Struct, frozen=True, eq=False):
    run: Schedule
    factors: dict[str, float]  # of each kernel that was named
    unscaled_halves: list[str]
    answer: Prediction | Obstacle


def what_if(schedule: Schedule, factors: Mapping[str, float]) -> WhatIf:
    """Unlike `simulate`, it bears a few lost rows, and an obstacle does not end the analysis."""
    scale, launch = Scale(as_dict("what_if", factors)), schedule.launch
    by_kernel = scale.factors(launch)
    if reason := obstacle(schedule, tolerate_small_loss=True):
        return WhatIf(schedule, by_kernel, [], reason)
    return WhatIf(schedule, by_kernel, scale.unscaled_halves(launch), predict(schedule, [scale]))
