"""Local features and words, for a batch of images at a time.

The points of all images are concatenated, and image `i` owns `offsets[i]:offsets[i + 1]`. Positions are (x, y) in
pixels of the described image, from its top left corner: the centre of the first pixel is (0.5, 0.5).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from sorf.core.arrays import Array, Float32s, Int32s, Int64s, offsets_of
from sorf.core.checks import are_offsets, conform, is_within, require
from sorf.core.stored import Stored


@dataclass(frozen=True)
class Features(Stored):
    offsets: Int64s  # (images + 1,)
    frames: Float32s  # (images, 4): x, y, width and height of the box that layouts divide
    xy: Float32s  # (points, 2)
    descriptors: Array  # (points, length)
    step: int = 0  # the spacing of the points, if they lie on a grid
    poses: Float32s | None = None  # (points, 2): each keypoint's scale in pixels, and its angle in radians from x to y

    def __post_init__(self) -> None:
        conform(self, "frames", np.float32, None, 4)
        conform(self, "offsets", np.int64, len(self.frames) + 1)
        conform(self, "xy", np.float16 if self.xy.dtype == np.float16 else np.float32, None, 2)  # an index has halves
        conform(self, "descriptors", self.descriptors.dtype.type, len(self.xy), None)
        if self.poses is not None:
            conform(self, "poses", np.float32, len(self.xy), 2)
        require(are_offsets(self.offsets, len(self.xy)), "Features.offsets must rise from 0 to the number of points")

    def __len__(self) -> int:
        return len(self.frames)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls(
            offsets_of(np.concatenate([batch.offsets[1:] - batch.offsets[:-1] for batch in batches])),
            np.concatenate([batch.frames for batch in batches]),
            np.concatenate([batch.xy for batch in batches]),
            np.concatenate([batch.descriptors for batch in batches]),
            batches[0].step,
            None if batches[0].poses is None else np.concatenate([batch.poses for batch in batches]),
        )

    def images(self, start: int, stop: int) -> Self:
        """A view of some consecutive images."""
        offsets = self.offsets[start : stop + 1]
        points = slice(offsets[0], offsets[-1])
        view = object.__new__(type(self))  # a part of checked arrays needs no checks, and a run makes thousands
        vars(view).update(vars(self), offsets=offsets - offsets[0], frames=self.frames[start:stop])
        vars(view).update({name: values[points] for name, values in self._by_point().items()})
        return view

    def spans(self) -> Iterator[slice]:
        """The points of each image in turn."""
        return (slice(start, stop) for start, stop in pairwise(self.offsets.tolist()))

    def owners(self) -> Array:
        """The image that each point belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def where(self, keep: Array) -> Self:
        """The same images with only some of their points."""
        kept = np.flatnonzero(keep)
        offsets = np.searchsorted(kept, self.offsets)
        return replace(
            self, offsets=offsets, **{name: values.take(kept, 0) for name, values in self._by_point().items()}
        )

    def _by_point(self) -> dict[str, Any]:
        poses = {} if self.poses is None else {"poses": self.poses}
        return {"xy": self.xy, "descriptors": self.descriptors, **poses}


@dataclass(frozen=True)
class Mixture(Stored):
    """Each word as a Gaussian with a diagonal covariance."""

    priors: Float32s  # (words,)
    means: Float32s  # (words, length)
    variances: Float32s  # (words, length)

    def __post_init__(self) -> None:
        conform(self, "priors", np.float32, None)
        conform(self, "means", np.float32, len(self.priors), None)
        conform(self, "variances", np.float32, *self.means.shape)


@dataclass(frozen=True)
class Words:
    features: Features
    ids: Int32s  # (points, lists): a point has at most one word from each list, and -1 for none
    size: int  # the number of different words
    weights: Float32s | None = None  # like ids; without it each word counts once
    mixture: Mixture | None = None

    def __post_init__(self) -> None:
        conform(self, "ids", np.int32, len(self.features.xy), None)
        require(is_within(self.ids, -1, self.size), f"Words.ids must be -1, or a word below {self.size}")
        if self.weights is not None:
            conform(self, "weights", np.float32, *self.ids.shape)
        require(not self.mixture or len(self.mixture.priors) == self.size, "Words.mixture must have one of each word")

    @property
    def nbytes(self) -> int:
        arrays = self.ids, self.weights, self.features.xy, self.features.descriptors
        return sum(array.nbytes for array in arrays if array is not None)

    def where(self, keep: Array) -> Self:
        """The same images with only some of their points."""
        weights = None if self.weights is None else self.weights[keep]
        return replace(self, features=self.features.where(keep), ids=self.ids[keep], weights=weights)

    def without_descriptors(self) -> Self:
        """All that counting needs, in a tenth of the memory. A single word tells nothing, so its descriptors stay."""
        if self.size == 1:
            return self
        nothing = np.empty((len(self.ids), 0), np.uint8)
        return replace(self, features=replace(self.features, descriptors=nothing))
