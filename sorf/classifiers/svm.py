"""The support vector machine. Its defaults are those of WEKA's SMO, which Zhang 2013 uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sorf.classifiers.base import Classifier, TrainingRows, softmax
from sorf.classifiers.kernels import Kernel, KernelName
from sorf.classifiers.multiclass import OneVsOne, OneVsRest
from sorf.core.arrays import Array
from sorf.core.folds import assign_folds, groups_per_class
from sorf.core.metrics import mean_class_accuracy
from sorf.core.rows import ByteRows, Rows
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.traits import COUNTS

Penalty = Annotated[float, Field(gt=0, le=1e9)]
Choice = tuple[int, float]  # how many rows are trained on, and C

_COLUMNS_AT_ONCE = 4096


@dataclass(frozen=True)
class SvmModel(Stored):
    kernels: tuple[Kernel, ...]
    gains: tuple[float, ...]  # what each channel's kernel is multiplied by in the sum
    decision: OneVsOne | OneVsRest
    c: float
    sharpness: float  # the factor that makes the scores' softmax a probability

    def scores(self, channels: Sequence[Rows]) -> Array:
        grams = [kernel.against(rows) for kernel, rows in zip(self.kernels, channels, strict=True)]
        return self.decision.scores(_weighted_sum(grams, self.gains)) * self.sharpness


class Svm(Classifier):
    """A support vector machine on the weighted sum of the channels' kernels."""

    name = "svm"

    kernel: KernelName = parameter("linear", "The kernel; intersection and chi2 are for histograms")
    exponent: float = parameter(2.0, "The polynomial kernel's exponent", gt=0, le=4)
    scaling: Literal["min_max", "none"] = parameter("min_max", "Scale each dimension to 0-1 on the training images")
    multiclass: Literal["one_vs_one", "one_vs_rest"] = parameter("one_vs_one", "How two-class machines are combined")
    c: tuple[Penalty, ...] = parameter(
        (1.0,), "The penalty C; of several, the best by cross-validation inside the training set", min_length=1
    )
    folds: int = parameter(3, "Folds of that cross-validation, which also calibrates a saved model", ge=2, le=20)

    @model_validator(mode="after")
    def _check_chi2(self) -> Self:
        if self.kernel == "chi2" and self.scaling == "min_max":
            raise ValueError("kernel chi2 cannot take the negative values that min_max gives; set scaling: none")
        return self

    def fit(self, training: TrainingRows, calibrate: bool, rng: np.random.Generator) -> SvmModel:
        min_max = self.scaling == "min_max"
        kernels, grams = zip(
            *(Kernel.fit(self.kernel, self.exponent, min_max, rows) for rows in training.channels), strict=True
        )
        gains = (1.0,)
        if len(grams) > 1:  # so that a channel's weight is its share, whatever the size of its encodings
            shares = np.array(training.weights) / sum(training.weights)
            gains = tuple((shares / np.maximum([gram.diagonal().mean() for gram in grams], 1e-12)).tolist())
        gram = _weighted_sum(grams, gains).astype(np.float64)
        choices = [*product(training.sizes, sorted(self.c))]
        (size, c), sharpness = choices[0], 1.0
        if calibrate or len(choices) > 1:
            (size, c), sharpness = self._tune(gram, training, choices, rng)
        decision = self._solve(np.ascontiguousarray(gram[:size, :size]), training.labels[:size], c)
        return _collapsed(SvmModel(kernels, gains, decision, c, sharpness))

    def _solve(self, gram: Array, labels: Array, c: float) -> OneVsOne | OneVsRest:
        voting = self.multiclass == "one_vs_one" and labels.max() > 1
        return (OneVsOne if voting else OneVsRest).fit(gram, labels, c)

    def _tune(
        self, gram: Array, training: TrainingRows, choices: list[Choice], rng: np.random.Generator
    ) -> tuple[Choice, float]:
        """The first best choice, and its sharpness, from the scores of held-out training images."""
        labels, classes = training.labels, training.labels.max() + 1
        folds = assign_folds(labels, training.groups, self.folds, rng)
        lonely = groups_per_class(labels, training.groups)[labels] < 2
        folds[np.isin(training.groups, training.groups[lonely])] = -1  # a class's only group is always trained on
        scores = np.full((len(training.sizes), len(self.c), len(labels), classes), np.nan)
        for fold, (index, size) in product(range(self.folds), enumerate(training.sizes)):
            held, inside = np.flatnonzero(folds[: min(training.sizes)] == fold), np.flatnonzero(folds[:size] != fold)
            if len(held) and len(np.unique(labels[inside])) == classes:
                within, across = gram[np.ix_(inside, inside)], gram[np.ix_(inside, held)].astype(np.float32)
                for rank, c in enumerate(sorted(self.c)):
                    scores[index, rank, held] = self._solve(within, labels[inside], c).scores(across)
        scores = scores.reshape(len(choices), len(labels), classes)
        scored = ~np.isnan(scores[0, :, 0])
        if not scored.any():
            return choices[len(self.c) // 2], 1.0
        best = np.argmax([mean_class_accuracy(labels[scored], each[scored].argmax(axis=1)) for each in scores])
        return choices[best], _fit_sharpness(scores[best, scored], labels[scored])

    def needs(self) -> set[str]:
        return {COUNTS} if self.scaling == "min_max" or self.kernel in ("intersection", "chi2") else set()


def _weighted_sum(grams: Sequence[Array], gains: Sequence[float]) -> Array:
    if len(grams) == 1:
        return grams[0]
    return np.asarray(sum(np.float32(gain) * gram for gram, gain in zip(grams, gains, strict=True)))


def _fit_sharpness(scores: Array, labels: Array) -> float:
    """Temperature scaling. As in Platt's method the targets stop short of 1, so few images never give certainty."""
    from scipy.optimize import minimize_scalar

    doubt = 1 / (len(labels) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(labels)), labels] = 1 - doubt

    def loss(logarithm: float) -> float:
        return float(-(targets * np.log(softmax(scores * np.exp(logarithm)) + 1e-300)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 7), method="bounded").x))


def _collapsed(model: SvmModel) -> SvmModel:
    """A linear one-vs-rest model of dense encodings needs one weight vector a class, and not its training images."""
    decision, supports = model.decision, [kernel.support for kernel in model.kernels]
    dense = [rows for rows in supports if isinstance(rows, ByteRows)]
    if not isinstance(decision, OneVsRest) or model.kernels[0].name != "linear" or len(dense) < len(supports):
        return model
    kernels, size = [], decision.coefficients.shape[1]
    for kernel, rows in zip(model.kernels, dense, strict=True):
        coefficients, starts = (
            decision.coefficients * rows.scales[:size],
            range(0, rows.values.shape[1], _COLUMNS_AT_ONCE),
        )
        parts = [coefficients @ rows.values[:size, at : at + _COLUMNS_AT_ONCE].astype(np.float32) for at in starts]
        kernels.append(replace(kernel, support=ByteRows.from_dense(np.hstack(parts))))
    identity = np.eye(len(decision.intercepts), dtype=np.float32)
    return replace(model, kernels=tuple(kernels), decision=OneVsRest(identity, decision.intercepts))
