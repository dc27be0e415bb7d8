"""RootSIFT of each colour or channel, on turned patches (after van de Sande, Gevers and Snoek's OpponentSIFT, 2010).

The cells are those of dense SIFT. Turning a patch moves them, and shifts each one's 8 orientations, which are
interpolated. All planes are normalised together, so a grey patch stays without colour.
"""

import numpy as np

from sorf.core._vectors.lanes import convert, full, join, load, maximum, minimum, multiply_add, sqrt, store, total
from sorf.core.arrays import Array, Bytes
from sorf.core.compiled import compiled
from sorf.features.dense_sift import pool_cells, triangle
from sorf.features.planes import Levels, gaussian, smoothed
from sorf.features.turned import DIRECTIONS, Points, TurnedStage, cell_offsets, is_flat

_SIGMA, _CONTRAST = 0.5, 5.0
_CHROMA_GAIN = 1.5


class TurnedSift(TurnedStage):
    """SIFT descriptors of each colour, on patches that are mirrored or turned."""

    name = "turned_sift"
    cell = 4

    def values(self, planes: int) -> int:
        return 8 * planes * self.cells**2

    def describe_points(self, levels: Levels, points: Points, out: Bytes) -> None:
        stays_on_the_grid = self.turn in ("none", "mirror") and self.cells % 2 and not self.step % self.cell
        spacing = self.cell if stays_on_the_grid else 2  # pixels between the cells of the map
        offsets, mirrored = cell_offsets(self.cells, self.cell / spacing), self.turn == "mirror"
        _describe(levels, gaussian(_SIGMA), triangle(self.cell), spacing, offsets, mirrored, points, out)


@compiled
def _describe(
    levels: Levels, taps: Array, window: Array, spacing: int, offsets: Array, mirrored: bool, points: Points, out: Array
) -> None:
    planes, border, corner = levels.planes.shape[1], offsets.max(), -len(window) // 4
    has_colour = False
    for plane in range(1, planes):
        has_colour |= not is_flat(levels.planes[0, plane].ravel(), 0.01)
    for scale, (height, width) in enumerate(levels.sides):
        pooled = np.empty((height // spacing + 1, width // spacing + 1, 8), np.float32)
        # Each cell's orientations stand twice in a row, so that any shift of them is one load.
        cells = np.zeros((len(pooled) + 2 * border, pooled.shape[1] + 2 * border, planes, 16), np.float32)
        for plane in range(planes if has_colour else 1):
            smooth = smoothed(levels.planes[scale, plane], height, width, taps, 1)
            pool_cells(smooth, width, height, corner, corner, spacing, window, False, pooled)
            _lay_out(pooled, _CHROMA_GAIN if plane and planes == 3 else 1.0, mirrored, border, plane, cells)
        steps = (offsets[..., 1] * cells.shape[1] + offsets[..., 0]) * planes * 16
        _gather(cells, spacing, border, steps, points, scale, out)


@compiled
def _lay_out(pooled: Array, gain: float, mirrored: bool, border: int, plane: int, cells: Array) -> None:
    """For mirroring, the second eight are the orientations of the mirror image."""
    flat = cells.ravel()
    for row in range(pooled.shape[0]):
        for column in range(pooled.shape[1]):
            at = (((row + border) * cells.shape[1] + column + border) * cells.shape[2] + plane) * 16
            lanes = load(pooled, (row * pooled.shape[1] + column) * 8, 8) * gain
            store(flat, at, join(lanes, lanes))
            if mirrored:
                for direction in range(8):
                    flat[np.uintp(at + 8 + direction)] = flat[np.uintp(at + ((4 - direction) & 7))]


@compiled
def _gather(cells: Array, spacing: int, border: int, steps: Array, points: Points, scale: int, out: Array) -> None:
    planes, length = cells.shape[2], 8 * cells.shape[2] * steps.shape[1]
    values = np.empty(length, np.float32)
    for point in range(points.starts[scale], points.starts[scale + 1]):
        x, y, pose = points.pixels[point, 0], points.pixels[point, 1], points.poses[point]
        shift, part = divmod(8 * pose, DIRECTIONS)
        share, following = np.float32(part / DIRECTIONS), part > 0
        row, column = (y + spacing // 2) // spacing + border, (x + spacing // 2) // spacing + border
        centre = (row * cells.shape[1] + column) * planes * 16 + shift
        squares = full(0.0, 8)
        for cell in range(steps.shape[1]):
            for plane in range(planes):
                at = centre + steps[pose, cell] + 16 * plane
                lanes = load(cells, at, 8)
                lanes = multiply_add(load(cells, at + following, 8) - lanes, share, lanes)
                squares = multiply_add(lanes, lanes, squares)
                store(values, 8 * (cell * planes + plane), lanes)
        norm, sums = np.sqrt(total(squares)), full(0.0, 8)
        most = np.float32(0.2) * norm
        for at in range(0, length, 8):
            sums = sums + minimum(load(values, at, 8), most)
        gain = (
            np.float32(512) * min(norm / np.float32(_CONTRAST), np.float32(1)) / np.sqrt(total(sums) + np.float32(1e-9))
        )
        for at in range(0, length, 8):
            root = sqrt(maximum(minimum(load(values, at, 8), most), 0.0))
            store(out, point * out.shape[1] + at, convert(minimum(root * gain + 0.5, 255.0), np.uint8))
