"""The headline of classification, in percent."""

import numpy as np

from sorf.core.arrays import Array


def mean_class_accuracy(truth: Array, predicted: Array) -> float:
    """The mean, over the classes that occur in `truth`, of the share of their images that are recognised."""
    sizes = np.bincount(truth)
    return 100 * float(np.mean(np.bincount(truth, truth == predicted)[sizes > 0] / sizes[sizes > 0]))
