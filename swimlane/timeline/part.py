"""What a timeline is made from. It stands alone so that holding one does not import the drawing."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule


class Part(Struct, frozen=True, eq=False):
    """A launch, the label of its groups, and where its time 0 lies."""

    label: str
    schedule: Schedule
    offset_ns: int = 0
    offset_uncertainty_ns: int | None = None  # this and the next are as in `Recording`, for the trace's notes
    shared_launch: str | None = None

    @property
    def span(self) -> tuple[int, int]:
        """From the first stamp of a row, phase or step to the last, on the trace's clock."""
        launch = self.schedule.launch
        rows, phases, steps = launch.rows, launch.phases, launch.steps
        stamps = np.concatenate([rows.dispatch, rows.start, phases.start, steps.start])
        start = int(stamps[stamps >= 0].min(initial=self.schedule.run_start))
        end = max(int(column.max(initial=start)) for column in (rows.end, rows.finish, phases.end, steps.end))
        return start + self.offset_ns, end + self.offset_ns


def by_label(parts: Sequence[Part]) -> dict[str, list[Part]]:
    """The parts that share their groups and lanes."""
    groups: dict[str, list[Part]] = {}
    for part in parts:
        groups.setdefault(part.label, []).append(part)
    return groups
