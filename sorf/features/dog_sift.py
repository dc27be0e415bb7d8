"""SIFT at the extrema of differences of Gaussians (Lowe 2004), through OpenCV."""

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.stage import parameter
from sorf.core.traits import DESCRIPTORS, HISTOGRAMS
from sorf.features.base import FeatureStage


class DogSift(FeatureStage):
    """SIFT descriptors at difference-of-Gaussian keypoints."""

    name = "dog_sift"

    contrast: float = parameter(0.04, "OpenCV's contrast threshold; a lower one gives more keypoints", gt=0, le=1)

    def describe(self, image: Array) -> tuple[Array, Array]:
        keypoints, descriptors = cv2.SIFT.create(contrastThreshold=self.contrast).detectAndCompute(image, None)
        if not keypoints:
            return np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8)
        # OpenCV counts from the centre of the first pixel. Its float descriptors hold whole numbers up to 255.
        return np.asarray(cv2.KeyPoint.convert(keypoints)) + np.float32(0.5), descriptors.astype(np.uint8)

    def gives(self) -> set[str]:
        return {DESCRIPTORS, HISTOGRAMS}
