"""Start a task's blocks together, or each as soon as it has a core."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Assignments, Candidate
from swimlane.analysis.simulation.changes.edits import edit_at, sites_of
from swimlane.analysis.simulation.changes.selection import by_kernel
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.units import us
from swimlane.model.errors import UsageError
from swimlane.model.launch import Launch
from swimlane.model.values import Option, Text, Time

_WORDS = {True: "on", False: "off"}


class SyncStart(Assignments[bool]):
    option = "--sync-start"
    form = "KERNEL=on or KERNEL=off"
    example = "{'name': True}"
    advice_kind = "sync_start"

    @staticmethod
    def read_value(word: str) -> bool:
        return bool(["off", "on"].index(word.lower()))

    def check(self, name: str, value: object) -> None:
        if not isinstance(value, bool):
            raise UsageError(f"sync_start for '{name}' is {value!r}. Give True or False.")

    @property
    def texts(self) -> list[str]:
        return [f"{name}={_WORDS[is_on]}" for name, is_on in self.values.items()]

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        tasks, together = program.tasks, program.tasks.together
        for pattern, is_on in self.values.items():
            together = np.where(by_kernel(launch, pattern).among(program), is_on & (tasks.blocks > 1), together)
        return replace(program, tasks=replace(tasks, together=together))

    def already_so(self, program: Program, launch: Launch) -> Iterator[Text]:
        for pattern, is_on in self.values.items():
            asked = Option("sync_start", {pattern: is_on})
            chosen = by_kernel(launch, pattern).among(program)
            if (program.tasks.blocks[chosen] <= 1).all():
                yield Text("{} changes nothing: the runtime ignores it for one block.", asked)
            elif (program.tasks.together[chosen] == is_on).all():
                seen = "wait for each other already" if is_on else "were not seen to wait for each other"
                yield Text("{} changes nothing: its blocks {}.", asked, seen)

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """The flag is inferred from the stamps, so a source that lacks it overrules them."""
        schedule = chains.schedule
        could_run = np.maximum(np.maximum(chains.ready, schedule.submitted), schedule.run_start)
        for family in chains.largest(chains.near & chains.program.tasks.together, could_run, schedule.start):
            sites = sites_of(chains.launch, family.name)
            if not sites or any(site.sync_start is not False for site in sites):
                yield Candidate(
                    change=cls({family.name: False}),
                    against="shape",
                    families=[family.name],
                    action=Text("take sync_start off {}", family.name),
                    assumption=Text("if {}its blocks meet at no barrier", "" if sites else "it has that flag and "),
                    evidence=Text("It waits {} until all its blocks have cores.", Time(us(family.time))),
                    edit=edit_at(chains.launch, [family.name], "remove sync_start=True from {}"),
                    promise=family.time,
                )
