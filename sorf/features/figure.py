"""Telling an image's figure from its ground, without labels.

The ground starts as the border and the figure as the middle. Each pixel then goes by which of the two its colour is
more common in, by its neighbours, and by its distance from the centre; and the two are estimated again. It is a soft,
small GrabCut (Rother, Kolmogorov and Blake 2004). An image without a figure keeps a disc in its middle.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from sorf.core.arrays import Array, Float32s

SIDE = 32

_REMEMBERED = 2048  # figures, since several channels ask for each
_ROUNDS = 3
_LAB_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # shading says less than hue
_COLOUR_WIDTH = 0.2  # of the image's own spread of colours
_RADIUS, _PULL = 0.36, 8  # where the odds are even without colour, and how fast they fall with distance
_Y, _X = (np.mgrid[:SIDE, :SIDE].reshape(2, -1).astype(np.float32) + 0.5) / SIDE
_DISTANCE = np.hypot(_X - 0.5, _Y - 0.5)
_BORDER = (np.maximum(np.abs(_X - 0.5), np.abs(_Y - 0.5)) > 0.44).astype(np.float32)


class Figure(NamedTuple):
    weights: Float32s  # (SIDE, SIDE), from 0 to 1
    centre: tuple[float, float]  # x and y, as fractions of the sides
    spread: tuple[float, float]  # their standard deviations


WHOLE = Figure(np.ones((SIDE, SIDE), np.float32), (0.5, 0.5), (12**-0.5, 12**-0.5))


def find_figure(image: Array) -> Figure:
    """Of uint8 (height, width, bands)."""
    return _figure_of(_small(image).tobytes())


@lru_cache(_REMEMBERED)
def _figure_of(small: bytes) -> Figure:
    memberships = _memberships(np.frombuffer(small, np.uint8).reshape(SIDE, SIDE, -1))
    figure, ground = np.exp(-np.square(_DISTANCE / 0.3)), _BORDER
    for _ in range(_ROUNDS):
        in_figure, in_ground = (weights @ memberships / weights.sum() for weights in (figure, ground))
        by_colour = memberships @ (in_figure / (in_figure + in_ground))
        smooth = cv2.GaussianBlur(by_colour.reshape(SIDE, SIDE), (5, 5), 0.8).ravel()
        odds = np.log((smooth + 0.02) / (1.02 - smooth)) + _PULL * (_RADIUS - _DISTANCE)
        figure = 1 / (1 + np.exp(-1.5 * odds))
        ground = _BORDER + 0.3 * (1 - figure)
    shares = figure / figure.sum()
    x, y = float(shares @ _X), float(shares @ _Y)
    spread = float(np.sqrt(shares @ np.square(_X - x))) + 0.01, float(np.sqrt(shares @ np.square(_Y - y))) + 0.01
    return Figure(figure.reshape(SIDE, SIDE), (x, y), spread)


def _memberships(small: Array) -> Array:
    """How much each pixel belongs to each of 64 of the picture's own colours."""
    is_rgb = small.shape[2] == 3
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS if is_rgb else small.astype(np.float32)
    pixels = colours.reshape(SIDE**2, -1)
    pixels -= pixels.mean(axis=0)
    pixels /= _COLOUR_WIDTH * (np.sqrt(np.vdot(pixels, pixels) / len(pixels)) + 2)
    centres = colours[2::4, 2::4].reshape(-1, pixels.shape[1])
    closeness = pixels @ centres.T - np.square(centres).sum(axis=1) / 2 - np.square(pixels).sum(axis=1)[:, None] / 2
    memberships = np.exp(np.maximum(closeness, -14))
    return np.asarray(memberships / memberships.sum(axis=1, keepdims=True))


def _small(image: Array) -> Array:
    """Each cell averages 64 of the image's pixels."""
    for side in (4 * SIDE, 2 * SIDE, SIDE):
        image = cv2.resize(image, (side, side))
    return image
