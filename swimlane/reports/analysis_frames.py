"""An analysis as DataFrames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swimlane.analysis.figures.gaps import IdleGap
from swimlane.analysis.figures.kernels import KernelCost
from swimlane.analysis.figures.launch_figures import PathStep
from swimlane.analysis.figures.thread_budgets import KindTime
from swimlane.analysis.figures.utilization import CoreUse
from swimlane.analysis.runs.capture_figures import CaptureFigures, LaunchBrief
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.waits import CAUSES, wait_boundaries
from swimlane.model.columns import marked, missing
from swimlane.reports.frames import micros, texts
from swimlane.reports.records_frame import records_frame


def analysis_frame(name: str, summary: CaptureFigures) -> pd.DataFrame:
    if name == "launches":
        return _launches(summary.launches)
    if name == "threads":
        threads = summary.scheduler.threads
        frame = records_frame(KindTime, [each for thread in threads for each in thread.phases]).rename(
            columns={"kind": "phase"}
        )
        frame.insert(0, "thread", np.array([thread.thread for thread in threads for _ in thread.phases], np.int64))
    elif name == "critical_path":
        steps = summary.critical_path.steps
        frame = _with_causes(records_frame(PathStep, steps))
        frame["task_id"] = np.array([int(step.task_id) for step in steps], np.uint64)
    elif name == "idle_gaps":
        frame = _with_causes(records_frame(IdleGap, summary.idle_gaps))
    else:
        frame = (
            records_frame(KernelCost, summary.kernels) if name == "kernels" else records_frame(CoreUse, summary.cores)
        )
    frame.insert(0, "launch", np.full(len(frame), summary.launch))
    return frame


def waits_frame(schedule: Schedule) -> pd.DataFrame:
    """Each timed task's wait since its last producer ended, or since the run began."""
    launch, task = schedule.launch, np.flatnonzero(schedule.launch.timed)
    waits = wait_boundaries(schedule, schedule.first_row[task], np.maximum(schedule.ready[task], schedule.run_start))
    slack = task_slack(schedule)[task] if launch.has_graph else missing(len(task))
    on_path = marked(len(launch.tasks), observed_path(schedule).task)[task]
    return pd.DataFrame(
        {
            "launch": np.full(len(task), launch.number),
            "task_id": launch.tasks.id[task],
            "task": texts(launch.labels, task),
            "kernel": texts(launch.kernels.names, schedule.kernel[task]),
            "waited_for": texts(launch.labels, schedule.gate[task]),
            **{f"{name}_us": micros(getattr(schedule, name)[task]) for name in ("ready", "start", "end")},
            **{f"{cause}_us": micros(time) for cause, time in zip(CAUSES, np.diff(waits, axis=1).T, strict=True)},
            "slack_us": micros(slack),
            "critical": pd.arrays.BooleanArray(on_path, np.full(len(task), not launch.has_graph)),
        }
    )


def _with_causes(frame: pd.DataFrame) -> pd.DataFrame:
    waits = frame.pop("waits_us")
    return frame.assign(**{f"{cause}_us": np.array([each.get(cause, 0) for each in waits], float) for cause in CAUSES})


def _launches(briefs: Sequence[LaunchBrief]) -> pd.DataFrame:
    frame = records_frame(LaunchBrief, briefs).drop(columns=["utilization", "bounds", "verdict"])
    figures = {
        "utilization_aic": [brief.utilization.aic for brief in briefs],
        "utilization_aiv": [brief.utilization.aiv for brief in briefs],
        "work_us": [brief.bounds.work_us for brief in briefs],
        "dependency_us": [brief.bounds.dependency_us for brief in briefs],
    }
    return frame.assign(**{name: np.array(values, float) for name, values in figures.items()})
