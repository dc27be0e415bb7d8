"""Turning any classifier's scores into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.classifiers.base import FittedClassifier
from sorf.core.arrays import Array
from sorf.core.rows import Rows
from sorf.core.stored import Stored


@dataclass(frozen=True)
class Calibrated(Stored):
    """A classifier whose scores' softmax is a probability."""

    classifier: FittedClassifier
    sharpness: float

    @classmethod
    def fit(cls, classifier: FittedClassifier, held_out: Array, labels: Array) -> Self:
        """Temperature scaling. As in Platt's method the targets stop short of 1, so few images give no certainty."""
        from scipy.optimize import minimize_scalar

        doubt = 1 / (len(labels) + 2)
        targets = np.full(held_out.shape, doubt / (held_out.shape[1] - 1))
        targets[np.arange(len(labels)), labels] = 1 - doubt

        def loss(logarithm: float) -> float:
            return float(-(targets * np.log(softmax(held_out * np.exp(logarithm)) + 1e-300)).sum())

        return cls(classifier, float(np.exp(minimize_scalar(loss, bounds=(-7, 7), method="bounded").x)))

    def scores(self, channels: Sequence[Rows]) -> Array:
        return self.classifier.scores(channels) * self.sharpness


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
