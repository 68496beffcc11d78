"""A ring of task slots. A task takes the slot of the one that lies the ring's size before it, once that has retired.

No capture states a ring's size, but one that filled gives it away. Then its stalls move with the number of tasks.
"""

import numpy as np

from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.model.columns import Ints, count, distinct, max_by, missing
from swimlane.model.ids import high_bits


def slot_waits(in_order: Ints, slots: Ints, edges: Links) -> Links:
    """To each task, from those that must be done before it has a slot: its last holder, and that one's consumers.

    `slots` is the ring's size for its tasks, and 0 for all others.
    """
    members, size = in_order[slots[in_order] > 0], int(slots.max(initial=0))
    heir, place = missing(len(slots)), positions(in_order)
    heir[members[:-size]] = members[size:]
    waits = Links(np.concatenate([members, edges.succ]), heir[np.concatenate([members, edges.pred])])
    return waits.where((waits.succ >= 0) & (place[waits.pred] < place[waits.succ]))


def filled_ring(schedule: Schedule, in_order: Ints, submitted_by: Ints, held_after: Ints) -> tuple[Ints, Ints]:
    """`slots` for the ring that held most tasks back; and when each task, and all before it, had a slot.

    A task was held back if its slot came free after `held_after`. Where a time is missing, the task tells nothing.
    """
    size, ring = len(in_order), high_bits(schedule.launch.tasks.id)
    done = schedule.finish_or_end
    found, most = (np.zeros(size, np.int64), missing(size)), 1  # one such task may be a coincidence
    for number in distinct(ring[held_after >= 0]).tolist():
        # The size is a power of two, and the smallest that no submission contradicts.
        for power in range(1, count(ring == number).bit_length()):
            slots = (ring == number) * 2**power
            waits = slot_waits(in_order, slots, schedule.binding)
            freed = np.maximum.accumulate(max_by(waits.succ, done[waits.pred], size)[in_order])[positions(in_order)]
            if (freed <= submitted_by)[submitted_by >= 0].all():
                if (held := count((freed > held_after) & (held_after >= 0))) > most:
                    found, most = (slots, freed), held
                break
    return found
