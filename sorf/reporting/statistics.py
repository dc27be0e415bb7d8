"""Comparing two methods on the same splits.

Random splits overlap, so their scores are correlated and a plain paired t-test overstates. The variance of the mean of
J differences is taken as (1/J + n_test/n_train) × their variance (Nadeau and Bengio 2003), with J − 1 degrees of
freedom. That is severe when the test set is large, so a difference that fails it is inconclusive, not absent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    difference: float
    margin: float  # half the 95% interval; NaN with one split
    won: int
    splits: int
    p: float

    @property
    def verdict(self) -> str:
        return "inconclusive" if not self.p < LEVEL else "better" if self.difference > 0 else "worse"


def deviation(values: Sequence[float]) -> float:
    """The sample standard deviation; NaN of one value."""
    mean = fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)) if values[1:] else math.nan


def corrected_test(values: Sequence[float], test_over_train: float) -> tuple[float, float]:
    """Half the 95% interval of the mean, and the two-sided p-value of its being zero."""
    from scipy.special import stdtr, stdtrit

    if len(values) < 2:
        return math.nan, math.nan
    error, mean, freedom = (
        deviation(values) * math.sqrt(1 / len(values) + test_over_train),
        fmean(values),
        len(values) - 1,
    )
    p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return float(stdtrit(freedom, 1 - LEVEL / 2)) * error, p


def compare(scores: Sequence[float], baseline: Sequence[float], test_over_train: float) -> Comparison:
    differences = [score - other for score, other in zip(scores, baseline, strict=True)]
    margin, p = corrected_test(differences, test_over_train)
    return Comparison(fmean(differences), margin, sum(each > 0 for each in differences), len(differences), p)


def holm(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The comparisons with Holm's adjustment of their p-values, which bounds the chance of any false verdict."""
    adjusted, running = list(comparisons), 0.0
    tested = sorted((each.p, index) for index, each in enumerate(comparisons) if not math.isnan(each.p))
    for rank, (p, index) in enumerate(tested):
        running = max(running, min(1.0, (len(tested) - rank) * p))
        adjusted[index] = replace(comparisons[index], p=running)
    return adjusted
