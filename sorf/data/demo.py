"""Pictures for the offline first run, composed from what scikit-learn ships."""

import cv2
import numpy as np

from sorf.core.arrays import Array
from sorf.core.keys import rng_for
from sorf.core.stage import parameter
from sorf.data.listing import Entry, Listing, in_order
from sorf.data.loaders import LabelledImages

_SIDE, _DIGIT = 80, 60


class Digits(LabelledImages):
    """Handwritten digits (Alpaydin and Kaynak), enlarged onto crops of scikit-learn's two photographs."""

    name = "digits"

    per_class: int = parameter(60, "Images of each digit", ge=2, le=170)

    def listing(self) -> Listing:
        from sklearn.datasets import load_digits, load_sample_images

        digits, photographs = load_digits(), load_sample_images().images
        entries = [
            Entry(f"{digit}/{number:03}.png", _compose(digits.images[index], photographs, index), str(digit))
            for digit in range(10)
            for number, index in enumerate(np.flatnonzero(digits.target == digit)[: self.per_class].tolist())
        ]
        return Listing(self.name, in_order(entries))


def _compose(digit: Array, photographs: list[Array], index: int) -> Array:
    rng = rng_for("digits", index)
    photograph = photographs[rng.integers(len(photographs))]
    top, left = (rng.integers(side - _SIDE) for side in photograph.shape[:2])
    picture = photograph[top : top + _SIDE, left : left + _SIDE] * 0.55
    ink = cv2.resize(digit / 16, (_DIGIT, _DIGIT), interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
    y, x = rng.integers(5, _SIDE - _DIGIT - 4, size=2)
    picture[y : y + _DIGIT, x : x + _DIGIT] += ink * (255 - picture[y : y + _DIGIT, x : x + _DIGIT])
    return np.asarray(np.rint(picture), np.uint8)
