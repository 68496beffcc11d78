"""The early-dispatch audit as columns of a capture's `tasks`."""

from typing import Any

import numpy as np
import pandas as pd

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import extent, has_flags, staged_rows, unflagged_edges
from swimlane.model.launch import Launch


def staging_columns(schedule: Schedule) -> dict[str, Any]:
    flag, staged = schedule.launch.tasks.early_dispatch, staged_rows(schedule)
    return {
        "early_dispatch": pd.arrays.BooleanArray(flag == 1, flag < 0),
        "staged": np.array(list(map(extent, staged.tolist(), schedule.row_count.tolist())), object),
        "staged_rows": pd.arrays.IntegerArray(staged, staged < 0),
        "unflagged_producers": np.array(_unflagged_producers(schedule.launch), object),
    }


def _unflagged_producers(launch: Launch) -> list[str | None]:
    """Labels, with spaces between them."""
    if not has_flags(launch):
        return [None] * len(launch.tasks)
    edges = unflagged_edges(launch)
    labels: list[list[str]] = [[] for _ in range(len(launch.tasks))]
    for producer, consumer in zip(edges.pred.tolist(), edges.succ.tolist(), strict=True):
        labels[consumer].append(launch.labels[producer])
    return [" ".join(own) for own in labels]
