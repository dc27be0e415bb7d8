"""Telling an image's figure from its ground, without labels.

The ground starts as the border and the figure as the middle. Each pixel then goes by which of the two its colour is
more common in, by its neighbours, and by its distance from the centre; and the two are estimated again. It is a soft,
small GrabCut (Rother, Kolmogorov and Blake 2004). An image without a figure keeps a disc in its middle.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from sorf.core._vectors.lanes import full, load, maximum, multiply_add, store, total
from sorf.core.arrays import Array, Float32s
from sorf.core.compiled import compiled
from sorf.features.planes import gaussian, smoothed

SIDE = 32

_REMEMBERED = 2048  # figures, since several channels ask for each
_ROUNDS = 3
_LAB_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # shading says less than hue
_COLOUR_WIDTH = 0.2  # of the image's own spread of colours
_RADIUS, _PULL = 0.36, 8  # where the odds are even without colour, and how fast they fall with distance
_Y, _X = (np.mgrid[:SIDE, :SIDE].reshape(2, -1).astype(np.float32) + 0.5) / SIDE
_DISTANCE = np.hypot(_X - 0.5, _Y - 0.5)
_AGAINST = np.exp(_PULL * (_DISTANCE - _RADIUS))  # the odds against the figure, without colour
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
    colours = np.frombuffer(small, np.uint8).reshape(SIDE, SIDE, -1)
    if colours.shape[2] == 3:
        return _separate(_memberships(cv2.cvtColor(colours, cv2.COLOR_RGB2Lab), _LAB_WEIGHTS), gaussian(0.8))
    return _separate(_memberships(colours.copy(), np.ones(colours.shape[2], np.float32)), gaussian(0.8))


@compiled
def _memberships(colours: Array, weights: Array) -> Array:
    """How much each pixel belongs to each of 64 of the picture's own colours."""
    bands = np.ascontiguousarray(colours.reshape(SIDE**2, -1).T).astype(np.float32)
    for band in range(len(bands)):
        bands[band] = (bands[band] - bands[band].mean()) * weights[band]
    bands /= _COLOUR_WIDTH * (np.sqrt(np.square(bands).sum() / SIDE**2) + 2)
    centres, memberships = bands.reshape(-1, SIDE, SIDE)[:, 2::4, 2::4].copy(), np.empty((SIDE**2, 64), np.float32)
    for pixel in range(SIDE**2):
        squares = full(0.0, 64)
        for band in range(len(bands)):
            gaps = load(centres, 64 * band, 64) - bands[band, pixel]
            squares = multiply_add(gaps, gaps, squares)
        closeness = maximum(squares * -0.5, -14.0) * 2.0**-10 + 1.0  # its 1024th power is near the exponential
        for _ in range(10):
            closeness = closeness * closeness
        store(memberships, 64 * pixel, closeness * (1 / total(closeness)))
    return memberships


@compiled
def _separate(memberships: Array, taps: Array) -> Figure:
    figure, by_colour = np.exp(-np.square(_DISTANCE / np.float32(0.3))), np.empty(SIDE**2, np.float32)
    ground = _BORDER.copy()
    for _ in range(_ROUNDS):
        in_figure = in_ground = full(0.0, 64)
        for pixel in range(SIDE**2):
            own = load(memberships, 64 * pixel, 64)
            in_figure = multiply_add(own, figure[pixel], in_figure)
            in_ground = multiply_add(own, ground[pixel], in_ground)
        in_figure, in_ground = in_figure / total(in_figure), in_ground / total(in_ground)
        for pixel in range(SIDE**2):
            by_colour[pixel] = total(load(memberships, 64 * pixel, 64) * (in_figure / (in_figure + in_ground)))
        smooth = smoothed(by_colour.reshape(SIDE, SIDE), SIDE, SIDE, taps, 0)[:, :SIDE].ravel()
        against = (1.02 - smooth) / (smooth + 0.02) * _AGAINST
        figure = (1 / (1 + against * np.sqrt(against))).astype(np.float32)  # the power sharpens it
        ground = _BORDER + np.float32(0.3) * (np.float32(1) - figure)
    shares = figure.astype(np.float64) / figure.sum()
    x, y = np.sum(shares * _X), np.sum(shares * _Y)
    spread = np.sqrt(np.sum(shares * (_X - x) ** 2)) + 0.01, np.sqrt(np.sum(shares * (_Y - y) ** 2)) + 0.01
    return Figure(figure.reshape(SIDE, SIDE), (x, y), spread)


def _small(image: Array) -> Array:
    """Each cell averages 64 of the image's pixels."""
    for side in (4 * SIDE, 2 * SIDE, SIDE):
        image = cv2.resize(image, (side, side))
    return image
