"""How busy the cores were, and the gaps in which one stood idle at a cost."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.chip import cores_by_launch
from swimlane.analysis.schedule.critical_path import WaitsByCause, time_by_cause
from swimlane.analysis.schedule.holds import release_of, submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.waits import waits_by_cause
from swimlane.analysis.units import ratio, us, us_or_none
from swimlane.model.columns import Ints, argmax_by, missing, order_by, place_in_run, run_starts, sum_by
from swimlane.model.tables import CORE_TYPES

_LISTED_BY_TYPE = 5  # gaps: enough to show a pattern, and few enough to read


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


class IdleGap(Struct, frozen=True, kw_only=True):
    """A core stands idle though its next task is ready. `waits_us` add up to `duration_us`."""

    core: str
    start_us: float
    duration_us: float
    next_task: str
    next_kernel: str
    waited_for: str | None
    waited_for_kernel: str | None
    slack_us: float | None  # of the next task
    waits_us: WaitsByCause


def core_uses(schedule: Schedule) -> list[CoreUse]:
    cores = schedule.launch.launched
    columns = (cores.type, cores.id, np.bincount(cores.of_row, minlength=len(cores)), _busy_by_core(schedule))
    is_told = trust_of(schedule).tells_idle_time
    return [
        CoreUse(name, CORE_TYPES[core_type], core_id, rows, us(ns), ratio(ns, schedule.makespan) if is_told else None)
        for name, core_type, core_id, rows, ns in zip(
            cores.names, *(column.tolist() for column in columns), strict=True
        )
    ]


def work_per_core(schedule: Schedule) -> dict[str, float]:
    """For each type of core, the nanoseconds that each would be busy if their work were spread evenly."""
    return work_per_core_by_launch(schedule)[0]


def work_per_core_by_launch(stack: Schedule) -> list[dict[str, float]]:
    launch, rows = stack.launch, stack.launch.rows
    cores = cores_by_launch(launch)
    cell = launch.row_segments.launch * len(CORE_TYPES) + rows.core_type
    work = sum_by(cell, rows.end - stack.busy_from, cores.size).reshape(cores.shape)
    return [
        {
            name: int(busy) / int(width)
            for name, busy, width in zip(CORE_TYPES, own_work, own_cores, strict=True)
            if width
        }
        for own_work, own_cores in zip(work, cores, strict=True)
    ]


def utilization(*schedules: Schedule) -> Utilization:
    """Over the launches' makespans; the time between launches does not count."""
    if not all(trust_of(schedule).tells_idle_time for schedule in schedules):
        return Utilization()
    return shares_of(list(map(work_per_core, schedules)), sum(schedule.makespan for schedule in schedules))


def shares_of(works: list[dict[str, float]], makespan: int) -> Utilization:
    used = [name for name in CORE_TYPES if any(name in work for work in works)]
    return Utilization(**{name: ratio(sum(work.get(name, 0) for work in works), makespan) for name in used})


def time_all_idle(schedule: Schedule) -> int:
    """How long no core at all runs a kernel."""
    rows = schedule.launch.rows
    busy_until = np.maximum.accumulate(np.append(schedule.run_start, rows.end))
    return int(np.maximum(np.append(rows.start, schedule.run_end) - busy_until, 0).sum())


def _busy_by_core(schedule: Schedule) -> Ints:
    cores = schedule.launch.launched
    return sum_by(cores.of_row, schedule.launch.rows.end - schedule.busy_from, len(cores))


def largest_idle_gaps(schedule: Schedule, from_ns: int, to_ns: int) -> list[IdleGap]:
    """The longest gap before each kernel: many cores idle for one reason, and would otherwise fill the list."""
    launch, rows, kernels = schedule.launch, schedule.launch.rows, schedule.launch.kernels
    trust = trust_of(schedule)
    if not trust.tells_idle_time or not len(rows):
        return []
    slack = task_slack(schedule) if trust.tells_path else missing(len(launch.tasks))
    since = np.maximum(_costly_from(schedule), from_ns)
    length = np.minimum(rows.start, to_ns) - since
    length[length <= slack[rows.task]] = 0  # such a task could wait as long again, and the run would be no longer
    longest = argmax_by(kernels.of_row, np.maximum(length, 0), len(kernels.names))
    longest = longest[length[longest] > 0]
    longest = longest[order_by(rows.core_type[longest], -length[longest])]
    longest = longest[place_in_run(run_starts(rows.core_type[longest])) < _LISTED_BY_TYPE]
    longest = longest[order_by(-length[longest])]
    core_names, gaps = launch.cores.names, []
    for row, waits in zip(longest.tolist(), waits_by_cause(schedule, longest, since[longest], to_ns), strict=True):
        task = rows.task[row]
        gate = release_of(schedule).producer[task]
        gaps.append(
            IdleGap(
                core=core_names[launch.cores.of_row[row]],
                start_us=us(since[row]),
                duration_us=us(length[row]),
                next_task=launch.label(task),
                next_kernel=kernels.names[kernels.of_row[row]],
                waited_for=launch.label(gate) if gate >= 0 else None,
                waited_for_kernel=schedule.kernel_name(gate) if gate >= 0 else None,
                slack_us=us_or_none(slack[task]),
                waits_us=time_by_cause(schedule, waits[None]),
            )
        )
    return gaps


def _costly_from(schedule: Schedule) -> Ints:
    """From when each row's core idled with nothing to wait for. Without a graph, that is sure only once all idle."""
    rows = schedule.launch.rows
    if not trust_of(schedule).tells_causes:
        return np.append(schedule.run_start, np.maximum.accumulate(rows.end)[:-1])
    ready = np.maximum(release_of(schedule).time, submission_time(schedule))
    return np.maximum(schedule.core_free, ready[rows.task])
