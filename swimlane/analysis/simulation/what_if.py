"""The makespan if some kernels were faster or slower: `analyze --what-if`, which is `simulate --scale`."""

from collections.abc import Mapping

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.options import Changes, as_dict
from swimlane.analysis.simulation.changes.selection import factors_by_kernel
from swimlane.analysis.simulation.model import model_of, obstacle
from swimlane.analysis.simulation.prediction import ASSUMPTIONS, Alternative, predict, unscaled_halves


class WhatIf(Struct, frozen=True, kw_only=True):
    """The figures are null if the model cannot be run, and `notes` says why."""

    factors: dict[str, float]
    makespan_us: float | None = None
    change_pct: float | None = None
    model_us: float | None = None  # the unchanged program in the model
    alternative: Alternative | None = None
    unscaled_halves: list[str] = []  # kernels that share MIX tasks with the scaled ones, and so still hold those up
    notes: list[str]
    assumptions: str = ASSUMPTIONS


def what_if(schedule: Schedule, factors: Mapping[str, float]) -> WhatIf:
    changes = Changes(scale=as_dict("what_if", factors))
    by_kernel = factors_by_kernel(schedule.launch, changes.scale)
    if reason := obstacle(schedule, tolerate_small_loss=True):
        return WhatIf(factors=by_kernel, notes=[reason])
    model = model_of(schedule)
    prediction = predict(model, changes, model.try_out(changes))
    return WhatIf(
        factors=by_kernel,
        makespan_us=prediction.makespan_us,
        change_pct=prediction.change_pct,
        model_us=prediction.model_us,
        alternative=prediction.alternative,
        unscaled_halves=unscaled_halves(schedule.launch, changes),
        notes=prediction.notes,
    )
