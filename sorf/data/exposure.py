"""One way to read all of a data set's images, fitted to the training images and kept in a model.

A scale for each deep image would make a dim one as bright as any other, so they share one. It is rounded, so that the
splits of an experiment mostly agree on it, and share their features.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sorf.core.errors import SorfError
from sorf.core.stored import Stored
from sorf.data.images import Image
from sorf.data.levels import NARROW_IMAGE, Window

_NARROW_SET = 0.25  # of a usual range, below which the training images are stretched
_ODD_IMAGES = 0.02  # at each end, that may be clipped
_OTHER_UNITS = 4  # an image this many times brighter or dimmer than every training image is in other units
_OWN_WINDOW_BELOW = 1 / 8  # of the range of three bands; a weaker band is a stain, and no colour of a photograph


@dataclass(frozen=True)
class Scale(Stored):
    window: Window
    floor: float  # the lowest level in any training image
    dimmest: float  # and the least and the most that an image's highest level lies above that
    brightest: float

    @classmethod
    def fit(cls, levels: Sequence[Window], bands: int) -> Self:
        lows = np.array([np.resize(each.low, bands) for each in levels])
        highs = np.array([np.resize(each.high, bands) for each in levels])
        low = np.quantile(lows, _ODD_IMAGES, axis=0, method="nearest")
        high = np.quantile(highs, 1 - _ODD_IMAGES, axis=0, method="nearest")
        window = Window(tuple(low.tolist()), tuple(high.tolist()), levels[0].floats)
        if bands == 3 and (high - low).min() >= _OWN_WINDOW_BELOW * (high.max() - low.min()):
            window = window.joined()
        peaks = highs.max(axis=1) - lows.min()
        return cls(window.rounded(_NARROW_SET), float(lows.min()), float(peaks.min()), float(peaks.max()))

    def suits(self, levels: Window) -> bool:
        return self.dimmest / _OTHER_UNITS <= max(levels.high) - self.floor <= self.brightest * _OTHER_UNITS


@dataclass(frozen=True)
class Exposure(Stored):
    scales: tuple[Scale, ...] = ()  # of the deep images: one for whole numbers, and one for floats
    bands: int = 3  # grey counts as 3, like RGB
    narrow: float = NARROW_IMAGE  # for a deep image that no scale suits

    @classmethod
    def fit(cls, images: Sequence[Image]) -> Self:
        bands = Counter(image.bands for image in images).most_common(1)[0][0]
        deep = [image.levels for image in images if image.levels and image.bands == bands]
        kinds = [levels for levels in deep if not levels.floats], [levels for levels in deep if levels.floats]
        return cls(tuple(Scale.fit(levels, bands) for levels in kinds if levels), bands)

    def apply(self, images: Sequence[Image]) -> list[Image]:
        """Where the training images are grey or RGB, an image's further channels are mixed into those."""
        return [
            self._exposed(image) if image.levels or image.bands != 3 or self.bands != 3 else image for image in images
        ]

    def _exposed(self, image: Image) -> Image:
        if self.bands not in (3, image.bands):
            has = "is grey or RGB" if image.bands == 3 else f"has {image.bands} channels"
            raise SorfError(f"{image} {has}, but the training images have {self.bands} channels; give it the same ones")
        return replace(image, bands=self.bands, window=image.levels and self._window(image.levels))

    def _window(self, levels: Window) -> Window:
        for scale in sorted(self.scales, key=lambda scale: scale.window.floats != levels.floats):
            if scale.suits(levels):
                return scale.window
        return levels.own(self.narrow)


UNFITTED = Exposure(narrow=0)
"""Of a model or an index of format 1, whose deep images were each read by their usual range, however narrow."""
