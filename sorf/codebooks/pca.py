"""Principal components of the descriptors, whitened, with the position appended.

The result is again bytes (128 + 24 per standard deviation), so the same exact k-means and word search follow.
"""

from dataclasses import dataclass, replace

import numpy as np

from sorf.core._vectors.byte_products import products
from sorf.core._vectors.lanes import convert, load, maximum, minimum, store, transpose16
from sorf.core.arrays import Array, padded
from sorf.core.checks import conform, require_bytes
from sorf.core.compiled import compiled
from sorf.core.points import Features
from sorf.core.rows import ByteRows
from sorf.core.stage import Stage, parameter
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.core.traits import DESCRIPTORS

_UNIT = 24.0
_SAMPLE = 50_000
_BLOCK = 1024  # descriptors whose products fit in the processor's cache


@dataclass(frozen=True)
class Components(Stored):
    axes: ByteRows
    offsets: Array
    coordinates: float

    def __post_init__(self) -> None:
        conform(self, "offsets", np.float32, len(self.axes))

    def project(self, features: Features) -> Features:
        require_bytes(features.descriptors, self.axes.width)
        count, length = len(features.xy), len(self.axes) + 2 * bool(self.coordinates)
        axes = padded(np.pad(self.axes.values, ((0, length - len(self.axes)), (0, 0))), 16, 1)
        scales, offsets = (np.resize(values, len(axes)) for values in (self.axes.scales, self.offsets))
        room = np.empty((count + 16, len(axes)), np.uint8)
        for start in range(0, count, _BLOCK):
            sums = products(features.descriptors[start : start + _BLOCK], axes)
            _to_bytes(padded(sums, 1, 16), scales, offsets, room[start:])
        projected = np.ascontiguousarray(room[:count, :length])
        if self.coordinates:
            # A position that is uniform over a side has the deviation 1 / √12.
            gain = _UNIT * self.coordinates * 12**0.5
            _append_positions(features.offsets, features.frames, features.xy, gain, projected)
        return replace(features, descriptors=projected)


class Pca(Stage):
    """Principal components of the training descriptors."""

    kind = "projection"
    name = "pca"

    size: int = parameter(62, "The number of components, or all of them if there are fewer", ge=1, le=1024)
    whiten: float = parameter(1.0, "0 keeps the components' variances, and 1 makes them equal", ge=0, le=1)
    coordinates: float = parameter(0.0, "Append x and y with this deviation; the first component has 1", ge=0, le=3)
    keep: int = parameter(
        0, "The last so many values, such as a place, are appended as they are", ge=0, le=16, later=True
    )

    def fit(self, training: TrainingFeatures, rng: np.random.Generator) -> Components:
        sample = training.sample(_SAMPLE, rng).astype(np.float64)
        mean = sample.mean(axis=0)
        sample -= mean
        sample[:, sample.shape[1] - self.keep :] = 0
        variances, vectors = np.linalg.eigh(sample.T @ sample / len(sample))
        axes, variances = vectors.T[::-1][: self.size], variances[::-1][: self.size]
        axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]  # LAPACK's sign varies
        deviations = np.sqrt(np.maximum(variances, 1))  # below one grey level there is only rounding
        gains = _UNIT / (deviations**self.whiten * deviations[0] ** (1 - self.whiten))
        rounded = ByteRows.from_dense(np.vstack([axes * gains[:, None], np.eye(len(mean))[len(mean) - self.keep :]]))
        return Components(rounded, (128 - rounded.dense() @ mean).astype(np.float32), self.coordinates)

    def needs(self) -> set[str]:
        return {DESCRIPTORS}


@compiled
def _to_bytes(sums: Array, scales: Array, offsets: Array, out: Array) -> None:
    """Scale and round `sums`, (components, points), into the rows of `out`. Both sides are multiples of 16."""
    (components, points), block = sums.shape, np.empty((16, 16), np.uint8)
    for point in range(0, points, 16):
        for first in range(0, components, 16):
            for component in range(first, first + 16):
                value = convert(load(sums, component * points + point, 16), np.float32) * scales[component]
                value = minimum(maximum(value + offsets[component] + 0.5, 0.0), 255.0)
                store(block, (component - first) * 16, convert(value, np.uint8))
            transpose16(block, 0, 16, out, point * components + first, components)


@compiled
def _append_positions(offsets: Array, frames: Array, xy: Array, gain: float, out: Array) -> None:
    for image in range(len(frames)):
        for axis in range(2):
            origin, side = frames[image, axis], frames[image, axis + 2]
            for point in range(offsets[image], offsets[image + 1]):
                value = 128.5 + gain * ((xy[point, axis] - origin) / side - 0.5)
                out[point, out.shape[1] - 2 + axis] = np.int32(min(max(value, 0.0), 255.0))
