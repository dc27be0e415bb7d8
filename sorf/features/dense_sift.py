"""Dense SIFT in the style of Lazebnik, Schmid and Ponce (2006).

The image is smoothed, and each pixel's gradient g votes |g| max(0, cos(angle to the bin))⁹ for 8 orientations. A cell
pools the votes with a triangular window that reaches the centres of its neighbours; there is no Gaussian window. Since
no weight depends on the patch, each cell is pooled once and shared by all patches that contain it.

The 4 × 4 × 8 values are normalised, clipped at 0.2 and normalised again. A patch below `contrast` is then shortened in
proportion, so that noise on a flat area does not look like texture. Bytes hold 512 times each value.
"""

import math
from functools import cache
from typing import Literal

import cv2
import numpy as np

from sorf.core._vectors.lanes import Lanes, convert, full, interleave, join, load, maximum, minimum, sqrt, store, total
from sorf.core.arrays import Array
from sorf.core.compiled import compiled, inlined
from sorf.core.stage import parameter
from sorf.core.traits import HISTOGRAMS
from sorf.features.dense import DenseStage
from sorf.features.planes import gaussian

_RUN = 16  # pixels handled at once
_VOTES = 8 * _RUN
_POOLED = _VOTES // 2  # sums at once; more would not fit in the registers of AVX2


class DenseSift(DenseStage):
    """SIFT descriptors on a regular grid."""

    name = "dense_sift"
    length = 128

    sigma: float = parameter(0.5, "Gaussian smoothing before the gradients, in pixels", ge=0, le=16)
    contrast: float = parameter(5.0, "Patches with a weaker gradient norm than this stay short", ge=0)
    root: bool = parameter(False, "RootSIFT: the square root of the L1-normalised descriptor")
    span: Literal["full", "half"] = parameter("full", "Bins cover 360 degrees, or 180 with opposite directions alike")

    def describe_grid(self, image: Array, left: int, top: int, out: Array) -> None:
        cell = self.patch // 4
        spacing = math.gcd(cell, self.step)
        rows, columns = (((count - 1) * self.step + 3 * cell) // spacing + 1 for count in out.shape[:2])
        (height, width), taps, cells = image.shape, gaussian(self.sigma), np.empty((rows, columns, 8), np.float32)
        bordered = cv2.copyMakeBorder(image, 1, 1, 1, 1 + -width % _RUN, cv2.BORDER_REPLICATE)
        smooth = cv2.sepFilter2D(bordered, cv2.CV_32F, taps, taps, borderType=cv2.BORDER_REPLICATE)
        pool_cells(smooth, width, height, left, top, spacing, triangle(cell), self.span == "half", cells)
        _gather_patches(cells, self.step // spacing, cell // spacing, max(self.contrast, 1e-3), self.root, out)

    def gives(self) -> set[str]:
        return super().gives() | {HISTOGRAMS}


@cache
def triangle(cell: int) -> Array:
    """Weights, summing to 1, of the 2 × cell pixels that start half a cell before a cell."""
    distances = np.arange(2 * cell) - cell // 2 + 0.5 - cell / 2
    return ((1 - np.abs(distances) / cell) / cell).astype(np.float32)


@inlined
def _lobes(along: Lanes, inverse_square: Lanes) -> tuple[Lanes, Lanes]:
    """The votes for a direction and for its opposite, given the gradient's component along it."""
    cosine2 = maximum(along * along * inverse_square, 1e-3)  # the floor avoids denormal numbers, which are slow
    cosine4 = cosine2 * cosine2
    vote = along * (cosine4 * cosine4)
    forward = maximum(vote, 0.0)
    return forward, forward - vote


@inlined
def _vote_row(smooth: Array, y: int, halved: bool, votes: Array, slot: int) -> None:
    stride, length = smooth.shape[1], votes.shape[1]
    for run in range(length // _VOTES):
        at = (y + 1) * stride + run * _RUN + 1
        dx = (load(smooth, at + 1, _RUN) - load(smooth, at - 1, _RUN)) * 0.5
        dy = (load(smooth, at + stride, _RUN) - load(smooth, at - stride, _RUN)) * 0.5
        inverse_square = 1.0 / (dx * dx + dy * dy + 1e-12)
        if halved:  # doubling the angle makes opposite directions equal
            inverse = sqrt(inverse_square)
            dx, dy = (dx * dx - dy * dy) * inverse, (dx + dx) * dy * inverse
        out = slot * length + run * _VOTES
        for direction, along in enumerate((dx, (dx + dy) * math.sqrt(0.5), dy, (dy - dx) * math.sqrt(0.5))):
            forward, backward = _lobes(along, inverse_square)
            store(votes, out + direction * _RUN, forward)
            store(votes, out + (direction + 4) * _RUN, backward)


@inlined
def _by_pixel(planes: Array, at: int) -> Lanes:
    """Turn 8 orientation planes of a run into 8 orientations for each of its pixels."""
    a = interleave(load(planes, at, _RUN), load(planes, at + 4 * _RUN, _RUN))
    b = interleave(load(planes, at + _RUN, _RUN), load(planes, at + 5 * _RUN, _RUN))
    c = interleave(load(planes, at + 2 * _RUN, _RUN), load(planes, at + 6 * _RUN, _RUN))
    d = interleave(load(planes, at + 3 * _RUN, _RUN), load(planes, at + 7 * _RUN, _RUN))
    return interleave(interleave(a, c), interleave(b, d))


@compiled
def pool_cells(
    smooth: Array, width: int, height: int, left: int, top: int, spacing: int, window: Array, halved: bool, cells: Array
) -> None:
    """Fill float32 (rows, columns, 8) with the votes in cells `spacing` apart, the first's corner at (left, top).

    `smooth` has a border of one pixel, and spare columns up to a whole run.
    """
    taps, length = len(window), -(-width // _RUN) * _VOTES
    memory, strip = np.empty(taps * length + 16, np.float32), np.zeros(length + 16 * taps, np.float32)
    recent_votes = memory[16 - int(memory.ctypes.data) % 64 // 4 :][: taps * length].reshape(taps, length)  # aligned
    margin, overhang, voted = taps, taps // 4, 0
    for row in range(len(cells)):
        first = top + row * spacing - overhang
        start, stop = max(first, 0), min(first + taps, height)
        for y in range(max(voted, start), stop):
            _vote_row(smooth, y, halved, recent_votes, y % taps)
        voted = stop

        for at in range(0, length, _POOLED):
            pooled, slot = full(0.0, _POOLED), start % taps
            for y in range(start, stop):
                pooled = pooled + load(recent_votes, slot * length + at, _POOLED) * window[np.uintp(y - first)]
                slot = slot + 1 if slot + 1 < taps else 0
            store(strip, margin * 8 + at, pooled)
        for run in range(0, length, _VOTES):
            store(strip, margin * 8 + run, _by_pixel(strip, margin * 8 + run))
        for x in range(width, length // 8):
            store(strip, (margin + x) * 8, full(0.0, 8))

        for column in range(cells.shape[1]):
            cell, at = full(0.0, 8), margin + left + column * spacing - overhang
            for tap in range(taps):
                cell = cell + load(strip, (at + tap) * 8, 8) * window[tap]
            store(cells, (row * cells.shape[1] + column) * 8, cell)


@inlined
def _four_cells(cells: Array, at: int, gap: int) -> Lanes:
    first = join(load(cells, at, 8), load(cells, at + gap, 8))
    return join(first, join(load(cells, at + 2 * gap, 8), load(cells, at + 3 * gap, 8)))


@compiled
def _gather_patches(cells: Array, patch_hop: int, cell_hop: int, contrast: float, root: bool, out: Array) -> None:
    across, down = cell_hop * 8, cell_hop * cells.shape[1] * 8
    rows, columns, _ = out.shape
    for row in range(rows):
        for column in range(columns):
            at = (row * cells.shape[1] + column) * patch_hop * 8
            upper = join(_four_cells(cells, at, across), _four_cells(cells, at + down, across))
            lower = join(_four_cells(cells, at + 2 * down, across), _four_cells(cells, at + 3 * down, across))
            values = join(upper, lower)
            norm = np.sqrt(total(values * values))
            values = minimum(values, np.float32(0.2) * norm)
            if root:
                values = sqrt(values)
            length = np.float32(512) * min(norm / np.float32(contrast), np.float32(1))
            values = values * (length / max(np.sqrt(total(values * values)), np.float32(1e-12)))
            store(out, (row * columns + column) * 128, convert(minimum(values + 0.5, 255.0), np.uint8))
