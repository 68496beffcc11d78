"""Which launch a record belongs to, where some tables of a file say so and others do not."""

import numpy as np

from swimlane.model.columns import Ints, factorize, max_by, min_by


def epochs_by_time(epoch: Ints, time: Ints, known_epoch: Ints, known_time: Ints, *, nearest: bool = False) -> Ints:
    """Fill the gaps in `epoch` from stamps whose epoch is known.

    A record between two launches goes to the one that follows, or to the `nearest`.
    """
    known = (known_epoch >= 0) & (known_time >= 0)
    if (epoch >= 0).all() or not known.any():
        return epoch
    sample, launch = factorize(known_epoch[known])
    first, last = (extreme(launch, known_time[known], len(sample)) for extreme in (min_by, max_by))
    in_time = np.argsort(last, kind="stable")
    boundaries = last[in_time][:-1]
    if nearest:
        boundaries = boundaries + np.maximum(first[in_time][1:] - boundaries, 0) // 2
    return np.where(epoch >= 0, epoch, known_epoch[known][sample][in_time][np.searchsorted(boundaries, time)])
