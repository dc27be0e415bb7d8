"""Turning any classifier's scores into probabilities, and its decisions into balanced ones.

The scores are multiplied by a sharpness. If they are to be balanced, each class's are also divided by a power of its
share of the training images, and shifted by a multiple of that share's logarithm. These three numbers minimise the log
loss of held-out scores, in which each class then weighs the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.classifiers.base import FittedClassifier
from sorf.core.arrays import Array
from sorf.core.checks import require
from sorf.core.rows import Rows
from sorf.core.stored import Stored

_PRIOR = 1.0  # how many images' worth of evidence holds the power near 0 and the shift near 1


@dataclass(frozen=True)
class Calibrated(Stored):
    """A classifier whose scores' softmax is a probability."""

    classifier: FittedClassifier
    gains: Array  # (classes,), or (1,) for all
    offsets: Array

    @classmethod
    def fit(cls, classifier: FittedClassifier, held_out: Array, labels: Array, balanced: bool) -> Self:
        """`held_out` is (training images, classes), with NaN for the images that could not be held out."""
        from scipy.optimize import minimize

        shares = np.bincount(labels) / len(labels) * held_out.shape[1] if balanced else np.ones(held_out.shape[1])
        scored = ~np.isnan(held_out[:, 0])
        scores, labels = held_out[scored], labels[scored]
        weights = class_balance(labels) if balanced else np.full(len(labels), 1 / len(labels))
        # As in Platt's method the targets stop short of 1, so that few images give no certainty.
        doubt = 1 / (len(labels) + 2)
        targets = np.full(scores.shape, doubt / (len(shares) - 1))
        targets[np.arange(len(labels)), labels] = 1 - doubt
        logarithms, unit, prior = np.log(shares), max(scores.std(axis=1).mean(), 1e-9), _PRIOR * weights @ weights

        def unpacked(values: Array) -> tuple[Array, Array]:
            return np.exp(values[0] - values[1] * logarithms) / unit, -(1 + values[2]) * logarithms

        def loss(values: Array) -> tuple[float, Array]:
            gains, offsets = unpacked(values)
            probabilities = softmax(scores * gains + offsets)
            errors = (probabilities - targets) * weights[:, None]
            of_gains = (errors * scores).sum(axis=0) * gains
            gradient = np.array([of_gains.sum(), -of_gains @ logarithms, -errors.sum(axis=0) @ logarithms])
            held = values * (0, 4, 1)
            value = -weights @ (targets * np.log(probabilities + 1e-300)).sum(axis=1)
            return value + prior * held @ values / 2, gradient + prior * held

        found = minimize(loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=[(-7, 5), (0, 1), (-3, 9)]).x
        return cls(classifier, *unpacked(found))

    def scores(self, channels: Sequence[Rows]) -> Array:
        return self.adjusted(self.classifier.scores(channels))

    def adjusted(self, scores: Array) -> Array:
        require(
            len(self.gains) == len(self.offsets) in (1, scores.shape[1]), "each class must have a gain and an offset"
        )
        return np.asarray(scores * self.gains + self.offsets)


def class_balance(labels: Array) -> Array:
    """A weight for each image, so that each class has the same, and all add up to 1."""
    sizes = np.bincount(labels)
    return np.asarray(1 / (sizes[labels] * np.count_nonzero(sizes)))


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
