"""A linear classifier for more images than a kernel suits, in time and memory that grow no faster than they do.

It is multinomial logistic regression, by stochastic gradient descent on centred encodings. The images are encoded
once, in shuffled blocks that wait on disk. Inside a block each image takes its own step, which reaches the others
through the block's kernel, so the weights are read and written only once a block. The steps fade to nothing, and
that takes the place of a penalty. The models that leave out a fold are fitted in the same passes, as further columns.
"""

import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import numpy as np

from sorf.classifiers.base import Candidate, StreamedRows
from sorf.classifiers.kernel_model import KernelModel
from sorf.classifiers.kernels import Kernel, centred
from sorf.core.arrays import Array, Float32s, Int64s
from sorf.core.compiled import compiled
from sorf.core.parallel import thread_map
from sorf.core.progress import progress
from sorf.core.rows import ByteRows

BLOCK = 256  # images
KEPT_BYTES = 2**28  # of blocks, in memory; with more, all go to the disk

_PASSES = 3
_STEP, _LONGEST_STEP = 200, 20  # the first is divided by the root of the number of images of a class
_INTERCEPT = 0.02  # its share of the kernel
_TILE = 2048  # columns, whose floats stay in the processor's cache


class _Block(NamedTuple):
    images: Int64s
    channels: list[ByteRows]  # scaled by the roots of their gains
    gram: Float32s  # centred
    means: Array  # of its rows before that


class StreamedRegression(Candidate):
    def __init__(
        self, training: StreamedRows, shares: Array, gains: Array, penalty: float, rng: np.random.Generator
    ) -> None:
        """`penalty` is the ridge's on the sample. A high one shows that long steps would learn noise."""
        super().__init__(training, shares.tolist(), "logistic regression, for so many images")
        self._stream, self._rng = training, rng
        self._longest_step = min(_LONGEST_STEP, 2 / penalty)
        self._used = np.flatnonzero(shares).tolist()
        self._roots = np.sqrt(shares * gains)[self._used].astype(np.float32)
        self._widths = [training.sample.channels[at].width for at in self._used]
        self._classes = int(training.labels.max()) + 1
        self._fitted: dict[int, Array] = {}

    def held_out(self, size: int, folds: Int64s) -> Array:
        """Of the first fold alone, which is plenty to calibrate by, unless every image is to be judged."""
        count = folds.max() + 1 if self._stream.judges_all else 1
        weights, scores = self._solve(folds[:, None] != [*range(count), folds.max() + 1])
        self._fitted[size] = weights[:, -self._classes :]
        is_held = (folds >= 0) & (folds < count)
        return np.where(is_held[:, None], scores[np.arange(size), folds * is_held], np.nan)

    def fit(self, size: int) -> KernelModel:
        weights = self._fitted[size] if size in self._fitted else self._solve(np.ones((size, 1), bool))[0]
        *parts, (intercepts,) = np.split(weights, np.cumsum(self._widths))
        supports = []
        for at, part, root in zip(self._used, parts, self._roots.clip(min=1e-20), strict=True):
            supports.append(type(self._stream.sample.channels[at]).from_dense(np.ascontiguousarray(part.T / root)))
        return KernelModel.linear(supports, np.square(self._roots).tolist(), intercepts)

    def _solve(self, trained: Array) -> tuple[Array, Array]:
        """Given which images each model is trained on, (images, models): the weights, with the intercepts as their last
        row, (width + 1, models × classes); and the scores, (images, models, classes)."""
        size, models = trained.shape
        weights = np.zeros((sum(self._widths) + 1, models * self._classes), np.float32)
        scores = np.zeros((size, weights.shape[1]), np.float32)
        first_step = min(_STEP * (self._classes / size) ** 0.5, self._longest_step)
        with _spool(self._stream.scratch) as spool:
            starts = self._encode(size, spool)
            visits = np.concatenate([self._rng.permutation(starts) for _ in range(_PASSES)])
            lengths = np.linspace(first_step, 0, len(visits), endpoint=False, dtype=np.float32)
            with progress("fitting", len(visits) * self._stream.shows_progress, "blocks") as bar:
                for block, length in zip(_read(spool, visits), lengths, strict=True):
                    self._improve(block, length * trained[block.images], weights)
                    bar.update()
            for block in _read(spool, starts if models > 1 else []):
                scores[block.images] = _scores(block, weights, self._stream.jobs)
        return weights, scores.reshape(size, models, -1)

    def _improve(self, block: _Block, lengths: Array, weights: Array) -> None:
        """`lengths` is of each image's step in each model. The centring moves into the steps and the intercepts."""
        scores = _scores(block, weights, self._stream.jobs).reshape(*lengths.shape, -1)
        steps = _steps(block.gram, scores, self._stream.labels[block.images], lengths).reshape(len(lengths), -1)
        about_their_mean = steps - steps.mean(axis=0)
        _add_rows(block, about_their_mean, weights, self._stream.jobs)
        weights[-1] += _INTERCEPT * steps.sum(axis=0) - block.means @ about_their_mean

    def _encode(self, size: int, spool: IO[bytes]) -> list[int]:
        """Returns where each block starts."""
        starts, parts = [], np.array_split(self._rng.permutation(size), -(-size // BLOCK))
        with progress("encoding", size * self._stream.shows_progress, "images") as bar:
            for block in thread_map(self._block, parts, self._stream.jobs):
                starts.append(spool.tell())
                pickle.dump(block, spool, pickle.HIGHEST_PROTOCOL)
                bar.update(len(block.images))
        return starts

    def _block(self, images: Int64s) -> _Block:
        images, channels = np.sort(images), []
        gram = np.zeros((len(images), len(images)), np.float32)
        for at, root in zip(self._used, self._roots, strict=True):
            rows = self._stream.encode(at, images)
            rows = rows if isinstance(rows, ByteRows) else ByteRows.from_dense(rows.dense())
            channels.append(ByteRows(rows.values, rows.scales * root))
            gram += Kernel.fit("linear", 1, False, channels[-1])[1]
        means = gram.mean(axis=1, dtype=float)
        return _Block(images, channels, centred(gram, means), means)


def _spool(folder: Path | None) -> IO[bytes]:
    """A file without a name, which nothing else can read or change, and which goes however the run ends."""
    return SpooledTemporaryFile(KEPT_BYTES, dir=str(folder) if folder else None)


def _read(spool: IO[bytes], starts: Sequence[int] | Array) -> Iterator[_Block]:
    for start in starts:
        spool.seek(start)
        yield pickle.load(spool)


def _tiles(block: _Block, weights: Array) -> list[tuple[Array, Array, Array]]:
    """Some columns of a channel, its scales, and those columns' weights."""
    parts = np.split(weights, np.cumsum([rows.width for rows in block.channels]))
    return [
        (rows.values[:, at : at + _TILE], rows.scales[:, None], own[at : at + _TILE])
        for rows, own in zip(block.channels, parts, strict=False)
        for at in range(0, rows.width, _TILE)
    ]


def _scores(block: _Block, weights: Array, jobs: int) -> Array:
    def of_tile(tile: tuple[Array, Array, Array]) -> Array:
        values, scales, own = tile
        return np.asarray(values.astype(np.float32) @ own * scales)

    return np.asarray(sum(thread_map(of_tile, _tiles(block, weights), jobs)) + weights[-1])


def _add_rows(block: _Block, steps: Array, weights: Array, jobs: int) -> None:
    def add_tile(tile: tuple[Array, Array, Array]) -> None:
        values, scales, own = tile
        own += values.astype(np.float32).T @ (steps * scales)

    list(thread_map(add_tile, _tiles(block, weights), jobs))


@compiled
def _steps(gram: Array, scores: Array, labels: Array, lengths: Array) -> Array:
    """(images, models, classes), like the scores. An image with a longer encoding than most takes a shorter step."""
    steps = np.empty_like(scores)
    flat_steps, flat_scores = steps.reshape(len(gram), -1), scores.reshape(len(gram), -1)
    for row in range(len(gram)):
        for model in range(scores.shape[1]):
            errors = np.exp(scores[row, model] - scores[row, model].max())
            errors /= errors.sum()
            errors[labels[row]] -= 1
            steps[row, model] = errors * (-lengths[row, model] / max(gram[row, row], 1))
        for later in range(row + 1, len(gram)):
            likeness = gram[row, later] + np.float32(_INTERCEPT)
            for column in range(flat_steps.shape[1]):
                flat_scores[later, column] += likeness * flat_steps[row, column]
    return steps
