"""Make kernels faster or slower."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.simulation.changes.change import Assignments
from swimlane.analysis.simulation.changes.selection import kernels_of
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.sample import Sample
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.model.columns import distinct, factorize, marked
from swimlane.model.errors import UsageError
from swimlane.model.launch import Launch
from swimlane.model.names import kernel_name
from swimlane.model.values import Text

_MAX_FACTOR = 1000  # far beyond any tuning, and the times still fit their integers


class Scale(Assignments[float]):
    option = "--scale"
    form = "KERNEL=FACTOR, such as gate_proj=0.5"
    read_value = float

    def check(self, name: str, value: object) -> None:
        if not isinstance(value, Real) or not 0 <= float(value) <= _MAX_FACTOR:
            raise UsageError(
                f"The factor {value!r} for '{name}' is not between 0 and {_MAX_FACTOR}; 0.5 halves its time."
            )

    @property
    def texts(self) -> list[str]:
        return [f"{pattern}={float(factor):.12g}" for pattern, factor in self.values.items()]

    def factors(self, launch: Launch) -> dict[str, float]:
        """Where two patterns name one kernel, the later counts."""
        return {name: float(factor) for pattern, factor in self.values.items() for name in kernels_of(launch, pattern)}

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        rows, factors = program.rows, self.factors(launch)
        sample, kernel = factorize(rows.func_id)
        names = [kernel_name(func_id, program.kernel_names) for func_id in rows.func_id[sample].tolist()]
        factor = np.array([factors.get(name, 1.0) for name in names])[kernel]
        return replace(program, rows=replace(rows, duration=np.rint(rows.duration * factor).astype(np.int64)))

    def needs_whole_run(self, sample: Sample) -> bool:
        """A factor can make much of a kernel that was too light to tell stretches apart."""
        return not all(sample.is_typical_for(kernels_of(sample.run.launch, pattern)) for pattern in self.values)

    def remarks(self, model: Model, changed: Program) -> Iterator[Text]:
        if halves := self.unscaled_halves(model.schedule.launch):
            yield Text("MIX tasks also wait for {}; scale that too, or name the family.", ", ".join(halves))

    def unscaled_halves(self, launch: Launch) -> list[str]:
        """The kernels that share MIX tasks with those that are made faster, and so still hold them up."""
        rows, kernels, factors = launch.rows, launch.kernels, self.factors(launch)
        is_faster = np.array([factors.get(name, 1) < 1 for name in kernels.names])[kernels.of_row]
        in_faster_task = marked(len(launch.tasks), rows.task[is_faster])[rows.task]
        return [kernels.names[kernel] for kernel in distinct(kernels.of_row[in_faster_task & ~is_faster]).tolist()]
