"""Raw colour patches (after Coates, Lee and Ng 2011), turned.

Each cell is a smoothed pixel of each plane. A patch loses its mean and is divided by its contrast; the mean of each
plane and the logarithm of the contrast follow as bytes of their own.
"""

import numpy as np

from sorf.core._vectors.lanes import convert, full, load, maximum, minimum, multiply_add, store, total
from sorf.core.arrays import Array, Bytes
from sorf.core.compiled import compiled
from sorf.features.planes import Levels, gaussian, smoothed
from sorf.features.turned import Points, TurnedStage, cell_offsets

_FAINT_CONTRAST = 4.0  # grey levels
_GAIN = 40.0


class TurnedPixels(TurnedStage):
    """Small patches of raw colour that are mirrored or turned, with their mean and contrast."""

    name = "turned_pixels"
    cell = 2

    def values(self, planes: int) -> int:
        return _padded(planes) * (self.cells**2 + 1)

    def describe_points(self, levels: Levels, points: Points, out: Bytes) -> None:
        planes = levels.planes.shape[1]
        # Opponent colours lie about zero, and span little.
        gains, middles = np.ones(_padded(planes), np.float32), np.zeros(_padded(planes), np.float32)
        if planes == 3:
            gains[1:3], middles[1:3] = 2, 128
        _describe(levels, gaussian(0.4 * self.cell), cell_offsets(self.cells, self.cell), gains, middles, points, out)


def _padded(planes: int) -> int:
    """Planes are read four at a time, and one spare place takes the contrast."""
    return planes // 4 * 4 + 4


@compiled
def _describe(
    levels: Levels, taps: Array, offsets: Array, gains: Array, middles: Array, points: Points, out: Array
) -> None:
    planes, border = levels.planes.shape[1], offsets.max()
    for scale, (height, width) in enumerate(levels.sides):
        pixels = np.zeros((height + 2 * border, width + 2 * border, len(gains)), np.float32)
        for plane in range(planes):
            smooth = smoothed(levels.planes[scale, plane], height, width, taps, 0)
            for y in range(len(pixels)):
                row = smooth[min(max(y - border, 0), height - 1)]
                for x in range(pixels.shape[1]):
                    pixels[y, x, plane] = row[np.uintp(min(max(x - border, 0), width - 1))]
        _gather(pixels, planes, offsets, gains, middles, points, scale, out)


@compiled
def _gather(
    pixels: Array, planes: int, offsets: Array, gains: Array, middles: Array, points: Points, scale: int, out: Array
) -> None:
    depth, cells, border = pixels.shape[2], offsets.shape[1], offsets.max()
    steps = (offsets[..., 1] * pixels.shape[1] + offsets[..., 0]) * depth
    means = np.empty(depth, np.float32)
    for point in range(points.starts[scale], points.starts[scale + 1]):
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
