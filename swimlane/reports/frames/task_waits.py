"""Each timed task's wait since its last producer ended, or since the run began."""

import numpy as np
import pandas as pd

from swimlane.analysis.schedule.critical_path import CAUSES, observed_path, wait_boundaries
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.model.columns import marked, missing
from swimlane.reports.frames.capture import as_micros, texts


def task_waits_frame(schedule: Schedule) -> pd.DataFrame:
    launch = schedule.launch
    task = np.flatnonzero(launch.timed)
    waits = wait_boundaries(schedule, schedule.first_row[task], np.maximum(schedule.ready[task], schedule.run_start))
    by_cause = zip(CAUSES, np.diff(waits, axis=1).T, strict=True)
    slack = task_slack(schedule)[task] if launch.has_graph else missing(len(task))
    on_path = marked(len(launch.tasks), observed_path(schedule).task)[task]
    return pd.DataFrame(
        {
            "launch": np.full(len(task), launch.number),
            "task_id": launch.tasks.id[task],
            "task": texts(launch.labels, task),
            "kernel": texts(launch.kernels.names, schedule.kernel[task]),
            "waited_for": texts(launch.labels, release_of(schedule).producer[task]),
            "ready_us": as_micros(schedule.ready[task]),
            "start_us": as_micros(schedule.start[task]),
            "end_us": as_micros(schedule.end[task]),
            **{f"{cause}_us": as_micros(time) for cause, time in by_cause},
            "slack_us": as_micros(slack),
            "critical": pd.arrays.BooleanArray(on_path, np.full(len(task), not launch.has_graph)),
        }
    )
