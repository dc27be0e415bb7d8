"""Lloyd's k-means on byte descriptors.

Centres are rounded to bytes after each step, so every distance is an exact integer. The first steps only need to
get near, so they see a part of the points, which doubles until the last steps see them all (after Newling and
Fleuret 2016). That halves the time, and the error is the same to within a fraction of a percent.
"""

from dataclasses import dataclass

import numpy as np

from sorf.codebooks.base import Codebook
from sorf.codebooks.moments import fit_gaussians
from sorf.core._vectors.byte_products import nearest
from sorf.core.arrays import Array, Bytes
from sorf.core.checks import conform
from sorf.core.compiled import compiled
from sorf.core.points import Features, Mixture, Words
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.core.traits import CENTRES, ONE_WORD, WORDS

_DOUBLINGS = 3
_LEAST_POINTS_A_CENTRE = 50


@dataclass(frozen=True)
class Centres(Stored):
    centres: Bytes  # (words, length)
    mixture: Mixture

    def __post_init__(self) -> None:
        conform(self, "centres", np.uint8, *self.mixture.means.shape)

    def words(self, features: Features) -> Words:
        ids = nearest(features.descriptors, self.centres)[:, None]
        return Words(features, ids, len(self.centres), mixture=self.mixture)


class KMeans(Codebook):
    """k-means on a sample of the training descriptors; each descriptor becomes its nearest centre."""

    name = "kmeans"

    size: int = parameter(200, "The number of words", ge=1, le=65_536)
    sample: int = parameter(100_000, "How many training descriptors are clustered", ge=1, le=10_000_000)
    iterations: int = parameter(20, "The most steps of Lloyd's algorithm", ge=1, le=1000)

    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> Centres:
        sample = training.sample(self.sample, rng)
        centres = kmeans(sample, self.size, self.iterations, rng)
        return Centres(centres, fit_gaussians(sample, nearest(sample, centres)[:, None], None, self.size))

    def word_count(self, classes: int) -> int:
        return self.size

    def gives(self) -> set[str]:
        return {WORDS, ONE_WORD, CENTRES}


def kmeans(points: Array, size: int, iterations: int, rng: np.random.Generator) -> Array:
    """`size` uint8 centres of uint8 (n, d) points. A centre that is left without points restarts at a random one."""
    points = points.take(rng.permutation(len(points)), 0)
    centres = np.resize(points[:size], (size, points.shape[1]))
    members = np.full(len(points), -1, np.int32)
    sums, counts = np.zeros((size, points.shape[1]), np.int64), np.zeros(size, np.int64)
    for halvings in np.arange(iterations)[::-1] * (_DOUBLINGS + 1) // iterations:
        some = points[: max(len(points) >> halvings, _LEAST_POINTS_A_CENTRE * size)]
        if not _move_points(some, nearest(some, centres), members, sums, counts) and len(some) == len(points):
            break
        centres = np.rint(sums / np.maximum(counts, 1)[:, None]).astype(np.uint8)
        empty = np.flatnonzero(counts == 0)
        centres[empty] = points[rng.integers(len(points), size=len(empty))]
    return centres


@compiled
def _move_points(points: Array, wanted: Array, members: Array, sums: Array, counts: Array) -> int:
    """Update the sums for the points that change centre, which after a few steps are few. Returns how many did."""
    moved = 0
    for point in range(len(points)):
        old, new = members[point], wanted[point]
        if old != new:
            moved += 1
            members[point] = new
            for centre, sign in ((np.int64(old), -1), (np.int64(new), 1)):
                if centre >= 0:
                    counts[centre] += sign
                    for column in range(points.shape[1]):
                        sums[centre, column] += sign * np.int64(points[point, column])
    return moved
