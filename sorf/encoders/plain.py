"""The encoder that keeps a vector as it is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sorf.core.arrays import Array, Float32s
from sorf.core.checks import require
from sorf.core.points import Words
from sorf.core.rows import SparseRows
from sorf.core.stored import Stored
from sorf.core.traits import WHOLE_IMAGE
from sorf.encoders.base import EncoderStage


class Plain(EncoderStage):
    """The image's one descriptor, neither scaled nor rounded. Columns with negative values are shifted up to 0."""

    name = "plain"
    reads_descriptors = True

    def fit(self, batches: Iterable[Words], labels: Array) -> Shifted:
        return Shifted(np.min([words.features.descriptors.min(axis=0, initial=0) for words in batches], axis=0))

    def width(self, words: int, length: int) -> int:
        return length

    def needs(self) -> set[str]:
        return {WHOLE_IMAGE}


@dataclass(frozen=True)
class Shifted(Stored):
    """Min-max scaling and the kernels for histograms take no negative values, so what is still below 0 counts as 0."""

    lowest: Float32s

    def encode(self, words: Words) -> SparseRows:
        features = words.features
        require(features.descriptors.shape[1] == len(self.lowest), "a vector must have the training vectors' length")
        vectors = np.zeros((len(features), len(self.lowest)), np.float32)
        vectors[features.owners()] = np.maximum(features.descriptors - self.lowest, 0)
        return SparseRows.from_dense(vectors)
