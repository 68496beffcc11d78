"""Which rows and tasks a user's words name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import MISSING, Ints, Mask, factorize, marked, max_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.names import kernel_family, kernel_name, kernels_named, no_such_kernel, require_kernels


class Selected(NamedTuple):
    """Tasks of the launch, and the words that named them."""

    name: str
    tasks: Ints

    def among(self, program: Program) -> Mask:
        """A fused task answers to the names of all its parts."""
        return marked(len(program.tasks), program.done_by[self.tasks])


def family_of_task(program: Program) -> Ints:
    """A number for each task's family, which is what one edit changes. Missing without a known kernel."""
    func_id = max_by(program.layout.task, program.rows.func_id, len(program.tasks))
    sample, kernel = factorize(func_id)
    numbers: dict[str, int] = {}
    names = (kernel_family(kernel_name(each, program.kernel_names)) for each in func_id[sample].tolist())
    family = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    return np.where(func_id >= 0, family[kernel], MISSING)


def kernels_of(launch: Launch, pattern: str) -> list[str]:
    return require_kernels(pattern, launch.kernels.names)


def by_kernel(launch: Launch, pattern: str) -> Selected:
    names = set(kernels_of(launch, pattern))
    return Selected(pattern, launch.rows.task[launch.kernels.rows_named(names)])


def each_named(launch: Launch, texts: Iterable[str]) -> Iterator[Selected]:
    """A text that names no kernel as it stands is a list with commas."""
    for text in texts:
        if kernels_named(text, launch.kernels.names):
            yield by_kernel(launch, text)
        else:
            yield from (by_kernel(launch, part.strip()) for part in text.strip(", ").split(","))


def by_kernel_or_label(launch: Launch, text: str) -> Selected:
    if not kernels_named(text, launch.kernels.names):
        with suppress(SwimlaneError):
            return Selected(text, np.array([launch.find_task(text)]))
        raise SwimlaneError(f"{no_such_kernel(text, launch.kernels.names)} No task has that label either.")
    return by_kernel(launch, text)


def names_a_label(launch: Launch, text: str) -> bool:
    if kernels_named(text, launch.kernels.names):
        return False
    with suppress(SwimlaneError):
        return launch.find_task(text) >= 0
    return False


def pair_of(
    launch: Launch, text: str, separator: str, select: Callable[[Launch, str], Selected]
) -> tuple[Selected, Selected]:
    """A name may hold the separator too, so the text is split where both sides name something."""
    *inner, last = [at for at in range(1, len(text) - 1) if text[at] == separator]
    for at in inner:
        with suppress(SwimlaneError):
            return select(launch, text[:at]), select(launch, text[at + 1 :])
    return select(launch, text[:last]), select(launch, text[last + 1 :])
