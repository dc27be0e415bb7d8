"""Noticing an image that is unlike all the training images.

In each channel, an image's signature is the square roots of its words' shares. Its distance is Mahalanobis's, under the
training signatures' covariance shrunk towards a sphere. The channels' logarithms are averaged. What is usual is known
from the training images themselves, each with its group left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.classifiers.calibration import class_balance
from sorf.core.arrays import Array, Float32s
from sorf.core.checks import conform, require
from sorf.core.folds import large_groups
from sorf.core.points import Words
from sorf.core.rows import ByteRows, Rows
from sorf.core.stored import Stored

_MOST_WORDS = 512  # beyond this, words share their places in a signature
_SHRINKAGE = 0.1  # of the mean variance
_MARGIN = 2  # over the number of images
_LONGEST_UNIT = 0.5
_USUAL = 0.96  # of the training images, with each class weighing the same


class Signatures:
    """An encoder. A channel without different words has its descriptors' mean."""

    def encode(self, words: Words) -> ByteRows:
        features, width = words.features, min(words.size, _MOST_WORDS)
        if words.size == 1:
            vectors = np.array([features.descriptors[span].sum(axis=0, dtype=float) for span in features.spans()])
        else:
            ids = (words.ids[span].ravel() for span in features.spans())
            vectors = np.sqrt([np.bincount(each[each >= 0] % width, minlength=width) for each in ids])
        return ByteRows.from_dense(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


@dataclass(frozen=True)
class Ellipsoid(Stored):
    centre: Float32s
    whitening: Float32s
    images: int

    def __post_init__(self) -> None:
        conform(self, "centre", np.float32, None)
        conform(self, "whitening", np.float32, len(self.centre), len(self.centre))

    @classmethod
    def fit(cls, signatures: Array) -> Self:
        centred = signatures - signatures.mean(axis=0, dtype=float)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        whitening = axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-6)
        return cls(signatures.mean(axis=0).astype(np.float32), whitening, len(signatures))

    def whitened(self, signatures: Array) -> Array:
        require(signatures.shape[1] == len(self.centre), "a signature must have the training signatures' length")
        # The constant stands for the doubt about the centre, which moves when an image is left out.
        return np.column_stack(
            [(signatures - self.centre) @ self.whitening, np.full(len(signatures), self.images**-0.5)]
        )

    def left_out(self, signatures: Array, groups: Array) -> Array:
        """The training images' squared distances. A group's leverages H become (I − H)⁻¹ − I without it."""
        whitened = self.whitened(signatures)
        leverages = np.square(whitened).sum(axis=1)
        distances = leverages / np.maximum(1 - leverages, 1e-6)
        for group in large_groups(groups):
            distances[group] = np.linalg.pinv(np.eye(len(group)) - whitened[group] @ whitened[group].T).diagonal() - 1
        return np.asarray(distances)


@dataclass(frozen=True)
class Novelty(Stored):
    ellipsoids: tuple[Ellipsoid, ...]
    typical: float  # the median of the training images' distances
    limit: float

    @classmethod
    def fit(cls, channels: Sequence[Rows], labels: Array, groups: Array) -> Self:
        ellipsoids = tuple(Ellipsoid.fit(rows.dense()) for rows in channels)
        distances = _mean_logarithm(
            [each.left_out(rows.dense(), groups) for each, rows in zip(ellipsoids, channels, strict=True)]
        )
        typical, limit = np.quantile(distances, [0.5, _USUAL], method="inverted_cdf", weights=class_balance(labels))
        # Of n images, a new one is the furthest once in n + 1 times, so few images need a margin.
        return cls(ellipsoids, float(typical), float(limit + _MARGIN / len(labels)))

    def excess(self, channels: Sequence[Rows]) -> Array:
        """How far each image lies beyond the limit, in units of the limit's own distance from a typical image."""
        whitened = (each.whitened(rows.dense()) for each, rows in zip(self.ellipsoids, channels, strict=True))
        distances = _mean_logarithm([np.square(each).sum(axis=1) for each in whitened])
        return np.asarray((distances - self.limit) / min(self.limit - self.typical, _LONGEST_UNIT))


def _mean_logarithm(distances: Sequence[Array]) -> Array:
    return np.asarray(np.log(np.maximum(distances, 1e-9)).mean(axis=0))
