import numpy as np
import pytest

from swimlane.analysis.schedule.holds import is_staged, stalls
from tests.support.captures import make, row
from tests.support.models import schedule_of

USUAL = (10, 5000)  # a pause between two submissions, and how long before its end a row had ended


@pytest.mark.parametrize(
    ("pauses", "count"),
    [
        pytest.param([USUAL] * 200 + [(400, 0)], 1, id="one long pause"),
        pytest.param([USUAL] * 200 + [(100, 0)], 0, id="one that is not so long"),
        pytest.param([USUAL] * 60 + [(400, 0)], 0, id="one before any ring is full"),
        pytest.param([USUAL] * 200 + [(10_000, 500)], 1, id="soon after a row"),
        pytest.param([USUAL] * 200 + [(10_000, 2000)], 0, id="long after a row"),
        pytest.param([USUAL] * 20 + [(60, 20)] * 12, 12, id="a habit"),
        pytest.param([USUAL] * 20 + [(60, 40)] * 12, 0, id="a habit, but late"),
        pytest.param([USUAL] * 20 + [(60, 0)] * 4, 0, id="too few for a habit"),
        pytest.param([USUAL] * 20 + [(30, 0)] * 12, 0, id="too short for a habit"),
        pytest.param([USUAL] * 40 + [(60, 0), (60, 5000)] * 12, 0, id="as often by chance"),
        pytest.param([(1, 5000)] * 2 + [USUAL] * 20 + [(60, 0)] * 12, 12, id="two flukes"),
        pytest.param([USUAL] * 4 + [(60, 0)] * 30, 30, id="a small ring"),
    ],
)
def test_which_pauses_of_the_orchestrator_are_stalls(pauses, count):
    assert stalls(*np.array(pauses).T).sum() == count


@pytest.mark.parametrize(("early_us", "staged"), [(0.02, False), (0.1, True)])
def test_a_dispatch_within_the_jitter_of_the_stamps_is_not_early(tmp_path, early_us, staged):
    make(tmp_path, [row(0, 0, 2, 10, 1, 11), row(1, 1, 12, 20, 11 - early_us, 21)], [(0, 1)])
    assert is_staged(schedule_of(tmp_path)).tolist() == [False, staged]
