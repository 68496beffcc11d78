"""Nanoseconds added up by kernel, in the order of `Launch.kernels`."""

from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, sum_by
from swimlane.model.launch import Launch


def busy_time(launch: Launch) -> Ints:
    return sum_by(launch.kernels.of_row, launch.rows.end - launch.rows.start, len(launch.kernels.names))


def critical_time(schedule: Schedule, path: ObservedPath) -> Ints:
    return sum_by(path.kernel, path.compute, len(schedule.launch.kernels.names))
