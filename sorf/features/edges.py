"""Canny edge pixels with their gradients: the features of PHoG (Bosch, Zisserman and Muñoz 2007)."""

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.stage import parameter
from sorf.core.traits import GRADIENTS
from sorf.features.base import FeatureStage

_SUBLEVELS = 16  # Canny takes int16 gradients; this keeps fractions of a grey level
_LOW_OVER_HIGH = 0.4


class Edges(FeatureStage):
    """Canny edge pixels, each with the direction (in turns) and the magnitude of its gradient."""

    name = "edges"

    sigma: float = parameter(1.4, "Gaussian smoothing before the gradients, in pixels", gt=0, le=16)
    quantile: float = parameter(0.7, "Canny's high threshold, as a quantile of the gradient magnitudes", ge=0, le=1)

    def describe(self, image: Array) -> tuple[Array, Array]:
        smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), self.sigma)
        dx, dy = (np.rint(cv2.Sobel(smooth, -1, x, 1 - x, scale=_SUBLEVELS)) for x in (1, 0))
        magnitude = np.sqrt(dx * dx + dy * dy)
        high = max(float(np.quantile(magnitude, self.quantile)), _SUBLEVELS)
        edges = cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), _LOW_OVER_HIGH * high, high, L2gradient=True)
        y, x = np.nonzero(edges)
        turns = np.arctan2(dy[y, x], dx[y, x], dtype=np.float64) / (2 * np.pi) % 1
        gradients = np.stack([turns, magnitude[y, x] / (8 * _SUBLEVELS)], axis=1, dtype=np.float32)
        return np.stack([x + 0.5, y + 0.5], axis=1, dtype=np.float32), gradients

    def gives(self) -> set[str]:
        return {GRADIENTS}
