"""The three distances of Zhang 2013, section 5.3, between L1-normalised descriptors h and prototypes p.

Each is written as own(h) + own(p) − 2 Σ term(h_i, p_i), with all that depends on one side worked out beforehand:

    l2    Σ (h − p)², the square of equation 5.1    term = h p
    kl    Σ h log(h / p), equation 5.2              term = h log(p) / 2
    chi2  Σ (h − m)² / m with m = (h + p) / 2       term = 1 / (1/h + 1/p)

Four chi-squared terms share one division, which makes an exhaustive search nearly as fast as a matrix product.
"""

from typing import Literal, NamedTuple

import numpy as np

from sorf.core._vectors.lanes import WIDTH, Lanes, full, load, minimum, multiply_add, store, where_less
from sorf.core.arrays import Array, Float32s, aligned_zeros, padded
from sorf.core.compiled import compiled, inlined

type Distance = Literal["l2", "kl", "chi2"]

_KL_SMOOTHING = 1.0  # added to each byte
_INVERSE_OF_ZERO = 1e9  # the largest whose fourth power, doubled in each factor, fits a float32


class Prepared(NamedTuple):
    values: Float32s  # (n, a multiple of 4)
    own: Float32s  # (n,)


def prepare(descriptors: Array, distance: Distance, as_prototypes: bool) -> Prepared:
    counts = descriptors + np.float32(_KL_SMOOTHING if distance == "kl" else 0)
    sums = counts.sum(axis=1)
    if distance == "chi2":
        counts, sums = padded(counts, 1, 4), np.maximum(sums, 1)[:, None]
        inverse = np.divide(sums, np.maximum(counts, sums / _INVERSE_OF_ZERO, out=counts), out=counts)
        return Prepared(inverse, np.where(descriptors.any(axis=1), np.float32(0.5), np.float32(0)))
    shares = np.divide(counts, np.maximum(sums, 1)[:, None], out=counts)
    if distance == "l2":
        return Prepared(padded(shares, 1, 4), np.einsum("ij,ij->i", shares, shares))
    if as_prototypes:
        return Prepared(padded(np.log(shares) / 2, 1, 4), np.zeros(len(shares), np.float32))
    return Prepared(padded(shares, 1, 4), np.einsum("ij,ij->i", shares, np.log(shares)))


def nearest_in_lists(descriptors: Array, prototypes: Array, lists: Array, distance: Distance) -> tuple[Array, Array]:
    """For each descriptor and each list `prototypes[lists[i]:lists[i + 1]]`: the nearest's index, and its distance."""
    points, known = prepare(descriptors, distance, False), prepare(prototypes, distance, True)
    shape = len(lists) - 1, len(descriptors) + WIDTH
    found, distances = np.empty(shape, np.int32), np.empty(shape, np.float32)
    _search_lists(*points, *known, lists, distance == "chi2", _panel_for(points), found, distances)
    return found[:, : len(descriptors)].T, distances[:, : len(descriptors)].T


def count_leaders(descriptors: Array, founders: int, threshold: float, distance: Distance) -> tuple[Array, Array]:
    """Algorithm 5.1: the indices of the descriptors that become prototypes, and how many descriptors each stands for.

    The first `founders` all do. Each later one adds to its nearest prototype, or becomes one if that is too far.
    """
    points, known = prepare(descriptors, distance, False), prepare(descriptors, distance, True)
    leaders, weights = np.arange(len(descriptors)), np.ones(len(descriptors), np.int64)
    count = _follow_leaders(
        *points, *known, founders, threshold, distance == "chi2", _panel_for(points), leaders, weights
    )
    return leaders[:count], weights[:count]


def _panel_for(points: Prepared) -> Array:
    return aligned_zeros((points.values.shape[1] + 1, WIDTH), np.float32)


@compiled
def _fill_panel(values: Array, own: Array, first: int, panel: Array) -> None:
    """Lay `WIDTH` descriptors side by side, with their own terms in the last row."""
    for lane in range(min(WIDTH, len(values) - first)):
        for column in range(values.shape[1]):
            panel[column, lane] = values[first + lane, column]
        panel[-1, lane] = own[first + lane]


@inlined
def _distances(panel: Array, prototype: Array, own: float, harmonic: bool) -> Lanes:
    terms = full(0.0, WIDTH)
    for quad in range(len(prototype) // 4):
        at = quad * 4
        a, b = load(panel, at * WIDTH, WIDTH), load(panel, (at + 1) * WIDTH, WIDTH)
        c, d = load(panel, (at + 2) * WIDTH, WIDTH), load(panel, (at + 3) * WIDTH, WIDTH)
        p, q, r, s = prototype[at], prototype[at + 1], prototype[at + 2], prototype[at + 3]
        if harmonic:
            a, b, c, d = a + p, b + q, c + r, d + s
            ab, cd = a * b, c * d
            terms = terms + multiply_add(a + b, cd, (c + d) * ab) / (ab * cd)
        else:
            terms = terms + multiply_add(a, p, multiply_add(b, q, multiply_add(c, r, d * s)))
    return load(panel, len(prototype) * WIDTH, WIDTH) + own - (terms + terms)


@compiled
def _improve(
    panel: Array, known: Array, own: Array, start: int, stop: int, harmonic: bool, found: Array, distances: Array
) -> None:
    """Update each lane's nearest prototype with `known[start:stop]`. A tie keeps the earlier one."""
    best, winner = load(distances, 0, WIDTH), load(found, 0, WIDTH)
    for index in range(start, stop):
        distance = _distances(panel, known[index], own[index], harmonic)
        best, winner = minimum(distance, best), where_less(distance, best, index, winner)
    store(distances, 0, best)
    store(found, 0, winner)


@compiled
def _search_lists(
    values: Array,
    own: Array,
    known: Array,
    known_own: Array,
    lists: Array,
    harmonic: bool,
    panel: Array,
    found: Array,
    distances: Array,
) -> None:
    for first in range(0, len(values), WIDTH):
        _fill_panel(values, own, first, panel)
        for index in range(len(lists) - 1):
            winners, best = found[index, first:], distances[index, first:]
            store(winners, 0, full(-1, WIDTH))
            store(best, 0, full(np.inf, WIDTH))
            _improve(panel, known, known_own, lists[index], lists[index + 1], harmonic, winners, best)


@compiled
def _follow_leaders(
    values: Array,
    own: Array,
    known: Array,
    known_own: Array,
    count: int,
    threshold: float,
    harmonic: bool,
    panel: Array,
    leaders: Array,
    weights: Array,
) -> int:
    """Prototypes are moved to the front of `known`, over rows that have been passed."""
    found, distances = np.zeros(WIDTH, np.int32), np.empty(WIDTH, np.float32)
    for first in range(count, len(values), WIDTH):
        _fill_panel(values, own, first, panel)
        store(distances, 0, full(np.inf, WIDTH))
        _improve(panel, known, known_own, 0, count, harmonic, found, distances)
        for lane in range(min(WIDTH, len(values) - first)):
            if distances[lane] <= threshold:
                weights[found[lane]] += 1
            else:
                for column in range(known.shape[1]):
                    known[count, column] = known[first + lane, column]
                known_own[count], leaders[count] = known_own[first + lane], first + lane
                _improve(panel, known, known_own, count, count + 1, harmonic, found, distances)
                count += 1
    return count
