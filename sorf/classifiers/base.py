"""What every classifier does."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sorf.core.arrays import Array
from sorf.core.rows import Rows
from sorf.core.stage import Stage


@dataclass(frozen=True)
class TrainingRows:
    channels: Sequence[Rows]
    weights: Sequence[float]  # of the channels
    labels: Array  # from 0, and every class occurs
    groups: Array  # copies of one image, and images of one specimen, share a number
    sizes: tuple[int, ...]  # how many of the first rows may be trained on: all, or perhaps only the original images


class FittedClassifier(Protocol):
    """A `Stored` dataclass."""

    def scores(self, channels: Sequence[Rows]) -> Array:
        """(images, classes). The first highest wins; the softmax of a calibrated classifier's is a probability."""


class Classifier(Stage):
    kind = "classifier"

    @abstractmethod
    def fit(self, training: TrainingRows, calibrate: bool, rng: np.random.Generator) -> FittedClassifier: ...


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
