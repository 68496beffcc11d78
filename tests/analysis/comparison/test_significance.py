import random
from statistics import fmean

import pytest
from scipy.special import stdtrit
from scipy.stats import ttest_ind

from swimlane.analysis.comparison.significance import CONFIDENCE, exceeds_limit, judge, t_quantile

TRIALS = 2000


def share_called(verdicts, sizes, draw, slowdown=1.0):
    source = random.Random(20261225)

    def runs(size, scale):
        return [scale * draw(source) for _ in range(size)]

    return sum(judge(runs(sizes[0], 1), runs(sizes[1], slowdown))[0] in verdicts for _ in range(TRIALS)) / TRIALS


def normal(source):
    return source.gauss(1000, 80)


def skewed(source):
    return 920 + source.expovariate(1 / 80)


@pytest.mark.parametrize("draw", [normal, skewed])
@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (5, 5), (2, 10), (10, 10)])
def test_identical_populations_are_called_different_no_more_often_than_stated(sizes, draw):
    rate = 1 - CONFIDENCE
    sampling_error = (rate * (1 - rate) / TRIALS) ** 0.5
    assert share_called(("faster", "slower"), sizes, draw) <= rate + 2 * sampling_error


def test_a_real_change_is_found():
    assert share_called(("slower",), (10, 10), normal, slowdown=1.15) > 0.9
    assert share_called(("faster",), (5, 5), normal, slowdown=0.75) > 0.95


def drifting_pairs(source, size, slowdown):
    """The machine drifts by 10% from pair to pair, and each run jitters by 1%."""
    drifts = [source.gauss(1000, 100) for _ in range(size)]
    base = [drift * source.gauss(1, 0.01) for drift in drifts]
    return base, [slowdown * drift * source.gauss(1, 0.01) for drift in drifts]


def share_of_pairs_called(verdicts, size, slowdown, paired=True):
    source = random.Random(20261226)
    called = [judge(*drifting_pairs(source, size, slowdown), paired=paired)[0] for _ in range(TRIALS)]
    return sum(verdict in verdicts for verdict in called) / TRIALS


@pytest.mark.parametrize("size", [2, 6, 12])
def test_identical_pairs_are_called_different_no_more_often_than_stated(size):
    rate = 1 - CONFIDENCE
    sampling_error = (rate * (1 - rate) / TRIALS) ** 0.5
    assert share_of_pairs_called(("faster", "slower"), size, 1) <= rate + 2 * sampling_error


def test_only_pairs_find_a_change_that_is_smaller_than_the_drift():
    assert share_of_pairs_called(("slower",), 6, 1.04) > 0.99
    assert share_of_pairs_called(("slower",), 6, 1.04, paired=False) < 0.01


def test_without_a_run_that_stands_out_the_interval_is_students():
    base, new = [99, 101] * 5, [109, 111] * 5
    verdict, interval = judge(base, new)
    assert verdict == "slower"
    margin = stdtrit(9, 0.975) * 10 / ttest_ind(new, base).statistic
    assert interval == pytest.approx((10 - margin, 10 + margin))


def fails(base, new, limit, paired):
    return exceeds_limit(100 * (fmean(new) / fmean(base) - 1), *judge(base, new, paired=paired), limit)


@pytest.mark.parametrize("paired", [False, True])
def test_a_still_slower_run_never_turns_a_failure_into_a_pass(paired):
    source = random.Random(20261227)
    failures = 0
    for _ in range(TRIALS):
        size = source.randint(2, 12)
        jitter = source.choice([0.01, 0.05, 0.2])
        slowdown = source.uniform(0.9, 1.8)
        limit = source.choice([-5, 0, 5, 20])
        base = [source.lognormvariate(0, jitter) for _ in range(size if paired else source.randint(2, 12))]
        new = [slowdown * source.lognormvariate(0, jitter) for _ in range(size)]
        slower = list(new)
        slower[source.randrange(size)] *= 1 + source.choice([0.01, 0.1, 10]) * source.random()

        verdict, (low, high) = judge(base, new, paired=paired)
        later_low, later_high = judge(base, slower, paired=paired)[1]
        assert later_low >= low - 1e-9
        assert later_high >= high - 1e-9
        if fails(base, new, limit, paired):
            failures += 1
            assert fails(base, slower, limit, paired)
            assert verdict == "slower" or limit < 0
    assert failures > TRIALS / 4


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("size", [2, 3, 5, 10])
@pytest.mark.parametrize(("jitter", "allowed"), [(0.007, 0), (0.016, 0.002), (0.05, 0.035)])
def test_identical_programs_seldom_fail_the_gate(jitter, allowed, size, paired):
    source = random.Random(20261228)

    def runs():
        return [source.gauss(1, jitter) for _ in range(size)]

    assert fmean(fails(runs(), runs(), 5, paired) for _ in range(TRIALS)) <= allowed


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [([1], [9], "unknown"), ([1, 1, 1], [9], "unknown"), ([5, 5], [5, 5], "no_change"), ([5, 5], [4, 4], "faster")],
)
def test_edge_cases(base, new, verdict):
    assert judge(base, new)[0] == verdict


@pytest.mark.parametrize("freedom", [1, 1.01, 1.5, 2, 3.7, 10, 58, 2000])
def test_the_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stdtrit(freedom, (1 + CONFIDENCE) / 2), rel=1e-9)


@pytest.mark.parametrize("paired", [False, True])
def test_two_scattered_runs_a_side_do_not_hide_a_doubling(paired):
    assert judge([1.0, 1.2], [2.1, 2.0], paired=paired)[0] == "slower"
    assert fails([1.0, 1.2], [2.1, 2.0], 5, paired)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_doubling_fails_the_gate_and_identical_programs_seldom_do_on_a_noisy_machine(size):
    source = random.Random(20261229)

    def runs(scale):
        return [scale * source.lognormvariate(0, 0.1) for _ in range(size)]

    assert all(fails(runs(1), runs(2), 5, False) for _ in range(TRIALS))
    assert fmean(fails(runs(1), runs(1), 5, False) for _ in range(TRIALS)) < 0.04


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [
        ([90, 110], [125, 145], "unknown"),
        ([90, 110], [135, 155], "slower"),
        ([135, 155], [90, 110], "faster"),
        ([90, 100, 110], [90, 100, 900], "unknown"),  # only the mean is far off
        ([100, 100, 150], [100, 150, 150], "unknown"),  # only the median
        ([99, 100, 101], [99, 100, 101], "no_change"),
        ([98, 100, 102], [98, 100, 102], "unknown"),
    ],
)
def test_what_an_interval_around_zero_is_called(base, new, verdict):
    called, (low, high) = judge(base, new)
    assert low < 0 < high
    assert called == verdict


@pytest.mark.parametrize(("new", "verdict"), [(103, "unknown"), (105, "slower")])
def test_a_few_pairs_that_agree_exactly_do_not_prove_a_small_change(new, verdict):
    assert judge([100] * 3, [new] * 3, paired=True)[0] == verdict
