"""An image as float planes at several scales, for compiled loops.

OpenCV could do each of these steps. But a small image would take dozens of short calls, and between them the threads
would queue for Python's lock, so that a second core gained nothing.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sorf.core._vectors.lanes import full, load, multiply_add, store
from sorf.core.arrays import Array, Float32s, Int64s
from sorf.core.compiled import compiled, inlined

_SMALLEST_SIDE = 16
_RUN, _SPARE = 32, 16  # pixels that are smoothed at once, and that a vector load may read past the end


class Levels(NamedTuple):
    """Each scale is smaller than the one before by √2, and lies in the top left corner of its planes."""

    planes: Float32s  # (scales, planes, height, width)
    sides: Int64s  # (scales, 2): the height and the width


def levels_of(image: Array, mixing: Array, most: int) -> Levels:
    """Of uint8 (height, width, bands). `mixing` is (planes, bands)."""
    sides = [[round(side / 2 ** (scale / 2)) for side in image.shape[:2]] for scale in range(most)]
    kept = np.array([sides[0], *(each for each in sides[1:] if min(each) >= _SMALLEST_SIDE)])
    planes = np.empty((len(kept), len(mixing), *image.shape[:2]), np.float32)
    _fill(image, mixing, kept, planes)
    return Levels(planes, kept)


@compiled
def _fill(image: Array, mixing: Array, sides: Array, planes: Array) -> None:
    _mix(image, mixing, planes[0])
    for scale in range(1, len(sides)):
        source = max(scale - 2, 0)  # halving averages four pixels, so that nothing aliases
        for plane in range(len(mixing)):
            _shrink(planes[source, plane], sides[source], planes[scale, plane], sides[scale])


@compiled
def _mix(image: Array, mixing: Array, planes: Array) -> None:
    height, width, bands = image.shape
    values = np.empty(width, np.float32)
    planes.fill(0)
    for y in range(height):
        for band in range(bands):
            for x in range(width):
                values[x] = image[y, x, band]
            for plane in range(len(planes)):
                share, out = mixing[plane, band], planes[plane, y]
                for x in range(width):
                    out[x] += share * values[x]


@inlined
def _sources(before: int, after: int) -> tuple[Array, Array]:
    """For each pixel of a shorter side: the first of the two that it lies between, and the share of the second."""
    places = (np.arange(after) + 0.5) * (before / after) - 0.5
    return places.astype(np.uint32), (places - np.floor(places)).astype(np.float32)


@compiled
def _shrink(source: Array, before: Array, out: Array, after: Array) -> None:
    """By bilinear interpolation."""
    (tops, downwards), (lefts, rightwards) = _sources(before[0], after[0]), _sources(before[1], after[1])
    between = np.empty(before[1], np.float32)
    for y in range(len(tops)):
        upper, lower, share, row = source[tops[y]], source[tops[y] + 1], downwards[y], out[y]
        for x in range(len(between)):
            between[x] = upper[x] + share * (lower[x] - upper[x])
        for x in range(len(lefts)):
            left, right = between[lefts[x]], between[lefts[x] + np.uint32(1)]
            row[x] = left + rightwards[x] * (right - left)


@inlined
def _inside(at: int, side: int, reflects: bool) -> int:
    if reflects:
        at = side - 1 - abs(side - 1 - abs(at))
    return min(max(at, 0), side - 1)


@compiled
def smoothed(plane: Array, height: int, width: int, taps: Array, border: int) -> Array:
    """Its top left corner, filtered along both axes, with some spare columns.

    With a border, its last pixels go on outwards. Without, it is reflected at its edges.
    """
    reach, runs = len(taps) // 2 + border, (width + 2 * border + _SPARE) // _RUN + 1
    across, padded = np.empty((height, runs * _RUN), np.float32), np.zeros(runs * _RUN + len(taps), np.float32)
    for y in range(height):
        row, middle = plane[y], padded[reach:]
        for x in range(reach):
            padded[x] = row[_inside(x - reach, width, not border)]
            middle[width + x] = row[_inside(width + x, width, not border)]
        for x in range(width):
            middle[x] = row[x]
        for x in range(0, runs * _RUN, _RUN):
            sums = full(0.0, _RUN)
            for tap in range(len(taps)):
                sums = multiply_add(load(padded, x + tap, _RUN), taps[tap], sums)
            store(across, y * runs * _RUN + x, sums)
    out = np.empty((height + 2 * border, runs * _RUN), np.float32)
    for y in range(len(out)):
        for x in range(0, runs * _RUN, _RUN):
            sums = full(0.0, _RUN)
            for tap in range(len(taps)):
                source = _inside(y + tap - reach, height, not border)
                sums = multiply_add(load(across, source * runs * _RUN + x, _RUN), taps[tap], sums)
            store(out, y * runs * _RUN + x, sums)
    return out


@cache
def gaussian(sigma: float) -> Float32s:
    """Taps for `smoothed`."""
    return np.asarray(cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F).ravel(), np.float32)
