"""Confidence intervals for the change in a mean."""

from collections.abc import Sequence
from functools import cache
from math import cos, exp, fsum, lgamma, pi, sqrt, tan
from statistics import fmean

import numpy as np

from swimlane.model.columns import Floats

CONFIDENCE = 0.95

_CLOSE_ENOUGH = 1e-12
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
    return t_quantile(len(differences) - 1) * sqrt(_variance(differences) / len(differences))


def _unpaired_margin(base: Sequence[float], new: Sequence[float]) -> float:
    """The wider of two t intervals: Student's is exact for identical populations, Welch's allows unequal jitter."""
    if not _variance(base) and not _variance(new):
        return 0.0
    return max(_student_margin(base, new), _welch_margin(base, new))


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


def _variance(values: Sequence[float]) -> float:
    """That of `statistics` reckons in fractions, and is ten times slower."""
    mean = fmean(values)
    return fsum((value - mean) ** 2 for value in values) / (len(values) - 1)


def _student_margin(base: Sequence[float], new: Sequence[float]) -> float:
    freedom = len(base) + len(new) - 2
    pooled = ((len(base) - 1) * _variance(base) + (len(new) - 1) * _variance(new)) / freedom
    return t_quantile(freedom) * sqrt(pooled * (1 / len(base) + 1 / len(new)))


def _welch_margin(base: Sequence[float], new: Sequence[float]) -> float:
    base_error = _variance(base) / len(base)
    new_error = _variance(new) / len(new)
    freedom = (base_error + new_error) ** 2 / (base_error**2 / (len(base) - 1) + new_error**2 / (len(new) - 1))
    return t_quantile(freedom) * sqrt(base_error + new_error)
