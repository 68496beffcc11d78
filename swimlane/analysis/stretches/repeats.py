"""Where a sequence of kernels repeats itself. Nothing here knows of time.

    embed | norm qkv attention mlp | norm qkv attention experts | norm qkv attention mlp | norm head
          ^ bounds[0]                                                                    ^ bounds[-1]

A *marker* is a kernel that comes once in each repeat, alone or in a burst. Each kernel proposes its places as
*marks*; `regular_repeats` turns marks into repeats, if these are alike enough to be layers.
"""

from functools import cached_property, lru_cache

import numpy as np
from msgspec import Struct

from swimlane.model.columns import Floats, Ints, Mask, factorize, marked, median, split_by

_MARKERS_TRIED = 200  # the busiest kernels; it bounds the time of the search
_BURST_GAP = 3  # bursts are at least this many times further apart than the tasks within one
_LEAST_KERNEL_SHARE = 0.2  # of all kernels, in a repeat; a loop inside one layer has fewer
_NOTABLE_WORK = 0.02  # of a repeat; lighter kernels do not make it another kind
_MOST_KINDS = 4  # two sorts of attention by two of MLP; with more, any sequence would pass
_REGULAR_SHARE = 0.75  # of the repeats; the rest may be odd, as the first and the last often are
_LENGTH_TOLERANCE = 0.3  # of a repeat's tasks, since the number of experts varies
_ALIKE = 0.4  # two kinds of layer share more than this, the two halves of one layer less
_UNLIKE_SHARE = 0.1  # of the repeats, which may be unlike the next since the model changes its kind there
_SAME_JOB = 0.75  # a kernel does the same job in two repeats if its work in one is this much of that in the other
_LEAST_COMMON_WORK = 0.15  # of the lighter of two kinds of layer, in kernels that do the same job in both
_FRAGMENT = 0.25  # of the usual kernels; a prologue or epilogue borrows no more, such as a norm and a matmul
_LOOP_BODY = 2 / 3  # of a layer's kernels, at most; a repeat with more is itself a layer, and the others have extras


class KernelSequence(Struct, frozen=True, eq=False):
    """Tasks in an order: the kernel of each, numbered from 0 to `kernel_count`, and its busy time."""

    kernel: Ints
    work: Ints
    kernel_count: int

    @classmethod
    def of(cls, kernel: Ints, work: Ints) -> "KernelSequence":
        """With the kernels that occur numbered anew."""
        number = np.cumsum(np.bincount(kernel) > 0) - 1
        return cls(number[kernel], work, int(number[-1]) + 1)


class Repeats:
    """Repeat `i` is the tasks from `bounds[i]` up to `bounds[i + 1]`. Tables have a line for each, by kernel."""

    def __init__(self, program: KernelSequence, bounds: Ints) -> None:
        self.program = program
        self.bounds = bounds
        self.lengths = np.diff(bounds)
        self._tasks = slice(bounds[0], bounds[-1])

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def _cell(self) -> Ints:
        line_start = np.arange(len(self)) * self.program.kernel_count
        return np.repeat(line_start, self.lengths) + self.program.kernel[self._tasks]

    @cached_property
    def has_kernel(self) -> Mask:
        return marked(len(self) * self.program.kernel_count, self._cell).reshape(len(self), -1)

    @cached_property
    def work(self) -> Floats:
        sums = np.bincount(self._cell, self.program.work[self._tasks], len(self) * self.program.kernel_count)
        return sums.astype(np.float64).reshape(len(self), -1)

    @cached_property
    def kind(self) -> Ints:
        """Repeats of the same notable kernels are one kind. Kinds are numbered from the commonest."""
        usual_work = self.work.sum(axis=0) / np.maximum(self.has_kernel.sum(axis=0), 1)
        notable = usual_work >= _NOTABLE_WORK * self.work.sum() / len(self)
        if not notable.any():
            return np.zeros(len(self), np.int64)
        _, kind = factorize(*np.packbits(self.has_kernel[:, notable], axis=1).T)
        by_size = np.argsort(-np.bincount(kind), kind="stable")
        return np.argsort(by_size)[kind]

    @cached_property
    def likeness(self) -> Floats:
        """What each repeat shares with the next, from 0 to 1: half by their kernels, half by their work."""
        shared = self.has_kernel[:-1] & self.has_kernel[1:]
        by_kernels = 2 * shared.sum(axis=1) / (self.has_kernel[:-1].sum(axis=1) + self.has_kernel[1:].sum(axis=1))
        work = self.work[:-1] + self.work[1:]
        by_work = (work * shared).sum(axis=1) / np.maximum(work.sum(axis=1), 1)
        likeness: Floats = (by_kernels + by_work) / 2
        return likeness

    @property
    def are_halves(self) -> bool:
        """Whether most repeats and their neighbours have next to nothing in common but the names of kernels.

        Two kinds of layer share their attention or their MLP. The halves of a layer share only light kernels, such
        as a norm, and general ones, such as a matmul, that do another job in each.
        """
        less = np.minimum(self.work[:-1], self.work[1:])
        common = np.where(less >= _SAME_JOB * np.maximum(self.work[:-1], self.work[1:]), less, 0).sum(axis=1)
        total = self.work.sum(axis=1)
        return bool(np.mean(common < _LEAST_COMMON_WORK * np.minimum(total[:-1], total[1:])) > 1 / 2)

    @property
    def has_a_split(self) -> bool:
        """Whether an odd repeat and its neighbour make one usual repeat, as when the marker came twice in a layer."""
        is_odd = np.bincount(self.kind)[self.kind] == 1
        is_usual = self.has_kernel[self.kind == 0].any(axis=0)
        is_piece = is_odd & ~self.has_kernel[:, ~is_usual].any(axis=1)
        longest_usual = (1 + _LENGTH_TOLERANCE) * median(self.lengths[self.kind == 0])
        fit_together = self.lengths[:-1] + self.lengths[1:] <= longest_usual
        return bool(((is_piece[:-1] | is_piece[1:]) & fit_together).any())


def proposed_marks(program: KernelSequence) -> list[Ints]:
    """The ways to mark repeats, the finest first. Among equally fine ones, the earliest marker comes first."""
    counts = np.bincount(program.kernel, minlength=program.kernel_count)
    work = np.bincount(program.kernel, program.work, program.kernel_count)
    markers = [kernel for kernel in np.argsort(-work).tolist() if counts[kernel] > 1][:_MARKERS_TRIED]
    return _marks_of(program.kernel.tobytes(), program.kernel_count, frozenset(markers))


@lru_cache(2)  # the launches of one program have one sequence by kernel, and one by family; 0.08 s for 330 of them
def _marks_of(kernels: bytes, kernel_count: int, markers: frozenset[int]) -> list[Ints]:
    places = split_by(np.frombuffer(kernels, np.int64), kernel_count)
    proposals = [marks for kernel in markers for marks in marks_among(places[kernel])]
    return sorted(proposals, key=lambda marks: (-len(marks), marks[0]))


def marks_among(places: Ints) -> list[Ints]:
    """Of one kernel's places, the first of each burst, if it has bursts; and the first of each unbroken run."""
    gaps = np.diff(places)
    sizes = np.flatnonzero(np.bincount(gaps[gaps > 1]))
    if not len(sizes):
        return []
    widest_within = [1]
    jumps = sizes[1:] / sizes[:-1]
    if len(jumps) and jumps.max() >= _BURST_GAP:
        widest_within.insert(0, sizes[jumps.argmax()])
    return [places[np.concatenate([[True], gaps > widest])] for widest in widest_within]


def can_hold_layers(program: KernelSequence, marks: Ints) -> bool:
    """Whether the repeats are long enough for their share of the kernels. It keeps the tables linear in size."""
    return len(program.kernel) / len(marks) >= _LEAST_KERNEL_SHARE * program.kernel_count


def regular_repeats(program: KernelSequence, marks: Ints) -> Repeats | None:
    """The repeats around the marks, without the prologue and the epilogue, if they are alike enough to be layers."""
    between_marks = Repeats(program, marks)
    if _is_inner_loop(between_marks):
        return None
    # A marker may also serve the prologue or the epilogue, as a final norm does.
    is_usual = between_marks.has_kernel.mean(axis=0) >= _REGULAR_SHARE
    if len(marks) > 3 and _lacks_most(between_marks.has_kernel[0], is_usual):
        marks = marks[1:]
    before_first = marked(program.kernel_count, program.kernel[: marks[0]])
    after_last = marked(program.kernel_count, program.kernel[marks[-1] :])
    if len(marks) > 2 and _lacks_most(after_last, is_usual) and (is_usual & ~before_first & ~after_last).any():
        marks = marks[:-1]
    starts = _starts_before(program, marks)
    repeats = Repeats(program, np.append(starts, last_end(program, starts, int(marks[-1]))))
    return repeats if _is_regular(repeats) else None


def last_end(program: KernelSequence, starts: Ints, last_mark: int) -> int:
    """The last repeat ends as the others do. Once it could have, any kernel that they lack begins the epilogue."""
    rest = program.kernel[last_mark:]
    is_known = marked(program.kernel_count, program.kernel[starts[0] : starts[-1]])[rest]
    closing = np.flatnonzero(marked(program.kernel_count, program.kernel[starts[1:] - 1])[rest])
    if not len(closing):
        return last_mark + max(_leading(is_known), 1)
    before_epilogue = closing[0] + _leading(is_known[closing[0] :])
    return last_mark + int(closing[closing < before_epilogue][-1]) + 1


def _is_regular(repeats: Repeats) -> bool:
    """Whether most repeats are of a few kinds, each with its usual length, and resemble the next."""
    if median(repeats.has_kernel.sum(axis=1)) < max(2, _LEAST_KERNEL_SHARE * repeats.program.kernel_count):
        return False
    if np.count_nonzero(repeats.likeness < _ALIKE) > _UNLIKE_SHARE * len(repeats):
        return False
    regular = sum(_count_regular(repeats, repeats.kind == kind) for kind in range(_MOST_KINDS))
    return regular >= _REGULAR_SHARE * len(repeats)


def _starts_before(program: KernelSequence, marks: Ints) -> Ints:
    """Move each mark back over the kernels that open a repeat: those that lead up to the first mark, and recur."""
    kernel, size = program.kernel, program.kernel_count
    recurs = marked(size, kernel[marks[0] : marks[-1]])
    lead = _leading(recurs[kernel[: marks[0]]][::-1])
    if not lead:
        return marks
    opens = marked(size, kernel[marks[0] - lead : marks[0]])
    follows = marked(size, kernel[marks[-1] :])
    cannot_open = (follows & ~opens)[kernel]
    cannot_open[marks] = True
    barriers = np.flatnonzero(cannot_open)
    starts = barriers[np.searchsorted(barriers, marks[1:]) - 1] + 1
    # A kernel that both opens and closes a repeat is shared out as it is in the first.
    starts = np.where(follows[kernel[starts]], np.maximum(starts, marks[1:] - lead), starts)
    return np.concatenate([[marks[0] - lead], starts])


def _leading(mask: Mask) -> int:
    """How many entries are set before the first that is not."""
    return len(mask) if mask.all() else int(mask.argmin())


def _lacks_most(has_kernel: Mask, is_usual: Mask) -> bool:
    """Whether it has little more than the marker."""
    usual = np.count_nonzero(is_usual)
    return bool(usual > 1 and np.count_nonzero(has_kernel & is_usual) <= max(1, _FRAGMENT * usual))


def _is_inner_loop(repeats: Repeats) -> bool:
    """Whether the commonest repeats are the body of a loop, and each other one is that plus the rest of a layer."""
    is_body = repeats.kind == 0
    if is_body.all():
        return False
    body = repeats.has_kernel[is_body].all(axis=0)
    others = repeats.has_kernel[~is_body]
    return bool(others[:, body].all() and body.sum() <= _LOOP_BODY * median(others.sum(axis=1)))


def _count_regular(repeats: Repeats, of_kind: Mask) -> int:
    if np.count_nonzero(of_kind) < 2:
        return 0
    lengths = repeats.lengths[of_kind]
    usual_length = np.sort(lengths)[(len(lengths) - 1) // 2]
    # Short repeats, and a mere pair, come about by chance unless they agree closely.
    tolerance = _LENGTH_TOLERANCE if len(lengths) > 2 else _LENGTH_TOLERANCE / 2
    has_usual_length = np.abs(lengths - usual_length) <= max(0, tolerance * usual_length - 1)
    return int(np.count_nonzero(has_usual_length))
