"""Share each task's work equally among its blocks."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Kernels
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.selection import each_named
from swimlane.analysis.simulation.changes.work import mean_by, with_work, work_of
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.units import us
from swimlane.model.columns import max_by, sum_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Option, Text, Time

# The longest block over the mean. Contention for memory alone sets equal blocks nearly that far apart.
_WORTH_BALANCING = 1.3
_EDIT = "give each block of {} the same share of the work, such as every n-th piece"


class Balance(Kernels):
    option = "--balance"
    advice_kind = "balance"

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        work = work_of(program)
        time, even = work.time, np.rint(mean_by(work.task, work.time)).astype(np.int64)[work.task]
        for selected in each_named(launch, self.texts):
            chosen = selected.among(program)
            if (program.tasks.blocks[chosen] <= 1).all():
                raise SwimlaneError(
                    f"Each task of {selected.name} has one block, so there is nothing to balance. "
                    f"To balance its tasks, add {Option('group', selected.name)}."
                )
            time = np.where(chosen[work.task, None], even, time)
        return with_work(program, program, replace(work, time=time))

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        work, blocks, end = work_of(chains.program), chains.program.tasks.blocks, chains.schedule.end
        length = work.time.max(axis=1)
        longest = max_by(work.task, length, len(blocks))
        mean = sum_by(work.task, length, len(blocks)) // np.maximum(blocks, 1)
        for family in chains.largest(chains.near & (longest > _WORTH_BALANCING * mean), end - (longest - mean), end):
            worst = family.tasks[(longest - mean)[family.tasks].argmax()]
            times = Time(us(longest[worst])), Time(us(mean[worst]))
            yield Candidate(
                change=cls([family.name]),
                against="shape",
                families=[family.name],
                action=Text("balance the blocks of {}", family.name),
                assumption=Text("if their work can be shared equally"),
                evidence=Text("Its longest block takes {}, and the average one {}.", *times),
                edit=edit_at(chains.launch, [family.name], _EDIT),
                promise=family.time,
            )
