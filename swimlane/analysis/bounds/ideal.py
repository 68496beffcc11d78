"""The best schedule found for a launch with no delays at all: the same rows, edges, cores and clusters."""

from collections.abc import Iterator

import numpy as np

from swimlane.analysis.bounds.list_scheduler import Placement, list_schedule
from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.model.columns import Ints

_MAX_ROWS_IN_DEPTH = 5000


def ideal_schedule(schedule: Schedule, *, in_depth: bool) -> Placement:
    """The recorded order on each core is a candidate too, so the result is never longer than that."""
    launch, rows = schedule.launch, schedule.launch.rows
    start = replay_of(schedule).starts(with_delays=False, with_submissions=False) - schedule.run_start
    candidates = [Placement(start, launch.launched.of_row, int((start + rows.end - rows.start).max()))]
    for urgency in _urgencies(schedule, several=in_depth and len(rows) <= _MAX_ROWS_IN_DEPTH):
        candidates.append(list_schedule(schedule, urgency))
    return min(candidates, key=lambda placement: placement.makespan)


def _urgencies(schedule: Schedule, *, several: bool) -> Iterator[Ints]:
    """Ways to rank the rows; the highest goes first."""
    workload, rows = workload_of(schedule), schedule.launch.rows
    links, least = workload.links, workload.least_in_waves
    still_to_come = longest_paths(links.succ[::-1], links.pred[::-1], least, np.zeros_like(least))[rows.task]
    yield still_to_come + workload.duration
    if several:
        yield still_to_come + least[rows.task]
        yield -rows.start
