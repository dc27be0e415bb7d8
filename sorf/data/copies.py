"""Finding near copies: one picture resized, compressed again, brightened, mirrored or turned by quarters.

1. Each image is reduced to a small square. Its coarse cosine coefficients, without their signs, are the same for all
   eight turns, and a forest of k-d trees proposes neighbours by them, in a bounded time for each image.
2. Turned alike, a pair must correlate in its fine detail.
3. One tone curve must then turn the one into the other. Look-alikes, such as solar cells that were sawn from one
   ingot, can share their detail, but not their shading too. An image with many neighbours must fit more closely.

What is brightened to white has lost its detail, and is passed over.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.compiled import compiled
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.data.decoded import turned

_SIDE = 32
_COARSE = 10  # cosine coefficients along each side
_NEIGHBOURS = 8
_SKETCHES_AT_ONCE = 32  # OpenCV filters them as the channels of one picture
_ROWS_AT_ONCE = 512
_TREES, _CHECKS = 8, 128
_DETAIL_UNIT = 25  # local contrast is within ±5, so this many steps fit a byte
_FARTHEST, _CROWDED = 0.56, 0.45  # distances between outlines, which have length 1
_WHITE = 250
_LEAST_CORRELATION = 0.75
_MISFIT, _MISFIT_AMONG_MANY = 0.05, 0.011  # of the contrast
_BRIGHTENING = 35  # grey levels, by which the misfit may double
_COLOUR_MISFIT = 8  # grey levels
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TURNS = np.array([turned(np.arange(_SIDE**2).reshape(_SIDE, _SIDE), turn).ravel() for turn in range(8)], np.uint16)
_COSINES = cv2.dct(np.eye(_SIDE, dtype=np.float32), flags=cv2.DCT_ROWS).T[:_COARSE]
_CURVES = np.linspace(0, 1, 256)[:, None] ** [0, 0.5, 1, 2]  # a tone curve is a sum of these
_STIFFNESS = 1e-6 * np.eye(4)  # so that a picture of two or three levels has a curve too


def sketch(rgb: Array) -> Array:
    """All that the search needs of an image, uint8 (32, 32, 6): each cell's colours, and how much of each is white."""
    white = cv2.threshold(rgb, _WHITE - 1, 255, cv2.THRESH_BINARY)[1]
    return cv2.merge([cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for part in (rgb, white)])


def near_copies(sketches: Sequence[Array], jobs: int = 1) -> Iterator[tuple[int, int]]:
    """Pairs of indices. Of many copies of one picture, enough pairs are given to link them all."""
    batches = thread_map(_summarise, chunks(sketches, _SKETCHES_AT_ONCE), jobs)
    outlines, details, lights = zip(*(each for batch in batches for each in batch), strict=True)
    pairs, misfits = _proposals(np.array(outlines), jobs)
    cells = [each.reshape(_SIDE**2, -1) for each in sketches]

    def verified(some: Sequence[list[int]]) -> list[tuple[int, int]]:
        ordered = [sorted(pair, key=lights.__getitem__) for pair in some]
        turns = _correlating_turns(*(np.array([[each[a], each[b]] for a, b in ordered]) for each in (cells, details)))
        return [
            (first, second)
            for (first, second), (darker, brighter), turn in zip(some, ordered, turns.tolist(), strict=True)
            if turn >= 0
            and _one_curve_fits(cells[darker], cells[brighter], _TURNS[turn], min(misfits[first], misfits[second]))
        ]

    return (pair for found in thread_map(verified, chunks(pairs, _ROWS_AT_ONCE), jobs) for pair in found)


def _proposals(outlines: Array, jobs: int) -> tuple[list[list[int]], Array]:
    """The pairs with near outlines, and how closely each image must fit."""
    detailed, misfits = np.flatnonzero(outlines.any(axis=-1)), np.full(len(outlines), _MISFIT)
    if len(detailed) < 2:
        return [], misfits
    found, distances = _neighbours(outlines[detailed], jobs)
    rows, ranks = np.nonzero(distances < _FARTHEST)
    misfits[detailed[(distances < _CROWDED).sum(axis=1) > _NEIGHBOURS]] = _MISFIT_AMONG_MANY
    pairs = np.unique(np.sort(detailed[np.column_stack([rows, found[rows, ranks]])]), axis=0)
    return pairs[pairs[:, 0] < pairs[:, 1]].tolist(), misfits


def _neighbours(outlines: Array, jobs: int) -> tuple[Array, Array]:
    """The indices of each outline's nearest, itself among them, and their distances."""
    cv2.setRNGSeed(0)
    forest = cv2.flann.Index(outlines, {"algorithm": 1, "trees": _TREES})  # randomised k-d trees
    search = partial(forest.knnSearch, knn=min(_NEIGHBOURS + 1, len(outlines)), params={"checks": _CHECKS})
    parts = np.split(outlines, range(_ROWS_AT_ONCE, len(outlines), _ROWS_AT_ONCE))
    found, squares = map(np.concatenate, zip(*thread_map(search, parts, jobs), strict=True))
    return found, np.sqrt(squares)


def local_contrast(values: Array, radius: int, window: int, faint: float) -> Array:
    detail = values - cv2.blur(values, (2 * radius + 1,) * 2).reshape(values.shape)
    power = cv2.blur(detail * detail, (window, window)).reshape(values.shape)
    return np.asarray(detail / (np.sqrt(np.abs(power)) + faint))


def _summarise(sketches: Sequence[Array]) -> list[tuple[Array, Array, float]]:
    """The outline, the detail and the brightness of each."""
    by_sketch = np.array(sketches)[..., :3]
    colours = np.ascontiguousarray(np.moveaxis(by_sketch, 0, -1), np.float32)  # y, x, colour, sketch
    return [*zip(_outlines(colours), _details(colours), colours.sum(axis=(0, 1, 2)).tolist(), strict=True)]


def _outlines(colours: Array) -> Array:
    darkest = colours.min(axis=2)  # the last to turn white
    contrasts = local_contrast(darkest, 4, 9, 4).transpose(2, 0, 1)
    sizes = np.abs(_COSINES @ np.ascontiguousarray(contrasts) @ _COSINES.T)
    symmetric = np.where(np.tri(_COARSE, dtype=bool), sizes + sizes.mT, np.abs(sizes - sizes.mT))
    symmetric = symmetric.reshape(len(sizes), -1)
    return np.asarray(symmetric / np.maximum(np.linalg.norm(symmetric, axis=1, keepdims=True), 1e-6))


def _details(colours: Array) -> Array:
    """int8 (sketches, 4, cells): the local contrast of each colour, and of their luma."""
    contrasts = local_contrast(colours.reshape(_SIDE, _SIDE, -1), 1, 5, 2).reshape(_SIDE**2, 3, -1)
    with_luma = np.concatenate([contrasts, _LUMA[None] @ contrasts], axis=1)
    return np.ascontiguousarray(np.rint(_DETAIL_UNIT * with_luma).astype(np.int8).T)


@compiled
def _correlating_turns(cells: Array, details: Array) -> Array:
    """Of pairs, the darker first: the turn at which their detail correlates, or -1."""
    turns = np.empty(len(cells), np.int64)
    for pair in range(len(cells)):
        turn = _best_turn(details[pair, 0], details[pair, 1])
        kept = _not_whitened(cells[pair, 0], cells[pair, 1], _TURNS[turn])
        correlation = _correlation(details[pair, 0], details[pair, 1], _TURNS[turn], kept)
        turns[pair] = turn if correlation >= _LEAST_CORRELATION else -1
    return turns


@compiled
def _best_turn(ours: Array, theirs: Array) -> int:
    best, most = 0, -(2**31)
    for turn in range(len(_TURNS)):
        agreement = 0
        for cell in range(_SIDE**2):
            agreement += ours[3, _TURNS[turn, cell]] * theirs[3, cell]
        if agreement > most:
            best, most = turn, agreement
    return best


@compiled
def _not_whitened(darker: Array, brighter: Array, turn: Array) -> Array:
    """(cells, 3): where the brighter has no more white than the darker; everywhere, if that is next to nowhere."""
    kept, count = np.empty((_SIDE**2, 3), np.bool_), 0
    for cell in range(_SIDE**2):
        for colour in range(3):
            kept[cell, colour] = brighter[cell, 3 + colour] < darker[turn[cell], 3 + colour] + 8
            count += kept[cell, colour]
    if count < 0.03 * kept.size:
        kept[:] = True
    return kept


@compiled
def _correlation(ours: Array, theirs: Array, turn: Array, kept: Array) -> float:
    shared, our_power, their_power = 0, _DETAIL_UNIT**2, _DETAIL_UNIT**2
    for colour in range(3):
        for cell in range(_SIDE**2):
            our, their = ours[colour, turn[cell]] * kept[cell, colour], theirs[colour, cell] * kept[cell, colour]
            shared, our_power, their_power = shared + our * their, our_power + our**2, their_power + their**2
    return float(shared / np.sqrt(our_power * their_power))


def _one_curve_fits(darker: Array, brighter: Array, turn: Array, misfit: float) -> bool:
    """The errors are smoothed, which leaves shading and takes out compression's noise."""
    kept = _not_whitened(darker, brighter, turn)
    counts, sums = _by_level(darker, brighter, turn, kept)
    curve = _CURVES @ np.linalg.solve(_CURVES.T * counts @ _CURVES + _STIFFNESS, sums @ _CURVES)
    errors, lumas, brightening = _errors(curve, darker, brighter, turn, kept)
    shading = cv2.norm(cv2.GaussianBlur((errors @ _LUMA).reshape(_SIDE, _SIDE), (0, 0), 1), cv2.NORM_L1)
    contrast = cv2.meanStdDev(lumas)[1].item() + 20
    allowed = misfit * contrast * (1 + abs(brightening) / _BRIGHTENING) * (kept @ _LUMA).sum()
    return bool(shading <= allowed and cv2.norm(errors, cv2.NORM_L1) <= _COLOUR_MISFIT * counts.sum())


@compiled
def _by_level(darker: Array, brighter: Array, turn: Array, kept: Array) -> tuple[Array, Array]:
    """How often the darker has each level, and the sum of the brighter's levels there."""
    counts, sums = np.zeros(256), np.zeros(256)
    for cell in range(_SIDE**2):
        for colour in range(3):
            if kept[cell, colour]:
                counts[darker[turn[cell], colour]] += 1
                sums[darker[turn[cell], colour]] += brighter[cell, colour]
    return counts, sums


@compiled
def _errors(curve: Array, darker: Array, brighter: Array, turn: Array, kept: Array) -> tuple[Array, Array, float]:
    """What the curve leaves, (cells, 3); the brighter's luma; and by how many levels it is brighter."""
    errors, lumas, brightening = np.empty(kept.shape, np.float32), np.zeros(_SIDE**2), 0.0
    for cell in range(_SIDE**2):
        for colour in range(3):
            level, target = darker[turn[cell], colour], float(brighter[cell, colour])
            errors[cell, colour] = kept[cell, colour] * (curve[level] - target)
            lumas[cell] += _LUMA[colour] * target
            brightening += target - level
    return errors, lumas, brightening / kept.size
