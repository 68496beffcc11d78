"""Confidence intervals for the change in a mean."""

from collections.abc import Sequence
from functools import cache
from math import atan, exp, lgamma, pi, sqrt
from statistics import fmean, stdev, variance

import numpy as np

from swimlane.model.columns import Floats

CONFIDENCE = 0.95

_LARGEST_QUANTILE = 13.0  # at this confidence, one degree of freedom gives 12.7
_HALVINGS = 52  # the bits of a float
_INTEGRATION_POINTS = 64


def interval_of_change(
    base: Sequence[float], new: Sequence[float], *, paired: bool = False
) -> tuple[float, float] | None:
    """In percent of the base's mean. It takes two runs a side."""
    if min(len(base), len(new)) < 2 or not fmean(base):
        return None
    difference = fmean(new) - fmean(base)
    margin = _paired_margin(base, new) if paired else _unpaired_margin(base, new)
    return 100 * (difference - margin) / fmean(base), 100 * (difference + margin) / fmean(base)


def _paired_margin(base: Sequence[float], new: Sequence[float]) -> float:
    """Drift that both runs of a pair share drops out of their difference."""
    differences = [after - before for before, after in zip(base, new, strict=True)]
    return t_quantile(len(differences) - 1) * stdev(differences) / sqrt(len(differences))


def _unpaired_margin(base: Sequence[float], new: Sequence[float]) -> float:
    """The wider of two t intervals: Student's is exact for identical populations, Welch's allows unequal jitter."""
    if not variance(base) and not variance(new):
        return 0.0
    return max(_student_margin(base, new), _welch_margin(base, new))


@cache
def t_quantile(freedom: float) -> float:
    """The t that holds `CONFIDENCE` of Student's distribution between -t and t. SciPy has it, in 143 MB."""
    points, weights = _quadrature()
    scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(pi)

    def share_within(t: float) -> float:
        # With t = sqrt(freedom) tan(angle), the density is a power of the angle's cosine.
        angle = atan(t / sqrt(freedom))
        return float(scale * angle * (weights * np.cos(angle * (points + 1) / 2) ** (freedom - 1)).sum())

    low, high = 0.0, _LARGEST_QUANTILE
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if share_within(middle) < CONFIDENCE:
            low = middle
        else:
            high = middle
    return high


@cache
def _quadrature() -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(_INTEGRATION_POINTS)
    return points, weights


def _student_margin(base: Sequence[float], new: Sequence[float]) -> float:
    freedom = len(base) + len(new) - 2
    pooled = ((len(base) - 1) * variance(base) + (len(new) - 1) * variance(new)) / freedom
    return t_quantile(freedom) * sqrt(pooled * (1 / len(base) + 1 / len(new)))


def _welch_margin(base: Sequence[float], new: Sequence[float]) -> float:
    base_error = variance(base) / len(base)
    new_error = variance(new) / len(new)
    freedom = (base_error + new_error) ** 2 / (base_error**2 / (len(base) - 1) + new_error**2 / (len(new) - 1))
    return t_quantile(freedom) * sqrt(base_error + new_error)
