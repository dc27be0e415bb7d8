"""The four channels of Parrish 2010 (section 2.3): descriptors of the patch about each difference-of-Gaussian keypoint.

The thesis names the channels and says that they vote softly; the patch and the bins are this project's reading.
A patch is scaled and turned with its keypoint. A vote is shared linearly between the two nearest bins of each axis,
and a histogram is stored as the square roots of its shares.
"""

from abc import abstractmethod

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.stage import parameter
from sorf.features.base import FeatureStage

_SIDE = 16  # samples
_SPAN = 4.0  # a patch's side, in keypoint diameters
_OFFSETS = (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE - 0.5


class KeypointPatches(FeatureStage):
    colour = True

    contrast: float = parameter(0.02, "OpenCV's contrast threshold; a lower one gives more keypoints", gt=0, le=1)
    keypoints: int = parameter(1000, "About the most keypoints of an image; the strongest are kept", ge=1, le=20_000)

    @abstractmethod
    def describe_patches(self, patches: Array) -> Array:
        """Values from 0 to 1, (n, length), of float32 RGB patches from 0 to 1, (n, 16, 16, 3)."""

    def describe(self, image: Array) -> tuple[Array, Array]:
        detector = cv2.SIFT.create(self.keypoints, contrastThreshold=self.contrast)
        found = detector.detect(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None)
        # Sorted, because OpenCV's order depends on its threads.
        places = np.array(sorted((*point.pt, point.size, point.angle) for point in found), np.float32).reshape(-1, 4)
        values = self.describe_patches(_cut_patches(image, places))
        return places[:, :2] + np.float32(0.5), np.rint(255 * values).astype(np.uint8)


class HoughPatches(KeypointPatches):
    """Straight lines about each keypoint: gradients vote for 8 directions × 5 distances from the centre."""

    name = "dog_hough"

    def describe_patches(self, patches: Array) -> Array:
        magnitude, angle = _gradients(patches)
        angle %= np.pi
        distance = np.cos(angle) * _OFFSETS + np.sin(angle) * _OFFSETS[:, None]
        return _histogram(soft_bins(angle / np.pi, 8) * magnitude[..., None], soft_bins(distance + 0.5, 5))


class HsvPatches(KeypointPatches):
    """Colours about each keypoint: 8 hues × 3 saturations × 3 values."""

    name = "dog_hsv"

    def describe_patches(self, patches: Array) -> Array:
        # OpenCV refuses an empty image.
        hsv = cv2.cvtColor(patches.reshape(-1, _SIDE, 3), cv2.COLOR_RGB2HSV) if len(patches) else patches
        hue, saturation, value = np.moveaxis(hsv.reshape(patches.shape), -1, 0)
        tone = soft_bins(saturation, 3)[..., None] * soft_bins(value, 3)[..., None, :]
        return _histogram(soft_bins(hue / 360, 8, circular=True), tone.reshape(*hue.shape, 9))


class EdgePatches(KeypointPatches):
    """Gradients about each keypoint: 8 orientations × 4 magnitudes."""

    name = "dog_edges"

    def describe_patches(self, patches: Array) -> Array:
        magnitude, angle = _gradients(patches)
        return _histogram(soft_bins(angle / (2 * np.pi), 8, circular=True), soft_bins(np.sqrt(4 * magnitude), 4))


class PixelPatches(KeypointPatches):
    """Raw pixels about each keypoint: 8 × 8 in RGB."""

    name = "dog_pixels"

    def describe_patches(self, patches: Array) -> Array:
        return np.asarray(patches.reshape(-1, 8, 2, 8, 2, 3).mean(axis=(2, 4)).reshape(-1, 8 * 8 * 3))


def soft_bins(values: Array, count: int, circular: bool = False) -> Array:
    """Each value's shares in `count` bins that span 0 to 1, along a new last axis."""
    bins = np.arange(count, dtype=np.float32)
    if circular:
        distance = np.abs((values[..., None] * count - bins + count / 2) % count - count / 2)
    else:
        distance = np.abs(values.clip(0, 1)[..., None] * (count - 1) - bins)
    return np.asarray(np.maximum(1 - distance, 0))


def _histogram(first: Array, second: Array) -> Array:
    """The joint histogram of each patch, from its pixels' shares along two axes."""
    first, second = (shares.reshape(len(shares), _SIDE**2, shares.shape[-1]) for shares in (first, second))
    votes = (first.transpose(0, 2, 1) @ second).reshape(len(first), first.shape[-1] * second.shape[-1])
    return np.asarray(np.sqrt(votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)))


def _gradients(patches: Array) -> tuple[Array, Array]:
    dy, dx = np.gradient(patches.mean(axis=3), axis=(1, 2))
    return np.hypot(dx, dy), np.arctan2(dy, dx)


def _cut_patches(image: Array, places: Array) -> Array:
    """Sample each patch from the level of a pyramid at which its samples are about a pixel apart."""
    x, y, size, degrees = places.T[..., None, None]
    cos, sin = (_SPAN * size * turn(np.radians(degrees)) for turn in (np.cos, np.sin))
    columns, rows = x + cos * _OFFSETS - sin * _OFFSETS[:, None], y + sin * _OFFSETS + cos * _OFFSETS[:, None]
    levels = np.rint(np.log2(np.maximum(_SPAN * places[:, 2] / _SIDE, 1))).astype(int)
    patches = np.empty((len(places), _SIDE, _SIDE, 3), np.float32)
    for level in range(levels.max(initial=-1) + 1):
        if (chosen := levels == level).any():
            map_x, map_y = (each[chosen].reshape(-1, _SIDE**2) / 2**level for each in (columns, rows))
            samples = cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            patches[chosen] = samples.reshape(-1, _SIDE, _SIDE, 3) / 255
        image = cv2.pyrDown(image)
    return patches
