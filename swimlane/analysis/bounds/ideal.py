"""The best schedule found for a launch with no delays at all: the same rows, edges, cores and clusters."""

import numpy as np

from swimlane.analysis.bounds.list_scheduler import Placement, list_schedule
from swimlane.analysis.bounds.workload import workload_of
from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import replay_of
from swimlane.model.columns import Ints


def ideal_schedule(schedule: Schedule) -> Placement:
    """The shorter of a list schedule and the recorded order on each core."""
    launch, rows = schedule.launch, schedule.launch.rows
    start = replay_of(schedule).starts(with_delays=False, with_submissions=False) - schedule.run_start
    recorded_order = Placement(start, launch.launched.of_row, int((start + rows.end - rows.start).max()))
    listed = list_schedule(schedule, _longest_remaining_chain(schedule))
    return min(recorded_order, listed, key=lambda placement: placement.makespan)


def _longest_remaining_chain(schedule: Schedule) -> Ints:
    """For each row, its own time and the least that must follow its task."""
    workload = workload_of(schedule)
    links, least = workload.links, workload.least_in_waves
    still_to_come = longest_paths(links.succ[::-1], links.pred[::-1], least, np.zeros_like(least))
    return still_to_come[schedule.launch.rows.task] + workload.duration
