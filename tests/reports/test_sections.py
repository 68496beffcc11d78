"""What the sections tell of a stage's wait, on each side of their thresholds."""

import pytest

import swimlane
from tests.support.captures import listed, make, phase, row


def story_of_a_wait(folder, *, wiring_us=45, notice_us=1):
    """A run of 62 us, in which thread 0 notices its row after 40 us, and thread 1 after `notice_us`."""
    rows = [row(0, 0, 1, 11, 0.5, 51), row(1, 1, 1, 11, 0.5, 11 + notice_us), row(2, 0, 53, 63, 52, 64)]
    phases = [[phase("wire", 50 - wiring_us, 50), phase("complete", 50, 51)], [phase("complete", 11, 12)]]
    tasks = [listed(task, 0) for task in range(3)]
    make(folder, rows, [(0, 2)], level=3, tasks=tasks, aicpu_scheduler_phases=phases, core_to_thread=[0, 1])
    return " ".join(str(swimlane.analyze(folder)).split())


@pytest.mark.parametrize(("wiring_us", "is_named"), [(8, False), (20, True)])
def test_a_phase_explains_a_wait_only_if_it_fills_much_of_it(tmp_path, wiring_us, is_named):
    assert ("in 'wire'" in story_of_a_wait(tmp_path, wiring_us=wiring_us)) == is_named


@pytest.mark.parametrize(("notice_us", "is_named"), [(25, False), (15, True)])
def test_a_thread_lags_only_if_it_notices_rows_much_later_than_the_others(tmp_path, notice_us, is_named):
    assert ("Thread 0 notices finished rows" in story_of_a_wait(tmp_path, notice_us=notice_us)) == is_named
