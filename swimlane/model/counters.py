"""Hardware counters, as `pmu.csv` holds them: one line for each dispatch to a core."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from swimlane.model.columns import Ints, pick

Platform = Literal["a2a3", "a5"]

TOTAL_CYCLES = "pmu_total_cycles"


class Counters(Struct, frozen=True, eq=False, kw_only=True):
    """The lines that can be trusted. Where they are of the run itself, `Rows.counted` says which is a row's."""

    path: Path
    group: int | None  # a run counts one group of events
    platform: Platform | None  # None if the counters' names are of no known group
    names: tuple[str, ...]  # `TOTAL_CYCLES`, then the group's counters
    values: Ints  # a line for each dispatch, and a column for each name
    func_id: Ints
    same_run: bool = True  # or else they are of another run of the program, and belong to kernels but to no row

    def columns_of(self, lines: Ints) -> dict[str, Ints]:
        """Each counter's value in these lines, and `MISSING` where the line is."""
        return {name: pick(column, lines) for name, column in zip(self.names, self.values.T, strict=True)}
