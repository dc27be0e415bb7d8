"""The support vector machine. Its defaults are those of WEKA's SMO, which Zhang 2013 uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sorf.classifiers.base import Candidate, ClassifierStage, TrainingRows
from sorf.classifiers.calibration import Calibrated
from sorf.classifiers.kernels import Kernel, KernelName, kernel_bytes
from sorf.classifiers.multiclass import OneVsOne, OneVsRest
from sorf.core.arrays import Array
from sorf.core.ending import Encoding
from sorf.core.rows import ByteRows, Rows
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.traits import COUNTS

Penalty = Annotated[float, Field(gt=0, le=1e9)]

_COLUMNS_AT_ONCE = 4096


@dataclass(frozen=True)
class SvmModel(Stored):
    kernels: tuple[Kernel, ...]
    gains: tuple[float, ...]  # what each channel's kernel is multiplied by in the sum
    decision: OneVsOne | OneVsRest
    c: float

    @classmethod
    def from_file(cls, fields: dict[str, Any]) -> object:
        sharpness = fields.pop("sharpness", None)  # format 1 had its calibration here
        return cls(**fields) if sharpness is None else Calibrated(cls(**fields), sharpness)

    def scores(self, channels: Sequence[Rows]) -> Array:
        grams = [kernel.against(rows) for kernel, rows in zip(self.kernels, channels, strict=True)]
        return self.decision.scores(_weighted_sum(grams, self.gains))


@dataclass(frozen=True)
class _Machine:
    kernels: tuple[Kernel, ...]
    gains: tuple[float, ...]
    gram: Array
    labels: Array
    voting: bool
    c: float

    def held_out(self, inside: Array, held: Array) -> Array:
        decision = self._solve(self.gram[np.ix_(inside, inside)], self.labels[inside])
        return decision.scores(self.gram[np.ix_(inside, held)].astype(np.float32))

    def fit(self, size: int) -> SvmModel:
        decision = self._solve(np.ascontiguousarray(self.gram[:size, :size]), self.labels[:size])
        return _collapsed(SvmModel(self.kernels, self.gains, decision, self.c))

    def _solve(self, gram: Array, labels: Array) -> OneVsOne | OneVsRest:
        return (OneVsOne if self.voting else OneVsRest).fit(gram, labels, self.c)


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
        gram = _weighted_sum(grams, gains).astype(np.float64)
        voting = self.multiclass == "one_vs_one" and training.labels.max() > 1
        return [_Machine(kernels, gains, gram, training.labels, voting, c) for c in sorted(self.c)]

    def fitting_bytes(self, images: int, encodings: Sequence[Encoding]) -> int:
        return kernel_bytes(images, encodings)

    def needs(self) -> set[str]:
        return {COUNTS} if self.scaling == "min_max" or self.kernel in ("intersection", "chi2") else set()


def _weighted_sum(grams: Sequence[Array], gains: Sequence[float]) -> Array:
    if len(grams) == 1:
        return grams[0]
    return np.asarray(sum(np.float32(gain) * gram for gram, gain in zip(grams, gains, strict=True)))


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
