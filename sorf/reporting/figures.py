"""One cell of a table: its mean, its interval, and its comparison with another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from sorf.core.lists import grouped
from sorf.core.metrics import Metric
from sorf.reporting import statistics
from sorf.reporting.published import Published
from sorf.reporting.statistics import Comparison
from sorf.store.results import Pooled, Score


@dataclass(frozen=True)
class Figure:
    metric: Metric
    scores: Sequence[Score]  # of each split
    pooled: Pooled | None
    protocol: object
    published: Published | None

    @cached_property
    def repeats(self) -> list[float]:
        """Without a pooled figure, a repeat is the mean of its folds."""
        if self.pooled and self.pooled.repeats:
            return self.pooled.repeats
        repeats = grouped(self._by_split, lambda split: split[0]).values()
        return [fmean(self._by_split[split] for split in folds) for folds in repeats]

    @property
    def mean(self) -> float:
        return fmean(self.repeats)

    @property
    def std(self) -> float:
        return statistics.deviation(self.repeats)

    @property
    def has_one_test_set(self) -> bool:
        return self.pooled is not None and not self.pooled.repeats

    def interval(self) -> tuple[float, float]:
        """The 95% interval of the mean. NaN where nothing shows how other test images would score."""
        values, parts = [*self._by_split.values()], self.pooled.parts if self.pooled else ()
        samples = len(parts if self.has_one_test_set else values)
        if samples < 2:
            return math.nan, math.nan
        images = self.pooled.images if self.pooled and parts else sum(s.n_test for s in self.scores) / len(self.repeats)
        error = self._error(values, parts)
        return statistics.interval(self.mean, error, samples - 1, images, self.metric.low, self.metric.high)

    def against(self, other: Figure) -> Comparison | None:
        """None unless both were scored on the same splits."""
        if self.protocol != other.protocol or self._by_split.keys() != other._by_split.keys():
            return None
        differences = [value - other._by_split[split] for split, value in self._by_split.items()]
        test, ours, theirs = Comparison(self.mean - other.mean), self.pooled, other.pooled
        parts = [a - b for a, b in zip(ours.parts, theirs.parts, strict=False)] if ours and theirs else []
        if not self.has_one_test_set and len(differences) > 1:
            test = statistics.t_test(test.difference, self._error(differences, parts), len(differences) - 1)
        elif ours and parts:
            test = replace(statistics.flip_test(parts, ours.weights, self._step), difference=test.difference)
        reach = self.metric.span or math.inf
        won = sum(difference > 0 for difference in differences)
        return replace(test, low=max(test.low, -reach), high=min(test.high, reach), won=won, splits=len(differences))

    @cached_property
    def _by_split(self) -> dict[tuple[int, int], float]:
        return {(score.repeat, score.fold): score.metrics[self.metric.name] for score in self.scores}

    @property
    def _step(self) -> float:
        """What one test image is worth."""
        return self.metric.span / fmean(score.n_test for score in self.scores)

    def _error(self, by_split: Sequence[float], parts: Sequence[float]) -> float:
        """The larger of two estimates. The folds' misses the weight of a class that most of them lack."""
        errors = [statistics.error_of_parts(parts, self.pooled.weights)] if self.pooled and parts[1:] else []
        if not self.has_one_test_set:
            test_over_train = sum(score.n_test for score in self.scores) / sum(score.n_train for score in self.scores)
            errors.append(statistics.corrected_error(by_split, test_over_train, self._step))
        return max(errors)
