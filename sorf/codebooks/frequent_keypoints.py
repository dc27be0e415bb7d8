"""Frequent keypoint selection (Zhang 2013, algorithm 5.1).

Each class's keypoints are clustered in one pass, image by image in a seeded order, round prototypes that never move.
The prototypes that gathered the most keypoints form the class's list. A keypoint is then matched against each class's
list separately, and so has up to one word from each.

The thesis gives no match threshold. Here it is a quantile of the distance from a training keypoint to the nearest of
`_REFERENCE` others drawn at random, which means the same for all three distances and any amount of data.
"""

from dataclasses import dataclass

import numpy as np

from sorf.codebooks.base import Codebook
from sorf.codebooks.distances import Distance, count_leaders, nearest_in_lists
from sorf.core.arrays import Array, Bytes, offsets_of
from sorf.core.checks import are_offsets, conform, require, require_bytes
from sorf.core.points import Features, Words
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.core.traits import CLASS_LISTS, HISTOGRAMS, WORDS

_REFERENCE = 100
_PROBES = 5000


@dataclass(frozen=True)
class KeypointLists(Stored):
    prototypes: Bytes  # (words, length), each class's from the most frequent down
    lists: Array  # where each class's prototypes start, and where the last end
    distance: Distance
    threshold: float

    def __post_init__(self) -> None:
        conform(self, "prototypes", np.uint8, None, None)
        conform(self, "lists", np.int64, None)
        require(are_offsets(self.lists, len(self.prototypes)), "KeypointLists.lists must rise to len(prototypes)")

    def words(self, features: Features) -> Words:
        require_bytes(features.descriptors, self.prototypes.shape[1])
        found, distances = nearest_in_lists(features.descriptors, self.prototypes, self.lists, self.distance)
        ids = np.ascontiguousarray(np.where(distances <= self.threshold, found, np.int32(-1)))
        return Words(features, ids, len(self.prototypes))


class FrequentKeypoints(Codebook):
    """Each class's most frequent keypoints (Zhang's algorithm 5.1)."""

    name = "frequent_keypoints"

    keep: int = parameter(50, "Keypoints kept for each class", ge=1, le=200)
    distance: Distance = parameter("chi2", "The distance between L1-normalised descriptors")
    quantile: float = parameter(0.9, "The match threshold, as a quantile of nearest-neighbour distances", gt=0, le=1)

    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> KeypointLists:
        threshold = self.threshold(training, rng)
        classes = [np.flatnonzero(training.labels == label) for label in range(training.labels.max() + 1)]
        lists = [self.select(Features.concatenate([*training.batches(images)]), threshold, rng) for images in classes]
        return KeypointLists(np.concatenate(lists), offsets_of([*map(len, lists)]), self.distance, threshold)

    def threshold(self, training: TrainingFeatures, rng: np.random.Generator) -> float:
        sample = rng.permutation(training.sample(_PROBES, rng))
        others, probes = np.array_split(sample, 2)
        if not len(probes):
            return 0.0
        lists = np.arange(0, len(others) + 1, min(_REFERENCE, len(others)))
        return float(np.quantile(nearest_in_lists(probes, others, lists, self.distance)[1], self.quantile))

    def select(self, images: Features, threshold: float, rng: np.random.Generator) -> Array:
        """The most frequent keypoints of one class's images."""
        spans = [*images.spans()]
        shuffled = [images.descriptors[spans[image]] for image in rng.permutation(len(spans))]
        descriptors = np.concatenate(shuffled)
        leaders, weights = count_leaders(descriptors, len(shuffled[0]), threshold, self.distance)
        return descriptors[leaders[np.argsort(-weights, kind="stable")[: self.keep]]]

    def word_count(self, classes: int) -> int:
        return self.keep * classes

    def needs(self) -> set[str]:
        return {HISTOGRAMS}

    def gives(self) -> set[str]:
        return {WORDS, CLASS_LISTS}
