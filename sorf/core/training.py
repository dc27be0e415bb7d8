"""All that a stage may see while it is fitted. Test images cannot be reached from here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.points import Features

_MOST_SAMPLED_IMAGES = 1000


@dataclass(frozen=True)
class TrainingFeatures:
    labels: Array  # the class of each training image, from 0; all 0 where a method may not see labels
    batches: Callable[[Array], Iterator[Features]]  # the features of the training images with these indices

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """At most about `count` descriptors, the same number from each of up to 1,000 random images."""
        images = np.sort(rng.permutation(len(self.labels))[:_MOST_SAMPLED_IMAGES])
        quota = -(-count // len(images))
        parts = []
        for batch in self.batches(images):
            sizes = np.diff(batch.offsets)[:, None]
            # One draw from each of `quota` equal stretches of the image's points.
            spread = (np.arange(quota) + rng.random((len(batch), quota))) * np.maximum(sizes / quota, 1)
            picks = spread.astype(np.int64)
            parts.append(batch.descriptors.take((picks + batch.offsets[:-1, None])[picks < sizes], 0))
        sample = np.concatenate(parts)
        if not len(sample):
            raise SorfError(
                "the training images have no features: they are blank or too small, as when smaller than a patch. "
                "Use a smaller features.patch, or set features.enlarge"
            )
        return sample
