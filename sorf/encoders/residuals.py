"""VLAD (Jégou et al. 2010) and Fisher vectors (Perronnin, Sánchez and Mensink 2010) in each cell of a layout.

With the residuals r = x − mean of a word's descriptors, and their weights g, a word's block is

    vlad    Σ g r
    fisher  Σ g r / σ  and  Σ g (r² / σ² − 1) / √2,  both over √prior

Then come the signed power, L2 normalisation of each word's block or each cell, the cell's weight, and L2 overall.
Residuals average to zero, so they say little about how common a word is; `counts` adds that.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, Self

import numpy as np

from sorf.codebooks.moments import RUN, add_moments
from sorf.core._vectors.lanes import convert, full, load, maximum, multiply_add, sqrt, store, total, where_less
from sorf.core.arrays import Array, aligned_zeros, padded
from sorf.core.checks import MisfitError, require_bytes
from sorf.core.compiled import compiled
from sorf.core.points import Mixture, Words
from sorf.core.rows import ByteRows
from sorf.core.stage import parameter
from sorf.core.traits import CENTRES
from sorf.encoders.base import Encoder
from sorf.encoders.layouts import Layout

_REPEATS = 16
_FEW_IMAGES = 100


class Residuals(Encoder):
    reads_descriptors = True
    orders: ClassVar[int]

    layout: Layout = parameter("whole", "The cells that are encoded", validate_default=True)
    root: bool = parameter(True, "Power normalisation: the signed square root of each value")
    normalize: Literal["word", "cell"] = parameter("word", "What is L2-normalised before the whole vector is")
    counts: float = parameter(
        0.0,
        "Append the roots of the words' shares with this energy (the residuals have 1), more under 100 images",
        ge=0,
        le=1,
        later=True,
    )

    @abstractmethod
    def factors(self, mixture: Mixture) -> Array:
        """(words, orders, length): what each sum of residuals, and of their squares less the variance, is scaled by."""

    def fit(self, batches: Iterable[Words], labels: Array) -> Self:
        """A word's residuals add up to zero over the images that it was fitted to. If those are few, that makes images
        that share the word seem unlike each other, so the counts must weigh more."""
        return self.model_copy(update={"counts": min(self.counts * max(_FEW_IMAGES / len(labels), 1), 1.0)})

    def encode(self, words: Words) -> ByteRows:
        mixture, features = words.mixture, words.features
        if mixture is None:
            raise MisfitError("the words must have a mixture")
        length = mixture.means.shape[1]
        require_bytes(features.descriptors, length)
        points, means, variances = (padded(a, 1, RUN) for a in (features.descriptors, mixture.means, mixture.variances))
        factors = padded(self.factors(mixture).reshape(-1, length), 1, RUN).reshape(words.size, self.orders, -1)
        cells, cell_weights = self.layout.locate(features), self.layout.cell_weights()

        mass = np.zeros((len(cell_weights), words.size), np.float32)
        sums = aligned_zeros((*mass.shape, 2, means.shape[1]), np.float32)
        values = np.empty((len(features), len(cell_weights), *factors.shape), np.int8)
        scales = np.empty(len(features), np.float32)
        counts = np.empty((len(features), words.size), np.float32)
        for image, span in enumerate(features.spans()):
            add_moments(points, words.ids, words.weights, cells, span.start, span.stop, means, mass, sums)
            squares, peaks = _transform(sums, mass, variances, factors, self.root)
            scales[image] = _round(sums, *self._normalized(squares, peaks, cell_weights), values[image])
            counts[image] = mass.sum(axis=0)
            mass.fill(0)
        rows = ByteRows(values[..., :length].reshape(len(features), -1), scales)
        return self._with_counts(rows, counts) if self.counts else rows

    def _with_counts(self, rows: ByteRows, counts: Array) -> ByteRows:
        """Each is repeated, so that it is as small as the residuals, with which it shares a scale."""
        energies = self.counts / _REPEATS * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        steps = np.rint(np.sqrt(energies) / np.maximum(rows.scales[:, None], 1e-9)).clip(0, 127).astype(np.int8)
        return ByteRows(np.hstack([rows.values, steps.repeat(_REPEATS, axis=1)]), rows.scales)

    def _normalized(self, squares: Array, peaks: Array, cell_weights: Array) -> tuple[Array, float]:
        """The factor of each word's block in each cell, and the largest value that results."""
        tiny = np.float32(1e-20)
        gains = (squares > 0) / np.sqrt(squares + tiny) if self.normalize == "word" else np.sign(squares)
        gains *= (cell_weights / np.sqrt((squares * gains * gains).sum(axis=1) + tiny))[:, None]
        gains /= np.sqrt((squares * gains * gains).sum() + tiny)
        return gains, float((peaks * gains).max())

    def width(self, words: int, length: int) -> int:
        return len(self.layout.cell_weights()) * words * self.orders * length + _REPEATS * words * bool(self.counts)

    def needs(self) -> set[str]:
        return {CENTRES}

    def gives(self) -> set[str]:
        return set()


class Vlad(Residuals):
    """The sum of each word's residuals."""

    name = "vlad"
    orders = 1

    def factors(self, mixture: Mixture) -> Array:
        return np.ones_like(mixture.means)[:, None]


class Fisher(Residuals):
    """First- and second-order residuals of each word. With `gmm` this is the Fisher vector; `kmeans` is faster."""

    name = "fisher"
    orders = 2

    def factors(self, mixture: Mixture) -> Array:
        first, second = 1 / np.sqrt(mixture.variances), 0.5**0.5 / mixture.variances
        return np.stack([first, second], axis=1) / np.sqrt(mixture.priors)[:, None, None]


@compiled
def _transform(sums: Array, mass: Array, variances: Array, factors: Array, root: bool) -> tuple[Array, Array]:
    """Turn the sums into the blocks' values, in place. Returns each block's sum of squares and largest magnitude."""
    size, orders, length = factors.shape
    squares, peaks, lanes = np.zeros_like(mass), np.zeros_like(mass), np.empty(RUN, np.float32)
    for cell in range(len(mass)):
        for word in range(size):
            if mass[cell, word] == 0:
                continue
            square = peak = full(0.0, RUN)
            for order in range(orders):
                for run in range(0, length, RUN):
                    at = ((cell * size + word) * 2 + order) * length + run
                    expected = load(variances, word * length + run, RUN) * (order * mass[cell, word])
                    value = (load(sums, at, RUN) - expected) * load(
                        factors, (word * orders + order) * length + run, RUN
                    )
                    magnitude = maximum(value, 0.0 - value)
                    if root:
                        magnitude = sqrt(magnitude)
                        value = where_less(value, 0.0, 0.0 - magnitude, magnitude)
                    square, peak = multiply_add(value, value, square), maximum(peak, magnitude)
                    store(sums, at, value)
            store(lanes, 0, peak)
            squares[cell, word], peaks[cell, word] = total(square), lanes.max()
    return squares, peaks


@compiled
def _round(sums: Array, gains: Array, peak: float, out: Array) -> float:
    """Write the blocks as bytes, and clear the sums for the next image. Returns the value of one step."""
    cells, size, orders, length = out.shape
    for block in range(cells * size):
        gain = gains[block // size, block % size] * 127 / max(peak, 1e-20)
        for run in range(0, 2 * length, RUN):
            if run < orders * length:
                value = load(sums, block * 2 * length + run, RUN) * gain
                away = value + where_less(value, 0.0, full(-0.5, RUN), full(0.5, RUN))
                store(out, block * orders * length + run, convert(away, np.int8))
            store(sums, block * 2 * length + run, full(0.0, RUN))
    return peak / 127
