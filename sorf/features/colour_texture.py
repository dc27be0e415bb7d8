"""Eleven bytes of colour and texture on a grid, at full and at half size. They do not depend on rotation.

Colours are opponent axes of log RGB: brightness, red-green and yellow-blue. Dimmer light then moves the first value
alone. Within a Gaussian window about each point, the bytes are:

    0-2   the mean colour
    3-5   how the colour changes from the window's dark side to its bright side
    6-8   the centre's colour, less the mean
    9-10  the log of the gradient's strength along and across its main direction
"""

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.stage import parameter
from sorf.features.base import FeatureStage

_LENGTH = 11
_LOG = np.log(np.arange(256, dtype=np.float32) + 16) - np.float32(4.5)  # the offset keeps noise in shadows small
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0.7, -0.7, 0], [0.4, 0.4, -0.8]], np.float32)
_GAINS = np.array([30, 135, 135, 40, 135, 135, 40, 135, 135, 12, 12], np.float32)
_NOISE_SIGMA, _WINDOW_SIGMA = 0.8, 2.5
_FAINT_CONTRAST, _FAINT_GRADIENT = 0.02, 0.0045


class ColourTexture(FeatureStage):
    """Colour, contrast and gradient strength on a grid; for smooth objects too, which have few keypoints."""

    name = "colour_texture"
    colour = True

    max_side: int = parameter(640, FeatureStage.meaning_of("max_side"), ge=8, le=8192)
    step: int = parameter(6, "Pixels between points", ge=1, le=256)

    def describe(self, image: Array) -> tuple[Array, Array]:
        height, width = image.shape[:2]
        if min(height, width) < 2 * self.step or (image == image[0, 0]).all():
            return np.empty((0, 2), np.float32), np.empty((0, _LENGTH), np.uint8)
        positions, descriptors = [], []
        for scaled in (image, cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA)):
            y, x = np.mgrid[self.step // 2 : scaled.shape[0] : self.step, self.step // 2 : scaled.shape[1] : self.step]
            zoom = width / scaled.shape[1], height / scaled.shape[0]  # they differ where one side is odd
            positions.append((np.column_stack([x.ravel(), y.ravel()]) + 0.5) * zoom)
            descriptors.append(self._describe_grid(scaled).reshape(-1, _LENGTH))
        return np.concatenate(positions, dtype=np.float32), np.concatenate(descriptors)

    def _describe_grid(self, image: Array) -> Array:
        grid = (slice(self.step // 2, None, self.step),) * 2

        def pooled(plane: Array) -> Array:
            return cv2.GaussianBlur(plane, (0, 0), _WINDOW_SIGMA)[grid]

        colour: Array = cv2.GaussianBlur(cv2.transform(cv2.LUT(image, _LOG), _OPPONENT), (0, 0), _NOISE_SIGMA)
        brightness = np.ascontiguousarray(colour[..., 0])
        mean = pooled(colour)
        covariance = pooled(colour * cv2.merge([brightness] * 3)) - mean * mean[..., :1]
        contrast = covariance / (np.sqrt(np.maximum(covariance[..., :1], 0)) + _FAINT_CONTRAST)

        dx, dy = (cv2.Sobel(brightness, -1, order, 1 - order, ksize=1, scale=0.5) for order in (1, 0))
        xx, yy, xy = pooled(dx * dx), pooled(dy * dy), pooled(dx * dy)
        gap = np.hypot(xx - yy, 2 * xy)
        eigenvalues = np.maximum(np.dstack([xx + yy + gap, xx + yy - gap]) / 2, 0)
        texture = np.log1p(np.sqrt(eigenvalues) / _FAINT_GRADIENT)

        values = np.dstack([mean, contrast, colour[grid] - mean, texture])
        return np.asarray(np.rint(values * _GAINS + 128).clip(0, 255), np.uint8)
