"""How busy the cores were, and the makespan that their work alone would need."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import Ints, count, sum_by
from swimlane.model.tables import CORE_TYPES


class Utilization(Struct, frozen=True):
    """Busy time over makespan, for the launched cores of each type; 0 to 1."""

    aic: float | None = None
    aiv: float | None = None


class CoreUse(Struct, frozen=True):
    core: str
    core_type: str
    core_id: int
    rows: int
    busy_us: float
    utilization: float | None


def core_uses(schedule: Schedule) -> list[CoreUse]:
    cores = schedule.launch.launched
    columns = (cores.type, cores.id, np.bincount(cores.of_row, minlength=len(cores)), _busy_by_core(schedule))
    return [
        CoreUse(name, CORE_TYPES[core_type], core_id, rows, us(busy), ratio(busy, schedule.makespan))
        for name, core_type, core_id, rows, busy in zip(
            cores.names, *(column.tolist() for column in columns), strict=True
        )
    ]


def work_per_core(schedule: Schedule) -> dict[str, float]:
    """For each type of core, the nanoseconds that each would be busy if their work were spread evenly."""
    busy, types = _busy_by_core(schedule), schedule.launch.launched.type
    return {
        name: int(busy[types == code].sum()) / count(types == code)
        for code, name in enumerate(CORE_TYPES)
        if code in types
    }


def utilization(*schedules: Schedule) -> Utilization:
    """Over the launches' makespans; the time between launches does not count."""
    works, makespan = list(map(work_per_core, schedules)), sum(schedule.makespan for schedule in schedules)
    used = [name for name in CORE_TYPES if any(name in work for work in works)]
    return Utilization(**{name: ratio(sum(work.get(name, 0) for work in works), makespan) for name in used})


def time_all_idle(schedule: Schedule) -> int:
    """How long no core at all runs a kernel."""
    rows = schedule.launch.rows
    return int(np.maximum(rows.start[1:] - np.maximum.accumulate(rows.end)[:-1], 0).sum())


def _busy_by_core(schedule: Schedule) -> Ints:
    cores = schedule.launch.launched
    return sum_by(cores.of_row, schedule.launch.rows.end - schedule.busy_from, len(cores))
