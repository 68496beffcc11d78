"""What no scheduler can change about a launch: its rows' durations, its edges and its cores."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import cores_by_launch, cores_by_type
from swimlane.analysis.schedule.dag import chain_of_totals, chain_totals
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
    launch, rows = schedule.launch, schedule.launch.rows
    cores = np.maximum(cores_by_type(launch), 1)
    duration = rows.end - schedule.busy_from
    computing = _least_computing(schedule)
    in_waves = np.maximum(computing, _time_of_fullest_core(schedule, duration, cores)) + transfer_time(schedule)
    links = schedule.dependencies
    least = computing + transfer_time(schedule)
    totals = (
        soonest_done(schedule) if np.array_equal(least, in_waves) else chain_totals(links.pred, links.succ, in_waves)
    )
    return Workload(
        links=links,
        cores=cores,
        duration=duration,
        work=_work_of_tasks(schedule),
        least_time=least,
        least_in_waves=in_waves,
        chain=chain_of_totals(links.pred, links.succ, totals, launch.timed),
    )


@once_per_schedule
def soonest_done(stack: Schedule) -> Ints:
    """For each task, the longest chain of least times that ends with it."""
    links = stack.dependencies
    return chain_totals(links.pred, links.succ, _least_computing(stack) + transfer_time(stack))


@once_per_schedule
def _least_computing(stack: Schedule) -> Ints:
    """`Workload.least_time` without the transfers."""
    launch, rows = stack.launch, stack.launch.rows
    cores = np.maximum(cores_by_launch(launch), 1)[launch.task_segments.launch]
    longest_row = max_by(rows.task, rows.end - stack.busy_from, len(launch.tasks))
    least: Ints = np.maximum(longest_row, np.maximum(*(_work_of_tasks(stack) // cores).T))
    return least


def _work_of_tasks(schedule: Schedule) -> Ints:
    rows, types = schedule.launch.rows, len(CORE_TYPES)
    cell = rows.task * types + rows.core_type
    return sum_by(cell, rows.end - schedule.busy_from, len(schedule.start) * types).reshape(-1, types)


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
