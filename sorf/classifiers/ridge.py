"""Kernel ridge regression onto the classes, which chooses its channels' weights and its penalty for itself."""

from collections.abc import Iterable, Sequence

import numpy as np

from sorf.classifiers.base import Candidate, ClassifierStage, StreamedRows, TrainingRows
from sorf.classifiers.kernel_model import KernelModel
from sorf.classifiers.kernels import Kernel, centred, kernel_bytes
from sorf.classifiers.leave_out import LeftOut, best_mixture
from sorf.classifiers.multiclass import OneVsRest
from sorf.classifiers.streamed import BLOCK, KEPT_BYTES, StreamedRegression
from sorf.core.arrays import Array, Int64s
from sorf.core.ending import Encoding
from sorf.core.folds import groups_per_class
from sorf.core.rows import Rows
from sorf.core.stage import parameter

_MOST_TO_CHOOSE_ON, _MOST_FOR_A_KERNEL = 1200, 4000  # images; more than that are streamed
_LEAST_SHARE = 0.25  # of an even one; a channel with less is not worth computing


class Ridge(ClassifierStage):
    """Ridge regression on a mixture of the channels' linear kernels, chosen by leaving out each training image.

    With more images than a kernel suits, a sample chooses the mixture, and logistic regression is streamed.
    """

    name = "ridge"

    balanced: bool = parameter(True, ClassifierStage.meaning_of("balanced"))
    adaptive: bool = parameter(True, "Choose the channels' weights; otherwise they stay as they are given")

    def sample_to_stream_by(self, labels: Int64s, rng: np.random.Generator) -> Int64s | None:
        return _evenly_drawn(labels, rng) if len(labels) > _MOST_FOR_A_KERNEL else None

    def candidates(self, training: TrainingRows, rng: np.random.Generator) -> Sequence[Candidate]:
        sample = _sample(training, rng)
        fitted = [_centred(rows) for rows in sample.channels]
        grams, given = np.array([gram for *_, gram in fitted]), np.divide(training.weights, sum(training.weights))
        counted = groups_per_class(sample.labels, sample.groups)[sample.labels] > 1
        varying = np.array([gain > 0 for _, gain, _, _ in fitted])
        given *= varying if varying.any() else 1
        if self.adaptive:
            shares, penalty = best_mixture(grams, given.tolist(), sample.labels, sample.groups, counted)
            shares[shares < _LEAST_SHARE / len(shares)] = 0
        else:
            mixed = np.tensordot(given.astype(np.float32), grams, 1)[None]
            shares, penalty = given, best_mixture(mixed, [1], sample.labels, sample.groups, counted)[1]
        if isinstance(training, StreamedRows):
            shares = _largest(shares) if self.adaptive else shares
            gains = np.array([gain for _, gain, _, _ in fitted])
            return [StreamedRegression(training, shares / shares.sum(), gains, penalty, rng)]
        used = np.flatnonzero(shares).tolist()
        whole = (fitted[at] if sample is training else _centred(training.channels[at]) for at in used)
        return [_Regression(training, shares / shares.sum(), penalty, whole)]

    def fitting_bytes(self, images: int, encodings: Sequence[Encoding]) -> int:
        if images <= _MOST_FOR_A_KERNEL:
            return kernel_bytes(images, encodings, held_kernels=2)
        a_block = BLOCK * sum(encoding.width * (1 if encoding.dense else 9) for encoding in encodings)
        return kernel_bytes(_MOST_TO_CHOOSE_ON, encodings, held_kernels=2) + KEPT_BYTES + 4 * a_block


_Centred = tuple[Kernel, float, Array, Array]  # and the gain, the rows' means, and the centred kernel


def _centred(rows: Rows) -> _Centred:
    """The kernel of the encodings less their mean, scaled to a mean diagonal of 1."""
    kernel, gram = Kernel.fit("linear", 1, False, rows)
    means, length = gram.mean(axis=1, dtype=float), float(gram.diagonal().mean())
    spread = length - means.mean()
    gain = 1 / spread if spread > 1e-4 * length else 0  # below that, all that differs is rounding
    gram = centred(gram, means)
    gram *= np.float32(gain)
    return kernel, gain, gain * means, gram


def _largest(shares: Array) -> Array:
    """The two largest, and any more that it takes to hold half of the weight. With many images, each costs minutes."""
    ranked = np.sort(shares)[::-1]
    count = max(np.searchsorted(ranked.cumsum(), shares.sum() / 2) + 1, 2)
    return np.where(shares >= ranked[:count][-1], shares, 0)


def _sample(training: TrainingRows, rng: np.random.Generator) -> TrainingRows:
    if isinstance(training, StreamedRows):
        return training.sample
    some = _evenly_drawn(training.labels, rng)
    return training if len(some) == len(training.labels) else training.take(some)


def _evenly_drawn(labels: Int64s, rng: np.random.Generator) -> Int64s:
    """Up to about `_MOST_TO_CHOOSE_ON` rows, at least 2 of a class: the rare classes whole, and the others thinned."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    most = np.sort(ranks)[_MOST_TO_CHOOSE_ON] if len(order) > _MOST_TO_CHOOSE_ON else len(order)
    return np.sort(order[ranks < max(most, 2)])


class _Regression(Candidate):
    def __init__(self, training: TrainingRows, shares: Array, penalty: float, channels: Iterable[_Centred]) -> None:
        super().__init__(training, shares.tolist(), f"the penalty {penalty:.2g}")
        self._penalty, self._kernels, self._gains = penalty, [], []
        self._gram, self._means = np.zeros((len(training.labels),) * 2, np.float32), np.zeros(len(training.labels))
        for share, (kernel, gain, means, gram) in zip(shares[shares > 0].tolist(), channels, strict=True):
            self._kernels.append(kernel)
            self._gains.append(share * gain)
            self._gram += np.float32(share) * gram
            self._means += share * means
        self._solved: dict[int, tuple[Array, Array]] = {}

    def held_out(self, size: int, folds: Int64s) -> Array:
        """Each group is left out by itself, whatever its fold."""
        return np.where(folds[:, None] >= 0, self._solve(size)[1][: len(folds)], np.nan)

    def foreseen(self, held_out: Array) -> Array:
        """A left-out image's class is one example short, which in a class of two costs many points.

        Among equally similar examples, the odds s / (1 − s) of the class's score grow in proportion to their number.
        No score gains more than the mean one would, so that luck is not magnified.
        """
        labels = self.training.labels[: len(held_out)]
        examples = groups_per_class(self.training.labels, self.training.groups)[labels]
        ratios, own = examples / np.maximum(examples - 1, 1), held_out[np.arange(len(labels)), labels]

        def gain(scores: Array) -> Array:
            return np.asarray(scores * ratios / (1 + (ratios - 1) * scores) - scores)

        scores = held_out.copy()
        scores[np.arange(len(labels)), labels] += np.minimum(gain(own.clip(0, 1)), gain(np.nanmean(own).clip(0, 1)))
        return scores

    def fit(self, size: int) -> KernelModel:
        """The centring moves into the coefficients and the intercepts."""
        coefficients = np.zeros((len(self._gram), self.training.labels.max() + 1))
        coefficients[:size] = self._solve(size)[0]
        totals = coefficients.sum(axis=0)
        coefficients -= totals / len(coefficients)
        decision = OneVsRest(coefficients.T.astype(np.float32), totals - self._means @ coefficients)
        return KernelModel(tuple(self._kernels), tuple(self._gains), decision).collapsed()

    def _solve(self, size: int) -> tuple[Array, Array]:
        if size not in self._solved:
            labels, groups = self.training.labels[:size], self.training.groups[:size]
            left_out = LeftOut(self._gram[:size, :size].astype(float), self._penalty, labels, groups)
            self._solved[size] = left_out.coefficients, left_out.scores
        return self._solved[size]
