"""What a table needs and the scores of single splits cannot give.

Under cross-validation, a repeat is measured on all its folds' answers together: a fold may lack a class.
There, and on a fixed split, every repeat tests the same images. The figure is divided into the parts that blocks of
them contribute, which show how other images might score, as seeds cannot. No group is in two blocks.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sorf.core.arrays import Array
from sorf.core.lists import grouped
from sorf.core.metrics import Metric
from sorf.data.dataset import Dataset
from sorf.store.predictions import Predictions, TrialDetails
from sorf.store.results import Pooled, Score
from sorf.tasks.base import Task

_MOST_BLOCKS = 100
_MOST_SLOW_BLOCKS = 20  # for a metric that is measured on demand, and so again without each block


def pool(task: Task[Any], metrics: Sequence[Metric], scores: Sequence[Score], predictions: Predictions) -> list[Pooled]:
    pooled = []
    for cell, splits in grouped(scores, lambda score: score[:3]).items():
        by_repeat = grouped(splits, lambda score: score.repeat).values()
        repeats = [[predictions.trials[score.settings] for score in folds] for folds in by_repeat]
        dataset, trials = predictions.datasets[cell[0]], [trial for folds in repeats for trial in folds]
        if all(np.array_equal(trial.test, trials[0].test) for trial in trials):
            pooled += [Pooled(*cell, metric.name, [], *_parts(task, metric, dataset, repeats)) for metric in metrics]
        elif len(trials) > len(repeats) and task.pools_folds:
            answers = [task.answers(dataset, folds) for folds in repeats]
            for metric in metrics:
                values = [value for each in answers for value in metric.measure(each).values()]
                if len(values) == len(answers):
                    pooled.append(Pooled(*cell, metric.name, _rounded(values), *_parts(task, metric, dataset, repeats)))
    return pooled


def _parts(
    task: Task[Any], metric: Metric, dataset: Dataset, repeats: list[list[TrialDetails]]
) -> tuple[list[float], list[float], float]:
    """Each block's part of the figure and its weight; and how many images of equal weight they are worth."""
    tested = [np.concatenate([trial.test for trial in folds]) for folds in repeats]
    most = _MOST_SLOW_BLOCKS if metric.on_demand else _MOST_BLOCKS
    blocks = [np.unique(dataset.groups[images], return_inverse=True)[1] % most for images in tested]
    each_repeat, weights = [], np.ones(len(blocks[-1]))
    for folds, own_blocks in zip(repeats, blocks, strict=True):
        if metric.by_image:
            values, weights = metric.by_image(task.answers(dataset, folds))
            each_repeat.append(np.bincount(own_blocks, weights * values) / weights.sum())
        elif metric.of_test_images and task.by_image and own_blocks.any() and len(folds) == 1:
            each_repeat.append(_jackknife(task, metric, dataset, folds[0], own_blocks))
        else:
            return [], [], 0
    parts, weights = np.mean(each_repeat, axis=0), weights / weights.sum()
    if np.isnan(parts).any():
        return [], [], 0
    return _rounded(parts), _rounded(np.bincount(blocks[-1], weights)), round(1 / float(weights @ weights), 3)


def _jackknife(task: Task[Any], metric: Metric, dataset: Dataset, trial: TrialDetails, blocks: Array) -> Array:
    """A block's part follows from the figure without it. For a plain mean over images, that is exact."""

    def measured(kept: Array) -> float:
        details = {key: value[kept] if key in task.by_image else value for key, value in trial.details.items()}
        answers = task.answers(dataset, [TrialDetails(trial.train, trial.test[kept], details)])
        return metric.measure(answers).get(metric.name, np.nan)

    whole, shares = measured(blocks >= 0), np.bincount(blocks) / len(blocks)
    changes = (1 - shares) * (whole - np.array([measured(blocks != block) for block in range(len(shares))]))
    return np.asarray(shares * (whole - changes.sum()) + changes)


def _rounded(values: Sequence[float] | Array) -> list[float]:
    return [round(float(value), 8) for value in values]
