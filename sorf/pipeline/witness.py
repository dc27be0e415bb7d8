"""Noticing that a stage no longer computes what it did when a model or an index was made.

A plugin may have been edited, a library upgraded or a network's weights replaced. Comparing code would refuse harmless
changes too, so the file keeps a test picture, and a few figures of what each stage made of it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sorf.core.arrays import Array, Bytes
from sorf.core.errors import SorfError
from sorf.core.keys import rng_for
from sorf.core.stored import Stored
from sorf.data.images import Image, resized

type Readings = Callable[[Image], Iterable[tuple[str, Array]]]  # each stage's name, and its output

_SIDE, _ENLARGED = 24, 192
_FIGURES = 64
_TOLERANCE = 0.25  # of the figures' length; rounding on another processor can move a few descriptors to other words


@dataclass(frozen=True)
class Witness(Stored):
    seed_picture: Bytes  # (side, side, bands)
    figures: tuple[Array, ...]

    @classmethod
    def of(cls, readings: Readings, bands: int) -> Self:
        rng = rng_for("witness")
        gains = np.linspace(0.4, 1, bands) * np.linspace(0.3, 1, _SIDE)[:, None, None]  # no two bands or rows alike
        picture = (rng.uniform(0, 255, (_SIDE, _SIDE, bands)) * gains).astype(np.uint8)
        return cls(picture, tuple(_figures(output) for _, output in readings(_image(picture))))

    def check(self, readings: Readings, path: Path) -> None:
        for then, (stage, output) in zip(self.figures, readings(_image(self.seed_picture)), strict=False):
            if not np.linalg.norm(_figures(output) - then) <= _TOLERANCE * np.linalg.norm(then):
                raise SorfError(
                    f"{path}: the {stage} no longer computes what it did when this file was made; "
                    "make the file again, or go back to the plugin, library or weights of that time"
                )


def _image(seed_picture: Array) -> Image:
    pixels = resized(seed_picture, _ENLARGED, enlarge=True)
    return replace(Image.of(pixels), bands=pixels.shape[2])


def _figures(output: Array) -> Array:
    """Sums of the centred values, under signs that follow no pattern. They move about as far as the values do."""
    values = output.ravel().astype(np.float64)
    places = np.arange(len(values), dtype=np.uint64)
    mixed = ((places * places * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(57)).astype(np.int64)
    centred = values - values.mean() if len(values) > _FIGURES else values
    return np.bincount(mixed // 2, centred * (mixed % 2 * 2 - 1), _FIGURES).astype(np.float32)
