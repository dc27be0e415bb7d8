"""What was predicted for each test image."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.data.dataset import Dataset
from sorf.experiment.recording import Predictions, read_predictions
from sorf.experiment.results import Results, Score


@dataclass(frozen=True)
class Verdicts:
    """The test images of some splits, one after the other. An image recurs for each split that tests it."""

    dataset: Dataset
    images: Array
    predicted: Array  # indices into the data set's classes
    margins: Array

    @classmethod
    def of(cls, scores: Sequence[Score], predictions: Predictions) -> Self:
        dataset, trials = predictions.datasets[scores[0].dataset], [predictions.trials[s.settings] for s in scores]
        return cls(
            dataset,
            np.concatenate([trial.test for trial in trials]),
            np.concatenate([np.unique(dataset.labels[trial.train])[trial.details["predicted"]] for trial in trials]),
            np.concatenate([trial.details["margin"] for trial in trials]),
        )

    def confusion(self) -> Array:
        """In percent of each true class, which is a row. NaN for a class that was never tested."""
        size = len(self.dataset.classes)
        counts = np.bincount(self.dataset.labels[self.images] * size + self.predicted, minlength=size**2)
        totals = counts.reshape(size, size).sum(axis=1, keepdims=True)
        return np.asarray(100 * counts.reshape(size, size) / np.where(totals, totals, np.nan))

    def confident_mistakes(self, most: int) -> dict[int, int]:
        """The images that a wrong class won by the widest margins, each with that class."""
        wrong = np.flatnonzero(self.predicted != self.dataset.labels[self.images])
        mistakes: dict[int, int] = {}
        for at in wrong[np.argsort(-self.margins[wrong], kind="stable")]:
            mistakes.setdefault(int(self.images[at]), int(self.predicted[at]))
            if len(mistakes) == most:
                break
        return mistakes


def prediction_columns(experiments: Sequence[Results]) -> Iterator[dict[str, object]]:
    """The columns of a table of predictions, for each cell and split in turn."""
    for results in experiments:
        predictions = read_predictions(results)
        if predictions is None or "accuracy" not in results.scores[0].metrics:
            raise SorfError(f"{results.folder} has no predicted classes; run a config with a classifier into it")
        for score in results.scores:
            verdicts = Verdicts.of([score], predictions)
            dataset, classes = verdicts.dataset, np.array(verdicts.dataset.classes)
            yield {
                **{"experiment": results.name, "dataset": score.dataset, "method": score.method},
                **{"variant": score.variant, "repeat": score.repeat, "fold": score.fold},
                **{
                    "path": [dataset.names[at] for at in verdicts.images],
                    "label": classes[dataset.labels[verdicts.images]],
                },
                **{"predicted": classes[verdicts.predicted], "margin": verdicts.margins},
            }
