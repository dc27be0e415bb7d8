"""Blobs and saddles at their own scale: the extrema of the Hessian's determinant (Lindeberg 1998).

An octave has five levels, each smoother by ∛2. The determinant is multiplied by σ⁴, so that a blob responds alike at
any size, and a keypoint is a place in the three middle levels that responds more than its 26 neighbours.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from sorf.core.arrays import Array, Float32s
from sorf.core.compiled import compiled, inlined

_STEP = 2 ** (1 / 3)
_SIGMAS = 1.2 * _STEP ** np.arange(5)
_CAMERA_BLUR = 0.5
_SMALLEST_SIDE = 12
_MARGIN = 3  # pixels of an octave


class Level(NamedTuple):
    smooth: Float32s
    pixel: int  # how many of the image's pixels one of its own spans
    keypoints: Float32s  # (n, 4): x, y and σ in its own pixels, from the first one's centre; and the response


def levels(image: Array, least_response: float) -> Iterator[Level]:
    smooth, pixel = _blurred(image.astype(np.float32), _CAMERA_BLUR, _SIGMAS[0]), 1
    while min(smooth.shape) >= _SMALLEST_SIDE:
        octave = [smooth]
        for before, after in pairwise(_SIGMAS):
            octave.append(_blurred(octave[-1], before, after))
        responses = [*map(_response, octave, _SIGMAS, strict=True)]
        for middle in 1, 2, 3:
            below, here, above = responses[middle - 1 : middle + 2]
            yield Level(octave[middle], pixel, _maxima(below, here, above, _SIGMAS[middle], least_response))
        smooth, pixel = octave[3][::2, ::2].copy(), 2 * pixel


def _blurred(image: Array, before: float, after: float) -> Array:
    sigma = (after**2 - before**2) ** 0.5
    return cv2.GaussianBlur(image, (2 * round(3 * sigma) + 1,) * 2, sigma)


@compiled
def _response(smooth: Array, sigma: float) -> Array:
    height, width = smooth.shape
    response, gain = np.zeros_like(smooth), np.float32(sigma**4)
    for y in range(1, height - 1):
        up, row, down, out = smooth[y - 1], smooth[y], smooth[y + 1], response[y]
        for x in range(width - 2):
            twice = row[x + 1] + row[x + 1]
            xx, yy = row[x] + row[x + 2] - twice, up[x + 1] + down[x + 1] - twice
            xy = (up[x] + down[x + 2] - up[x + 2] - down[x]) * np.float32(0.25)
            out[x + 1] = abs(xx * yy - xy * xy) * gain
    return response


@inlined
def peak_offset(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbouring values has its top, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-9)


@inlined
def _highest_of_three(row: Array, first: int) -> float:
    return float(max(row[first], row[first + 1], row[first + 2]))


@compiled
def _maxima(below: Array, here: Array, above: Array, sigma: float, least: float) -> Array:
    height, width = here.shape
    found, count = np.empty((height * width // 4, 4), np.float32), 0
    is_peak = np.zeros(width, np.bool_)
    for y in range(_MARGIN, height - _MARGIN):
        up, row, down = here[y - 1], here[y], here[y + 1]
        for x in range(width - 2):  # without a branch, so that it is vectorised
            around = max(_highest_of_three(up, x), _highest_of_three(down, x), row[x], row[x + 2], least)
            is_peak[x + 1] = row[x + 1] > around
        for x in range(_MARGIN, width - _MARGIN):
            if not is_peak[x]:
                continue
            peak, around = row[x], 0.0
            for line in range(y - 1, y + 2):
                around = max(around, _highest_of_three(below[line], x - 1), _highest_of_three(above[line], x - 1))
            if peak > around:
                found[count, 0] = x + peak_offset(row[x - 1], peak, row[x + 1])
                found[count, 1] = y + peak_offset(up[x], peak, down[x])
                found[count, 2], found[count, 3] = sigma * _STEP ** peak_offset(below[y, x], peak, above[y, x]), peak
                count += 1
    return found[:count].copy()
