"""Which kernels are collectives, in which a rank waits for its peers: by their names, and by how they behave.

A rank that arrives early stays long in such a kernel, and leaves it with the others. Staying long proves nothing, since
ranks differ in their work too. The evidence is that the ends coincide on an axis that was not made to fit them.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import comb, prod

import numpy as np
from msgspec import Struct

from swimlane.analysis.ranks.axis import LEFT_APART_NS, Axis, SharedLaunch, axis_of_ends, given_axes, has_good_clock
from swimlane.analysis.ranks.collectives import has_losses, has_usual_name, task_spans
from swimlane.model.columns import Floats, Ints, Mask, distinct
from swimlane.model.launch import Launch, Recording
from swimlane.model.names import UNKNOWN_KERNEL, require_kernels
from swimlane.model.tables import AIC

_STRETCH = 3  # the longest stay over the shortest; unequal work alone seldom makes a task this much longer
_COINCIDENCE = 0.1  # of the wait: ends that lie further apart than this could meet by chance
_MISTAKEN = 0.01  # the largest chance that unequal work explains all of a launch's meetings


class _Suspect(Struct, frozen=True, eq=False):
    """A kernel's tasks, with a line for each rank."""

    start: Ints
    end: Ints
    is_narrow: bool  # it has no more blocks than it takes to poll each peer

    @property
    def wait(self) -> Ints:
        spread: Ints = np.ptp(self.end - self.start, axis=0)
        return spread

    @property
    def is_stretched(self) -> Mask:
        """Which tasks take so much longer on some rank that they may hold a wait."""
        spent = self.end - self.start
        stretched: Mask = (self.wait >= LEFT_APART_NS) & (spent.max(axis=0) >= _STRETCH * spent.min(axis=0))
        return stretched

    def is_left_together(self, axis: Axis, chances: int = 1) -> bool:
        apart = axis.apart(self.end)
        coincide = (apart * chances <= _COINCIDENCE * self.wait)[self.is_stretched]
        return bool(np.median(apart) <= LEFT_APART_NS and 2 * coincide.sum() > len(coincide))

    def luck(self, axis: Axis) -> Floats:
        """For each stretched task, about the chance that unequal work stretches it so far and ends it so close."""
        spent = (self.end - self.start)[:, self.is_stretched]
        closeness = axis.apart(self.end)[self.is_stretched] / self.wait[self.is_stretched]
        chance: Floats = closeness * _STRETCH * spent.min(axis=0) / spent.max(axis=0)
        return chance


def named_collectives(recordings: Sequence[Recording], patterns: Sequence[str]) -> frozenset[str]:
    """The kernels with a usual name, and those that `patterns` name."""
    names = sorted({name for each in recordings for launch in each.launches for name in launch.kernels.names})
    chosen = set(filter(has_usual_name, names))
    for pattern in patterns:
        chosen.update(require_kernels(pattern, names))
    return frozenset(chosen)


def behaving_as_collectives(shared: SharedLaunch, named: Collection[str]) -> set[str]:
    """The kernels in which the ranks of this launch are seen to wait for each other."""
    launches = [part.launch for part in shared.values()]
    on_vector_cores = set.intersection(*map(_vector_kernels, launches)) - {UNKNOWN_KERNEL}
    suspects = {
        kernel: suspect
        for kernel in sorted(on_vector_cores)
        if (suspect := _suspect(launches, kernel)) and suspect.is_stretched.any()
    }
    if not suspects or has_losses(shared.values()):
        return set()
    known = [each for kernel in sorted(named) if (each := _suspect(launches, kernel))]
    for axis in given_axes(shared):
        if found := _waits_on(axis, suspects, launches):
            return found
    if has_good_clock(shared):
        return set()
    if known:
        axis = axis_of_ends(np.concatenate([each.end for each in known], axis=1))
        if found := _waits_on(axis, suspects, launches) - set(named):
            return found
    return _bearing_each_other_out(suspects)


def _vector_kernels(launch: Launch) -> set[str]:
    """Only vector cores communicate."""
    names = launch.kernels.names
    return set(names) - {names[code] for code in distinct(launch.kernels.of_row[launch.rows.core_type == AIC])}


def _suspect(launches: Sequence[Launch], kernel: str) -> _Suspect | None:
    """None unless all ranks have equally many tasks of the kernel."""
    spans = [task_spans(launch, kernel) for launch in launches]
    tasks = spans[0].shape[1]
    if not tasks or any(own.shape[1] != tasks for own in spans):
        return None
    start, end = np.stack(spans, axis=1)
    return _Suspect(start, end, bool(launches[0].kernels.rows_named([kernel]).sum() <= tasks * len(launches)))


def _left_together(axis: Axis, suspects: Mapping[str, _Suspect], *, is_fitted: bool = False) -> dict[str, _Suspect]:
    """Ranks that differ in many kernels have many chances to leave one together, so the ends must then lie closer.

    If the axis `is_fitted` to one of the suspects, each pair of them is a chance, and the best meeting proves nothing.
    """
    chances = 1 + sum(each.is_narrow and not each.is_left_together(axis) for each in suspects.values())
    if is_fitted:
        chances = comb(chances + 1, 2)
    fitting = {kernel: each for kernel, each in suspects.items() if each.is_left_together(axis, chances)}
    luck = sorted(min(chances * chance, 1) for each in fitting.values() for chance in each.luck(axis).tolist())
    return fitting if prod(luck[is_fitted:]) <= _MISTAKEN else {}


def _waits_on(axis: Axis, suspects: Mapping[str, _Suspect], launches: Sequence[Launch]) -> set[str]:
    """A single meeting counts only amid work: ranks may as well be planned to end together, or start so by chance."""
    fitting = _left_together(axis, suspects)
    meet_again = _meet_twice(list(fitting.values()))
    return {
        kernel
        for kernel, each in fitting.items()
        if _meet_twice([each]) or (each.is_narrow and (meet_again or _lies_amid_work(each, launches)))
    }


def _bearing_each_other_out(suspects: Mapping[str, _Suspect]) -> set[str]:
    """Without any axis, one meeting gives it and another must bear it out. If two axes do that, neither is believed."""
    narrow = {kernel: each for kernel, each in suspects.items() if each.is_narrow}
    fullest, *others = sorted(_agreeing_sets(narrow), key=len, reverse=True) or [set()]
    return fullest if all(other & fullest for other in others) else set()


def _agreeing_sets(suspects: Mapping[str, _Suspect]) -> Iterator[set[str]]:
    for suspect in suspects.values():
        axis = axis_of_ends(suspect.end[:, suspect.is_stretched])
        fitting = _left_together(axis, suspects, is_fitted=True)
        if _meet_twice(list(fitting.values())):
            yield set(fitting)


def _meet_twice(suspects: Sequence[_Suspect]) -> bool:
    """Whether one stretched task begins after another has ended, on all ranks. Side by side, two are one meeting."""
    if not suspects:
        return False
    start = np.concatenate([each.start[:, each.is_stretched] for each in suspects], axis=1)
    end = np.concatenate([each.end[:, each.is_stretched] for each in suspects], axis=1)
    first, last = end[0].argmin(), start[0].argmax()
    return bool(first != last and (end[:, first] <= start[:, last]).all())


def _lies_amid_work(suspect: _Suspect, launches: Sequence[Launch]) -> bool:
    task = suspect.wait.argmax()
    return all(
        launch.rows.start.min() < start and end <= launch.rows.start.max()
        for launch, start, end in zip(launches, suspect.start[:, task], suspect.end[:, task], strict=True)
    )
