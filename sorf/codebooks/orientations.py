"""Fixed orientation bins: the codebook of PHoG."""

from typing import Literal, Self

import numpy as np

from sorf.codebooks.base import Codebook
from sorf.core.points import Features, Words
from sorf.core.stage import parameter
from sorf.core.training import TrainingFeatures
from sorf.core.traits import GRADIENTS, WORDS


class Orientations(Codebook):
    """An edge pixel's word is the bin of its direction, and it votes with its magnitude."""

    name = "orientations"

    size: int = parameter(8, "The number of bins", ge=1, le=360)
    span: Literal["full", "half"] = parameter("full", "360 degrees, or 180 with opposite directions alike")

    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> Self:
        return self

    def words(self, features: Features) -> Words:
        turns, magnitudes = features.descriptors[:, :1], features.descriptors[:, 1:]
        bins = (turns * np.float32(self.size * (1 if self.span == "full" else 2))).astype(np.int32)
        bins -= bins // self.size * self.size  # numpy's % is several times slower
        return Words(features, bins, self.size, np.ascontiguousarray(magnitudes))

    def word_count(self, classes: int) -> int:
        return self.size

    def needs(self) -> set[str]:
        return {GRADIENTS}

    def gives(self) -> set[str]:
        return {WORDS}
