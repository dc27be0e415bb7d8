"""Weighted sums of each word's residuals and squared residuals: what Gaussians, VLAD and Fisher vectors are made of."""

import numpy as np

from sorf.core._vectors.lanes import convert, load, multiply_add, store
from sorf.core.arrays import Array, aligned_zeros, padded
from sorf.core.compiled import compiled
from sorf.core.points import Mixture

RUN = 16  # descriptors are padded to a multiple of this length
_BLOCK = 1024  # points: float32 holds the sum of this many squared bytes exactly
_LEAST_VARIANCE = 0.01  # of the data's own, so that a word of identical descriptors is no spike


def fit_gaussians(points: Array, ids: Array, weights: Array | None, size: int) -> Mixture:
    """The Gaussians of words, given which words (and how much of each) every uint8 point belongs to."""
    length, wide = points.shape[1], padded(points, 1, RUN)
    origin = np.full((size, wide.shape[1]), 128, np.float32)
    everywhere, block = np.zeros((1, len(points)), np.int16), max(_BLOCK, size // 2)
    counts, moments = np.zeros(size), np.zeros((size, 2, length))
    for start in range(0, len(points), block):
        mass, sums = np.zeros((1, size), np.float32), aligned_zeros((1, size, 2, wide.shape[1]), np.float32)
        add_moments(wide, ids, weights, everywhere, start, min(start + block, len(points)), origin, mass, sums)
        counts += mass[0]
        moments += sums[0, :, :, :length]

    first, second = (moments / np.maximum(counts, 1e-6)[:, None, None]).swapaxes(0, 1)
    overall_first, overall_second = moments.sum(axis=0) / counts.sum()
    floor = np.maximum(_LEAST_VARIANCE * (overall_second - overall_first**2), 1)
    priors = np.maximum(counts, 1) / np.maximum(counts, 1).sum()
    variances = np.maximum(second - first**2, floor)
    return Mixture(priors.astype(np.float32), (first + 128).astype(np.float32), variances.astype(np.float32))


@compiled
def add_moments(
    points: Array,
    ids: Array,
    weights: Array | None,
    cells: Array,
    start: int,
    stop: int,
    means: Array,
    mass: Array,
    sums: Array,
) -> None:
    """Add points `start:stop` to `mass` (cells, words) and `sums` (cells, words, 2, length), in each grid's cell."""
    size, length = means.shape
    for grid in range(len(cells)):
        for point in range(start, stop):
            cell = cells[grid, point]
            for choice in range(ids.shape[1]):
                word = ids[point, choice]
                if cell < 0 or word < 0:
                    continue
                weight = np.float32(1) if weights is None else weights[point, choice]
                mass[cell, word] += weight
                for run in range(0, length, RUN):
                    descriptor = convert(load(points, point * length + run, RUN), np.float32)
                    residual = descriptor - load(means, word * length + run, RUN)
                    weighted, at = residual * weight, (cell * size + word) * 2 * length + run
                    store(sums, at, load(sums, at, RUN) + weighted)
                    store(sums, at + length, multiply_add(weighted, residual, load(sums, at + length, RUN)))
