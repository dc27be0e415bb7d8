"""A mixture of diagonal Gaussians, fitted by expectation maximisation from k-means: the codebook of Fisher vectors."""

from dataclasses import dataclass

import numpy as np

from sorf.codebooks.base import Codebook
from sorf.codebooks.kmeans import kmeans
from sorf.codebooks.moments import fit_gaussians
from sorf.core._vectors.byte_products import nearest
from sorf.core.arrays import Array
from sorf.core.checks import require, require_bytes
from sorf.core.compiled import compiled
from sorf.core.points import Features, Mixture, Words
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.core.traits import CENTRES, WORDS

_BLOCK = 1024  # descriptors whose likelihoods fit in the processor's cache
_NEGLIGIBLE = 12.0  # a Gaussian this far below the best in log likelihood has a posterior under 1e-5


@dataclass(frozen=True)
class Gaussians(Stored):
    mixture: Mixture
    neighbours: int

    def words(self, features: Features) -> Words:
        ids, weights = self.posteriors(features.descriptors)
        return Words(features, ids, len(self.mixture.priors), weights, self.mixture)

    def posteriors(self, points: Array) -> tuple[Array, Array]:
        """The likeliest Gaussians of each uint8 point, and their posteriors, which sum to 1."""
        require_bytes(points, self.mixture.means.shape[1])
        require(self.neighbours > 0, "Gaussians.neighbours must be at least 1")
        means, precisions = self.mixture.means - np.float32(128), 1 / self.mixture.variances
        coefficients = np.hstack([means * precisions, -precisions / 2]).T.copy()
        constants = np.log(self.mixture.priors) + (np.log(precisions) - means * means * precisions).sum(axis=1) / 2
        ids = np.full((len(points), self.neighbours), -1, np.int32)
        weights = np.zeros(ids.shape, np.float32)
        for start in range(0, len(points), _BLOCK):
            block = slice(start, start + _BLOCK)
            centred = points[block] - np.float32(128)
            likelihoods = np.hstack([centred, centred * centred]) @ coefficients
            likelihoods += constants
            _keep_likeliest(likelihoods, likelihoods.max(axis=1), ids[block], weights[block])
        return ids, weights


class Gmm(Codebook):
    """A Gaussian mixture; each descriptor is shared among its likeliest Gaussians."""

    name = "gmm"

    size: int = parameter(256, "The number of Gaussians", ge=1, le=4096)
    sample: int = parameter(100_000, "How many training descriptors are modelled", ge=1, le=10_000_000)
    iterations: int = parameter(10, "Steps of k-means, and then of expectation maximisation", ge=1, le=1000)
    neighbours: int = parameter(4, "The most Gaussians that one descriptor is shared among", ge=1, le=64)

    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> Gaussians:
        sample = training.sample(self.sample, rng)
        ids, weights = nearest(sample, kmeans(sample, self.size, self.iterations, rng))[:, None], None
        for _ in range(self.iterations):
            gaussians = Gaussians(fit_gaussians(sample, ids, weights, self.size), self.neighbours)
            ids, weights = gaussians.posteriors(sample)
        return Gaussians(fit_gaussians(sample, ids, weights, self.size), self.neighbours)

    def word_count(self, classes: int) -> int:
        return self.size

    def gives(self) -> set[str]:
        return {WORDS, CENTRES}


@compiled
def _keep_likeliest(likelihoods: Array, best: Array, ids: Array, weights: Array) -> None:
    for point in range(len(likelihoods)):
        row, words, shares = likelihoods[point], ids[point], weights[point]
        least = best[point] - np.float32(_NEGLIGIBLE)
        for word in range(len(row)):
            if row[word] > least:
                share, rank = np.exp(row[word] - best[point]), len(words) - 1
                if share > shares[rank]:
                    while rank > 0 and shares[rank - 1] < share:
                        words[rank], shares[rank] = words[rank - 1], shares[rank - 1]
                        rank -= 1
                    words[rank], shares[rank] = word, share
        kept = shares.sum()
        for rank in range(len(shares)):
            shares[rank] /= kept
