"""Local colour statistics (after Perronnin, Sánchez and Mensink 2010), in CIELAB.

Each of a patch's 4 × 4 cells gives the mean and the standard deviation of L, a and b: 96 bytes. In OpenCV's 8-bit Lab,
natural colours span much less in a and b than in L, so those two are stretched about grey.
"""

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.compiled import compiled
from sorf.features.dense import DenseStage

_CHROMA_GAIN = 2.0
_DEVIATION_GAIN = 2.0


class DenseColour(DenseStage):
    """Means and deviations of colour on a regular grid."""

    name = "dense_colour"
    colour = True
    length = 96

    def describe_grid(self, image: Array, left: int, top: int, out: Array) -> None:
        cell = self.patch // 4
        spacing = np.gcd(cell, self.step)
        lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
        sums, squares = (table[top::spacing, left::spacing] for table in cv2.integral2(lab, None, None, cv2.CV_64F))
        hop = cell // spacing
        mean, square = (
            (table[hop:, hop:] - table[:-hop, hop:] - table[hop:, :-hop] + table[:-hop, :-hop]) / cell**2
            for table in (sums, squares)
        )
        gain = np.array([1, _CHROMA_GAIN, _CHROMA_GAIN])
        deviation = np.sqrt(np.maximum(square - mean * mean, 0)) * gain * _DEVIATION_GAIN
        cells = np.concatenate([(mean - 128) * gain + 128, deviation], axis=2)
        _gather_patches(np.rint(cells.clip(0, 255)).astype(np.uint8), self.step // spacing, hop, out)


@compiled
def _gather_patches(cells: Array, patch_hop: int, cell_hop: int, out: Array) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            for cell in range(16):
                y, x = row * patch_hop + cell // 4 * cell_hop, column * patch_hop + cell % 4 * cell_hop
                for value in range(6):
                    out[row, column, cell * 6 + value] = cells[y, x, value]
