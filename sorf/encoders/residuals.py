"""VLAD (Jégou et al. 2010) and Fisher vectors (Perronnin, Sánchez and Mensink 2010) in each cell of a layout.

With the residuals r = x − mean of a word's descriptors, and their weights g, a word's block is

    vlad    Σ g r
    fisher  Σ g r / σ  and  Σ g (r² / σ² − 1) / √2,  both over √prior

Then come the signed power, L2 normalisation of each word's block or each cell, the cell's weight, and L2 overall.
Residuals average to zero, so they say little about how common a word is; `counts` adds that.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, NamedTuple, Self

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

        sums = aligned_zeros((len(cell_weights), words.size, 2, means.shape[1]), np.float32)
        values = np.empty((len(features), len(cell_weights), *factors.shape), np.int8)
        recipe = _Recipe(means, variances, factors, cell_weights, self.root, self.normalize == "word")
        scales, counts = _encode(features.offsets, points, words.ids, words.weights, cells, recipe, sums, values)
        rows = ByteRows(values[..., :length].reshape(len(features), -1), scales)
        return self._with_counts(rows, counts) if self.counts else rows

    def _with_counts(self, rows: ByteRows, counts: Array) -> ByteRows:
        """Each is repeated, so that it is as small as the residuals, with which it shares a scale."""
        energies = self.counts / _REPEATS * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        steps = np.rint(np.sqrt(energies) / np.maximum(rows.scales[:, None], 1e-9)).clip(0, 127).astype(np.int8)
        return ByteRows(np.hstack([rows.values, steps.repeat(_REPEATS, axis=1)]), rows.scales)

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


class _Recipe(NamedTuple):
    means: Array
    variances: Array
    factors: Array
    cell_weights: Array
    root: bool
    by_word: bool


@compiled
def _encode(
    offsets: Array,
    points: Array,
    ids: Array,
    weights: Array | None,
    cells: Array,
    recipe: _Recipe,
    sums: Array,
    out: Array,
) -> tuple[Array, Array]:
    """Returns the value of one step in each image's bytes, and each image's counts of the words."""
    mass = np.zeros((len(sums), len(recipe.means)), np.float32)
    scales, counts = np.empty(len(out), np.float32), np.empty((len(out), mass.shape[1]), np.float32)
    for image in range(len(out)):
        add_moments(points, ids, weights, cells, offsets[image], offsets[image + 1], recipe.means, mass, sums)
        squares, peaks = _transform(sums, mass, recipe.variances, recipe.factors, recipe.root)
        gains = _gains(squares, recipe.cell_weights, recipe.by_word)
        scales[image] = _round(sums, gains, float((peaks * gains).max()), out[image])
        for word in range(mass.shape[1]):
            counts[image, word] = mass[:, word].sum()
        mass.fill(0)
    return scales, counts


@compiled
def _gains(squares: Array, cell_weights: Array, by_word: bool) -> Array:
    """The factor of each word's block in each cell, given the blocks' sums of squares."""
    gains, whole = np.zeros_like(squares), 1e-20
    for cell in range(len(squares)):
        in_cell = 1e-20
        for word, square in enumerate(squares[cell]):
            if square > 0:
                gains[cell, word] = 1 / np.sqrt(square + 1e-20) if by_word else 1
                in_cell += square * gains[cell, word] ** 2
        for word, square in enumerate(squares[cell]):
            gains[cell, word] *= cell_weights[cell] / np.sqrt(in_cell)
            whole += square * gains[cell, word] ** 2
    return np.divide(gains, np.float32(np.sqrt(whole)))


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
