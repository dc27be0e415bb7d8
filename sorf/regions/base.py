"""What a region is, and how it filters features."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from sorf.core.arrays import Array, Float32s
from sorf.core.compiled import compiled
from sorf.core.points import Features
from sorf.core.stage import Stage, parameter
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.features.base import FeatureStage


@dataclass(frozen=True)
class Regions(Stored):
    """For each image, a box and the blocks of it that are kept.

    Boxes are fractions of the image's sides, so they suit features that were described at any size.
    """

    boxes: Float32s  # (images, 4): x, y, width, height
    blocks: Array  # bool (images, rows, columns)
    reframe: bool  # whether layouts divide the box, as in a cropped image, and not the whole image

    def apply(self, features: Features, images: Array) -> Features:
        """Drop the points outside the regions of these images."""
        frames = self.boxes[images] * np.tile(features.frames[:, 2:], 2)
        inside = np.empty(len(features.xy), bool)
        _mark_inside(features.offsets, features.xy, frames, self.blocks[images], inside)
        return replace(features.where(inside), frames=frames if self.reframe else features.frames)


class RegionFinder(Stage):
    kind = "regions"

    keypoints: FeatureStage = parameter("dog_sift", "The features that regions are found from", validate_default=True)

    @abstractmethod
    def find(self, training: TrainingFeatures, rng: np.random.Generator) -> Regions:
        """A region for each training image. It depends on the image's class, so test images get none."""


@compiled
def _mark_inside(offsets: Array, xy: Array, frames: Array, blocks: Array, inside: Array) -> None:
    _, rows, columns = blocks.shape
    for image in range(len(frames)):
        for point in range(offsets[image], offsets[image + 1]):
            x = (xy[point, 0] - frames[image, 0]) / frames[image, 2]
            y = (xy[point, 1] - frames[image, 1]) / frames[image, 3]
            inside[point] = 0 <= x < 1 and 0 <= y < 1 and blocks[image, int(y * rows), int(x * columns)]
