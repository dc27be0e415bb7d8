"""Intervals of one figure, and comparisons of two methods on the same test images.

Over several test sets: random splits overlap, so their scores are correlated and a plain paired t-test overstates. The
variance of the mean of J differences is taken as (1/J + n_test/n_train) × their variance (Nadeau and Bengio 2003), with
J − 1 degrees of freedom. That is severe when the test set is large, so a difference that fails it is inconclusive, not
absent.

On one test set: if two methods are equally good, each block of images is as likely to favour either. So the test flips
the signs of the blocks' differences, which is exact. Its interval is from the means of random halves (Hartigan 1969).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import Any

LEVEL = 0.05

_FLIPS = 2**14


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float = math.nan  # the 95% interval
    high: float = math.nan
    p: float = math.nan
    won: int = 0
    splits: int = 0

    @property
    def verdict(self) -> str:
        return "inconclusive" if not self.p < LEVEL else "better" if self.difference > 0 else "worse"


def deviation(values: Sequence[float]) -> float:
    """The sample standard deviation; NaN of one value."""
    mean = fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)) if values[1:] else math.nan


def corrected_error(values: Sequence[float], test_over_train: float, step: float) -> float:
    """Of the mean over splits. Scores move by a `step` for each image, so equal ones do not show a deviation of 0."""
    return max(deviation(values), step) * math.sqrt(1 / len(values) + test_over_train)


def error_of_parts(parts: Sequence[float], weights: Sequence[float]) -> float:
    """Of the sum of independent blocks' parts."""
    total = math.fsum(parts)
    residuals = [part - weight * total for part, weight in zip(parts, weights, strict=True)]
    return deviation(residuals) * math.sqrt(len(parts))


def t_test(difference: float, error: float, freedom: int) -> Comparison:
    from scipy.special import stdtr

    margin = _quantile(freedom) * error
    p = 2 * float(stdtr(freedom, -abs(difference) / error)) if error else float(difference == 0)
    return Comparison(difference, difference - margin, difference + margin, p)


def flip_test(differences: Sequence[float], weights: Sequence[float], step: float) -> Comparison:
    """Of each block's part of the difference. The interval reaches at least a `step` to either side."""
    import numpy as np

    total, parts = math.fsum(differences), np.array(differences)
    unequal = parts[np.abs(parts) > 1e-7]  # the others' signs change nothing
    p = min(1.0, 2 * float(np.mean(math.copysign(1, total) * (_halves(len(unequal)) @ unequal) <= 1e-6)))
    chosen = _halves(len(parts))
    sums, shares = chosen @ parts, chosen @ np.array(weights)
    means = np.sort(np.concatenate([[-np.inf], sums[shares > 0] / shares[shares > 0], [np.inf]]))
    beyond = int(LEVEL / 2 * len(chosen))
    return Comparison(total, min(float(means[beyond]), total - step), max(float(means[-1 - beyond]), total + step), p)


@cache
def _halves(blocks: int) -> Any:
    """Every choice of some blocks, or many random ones, as rows of 0 and 1. The first is the empty one."""
    import numpy as np

    if 2**blocks <= _FLIPS:
        return (np.arange(2**blocks)[:, None] >> np.arange(blocks) & 1).astype(np.int8)
    chosen = np.random.RandomState(0).randint(2, size=(_FLIPS, blocks)).astype(np.int8)  # this generator never changes
    chosen[0] = 0
    return chosen


def interval(
    mean: float, error: float, freedom: int, images: float, low: float, high: float | None
) -> tuple[float, float]:
    """Wilson's, for as many images as would give this error; so it stays within the metric's range, and has a width."""
    z = _quantile(freedom)
    if high is None:
        return max(mean - z * error, low), mean + z * error
    share, error = min(max((mean - low) / (high - low), 0), 1), error / (high - low)
    size = min(share * (1 - share) / error**2, images) if 0 < share < 1 and error else images
    centre, reach = share + z * z / (2 * size), z * math.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2)
    scale = (high - low) / (1 + z * z / size)
    return low + scale * max(centre - reach, 0), low + scale * (centre + reach)


def _quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - LEVEL / 2))


def holm(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The comparisons with Holm's adjustment of their p-values, which bounds the chance of any false verdict."""
    adjusted, running = list(comparisons), 0.0
    tested = sorted((each.p, index) for index, each in enumerate(comparisons) if not math.isnan(each.p))
    for rank, (p, index) in enumerate(tested):
        running = max(running, min(1.0, (len(tested) - rank) * p))
        adjusted[index] = replace(comparisons[index], p=running)
    return adjusted
