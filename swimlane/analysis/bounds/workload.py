"""What no scheduler can change about a launch: its rows' durations, its edges and its cores."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import cores_by_type
from swimlane.analysis.schedule.dag import longest_chain
from swimlane.analysis.schedule.recorded import Links, Schedule, once_per_schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.model.columns import Ints, factorize, max_by, order_by, sum_by
from swimlane.model.tables import CORE_TYPES


class Workload(Struct, frozen=True, eq=False, kw_only=True):
    """A task's span is not here: it includes the scheduler's own staggering and queueing.

    The least times of a task count until its consumers may start, so they include its asynchronous transfer.
    """

    links: Links
    cores: Ints  # of each type, and at least 1
    duration: Ints  # of each row
    work: Ints  # of each task, on each type of core
    least_time: Ints  # a task's longest row, or its work spread over all cores if that is more
    least_in_waves: Ints  # the same, knowing that a row cannot be divided between cores
    chain: Ints  # the tasks with the largest sum of `least_in_waves` that depend on each other


@once_per_schedule
def workload_of(schedule: Schedule) -> Workload:
    launch, rows, size = schedule.launch, schedule.launch.rows, len(schedule.start)
    types = len(CORE_TYPES)
    cores = np.maximum(cores_by_type(launch), 1)
    duration = rows.end - schedule.busy_from
    work = sum_by(rows.task * types + rows.core_type, duration, size * types).reshape(size, types)
    computing = np.maximum(max_by(rows.task, duration, size), (work // cores).max(axis=1))
    in_waves = np.maximum(computing, _time_of_fullest_core(schedule, duration, cores)) + transfer_time(schedule)
    links = schedule.dependencies
    return Workload(
        links=links,
        cores=cores,
        duration=duration,
        work=work,
        least_time=computing + transfer_time(schedule),
        least_in_waves=in_waves,
        chain=longest_chain(links.pred, links.succ, in_waves, launch.timed),
    )


def _time_of_fullest_core(schedule: Schedule, duration: Ints, cores: Ints) -> Ints:
    """Of a task's `k * cores + 1` longest rows, some core runs `k + 1`: at best the shortest of them."""
    rows = schedule.launch.rows
    wide = np.flatnonzero(schedule.row_count[rows.task] > cores[rows.core_type])
    sample, group = factorize(rows.task[wide], rows.core_type[wide])
    sizes = np.bincount(group)
    width = cores[rows.core_type[wide[sample]]]
    full_waves = (sizes - 1) // width
    longest_first = np.concatenate([[0], np.cumsum(duration[wide][order_by(group, -duration[wide])])])
    end = np.cumsum(sizes) - sizes + full_waves * width + 1
    shortest = longest_first[end] - longest_first[end - full_waves - 1]
    return max_by(rows.task[wide[sample]], shortest, len(schedule.start))
