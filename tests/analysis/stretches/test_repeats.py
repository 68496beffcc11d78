import numpy as np
import pytest

from swimlane.analysis.stretches.repeats import KernelSequence, Repeats, regular_repeats

ONE_KIND, ANOTHER = [0, 1, 2, 3], [0, 4, 5, 6]


@pytest.mark.parametrize(("work", "kinds"), [(1, [0, 0, 0]), (5, [0, 1, 0])])
def test_only_a_kernel_with_some_work_makes_another_kind(work, kinds):
    program = KernelSequence.of(np.array([0, 0, 1, 0]), np.array([100, 100, work, 100]))
    assert Repeats(program, np.array([0, 1, 3, 4])).kind.tolist() == kinds


@pytest.mark.parametrize(
    ("repeats", "are_regular"),
    [([ONE_KIND] * 6 + [ANOTHER] * 6, True), (([ONE_KIND] * 3 + [ANOTHER] * 3) * 2, False)],
)
def test_repeats_may_change_their_kernels_entirely_but_not_often(repeats, are_regular):
    kernel = np.concatenate(repeats)
    found = regular_repeats(KernelSequence.of(kernel, np.ones_like(kernel)), np.flatnonzero(kernel == 0))
    assert (found is not None) == are_regular
