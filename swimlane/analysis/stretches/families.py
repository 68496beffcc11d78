"""Kernels by family, since the copies and the halves of a kernel belong to the same stretch of time."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Ints
from swimlane.model.names import kernel_family


class Families(Struct, frozen=True, eq=False):
    names: list[str]
    of_kernel: Ints


@once_per_schedule
def families_of(schedule: Schedule) -> Families:
    numbers: dict[str, int] = {}
    of_kernel = [numbers.setdefault(kernel_family(name), len(numbers)) for name in schedule.launch.kernels.names]
    return Families(list(numbers), np.array(of_kernel, np.int64))
