"""Why a row waited: each instant before its start has one cause."""

import numpy as np

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import us
from swimlane.model.columns import Ints

# In the order in which they can hold. The keys are those of the JSON output.
CAUSES = {
    "core_busy": "core busy",
    "not_submitted": "not yet submitted",
    "not_noticed": "completion not yet noticed",
    "not_dispatched": "ready, not dispatched",
    "pick_up": "pick-up",
    "unattributed": "unattributed",
}


def wait_boundaries(schedule: Schedule, row: Ints, since: Ints) -> Ints:
    """Cut the wait from `since` to each row's start by cause: cause `i` holds from column `i` to column `i + 1`."""
    rows = schedule.launch.rows
    task, start, dispatch = rows.task[row], rows.start[row], rows.dispatch[row]
    holds_until = [
        since,
        schedule.core_free[row],
        np.minimum(schedule.submitted[task], dispatch),
        np.minimum(schedule.noticed[task], dispatch),
        dispatch,
        np.where(dispatch >= 0, start, dispatch),
        start,
    ]
    boundaries: Ints = np.minimum(np.maximum.accumulate(np.stack(holds_until, axis=1), axis=1), start[:, None])
    return boundaries


def time_by_cause(boundaries: Ints) -> dict[str, float]:
    """The microseconds of each cause, summed over the waits."""
    return dict(zip(CAUSES, map(us, np.diff(boundaries, axis=1).sum(axis=0)), strict=True))
