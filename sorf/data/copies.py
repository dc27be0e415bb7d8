"""Finding near copies: one picture resized, compressed again, brightened, mirrored or turned by quarters.

1. Each image is reduced to a small square. Its coarse cosine coefficients, without their signs, are the same for all
   eight turns, and a k-d tree proposes neighbours by them.
2. Turned alike, a pair must correlate in its fine detail.
3. One tone curve must then turn the one into the other. Look-alikes, such as solar cells that were sawn from one
   ingot, can share their detail, but not their shading too. An image with many neighbours must fit more closely.

What is brightened to white has lost its detail, and is passed over.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.data.decoded import turned

_SIDE = 32
_COARSE = 10  # cosine coefficients along each side
_NEIGHBOURS = 8
_FARTHEST, _CROWDED = 0.56, 0.45  # distances between outlines, which have length 1
_WHITE = 250
_LEAST_CORRELATION = 0.75
_MISFIT, _MISFIT_AMONG_MANY = 0.05, 0.011  # of the contrast
_BRIGHTENING = 35  # grey levels, by which the misfit may double
_COLOUR_MISFIT = 8  # grey levels
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TURNS = np.array([turned(np.arange(_SIDE**2).reshape(_SIDE, _SIDE), turn).ravel() for turn in range(8)])


def sketch(rgb: Array) -> Array:
    """All that the search needs of an image, uint8 (32, 32, 6): each cell's colours, and how much of each is white."""
    white = cv2.threshold(rgb, _WHITE - 1, 255, cv2.THRESH_BINARY)[1]
    return np.dstack([cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for part in (rgb, white)])


def near_copies(sketches: Sequence[Array]) -> Iterator[tuple[int, int]]:
    """Pairs of indices. Of many copies of one picture, enough pairs are given to link them all."""
    from scipy.spatial import KDTree  # slow to import

    outlines = np.array([_outline(each) for each in sketches])
    detailed = np.flatnonzero(outlines.any(axis=-1))
    if len(detailed) < 2:
        return
    tree = KDTree(outlines[detailed])
    distances, found = tree.query(tree.data, _NEIGHBOURS + 1, eps=1, distance_upper_bound=_FARTHEST)
    rows, ranks = np.nonzero(found < len(detailed))
    misfits = np.full(len(sketches), _MISFIT)
    misfits[detailed[distances[:, -1] < _CROWDED]] = _MISFIT_AMONG_MANY
    pairs = np.unique(np.sort(detailed[np.column_stack([rows, found[rows, ranks]])]), axis=0)
    for first, second in pairs.tolist():
        if first != second and _are_copies(sketches[first], sketches[second], min(misfits[first], misfits[second])):
            yield first, second


def _local_contrast(values: Array, radius: int, window: int, faint: float) -> Array:
    detail = values - cv2.blur(values, (2 * radius + 1,) * 2)
    return np.asarray(detail / (np.sqrt(np.abs(cv2.blur(detail * detail, (window, window)))) + faint))


def _outline(sketch: Array) -> Array:
    darkest = np.minimum(np.minimum(sketch[..., 0], sketch[..., 1]), sketch[..., 2])  # the last to turn white
    sizes = np.abs(cv2.dct(_local_contrast(darkest.astype(np.float32), 4, 9, 4))[:_COARSE, :_COARSE])
    symmetric = np.where(np.tri(_COARSE, dtype=bool), sizes + sizes.T, np.abs(sizes - sizes.T)).ravel()
    return np.asarray(symmetric / max(float(np.linalg.norm(symmetric)), 1e-6))


def _are_copies(first: Array, second: Array, misfit: float) -> bool:
    darker, brighter = sorted((first, second), key=lambda sketch: sketch[..., :3].sum())
    darker_colours, brighter_colours = (each[..., :3].astype(np.float32) for each in (darker, brighter))
    ours, theirs = (_local_contrast(each, 1, 5, 2).reshape(-1, 3) for each in (darker_colours, brighter_colours))
    turn = _TURNS[np.argmax((ours @ _LUMA).take(_TURNS) @ (theirs @ _LUMA))]

    kept = brighter[..., 3:].reshape(-1, 3) < darker[..., 3:].reshape(-1, 3).take(turn, 0) + np.int16(8)
    if kept.mean() < 0.03:
        kept[:] = True
    ours, theirs = ours.take(turn, 0)[kept], theirs[kept]
    if ours @ theirs < _LEAST_CORRELATION * np.sqrt((ours @ ours + 1) * (theirs @ theirs + 1)):
        return False
    return _one_curve_fits(darker_colours.reshape(-1, 3)[turn], brighter_colours.reshape(-1, 3), kept, misfit)


def _one_curve_fits(darker: Array, brighter: Array, kept: Array, misfit: float) -> bool:
    """The arrays are (cells, 3). The errors are smoothed, which leaves shading and takes out compression's noise."""
    levels = darker / 255
    curves = np.stack([np.ones_like(levels), np.sqrt(levels), levels, levels**2], axis=-1)
    errors = (curves @ np.linalg.lstsq(curves[kept], brighter[kept])[0] - brighter) * kept
    shading = np.abs(cv2.GaussianBlur((errors @ _LUMA).reshape(_SIDE, _SIDE), (0, 0), 1)).sum() / (kept @ _LUMA).sum()
    contrast = (brighter @ _LUMA).std() + 20
    allowed = misfit * contrast * (1 + abs((brighter - darker).mean()) / _BRIGHTENING)
    return bool(shading <= allowed and np.abs(errors[kept]).mean() <= _COLOUR_MISFIT)
