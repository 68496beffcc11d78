"""Which launch a record belongs to, where some tables of a file say so and others do not."""

import numpy as np

from swimlane.model.columns import Ints, factorize, max_by, min_by


def epochs_by_time(epoch: Ints, time: Ints, known_epoch: Ints, known_time: Ints, *, trailing: bool = False) -> Ints:
    """Fill the gaps in `epoch` from records whose epoch is known.

    A record between two launches goes to the one that follows, or with `trailing` to the one before.
    """
    known = known_epoch >= 0
    if (epoch >= 0).all() or not known.any():
        return epoch
    sample, launch = factorize(known_epoch[known])
    boundary = (min_by if trailing else max_by)(launch, known_time[known], len(sample))
    in_time = np.argsort(boundary, kind="stable")
    place = np.searchsorted(boundary[in_time], time, side="right" if trailing else "left") - trailing
    return np.where(epoch >= 0, epoch, known_epoch[known][sample][in_time][np.clip(place, 0, len(sample) - 1)])
