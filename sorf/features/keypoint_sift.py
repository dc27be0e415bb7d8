"""RootSIFT (Lowe 2004; Arandjelović and Zisserman 2012) on keypoints that keep their scale and their angle.

A patch is 16 × 16 gradients, σ apart, read at the keypoint's angle from the level at which it was found. A gradient
votes for the directions near its own by how far its projection on each exceeds a share of its length, which needs no
arctangent. The angle is the peak of such votes in an upright patch; a second peak nearly as high is a second keypoint.
"""

import math

import cv2
import numpy as np

from sorf.core._vectors.lanes import Lanes, convert, full, load, maximum, minimum, multiply_add, sqrt, store, total
from sorf.core.arrays import Array
from sorf.core.compiled import compiled, inlined
from sorf.core.stage import parameter
from sorf.core.traits import DESCRIPTORS, HISTOGRAMS, POSES
from sorf.features.base import FeatureStage
from sorf.features.scale_space import levels, peak_offset

_LEAST_RESPONSE = 0.1  # squared grey levels; less is the rounding of a smooth shade
_AREA_OF_A_KEYPOINT = 200  # pixels, at the least
_MOST_ENLARGED = 5
_SECOND_PEAK = 0.8

_SAMPLES, _ANGLE_SAMPLES, _ANGLES = 16, 9, 32


def _compass(count: int) -> Array:
    """The cosines of so many directions, and then their sines."""
    angles = 2 * np.pi * np.arange(count) / count
    return np.concatenate([np.cos(angles), np.sin(angles)], dtype=np.float32)


def _bell(samples: int, sigma: float) -> Array:
    return np.asarray(np.exp(-0.5 * ((np.arange(samples) - (samples - 1) / 2) / sigma) ** 2), np.float32)


_EIGHT, _FINE = _compass(8), _compass(_ANGLES)
_ANGLE_WEIGHTS = _bell(_ANGLE_SAMPLES, 2)
_CELL_GAPS = np.abs((np.arange(_SAMPLES) + 0.5) * 4 / _SAMPLES - 0.5 - np.arange(4)[:, None])
_CELL_WEIGHTS = (np.maximum(1 - _CELL_GAPS, 0) * _bell(_SAMPLES, 8)).astype(np.float32)  # (cells, samples)


class KeypointSift(FeatureStage):
    """RootSIFT at the strongest blobs and saddles, each with its scale and its angle, for matching."""

    name = "keypoint_sift"

    max_side: int = parameter(640, FeatureStage.meaning_of("max_side"), ge=8, le=8192)
    least_side: int = parameter(320, "Smaller images are scaled up to this, but at most fivefold", ge=8, le=8192)
    keypoints: int = parameter(1000, "The most places of an image; the strongest are kept", ge=1, le=50_000)

    def describe(self, image: Array) -> tuple[Array, Array]:
        height, width = image.shape
        zoom = min(max(self.least_side / max(height, width), 1), _MOST_ENLARGED)
        if zoom > 1:
            image = cv2.resize(image.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        found = [*levels(image, _LEAST_RESPONSE)]
        # Large keypoints are favoured, since they outlast blur and noise.
        merits = [level.keypoints[:, 3] * level.keypoints[:, 2] * level.pixel for level in found]
        ranked = np.sort(np.concatenate([[0], *merits]))[::-1]
        too_weak = ranked[min(self.keypoints, image.size // _AREA_OF_A_KEYPOINT, len(ranked) - 1)]
        places, descriptors = [np.empty((0, 4), np.float32)], [np.empty((0, 128), np.uint8)]
        for (smooth, pixel, keypoints), merit in zip(found, merits, strict=True):
            turned = _with_angles(smooth, keypoints[merit > too_weak])
            descriptors.append(_describe(smooth, turned))
            places.append((turned * (pixel, pixel, pixel, 1) + (0.5, 0.5, 0, 0)) / (zoom, zoom, zoom, 1))
        return np.concatenate(places), np.concatenate(descriptors)

    def batch_size(self) -> int:
        return 16

    def gives(self) -> set[str]:
        return {DESCRIPTORS, HISTOGRAMS, POSES}


@compiled
def _cut_patch(smooth: Array, x: float, y: float, spacing: float, angle: float, patch: Array) -> None:
    """By bilinear interpolation. Beyond the border, the image goes on as its last pixels."""
    last_x, last_y = np.float32(smooth.shape[1] - 1.001), np.float32(smooth.shape[0] - 1.001)
    cos, sin = np.float32(spacing * math.cos(angle)), np.float32(spacing * math.sin(angle))
    middle = np.float32((len(patch) - 1) / 2)
    for row in range(len(patch)):
        for column in range(len(patch)):
            u, v = np.float32(column) - middle, np.float32(row) - middle
            across = min(max(np.float32(x) + cos * u - sin * v, np.float32(0)), last_x)
            down = min(max(np.float32(y) + sin * u + cos * v, np.float32(0)), last_y)
            left, top = np.uint32(across), np.uint32(down)
            rightwards, downwards = across - np.float32(left), down - np.float32(top)
            upper = smooth[top, left] + rightwards * (smooth[top, left + 1] - smooth[top, left])
            lower = smooth[top + 1, left] + rightwards * (smooth[top + 1, left + 1] - smooth[top + 1, left])
            patch[row, column] = upper + downwards * (lower - upper)


@inlined
def _votes(patch: Array, row: int, column: int, cosines: Lanes, sines: Lanes, least_cosine: float) -> Lanes:
    dx, dy = patch[row + 1, column + 2] - patch[row + 1, column], patch[row + 2, column + 1] - patch[row, column + 1]
    return maximum(cosines * dx + sines * dy - np.float32(least_cosine) * np.sqrt(dx * dx + dy * dy), 0.0)


@compiled
def _with_angles(smooth: Array, keypoints: Array) -> Array:
    """x, y, σ and the angle, once for each of up to two peaks."""
    turned, count = np.empty((2 * len(keypoints), 4), np.float32), 0
    patch, votes = np.empty((_ANGLE_SAMPLES + 2, _ANGLE_SAMPLES + 2), np.float32), np.empty(_ANGLES, np.float32)
    compass = _FINE.copy()
    cosines, sines = load(compass, 0, _ANGLES), load(compass, _ANGLES, _ANGLES)
    for point in range(len(keypoints)):
        x, y, sigma = keypoints[point, 0], keypoints[point, 1], keypoints[point, 2]
        _cut_patch(smooth, x, y, sigma, 0.0, patch)
        sums = full(0.0, _ANGLES)
        for row in range(_ANGLE_SAMPLES):
            for column in range(_ANGLE_SAMPLES):
                weight = _ANGLE_WEIGHTS[row] * _ANGLE_WEIGHTS[column]
                sums = multiply_add(_votes(patch, row, column, cosines, sines, 0.85), weight, sums)
        store(votes, 0, sums)
        best, second = int(votes.argmax()), -1
        for at in range(_ANGLES):
            is_peak = votes[at - 1] < votes[at] > votes[(at + 1) % _ANGLES]
            if is_peak and at != best and votes[at] > (votes[second] if second >= 0 else _SECOND_PEAK * votes[best]):
                second = at
        for at in (best, second):
            if at >= 0:
                angle = (at + peak_offset(votes[at - 1], votes[at], votes[(at + 1) % _ANGLES])) * 2 * np.pi / _ANGLES
                turned[count, 0], turned[count, 1], turned[count, 2], turned[count, 3] = x, y, sigma, angle
                count += 1
    return turned[:count]


@compiled
def _describe(smooth: Array, keypoints: Array) -> Array:
    descriptors, patch = np.empty((len(keypoints), 128), np.uint8), np.empty((_SAMPLES + 2, _SAMPLES + 2), np.float32)
    compass, line, cells = _EIGHT.copy(), np.empty((_SAMPLES, 8), np.float32), np.empty(128, np.float32)
    cosines, sines = load(compass, 0, 8), load(compass, 8, 8)
    for point in range(len(keypoints)):
        _cut_patch(smooth, keypoints[point, 0], keypoints[point, 1], keypoints[point, 2], keypoints[point, 3], patch)
        store(cells, 0, full(0.0, 128))
        for row in range(_SAMPLES):
            for column in range(_SAMPLES):
                store(line, 8 * column, _votes(patch, row, column, cosines, sines, 0.6))
            for across in range(4):
                sums = full(0.0, 8)
                for column in range(_SAMPLES):
                    sums = multiply_add(load(line, 8 * column, 8), _CELL_WEIGHTS[across, column], sums)
                for down in range(4):
                    at = 8 * (4 * down + across)
                    store(cells, at, multiply_add(sums, _CELL_WEIGHTS[down, row], load(cells, at, 8)))
        values = load(cells, 0, 128)
        values = minimum(values, np.float32(0.2) * np.sqrt(total(values * values)))
        roots = sqrt(values / (total(values) + np.float32(1e-9)))
        store(descriptors, 128 * point, convert(minimum(roots * 512.0 + 0.5, 255.0), np.uint8))
    return descriptors
