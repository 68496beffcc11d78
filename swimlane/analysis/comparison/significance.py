"""Whether a change in a mean is more than jitter. Nothing here looks better when a new run gets slower.

Student's interval lacks that: one very slow run widens it by more than it moves it. But runs are at least as slow as
any that are faster one by one. So the lower end here is the highest that Student's gives for any such runs, and the
upper end is its mirror image.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import cos, exp, fsum, inf, lgamma, pi, sqrt, tan
from statistics import fmean, median
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.units import ratio, settled
from swimlane.model.columns import Floats
from swimlane.model.findings import Finding

Verdict = Literal["faster", "slower", "no_change", "unknown"]

CONFIDENCE = 0.95
SAME_WITHIN_PCT = 5  # no runs prove equality: `no_change` says that they rule out a larger change than this

# Two or three scattered runs give an interval that not even a doubling leaves. This factor lies halfway, as a ratio,
# between no change and a doubling, so jitter is as unlikely to fake it as to hide a doubling behind it.
BEYOND_JITTER = 1.4

# A few pairs can agree by luck. So their scatter starts from one imagined pair, which is off by this share of a run.
_PRIOR_PAIR_JITTER = 0.03

# For the t quantile; with these it has nine digits.
_CLOSE_ENOUGH = 1e-12
_INTEGRATION_POINTS = 64


class Judgement(Struct, frozen=True, kw_only=True):
    """What a comparison of captures and one of benchmark logs have in common."""

    verdict: Verdict
    makespan_change_pct: float | None  # of the mean; for logs, of their effective time
    interval_pct: tuple[float, float] | None
    confidence: float
    paired: bool
    new_is_complete: bool  # no new run lacks data, or holds less than a base run
    findings: list[Finding]

    def exceeds(self, limit_pct: float) -> bool:
        return exceeds_limit(self.makespan_change_pct or 0, self.verdict, self.interval_pct, limit_pct)


def judgement(
    base: Sequence[float],
    new: Sequence[float],
    findings: list[Finding],
    *,
    paired: bool,
    base_is_complete: bool,
    new_is_complete: bool,
) -> Judgement:
    """A run that lacks data looks faster than it was, so it allows no verdict."""
    verdict, interval = judge(base, new, paired=paired) if base_is_complete and new_is_complete else ("unknown", None)
    return Judgement(
        verdict=verdict,
        makespan_change_pct=percent_change(base, new),
        interval_pct=interval,
        confidence=CONFIDENCE,
        paired=paired,
        new_is_complete=new_is_complete,
        findings=findings,
    )


def percent_change(base: Sequence[float], new: Sequence[float]) -> float | None:
    return ratio(100 * settled(fmean(new) - fmean(base)), fmean(base)) if base and new else None


def judge(
    base: Sequence[float], new: Sequence[float], *, paired: bool = False
) -> tuple[Verdict, tuple[float, float] | None]:
    """The verdict, and the confidence interval of the change in the mean, in percent of the base's mean."""
    interval = interval_of_change(base, new, paired=paired)
    if interval is None:
        return "unknown", None
    low, high = interval
    if low > 0 or _is_far_above(new, base):
        return "slower", interval
    if high < 0 or _is_far_above(base, new):
        return "faster", interval
    return "no_change" if max(-low, high) <= SAME_WITHIN_PCT else "unknown", interval


def exceeds_limit(change_pct: float, verdict: Verdict, interval: tuple[float, float] | None, limit_pct: float) -> bool:
    """The gate. Without an interval the change alone decides, as it does when a negative limit asks for a gain."""
    may_be_jitter = verdict != "slower" and interval is not None and limit_pct >= 0
    return change_pct > limit_pct and not may_be_jitter


def _is_far_above(runs: Sequence[float], others: Sequence[float]) -> bool:
    """One stalled run moves the mean alone, and runs that come in two speeds flip the median alone."""
    return fmean(runs) > BEYOND_JITTER * fmean(others) and median(runs) > BEYOND_JITTER * median(others)


def interval_of_change(
    base: Sequence[float], new: Sequence[float], *, paired: bool = False
) -> tuple[float, float] | None:
    """In percent of the base's mean. It takes two runs a side."""
    if min(len(base), len(new)) < 2 or not fmean(base):
        return None
    scale = fmean(base)
    if paired:  # drift that both runs of a pair share drops out of their difference
        changes = [after - before for before, after in zip(base, new, strict=True)]
        other_squares = (_PRIOR_PAIR_JITTER * scale) ** 2
        freedom = len(changes)
        mean_variance = 1 / len(changes)
    else:
        changes = [after - scale for after in new]
        other_squares = fsum((before - scale) ** 2 for before in base)
        freedom = len(base) + len(new) - 2
        mean_variance = 1 / len(base) + 1 / len(new)
    # Cutting new runs off hides their jitter, so the quantile counts on the base runs alone.
    width = t_quantile(len(base) - 1) * sqrt(mean_variance / freedom)
    low = _lower_end(changes, other_squares, width)
    high = 0 - _lower_end([-change for change in changes], other_squares, width)  # a bare minus would give -0.0
    return 100 * low / scale, 100 * high / scale


def _lower_end(changes: Sequence[float], other_squares: float, width: float) -> float:
    """The highest `mean - width * sqrt(other_squares + squared deviations)` of any values at or below `changes`.

    That is concave and symmetric in the values, so the best ones are the changes cut off at one ceiling. Between each
    two neighbouring changes, the best ceiling is where the derivative is zero, or else at an end.
    """
    ordered = sorted(changes)
    best = -inf
    mean = 0.0  # of the changes below the ceiling
    squares = other_squares
    for kept, (last, following) in enumerate(pairwise(ordered), start=1):
        squares += (last - mean) ** 2 * (kept - 1) / kept
        mean += (last - mean) / kept
        share_cut = 1 - kept / len(ordered)
        steepness = (width * kept) ** 2 - kept * share_cut
        ideal_ceiling = mean + sqrt(squares / steepness) if steepness > 0 else inf
        rise = min(max(ideal_ceiling, last), following) - mean
        best = max(best, mean + share_cut * rise - width * sqrt(squares + kept * share_cut * rise**2))
    return best


@cache
def t_quantile(freedom: float) -> float:
    """The t that holds `CONFIDENCE` of Student's distribution between -t and t. SciPy has it, in 143 MB."""
    points, weights = _quadrature()
    scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(pi)

    # With t = sqrt(freedom) tan(angle), the density is a power of the angle's cosine. It falls as the angle grows,
    # so Newton's steps from zero never overshoot.
    angle = 0.0
    lacking = CONFIDENCE
    while lacking > _CLOSE_ENOUGH:
        angle += lacking / (2 * scale * cos(angle) ** (freedom - 1))
        lacking = CONFIDENCE - scale * angle * float(weights @ np.cos(angle * points) ** (freedom - 1))
    return sqrt(freedom) * tan(angle)


@cache
def _quadrature() -> tuple[Floats, Floats]:
    """Points between 0 and 1, with weights that add up to 2."""
    points, weights = np.polynomial.legendre.leggauss(_INTEGRATION_POINTS)
    return (points + 1) / 2, weights
