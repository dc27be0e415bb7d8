"""Ridge regression's scores for each group when it is left out, in closed form; and the mixture that they favour.

With A = (K + 1 + λI)⁻¹ and one-hot targets T, the coefficients are a = A T. Fitted without a group G, its residuals
would be (A_GG)⁻¹ a_G. So one inversion judges a mixture of kernels, and its gradient costs about as much again.
"""

from collections.abc import Sequence

import numpy as np

from sorf.classifiers.calibration import class_balance, softmax
from sorf.classifiers.kernels import mirror_lower
from sorf.core.arrays import Array
from sorf.core.folds import large_groups

_USUAL_PENALTY = 0.01  # of the mean diagonal
_PRIOR = 0.3  # how many images' worth of evidence holds each logarithm near its start
_STEPS = 25


class LeftOut:
    def __init__(self, gram: Array, penalty: float, labels: Array, groups: Array) -> None:
        """`gram` is centred, and is overwritten."""
        from scipy.linalg import lapack  # slow to import

        gram += 1  # for the intercept
        gram.flat[:: len(gram) + 1] += penalty
        factor = lapack.dpotrf(gram.T, lower=False, overwrite_a=True)[0]
        self.inverse = lapack.dpotri(factor, lower=False, overwrite_c=True)[0].T
        mirror_lower(self.inverse)
        self.targets = np.eye(labels.max() + 1)[labels]
        self.coefficients = self.inverse @ self.targets
        self._groups = large_groups(groups)
        self.residuals = self.by_group(self.coefficients)

    @property
    def scores(self) -> Array:
        return np.asarray(self.targets - self.residuals)

    def by_group(self, values: Array) -> Array:
        """(A_GG)⁻¹ times each group's rows."""
        solved = values / self.inverse.diagonal()[:, None]
        for group in self._groups:
            solved[group] = np.linalg.solve(self.inverse[np.ix_(group, group)], values[group])
        return np.asarray(solved)

    def gradient(self, of_scores: Array) -> Array:
        """A loss's gradient by the kernel, given that by the scores."""
        spread, inverse = self.by_group(of_scores), self.inverse.astype(np.float32)
        weighted = inverse * (spread * self.residuals).sum(axis=1).astype(np.float32)
        for group in self._groups:
            weighted[:, group] = inverse[:, group] @ (spread[group] @ self.residuals[group].T)
        return np.asarray((self.inverse @ spread @ self.coefficients.T).astype(np.float32) - weighted @ inverse)


def best_mixture(
    grams: Array, start: Sequence[float], labels: Array, groups: Array, counted: Array
) -> tuple[Array, float]:
    """The shares of float32 (kernels, n, n), and the penalty, with the least class-balanced log loss when left out."""
    from scipy.optimize import minimize

    weights, sizes = class_balance(labels) * counted, np.bincount(labels)
    if not weights.any():
        return np.divide(start, sum(start)), _USUAL_PENALTY
    weights, gains = weights / weights.sum(), np.sqrt(sizes.mean() / sizes)
    prior = _PRIOR * weights @ weights

    def unpacked(logarithms: Array) -> tuple[Array, float, float]:
        shares = start * np.exp(logarithms[2:])
        return shares / shares.sum(), _USUAL_PENALTY * np.exp(logarithms[0]), 8 * np.exp(logarithms[1])

    def loss(logarithms: Array) -> tuple[float, Array]:
        shares, penalty, sharpness = unpacked(logarithms)
        left_out = LeftOut(np.tensordot(shares.astype(np.float32), grams, 1).astype(float), penalty, labels, groups)
        logits = sharpness * gains * left_out.scores
        probabilities = softmax(logits)
        of_logits = (probabilities - left_out.targets) * weights[:, None]
        of_kernel = left_out.gradient(of_logits * sharpness * gains)
        of_shares = np.tensordot(grams, of_kernel, 2)
        gradient = [penalty * of_kernel.trace(), np.vdot(of_logits, logits), *shares * (of_shares - shares @ of_shares)]
        value = -weights @ np.log(probabilities[np.arange(len(labels)), labels] + 1e-300)
        # Scaled, so that the first step has a sensible length.
        return 20 * (value + prior * logarithms @ logarithms / 2), 20 * (gradient + prior * logarithms)

    bounds, options = [(-5, 5)] * (len(grams) + 2), {"maxfun": _STEPS, "ftol": 1e-5}
    found = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return unpacked(found)[:2]
