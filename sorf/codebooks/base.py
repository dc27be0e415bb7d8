"""What every codebook does."""

from abc import abstractmethod
from typing import Protocol

import numpy as np

from sorf.core.points import Features, Words
from sorf.core.stage import Stage
from sorf.core.training import TrainingFeatures
from sorf.core.traits import DESCRIPTORS


class Vocabulary(Protocol):
    """A fitted codebook: a `Stored` dataclass, or the stage itself if it learns nothing."""

    def words(self, features: Features) -> Words:
        """The words, int32 (points, lists), of descriptors like those that it was fitted to."""


class Codebook(Stage):
    kind = "codebook"

    @abstractmethod
    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> Vocabulary:
        """Learn the words.

        Parameters
        ----------
        training : TrainingFeatures
            `training.sample(count, rng)` gives uint8 (count, length) descriptors of the training images.
        rng : Generator
            The source of all randomness, so that a run can be repeated.
        """

    @abstractmethod
    def word_count(self, classes: int) -> int:
        """The most words that the fitted codebook can have."""

    def needs(self) -> set[str]:
        return {DESCRIPTORS}
