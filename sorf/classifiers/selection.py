"""Choosing among any classifier's settings, and calibrating it, by cross-validation inside the training set."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sorf.classifiers.accuracies import mean_class_accuracy
from sorf.classifiers.base import Candidate, ClassifierStage, FittedClassifier, TrainingRows
from sorf.classifiers.calibration import Calibrated
from sorf.core.arrays import Array
from sorf.core.folds import assign_folds, groups_per_class


class Selection(NamedTuple):
    classifier: FittedClassifier  # of the channels that have a share
    candidate: Candidate
    size: int
    held_out: Array | None = None  # the original images' scores, as for new ones; NaN for those that have none


def select(
    classifier: ClassifierStage, training: TrainingRows, sizes: Sequence[int], calibrate: bool, rng: np.random.Generator
) -> Selection:
    """`sizes` says how many of the first rows may be trained on: all, or perhaps also only the original images."""
    labels, balanced = training.labels, classifier.balances(training.labels)
    choices = [*product(sizes, classifier.candidates(training, rng))]
    size, candidate = choices[(len(choices) - 1) // 2]
    if len(choices) == 1 and not calibrate and not balanced:
        return Selection(candidate.fit(size), candidate, size)
    folds = assign_folds(labels, training.groups, classifier.folds, rng)
    lonely = groups_per_class(labels, training.groups)[labels] < 2
    folds[np.isin(training.groups, training.groups[lonely])] = -1  # a class's only group is always trained on
    scores = [candidate.held_out(size, folds[:size])[: min(sizes)] for size, candidate in choices]
    labels, scored = labels[: min(sizes)], ~np.isnan(scores[0][:, 0])
    if not scored.any():
        return Selection(candidate.fit(size), candidate, size)
    best = int(np.argmax([mean_class_accuracy(labels[scored], each[scored].argmax(axis=1)) for each in scores]))
    size, candidate = choices[best]
    calibrated = Calibrated.fit(candidate.fit(size), scores[best], labels, balanced)
    return Selection(calibrated, candidate, size, calibrated.adjusted(candidate.foreseen(scores[best])))
