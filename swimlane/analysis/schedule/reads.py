"""The orchestrator that waits for a kernel's value, as `pl.read` outside a kernel makes it do.

Every task that it submits afterwards depends on that kernel, and no edge shows it. The sign is a long pause *between*
two submissions that ends just after a task's last finish. The pause of a full ring lies *inside* a submission, and
that of an orchestrator that is merely slow ends at no particular time.
"""

from typing import NamedTuple

import numpy as np

from swimlane.model.columns import MISSING, Ints, median, missing, order_by, pick

# In units of the time that the orchestrator usually takes for a task.
_LONG_PAUSE = 20  # shorter pauses are common on hardware, and are the orchestrator's own work
_WAKING = 4  # from the finish to the next submission; on hardware it takes about 1.5

# The chance that some task in flight finishes so close to the end of a pause that it did not end, at most:
_COINCIDENCE = 1 / 3  # if the orchestrator never pauses half as long by itself; a read on hardware reaches 0.27
_COINCIDENCE_IF_SLOW = 0.02  # if it does, over all such pauses together
_CERTAIN = 0.02  # that all of a run's reads are such coincidences; above it, they are only the likelier reading


class Reads(NamedTuple):
    awaited: Ints  # for each task, the last task whose value the orchestrator waited for before it; mostly missing
    is_guess: bool


def awaited_values(began: Ints, submitted: Ints, finish: Ints) -> Reads:
    """The columns say when each task's submission began and ended, and when its last row was noticed."""
    awaited = missing(len(submitted))
    in_order = np.flatnonzero(submitted >= 0)
    in_order = in_order[order_by(submitted[in_order])]
    by_finish = in_order[finish[in_order] >= 0]
    by_finish = by_finish[order_by(finish[by_finish])]
    if len(in_order) < 2 or not len(by_finish):
        return Reads(awaited, is_guess=False)
    paused, resumed, finishes = submitted[in_order[:-1]], began[in_order[1:]], finish[by_finish]
    pause = resumed - paused
    usual_record = int(median(submitted[in_order] - began[in_order]))
    usual_pause = min(max(int(median(pause)), 0), usual_record)
    usual = max(usual_record + usual_pause, 1)

    def last_to_finish(by: Ints) -> Ints:
        task = pick(by_finish, np.searchsorted(finishes, by, "right") - 1)
        return np.where(pick(finish, task) >= resumed - _WAKING * usual, task, MISSING)

    # The orchestrator still has its usual work to do once it has the value, so the very last finish may be too late.
    in_time = last_to_finish(resumed - usual_pause)
    writer = np.where(in_time >= 0, in_time, last_to_finish(resumed))
    begun = np.searchsorted(np.sort(submitted[by_finish]), paused, "right")
    # Any task in flight might have ended by chance just then, but only one is the last of them all.
    is_last = begun == np.searchsorted(finishes, resumed, "right")
    rivals = np.where(is_last, 1, begun - np.searchsorted(finishes, paused))
    closeness = np.maximum(resumed - pick(finish, writer), usual)
    has_sign = (writer >= 0) & (pick(submitted, writer) <= paused)
    own_pauses = np.sort(pause[~has_sign])
    alike = len(own_pauses) - np.searchsorted(own_pauses, pause // 2)
    chance = np.where(alike, _COINCIDENCE_IF_SLOW / np.maximum(alike, 1), _COINCIDENCE)
    is_read = has_sign & (pause >= _LONG_PAUSE * usual) & (rivals * closeness <= chance * pause)
    last_read = np.maximum.accumulate(np.where(is_read, np.arange(len(pause)), MISSING))
    awaited[in_order[1:]] = pick(writer, last_read)
    luck = np.prod((rivals * closeness)[is_read] / pause[is_read])
    return Reads(awaited, is_guess=bool(is_read.any() and luck > _CERTAIN))
