"""Each stage's use of the cores and its waits; and where these are long, what the scheduler did during them."""

from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.cores import Utilization
from swimlane.analysis.figures.scheduler import time_without_children
from swimlane.analysis.schedule.chip import core_threads
from swimlane.analysis.schedule.critical_path import ObservedPath, WaitsByCause, observed_path, time_by_cause
from swimlane.analysis.schedule.occupancy import time_covered
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.intervals import clip_intervals, clip_path, time_between
from swimlane.analysis.stretches.stages import Stages
from swimlane.analysis.units import ratio, us
from swimlane.model.columns import Ints, distinct, sum_by
from swimlane.model.launch import Launch
from swimlane.model.tables import CORE_TYPES

# What the scheduler's threads did is told only for a wait that is long by both measures.
_LONG_WAIT_IN_STAGE = 0.15  # less is what the hand-overs of any stage take
_LONG_WAIT_IN_ALL = 0.02  # of all stages' time; less is not worth mending, however short its own stage is


class ThreadInStage(Struct, frozen=True):
    """What overlaps the path's waits in the stage."""

    thread: int
    phases_us: dict[str, float]  # by kind, the longest first
    notice_us: float | None  # the mean time from a row's end on one of its cores to its finish


class Stage(Struct, frozen=True, kw_only=True):
    name: str
    layer: int | None  # the layer that the stages tile, if they do not tile the run
    start_us: float
    end_us: float
    kernels: list[str]  # its main families
    utilization: Utilization
    wait_us: float | None  # the critical path's
    waits_us: WaitsByCause | None
    threads: list[ThreadInStage]  # only where the wait is long


def stage_figures(schedule: Schedule, stages: Stages) -> list[Stage]:
    if not len(stages) or not trust_of(schedule).tells_idle_time:
        return []
    launch, rows = schedule.launch, schedule.launch.rows
    path = observed_path(schedule) if launch.has_graph else None
    busy = time_between(stages.bounds, schedule.busy_from, rows.end, rows.core_type, len(CORE_TYPES))
    long_wait = _LONG_WAIT_IN_ALL * (stages.bounds[-1] - stages.bounds[0])
    figures = []
    for at, (since, until) in enumerate(zip(stages.start.tolist(), stages.end.tolist(), strict=True)):
        part = clip_path(path, since, until) if path else None
        wait = int(part.waits_by_cause.sum()) if part else 0
        waits_long = wait >= max(long_wait, _LONG_WAIT_IN_STAGE * (until - since))
        figures.append(
            Stage(
                name=stages.names[at],
                layer=stages.layer,
                start_us=us(since),
                end_us=us(until),
                kernels=stages.families[at],
                utilization=_utilization(launch, busy[at], until - since),
                wait_us=us(wait) if part else None,
                waits_us=time_by_cause(schedule, part.waits_by_cause) if part else None,
                threads=_threads_during_waits(launch, part) if part and waits_long else [],
            )
        )
    return figures


def _utilization(launch: Launch, busy: Ints, length: int) -> Utilization:
    cores = np.bincount(launch.launched.type, minlength=len(CORE_TYPES))
    return Utilization(*(ratio(time, size * length) for time, size in zip(busy.tolist(), cores.tolist(), strict=True)))


def _threads_during_waits(launch: Launch, path: ObservedPath) -> list[ThreadInStage]:
    if not len(launch.phases):
        return []
    phases, rows = clip_intervals(launch.phases, path.waits[0, 0], path.waits[-1, -1]), launch.rows
    waited = partial(time_covered, path.waits[:, 0], path.waits[:, -1])  # a clock that runs only while the path waits
    own_time = time_without_children(replace(phases, start=waited(phases.start), end=waited(phases.end)))
    ended = np.flatnonzero(waited(rows.finish) > waited(rows.end))
    noticed_by = core_threads(launch)[launch.cores.of_row[ended]]
    threads = []
    for thread in distinct(launch.phases.thread).tolist():
        is_own = phases.thread == thread
        by_kind = sum_by(phases.kind[is_own], own_time[is_own], len(phases.kind_names))
        longest_first = [kind for kind in np.argsort(-by_kind, kind="stable").tolist() if by_kind[kind]]
        noticed = ended[noticed_by == thread]
        threads.append(
            ThreadInStage(
                thread=thread,
                phases_us={phases.kind_names[kind]: us(by_kind[kind]) for kind in longest_first},
                notice_us=ratio(us((rows.finish[noticed] - rows.end[noticed]).sum()), len(noticed)),
            )
        )
    return threads
