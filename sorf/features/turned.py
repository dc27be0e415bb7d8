"""Dense patches that are turned before they are described, so that an encoding is invariant at the price of one view.

    none      upright                                        the place is x and y
    mirror    mirrored if it lies right of the centre        |x| and y
    radial    turned away from the centre                    the distance from the centre, and the scale
    own       turned to its own mean gradient                the same

A patch is a square of cells, which are read from a map of the image at their turned places. A descriptor ends in two
bytes of its place, which a projection can `keep`. With `figure`, points are kept as far as they lie on the image's
figure, and places are relative to that.
"""

import math
from abc import abstractmethod
from functools import cache
from typing import ClassVar, Literal, NamedTuple, Self

import cv2
import numpy as np

from sorf.core.arrays import Array, Bytes, Float32s, Int32s, Int64s
from sorf.core.compiled import compiled
from sorf.core.errors import SorfError
from sorf.core.stage import parameter
from sorf.features.base import FeatureStage
from sorf.features.figure import WHOLE, Figure, find_figure
from sorf.features.planes import Levels, levels_of, smoothed

DIRECTIONS = 32  # and one more pose, for the mirror image
PLACE_BYTES = 4  # two of padding, so that a descriptor is whole words of four bytes

_TURNS = "none", "mirror", "radial", "own"
_MIRROR, _RADIAL, _OWN = 1, 2, 3
_UNIT = 24  # bytes for each standard deviation of a place, as in a projection
_OPPONENT = np.array([[0.3, 0.59, 0.11], [0.7, -0.7, 0], [0.4, 0.4, -0.8]], np.float32)


class Points(NamedTuple):
    starts: Int64s  # (scales + 1,): the first point of each scale
    pixels: Int32s  # (points, 2): x and y in the scaled image
    poses: Int32s  # (points,)
    xy: Float32s  # (points, 2), in the full image
    places: Bytes  # (points, 2)


class TurnedStage(FeatureStage):
    colour = True
    all_bands = True
    cached = False
    cell: ClassVar[int]  # pixels

    max_side: int = parameter(256, FeatureStage.meaning_of("max_side"), ge=16, le=2048)
    turn: Literal["none", "mirror", "radial", "own"] = parameter("none", "How each patch is turned")
    figure: bool = parameter(False, "Describe only what stands out from the image's border")
    grey: bool = parameter(False, "Describe the brightness alone, and not each colour or channel")
    band: int | Literal["each"] | None = parameter(
        None, "Describe only this channel, from 1. Each makes a channel for each of a stack's, and none of a photograph"
    )
    cells: int = parameter(4, "Cells along each side of a patch", ge=2, le=8)
    step: int = parameter(4, "Pixels between patches", ge=1, le=64)
    scales: int = parameter(5, "How many sizes of the image are described, each smaller by √2", ge=1, le=12)

    @abstractmethod
    def values(self, planes: int) -> int:
        """How many bytes describe a patch: a multiple of 4."""

    @abstractmethod
    def describe_points(self, levels: Levels, points: Points, out: Bytes) -> None:
        """Fill the first `values` of each row of `out`."""

    @property
    def length(self) -> int:
        return self.values(1 if self.grey else 3) + PLACE_BYTES

    def for_stacks_of(self, bands: int) -> list[Self]:
        if self.band == "each":
            return [self.model_copy(update={"band": band + 1}) for band in range(bands)]
        if self.band is not None and not 1 <= self.band <= (bands or 3):
            raise SorfError(f"features.band is {self.band}, but the images' channels are 1 to {bands or 3}")
        return [self]

    def for_grey(self) -> Self:
        return self.model_copy(update={"grey": True})

    def describe(self, image: Array) -> tuple[Array, Array]:
        if isinstance(self.band, int):
            image = image[..., [self.band - 1] * 3]
        image, patch = np.ascontiguousarray(image), self.cells * self.cell
        bands = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None] if self.grey and image.shape[2] == 3 else image
        levels = levels_of(bands, _mixing(bands.shape[2], self.grey), self.scales)
        figure, turn = find_figure(image) if self.figure else WHOLE, _TURNS.index(self.turn)
        points = _points(levels, _tent(patch // 4), 3 * patch // 8, self.step, turn, figure)
        descriptors = np.zeros((len(points.xy), self.values(levels.planes.shape[1]) + PLACE_BYTES), np.uint8)
        if is_flat(image.ravel(), 0):
            return points.xy[:0], descriptors[:0]
        self.describe_points(levels, points, descriptors)
        descriptors[:, -2:] = points.places
        return points.xy, descriptors

    def batch_size(self) -> int:
        return int(np.clip(2**15 // (self.max_side / self.step) ** 2, 1, 32))


@cache
def _mixing(bands: int, grey: bool) -> Float32s:
    """The brightness first. RGB becomes opponent colours; a stack's channels follow as they are."""
    planes = _OPPONENT if bands == 3 else np.vstack([np.full(bands, 1 / bands), np.eye(bands)], dtype=np.float32)
    return planes[:1] if grey else planes


@cache
def _tent(radius: int) -> Float32s:
    """The taps of two box filters."""
    box = np.full(2 * radius + 1, 1 / (2 * radius + 1), np.float32)
    return np.convolve(box, box)


@cache
def cell_offsets(cells: int, cell: float) -> Int32s:
    """(poses, cells², 2): where each cell of a patch lies in a map, as x and y from the patch's centre."""
    v, u = (np.mgrid[:cells, :cells].reshape(2, -1) - (cells - 1) / 2) * cell
    angles = 2 * np.pi * np.arange(DIRECTIONS)[:, None] / DIRECTIONS
    turned = np.stack([np.cos(angles) * u - np.sin(angles) * v, np.sin(angles) * u + np.cos(angles) * v], axis=2)
    return np.asarray(np.rint(np.concatenate([turned, [np.column_stack([-u, v])]])), np.int32)


@compiled
def is_flat(values: Array, tolerance: float) -> bool:
    for value in values:  # noqa: SIM110 (numba has no generator expressions)
        if abs(np.float32(value) - np.float32(values[0])) > tolerance:
            return False
    return True


@compiled
def _points(levels: Levels, taps: Array, margin: int, step: int, turn: int, figure: Figure) -> Points:
    (centre_x, centre_y), (spread_x, spread_y), side = figure.centre, figure.spread, len(figure.weights)
    (full_height, full_width), grids = levels.sides[0], np.maximum((levels.sides - 2 * margin) // step + 1, 0)
    most, starts, count = np.sum(grids[:, 0] * grids[:, 1]), np.zeros(len(grids) + 1, np.int64), 0
    pixels, poses = np.empty((most, 2), np.int32), np.zeros(most, np.int32)
    xy, places = np.empty((most, 2), np.float32), np.empty((most, 2), np.uint8)
    for scale in range(len(grids)):
        (height, width), (rows, columns), smooth = levels.sides[scale], grids[scale], levels.planes[scale, 0]
        left, top = (width - (columns - 1) * step) // 2, (height - (rows - 1) * step) // 2
        if turn == _OWN:
            smooth = smoothed(smooth, height, width, taps, 0)
        for row in range(rows):
            for column in range(columns):
                x, y = min(left + column * step, width - 2), min(top + row * step, height - 2)
                u, v = (x + 0.5) / width, (y + 0.5) / height
                dither = row * 0.7548777 + column * 0.5698403  # its fraction is evenly spread, as the R2 sequence is
                if figure.weights[int(v * side), int(u * side)] <= 0.1 + 0.8 * (dither - int(dither)):
                    continue
                pixels[count, 0], pixels[count, 1], xy[count, 0], xy[count, 1] = x, y, u * full_width, v * full_height
                u, v = u - centre_x, v - centre_y
                first, second = u / spread_x, v / spread_y
                if turn == _MIRROR:
                    poses[count], first = DIRECTIONS * (u > 0), abs(first) - 0.9
                elif turn >= _RADIAL:
                    dx, dy = u * width, v * height
                    if turn == _OWN:
                        dx, dy = smooth[y, x + 1] - smooth[y, x - 1], smooth[y + 1, x] - smooth[y - 1, x]
                    angle = math.atan2(np.float32(dy), np.float32(dx))
                    poses[count] = int(angle * (DIRECTIONS / (2 * np.pi)) + DIRECTIONS + 0.5) % DIRECTIONS
                    first, second = 1.4 * (math.sqrt(first * first + second * second) - 1.3), 0.7 * (scale - 1)
                places[count, 0] = min(max(128.5 + _UNIT * first, 0), 255)
                places[count, 1] = min(max(128.5 + _UNIT * second, 0), 255)
                count += 1
        starts[scale + 1] = count
    return Points(starts, pixels[:count], poses[:count], xy[:count], places[:count])
