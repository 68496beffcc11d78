"""Why a row waited: each instant before its start has one cause."""

import numpy as np

from swimlane.analysis.checks.trust import has_known_past
from swimlane.analysis.schedule.back_pressure import submission_time
from swimlane.analysis.schedule.holds import cores_free, is_staged, release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.units import us
from swimlane.model.columns import MISSING, Ints, pick

# In the order in which they can hold. The keys are those of the JSON output.
CAUSES = {
    "core_busy": "core busy",
    "not_submitted": "not yet submitted",
    "not_noticed": "completion not yet noticed",
    "async": "asynchronous transfer",
    "not_dispatched": "ready, not dispatched",
    "pick_up": "pick-up",
    "unattributed": "unattributed",
}


def wait_boundaries(schedule: Schedule, row: Ints, since: Ints) -> Ints:
    """Cut the wait from `since` to each row's start by cause: cause `i` holds from column `i` to column `i + 1`."""
    rows = schedule.launch.rows
    task, start, dispatch = rows.task[row], rows.start[row], rows.dispatch[row]
    noticed = schedule.noticed[task]
    producer = release_of(schedule).producer[task]
    transfer = pick(transfer_time(schedule), producer)
    needs_the_graph = [
        np.where(is_staged(schedule)[row], noticed, np.minimum(noticed, dispatch)),
        np.where(transfer > 0, pick(schedule.finish, producer) + transfer, MISSING),
        dispatch,
        np.where(dispatch >= 0, start, MISSING),
    ]
    is_known = has_known_past(schedule)[task]
    holds_until = [
        since,
        cores_free(schedule)[row],
        submission_time(schedule)[task],
        *(np.where(is_known, until, MISSING) for until in needs_the_graph),
        start,
    ]
    boundaries: Ints = np.minimum(np.maximum.accumulate(np.stack(holds_until, axis=1), axis=1), start[:, None])
    return boundaries


def time_by_cause(boundaries: Ints) -> dict[str, float]:
    """The microseconds of each cause, summed over the waits."""
    return dict(zip(CAUSES, map(us, np.diff(boundaries, axis=1).sum(axis=0)), strict=True))
