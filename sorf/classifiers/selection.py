"""Choosing among any classifier's settings, and calibrating it, by cross-validation inside the training set."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sorf.classifiers.accuracies import mean_class_accuracy
from sorf.classifiers.base import Candidate, ClassifierStage, FittedClassifier, TrainingRows
from sorf.classifiers.calibration import Calibrated
from sorf.core.arrays import Array
from sorf.core.folds import assign_folds, groups_per_class


def select(
    classifier: ClassifierStage, training: TrainingRows, sizes: Sequence[int], calibrate: bool, rng: np.random.Generator
) -> FittedClassifier:
    """`sizes` says how many of the first rows may be trained on: all, or perhaps also only the original images."""
    choices = [*product(sizes, classifier.candidates(training, rng))]
    size, candidate = choices[(len(choices) - 1) // 2]
    if len(choices) == 1 and not calibrate:
        return candidate.fit(size)
    labels = training.labels
    folds = assign_folds(labels, training.groups, classifier.folds, rng)
    lonely = groups_per_class(labels, training.groups)[labels] < 2
    folds[np.isin(training.groups, training.groups[lonely])] = -1  # a class's only group is always trained on
    scores = [_held_out(candidate, labels, folds[:size], min(sizes)) for size, candidate in choices]
    scored = ~np.isnan(scores[0][:, 0])
    if not scored.any():
        return candidate.fit(size)
    best = int(np.argmax([mean_class_accuracy(labels[scored], each[scored].argmax(axis=1)) for each in scores]))
    size, candidate = choices[best]
    return Calibrated.fit(candidate.fit(size), scores[best][scored], labels[scored])


def _held_out(candidate: Candidate, labels: Array, folds: Array, most_held: int) -> Array:
    """NaN for the rows that cannot be held out."""
    scores = np.full((len(labels), labels.max() + 1), np.nan)
    for fold in range(folds.max() + 1):
        held, inside = np.flatnonzero(folds[:most_held] == fold), np.flatnonzero(folds != fold)
        if len(held) and len(np.unique(labels[inside])) == scores.shape[1]:
            scores[held] = candidate.held_out(inside, held)
    return scores
