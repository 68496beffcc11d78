"""Run the program on more or fewer cores."""

from collections.abc import Iterator

from msgspec.structs import replace

from swimlane.analysis.simulation.changes.change import Assignments, Change, require_count
from swimlane.analysis.simulation.model import MAX_CORES
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.model.errors import UsageError
from swimlane.model.launch import Launch
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import Option, Text


class Cores(Assignments[int]):
    option = "--cores"
    form = "TYPE=CORES, such as aic=20"
    read_value = int

    @classmethod
    def from_text(cls, text: str) -> Change:
        return super().from_text(text.lower())

    def check(self, name: str, value: object) -> None:
        if name not in CORE_TYPES:
            raise UsageError(f"There is no core type '{name}'. Give aic or aiv, as in {Option('cores', {'aic': 20})}.")
        require_count(value, MAX_CORES, f"{name} cores")

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        return replace(program, chip=replace(program.chip, **self.values))

    def already_so(self, program: Program, launch: Launch) -> Iterator[Text]:
        for core_type, cores in self.values.items():
            if getattr(program.chip, core_type) == cores:
                yield Text("{} changes nothing: the run had that many.", Option("cores", {core_type: cores}))
