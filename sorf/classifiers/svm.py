"""The support vector machine. Its defaults are those of WEKA's SMO, which Zhang 2013 uses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sorf.classifiers.base import Candidate, ClassifierStage, FoldByFold, TrainingRows
from sorf.classifiers.calibration import class_balance
from sorf.classifiers.kernel_model import KernelModel, weighted_sum
from sorf.classifiers.kernels import Kernel, KernelName, kernel_bytes
from sorf.classifiers.multiclass import OneVsOne, OneVsRest
from sorf.core.arrays import Array
from sorf.core.ending import Encoding
from sorf.core.stage import parameter
from sorf.core.traits import COUNTS

Penalty = Annotated[float, Field(gt=0, le=1e9)]


class Svm(ClassifierStage):
    """A support vector machine on the weighted sum of the channels' kernels."""

    name = "svm"
    remedy = "; use a linear or polynomial kernel with 'scaling: none'"

    kernel: KernelName = parameter("linear", "The kernel; intersection and chi2 are for histograms")
    exponent: float = parameter(2.0, "The polynomial kernel's exponent", gt=0, le=4)
    scaling: Literal["min_max", "none"] = parameter("min_max", "Scale each dimension to 0-1 on the training images")
    multiclass: Literal["one_vs_one", "one_vs_rest"] = parameter("one_vs_one", "How two-class machines are combined")
    c: tuple[Penalty, ...] = parameter(
        (1.0,), "The penalty C; of several, the best by cross-validation inside the training set", min_length=1
    )

    @model_validator(mode="after")
    def _check_chi2(self) -> Self:
        if self.kernel == "chi2" and self.scaling == "min_max":
            raise ValueError("kernel chi2 cannot take the negative values that min_max gives; set scaling: none")
        return self

    def candidates(self, training: TrainingRows, rng: np.random.Generator) -> Sequence[Candidate]:
        min_max = self.scaling == "min_max"
        kernels, grams = zip(
            *(Kernel.fit(self.kernel, self.exponent, min_max, rows) for rows in training.channels), strict=True
        )
        gains = (1.0,)
        if len(grams) > 1:  # so that a channel's weight is its share, whatever the size of its encodings
            shares = np.array(training.weights) / sum(training.weights)
            gains = tuple((shares / np.maximum([gram.diagonal().mean() for gram in grams], 1e-12)).tolist())
        gram = weighted_sum(grams, gains).astype(np.float64)
        return [_Machine(self, c, training, kernels, gains, gram) for c in sorted(self.c)]

    def fitting_bytes(self, images: int, encodings: Sequence[Encoding]) -> int:
        return kernel_bytes(images, encodings, held_kernels=len(encodings))

    def needs(self) -> set[str]:
        return {COUNTS} if self.scaling == "min_max" or self.kernel in ("intersection", "chi2") else set()


class _Machine(FoldByFold):
    def __init__(
        self,
        svm: Svm,
        c: float,
        training: TrainingRows,
        kernels: tuple[Kernel, ...],
        gains: tuple[float, ...],
        gram: Array,
    ) -> None:
        super().__init__(training, setting=f"C = {c:g}")
        self._svm, self._c, self._kernels, self._gains, self._gram = svm, c, kernels, gains, gram

    def scores(self, inside: Array, held: Array) -> Array:
        decision = self._solve(self._gram[np.ix_(inside, inside)], self.training.labels[inside])
        return decision.scores(self._gram[np.ix_(inside, held)].astype(np.float32))

    def fit(self, size: int) -> KernelModel:
        decision = self._solve(np.ascontiguousarray(self._gram[:size, :size]), self.training.labels[:size])
        return KernelModel(self._kernels, self._gains, decision).collapsed()

    def _solve(self, gram: Array, labels: Array) -> OneVsOne | OneVsRest:
        balances = self._svm.balances(self.training.labels)
        weights = len(labels) * class_balance(labels) if balances else None
        if self._svm.multiclass == "one_vs_rest" or labels.max() == 1:
            return OneVsRest.fit(gram, labels, self._c, weights)
        return replace(OneVsOne.fit(gram, labels, self._c, weights), soft=balances)
