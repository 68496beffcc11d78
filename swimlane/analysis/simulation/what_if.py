"""`analyze --what-if`: a prediction beside the analysis, of faster kernels or of any change that `simulate` takes."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.changes.kinds import parse_changes
from swimlane.analysis.simulation.changes.scale import Scale
from swimlane.analysis.simulation.model import Obstacle, obstacle
from swimlane.analysis.simulation.prediction import Prediction, predict


class WhatIf(Struct, frozen=True, eq=False):
    run: Schedule
    changes: Changes
    factors: dict[str, float]  # of each kernel that was scaled
    unscaled_halves: list[str]
    answer: Prediction | Obstacle

    @property
    def arguments(self) -> list[str]:
        return [word for change in self.changes for word in change.arguments]


def parse_what_if(given: Mapping[str, float] | str | Sequence[str] | None) -> Changes:
    """Factors of kernels, or arguments of `swimlane simulate`."""
    if isinstance(given, Mapping):
        return parse_changes((), {Scale: given})
    return parse_changes(() if given is None else given)


def scale_in(changes: Changes) -> Scale:
    return next((change for change in changes if isinstance(change, Scale)), Scale({}))


def what_if(schedule: Schedule, changes: Changes, *, waits_for_peers: bool) -> WhatIf:
    """Unlike `simulate`, it bears a few lost rows, and an obstacle does not end the analysis."""
    scale, launch = scale_in(changes), schedule.launch
    by_kernel = scale.factors(launch)
    if reason := obstacle(schedule, tolerate_small_loss=True):
        return WhatIf(schedule, changes, by_kernel, [], reason)
    prediction = predict(schedule, changes, waits_for_peers=waits_for_peers)
    return WhatIf(schedule, changes, by_kernel, scale.unscaled_halves(launch), prediction)
