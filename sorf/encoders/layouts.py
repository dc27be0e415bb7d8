"""Ways to divide an image into cells. A layout is several grids, and a point lies in at most one cell of each.

Positions are relative to the image's frame, so its sides both run from 0 to 1.
"""

from abc import abstractmethod
from typing import Literal

import numpy as np

from sorf.core.arrays import Array
from sorf.core.checks import is_within, require
from sorf.core.compiled import compiled
from sorf.core.points import Features
from sorf.core.stage import Settings, Stage, parameter

SECTORS = 8
_QUADRANT_CENTRES = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)]
_TO_THE_CORNER = 0.5**0.5


class Cells(Settings):
    @abstractmethod
    def cell_weights(self) -> Array:
        """One float32 factor for each cell of each grid."""

    @abstractmethod
    def fill(self, x: Array, y: Array) -> Array:
        """int16 (grids, points): the cell of each relative position, numbered across all grids, or -1."""

    def parents(self) -> Array | None:
        """If the grids nest: for each cell, the earlier one that it is a part of, or -1."""
        return None

    def locate(self, features: Features) -> Array:
        relative = np.empty((2, len(features.xy)), np.float32)
        _relative_positions(features.offsets, features.frames, features.xy, relative)
        cells = self.fill(relative[0], relative[1])
        fits = cells.shape[1:] == (len(features.xy),) and is_within(cells, -1, len(self.cell_weights()))
        require(fits, "a layout must give (grids, points) cells, each -1 or with a weight")
        return np.ascontiguousarray(cells, np.int16)


class WholeCells(Cells):
    def cell_weights(self) -> Array:
        return np.ones(1, np.float32)

    def fill(self, x: Array, y: Array) -> Array:
        return np.zeros((1, len(x)), np.int16)


class PyramidCells(Cells):
    """Level l has 2^l × 2^l cells, row by row (Lazebnik, Schmid and Ponce 2006)."""

    levels: int = parameter(2, "The finest level; level l has 2^l × 2^l cells", ge=0, le=6)
    weights: Literal["lazebnik", "equal"] = parameter("lazebnik", "Halve the weight at each coarser level, or not")

    def cell_weights(self) -> Array:
        levels = np.arange(self.levels + 1)
        halvings = (self.levels - np.maximum(levels - 1, 0)) * (self.weights == "lazebnik")
        return np.repeat(0.5**halvings, 4**levels).astype(np.float32)

    def parents(self) -> Array:
        coarser = [(4**level - 1) // 3 + np.arange(4**level).reshape(2**level, -1) for level in range(self.levels)]
        return np.concatenate([[-1], *(cells.repeat(2, axis=0).repeat(2, axis=1).ravel() for cells in coarser)])

    def fill(self, x: Array, y: Array) -> Array:
        cells = np.empty((self.levels + 1, len(x)), np.int16)
        _pyramid_cells(x, y, cells)
        return cells


class LogPolarCells(Cells):
    """Rings of doubling radius × 8 sectors (Zhang 2013, section 8.2), numbered ring by ring from the centre.

    Sectors start at the x axis and run clockwise on the screen. The central grid reaches the corners, and the others
    are as large or smaller. A point beyond a grid's outer ring is in none of its cells.
    """

    grids: Literal["single", "multiple", "multi_scaled"] = parameter(
        "single", "One central grid; also one in each quadrant; or those five again at smaller radii"
    )
    rings: int = parameter(4, "Rings in a grid", ge=1, le=8)
    scales: int = parameter(2, "How many radii `multi_scaled` uses", ge=2, le=4)
    shrink: float = parameter(1.5, "Each of those radii is the one before divided by this", gt=1, le=4)

    def circles(self) -> list[tuple[float, float, float]]:
        """The centre and outer radius of each grid."""
        centres = [(0.5, 0.5)] + (_QUADRANT_CENTRES if self.grids != "single" else [])
        scales = self.scales if self.grids == "multi_scaled" else 1
        return [(x, y, _TO_THE_CORNER / self.shrink**scale) for scale in range(scales) for x, y in centres]

    def cell_weights(self) -> Array:
        return np.ones(len(self.circles()) * self.rings * SECTORS, np.float32)

    def fill(self, x: Array, y: Array) -> Array:
        circles = np.array(self.circles(), np.float32)
        cells = np.empty((len(circles), len(x)), np.int16)
        _log_polar_cells(x, y, circles, self.rings, cells)
        return cells


class Layout(Cells, Stage):
    kind = "layout"


class WholeLayout(WholeCells, Layout):
    """The whole image as one cell."""

    name = "whole"


class PyramidLayout(PyramidCells, Layout):
    """The cells of a spatial pyramid."""

    name = "pyramid"


class LogPolarLayout(LogPolarCells, Layout):
    """The cells of log-polar grids."""

    name = "log_polar"


@compiled
def _relative_positions(offsets: Array, frames: Array, xy: Array, out: Array) -> None:
    for image in range(len(frames)):
        left, top, width, height = frames[image, 0], frames[image, 1], frames[image, 2], frames[image, 3]
        start, stop = offsets[image], offsets[image + 1]
        points, x, y = xy[start:stop].reshape(-1), out[0, start:stop], out[1, start:stop]
        for point in range(stop - start):
            x[point], y[point] = (points[2 * point] - left) / width, (points[2 * point + 1] - top) / height


@compiled
def _pyramid_cells(x: Array, y: Array, cells: Array) -> None:
    first = 0
    for level in range(len(cells)):
        side, out = np.float32(1 << level), cells[level]
        last = side - np.float32(1)
        for point in range(len(x)):
            column, row = np.int32(min(x[point] * side, last)), np.int32(min(y[point] * side, last))
            out[point] = first + (row << level) + column
        first += 1 << 2 * level


@compiled
def _log_polar_cells(x: Array, y: Array, circles: Array, rings: int, cells: Array) -> None:
    for grid in range(len(circles)):
        centre_x, centre_y, radius, out = circles[grid, 0], circles[grid, 1], circles[grid, 2], cells[grid]
        for point in range(len(x)):
            dx, dy = (x[point] - centre_x) / radius, (y[point] - centre_y) / radius
            square = dx * dx + dy * dy
            # The exponent of a float is its logarithm rounded down, and a ring spans two of the square's.
            exponent = (int(np.float32(square).view(np.int32)) >> 23) - 127
            ring = max(rings + (exponent >> 1), 0)
            upper = (dy < 0) | ((dy == 0) & (dx < 0))
            dx, dy = (-dx, -dy) if upper else (dx, dy)
            sector = 4 * upper + (dy >= dx) + (dx <= 0) + (dy <= -dx)
            out[point] = (grid * rings + ring) * SECTORS + sector if ring < rings else -1
