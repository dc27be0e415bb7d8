"""The encoder for features that already describe the whole image."""

from typing import Literal

import numpy as np

from sorf.core.points import Words
from sorf.core.rows import ByteRows
from sorf.core.stage import parameter
from sorf.core.traits import WHOLE_IMAGE
from sorf.encoders.base import Encoder


class Vector(Encoder):
    """The image's one descriptor, L2-normalised. It takes `codebook: null`."""

    name = "vector"
    reads_descriptors = True

    half: Literal["first", "second", "both"] = parameter("both", "Of a descriptor that joins two vectors", later=True)

    def encode(self, words: Words) -> ByteRows:
        features = words.features
        vectors = np.zeros((len(features), features.descriptors.shape[1]), np.float32)
        vectors[features.owners()] = features.descriptors  # a region may have left an image without its point
        if self.half != "both":
            vectors = np.array_split(vectors, 2, axis=1)[self.half == "second"]
        return ByteRows.from_dense(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))

    def width(self, words: int, length: int) -> int:
        return length

    def needs(self) -> set[str]:
        return {WHOLE_IMAGE}

    def gives(self) -> set[str]:
        return set()
