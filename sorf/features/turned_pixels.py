"""Raw colour patches (after Coates, Lee and Ng 2011), turned.

Each cell is a smoothed pixel of each plane. A patch loses its mean and is divided by its contrast; the mean of each
plane and the logarithm of the contrast follow as bytes of their own.
"""

import cv2
import numpy as np

from sorf.core._vectors.lanes import convert, full, load, maximum, minimum, multiply_add, store, total
from sorf.core.arrays import Array, Bytes
from sorf.core.compiled import compiled
from sorf.features.turned import Points, TurnedStage, cell_offsets

_FAINT_CONTRAST = 4.0  # grey levels
_GAIN = 40.0


class TurnedPixels(TurnedStage):
    """Small patches of raw colour that are mirrored or turned, with their mean and contrast."""

    name = "turned_pixels"
    cell = 2

    def values(self, planes: int) -> int:
        return _padded(planes) * (self.cells**2 + 1)

    def describe_points(self, planes: list[Array], points: Points, out: Bytes) -> None:
        offsets = cell_offsets(self.cells, self.cell)
        border, depth = int(offsets.max()), _padded(len(planes))
        spare = [np.zeros_like(planes[0])] * (depth - len(planes))
        pixels = cv2.merge([*(cv2.GaussianBlur(plane, (5, 5), 0.4 * self.cell) for plane in planes), *spare])
        pixels = cv2.copyMakeBorder(pixels, border, border, border, border, cv2.BORDER_REPLICATE)
        # Opponent colours lie about zero, and span little.
        gains, middles = np.ones(depth, np.float32), np.zeros(depth, np.float32)
        if len(planes) == 3:
            gains[1:3], middles[1:3] = 2, 128
        steps = (offsets[..., 1] * pixels.shape[1] + offsets[..., 0]) * depth
        _gather(pixels, len(planes), border, steps, gains, middles, points, out)


def _padded(planes: int) -> int:
    """Planes are read four at a time, and one spare place takes the contrast."""
    return planes // 4 * 4 + 4


@compiled
def _gather(
    pixels: Array, planes: int, border: int, steps: Array, gains: Array, middles: Array, points: Points, out: Array
) -> None:
    depth, cells = pixels.shape[2], steps.shape[1]
    means = np.empty(depth, np.float32)
    for point in range(len(out)):
        centre = ((points.pixels[point, 1] + border) * pixels.shape[1] + points.pixels[point, 0] + border) * depth
        own, row, squares = steps[points.poses[point]], point * out.shape[1], np.float32(0)
        for first in range(0, depth, 4):
            middle, sums, sums_of_squares = load(pixels, centre + first, 4), full(0.0, 4), full(0.0, 4)
            for cell in range(cells):
                lanes = load(pixels, centre + own[cell] + first, 4) - middle
                sums, sums_of_squares = sums + lanes, multiply_add(lanes, lanes, sums_of_squares)
            store(means, first, middle + sums / cells)
            squares += total(sums_of_squares - sums * sums / cells)
        contrast = np.sqrt(max(squares, np.float32(0)) / np.float32(cells * planes))
        gain = np.float32(_GAIN) / (contrast + np.float32(_FAINT_CONTRAST))
        for first in range(0, depth, 4):
            mean = load(means, first, 4)
            for cell in range(cells):
                lanes = multiply_add(load(pixels, centre + own[cell] + first, 4) - mean, gain, 128.5)
                store(out, row + cell * depth + first, convert(minimum(maximum(lanes, 0.0), 255.0), np.uint8))
            lanes = multiply_add(mean, load(gains, first, 4), load(middles, first, 4))
            store(out, row + cells * depth + first, convert(minimum(maximum(lanes, 0.0), 255.0), np.uint8))
        out[point, (cells + 1) * depth - 1] = min(50 * np.log(contrast + np.float32(1)), 255)
