"""Sampling on a regular grid, at one or several scales.

Patches are `patch` pixels wide, `step` apart, and centred as a whole in the image. A further scale describes the image
again, smaller by √2, with the same patch and step; its positions are given in the pixels of the full image.
"""

from abc import abstractmethod
from functools import lru_cache
from typing import ClassVar

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.stage import parameter
from sorf.core.traits import DESCRIPTORS, GRID
from sorf.features.base import FeatureStage

_POINTS_IN_A_BATCH = 2**20


class DenseStage(FeatureStage):
    length: ClassVar[int]

    patch: int = parameter(16, "The side of a patch in pixels; it has 4 × 4 cells", ge=4, le=256, multiple_of=4)
    step: int = parameter(8, "Pixels between patches", ge=1, le=256)
    scales: int = parameter(1, "How many sizes of the image are described, each smaller by √2", ge=1, le=12)

    @abstractmethod
    def describe_grid(self, image: Array, left: int, top: int, out: Array) -> None:
        """Fill `out`, uint8 (rows, columns, length). The first patch has its corner at (left, top)."""

    def describe(self, image: Array) -> tuple[Array, Array]:
        xy, grids = _plan(image.shape[1], image.shape[0], self.patch, self.step, self.scales)
        descriptors = np.empty((len(xy), self.length), np.uint8)
        start, sizes = 0, [image]
        for scale, (size, left, top, rows, columns) in enumerate(grids):
            if scale == 1:
                sizes.append(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))
            elif scale > 1:  # halving averages four pixels, so nothing aliases
                sizes.append(cv2.resize(sizes[scale - 2], size, interpolation=cv2.INTER_LINEAR))
            out = descriptors[start : start + rows * columns].reshape(rows, columns, self.length)
            self.describe_grid(sizes[scale], left, top, out)
            start += rows * columns
        return xy, descriptors

    def grid_step(self) -> int:
        return self.step if self.scales == 1 else 0

    def batch_size(self) -> int:
        most_points = (self.max_side / self.step) ** 2 * (1 if self.scales == 1 else 8)
        return int(np.clip(_POINTS_IN_A_BATCH // most_points, 1, 64))

    def gives(self) -> set[str]:
        return {DESCRIPTORS, GRID} if self.scales == 1 else {DESCRIPTORS}


Grid = tuple[tuple[int, int], int, int, int, int]  # the image's size, left, top, rows, columns


@lru_cache(256)
def _plan(width: int, height: int, patch: int, step: int, scales: int) -> tuple[Array, list[Grid]]:
    positions, grids = [np.empty((0, 2), np.float32)], []
    for scale in range(scales):
        size = round(width / 2 ** (scale / 2)), round(height / 2 ** (scale / 2))
        if min(size) < patch:
            break
        (columns, spare_x), (rows, spare_y) = (divmod(side - patch + step, step) for side in size)
        left, top = spare_x // 2, spare_y // 2
        xy = np.empty((rows, columns, 2), np.float32)
        xy[..., 0] = (left + patch / 2 + step * np.arange(columns)) * (width / size[0])
        xy[..., 1] = ((top + patch / 2 + step * np.arange(rows)) * (height / size[1]))[:, None]
        positions.append(xy.reshape(-1, 2))
        grids.append((size, left, top, rows, columns))
    return np.concatenate(positions), grids
