"""`predictions.sorf`: each method's raw output on each split. It is too large for git, so a fresh clone has none."""

from dataclasses import dataclass
from pathlib import Path

from sorf.core import archive
from sorf.core.arrays import Array, Int32s
from sorf.core.stored import Stored
from sorf.data.dataset import Dataset
from sorf.store.results import PREDICTIONS, Results

PREDICTIONS_FORMAT = 3

type Details = dict[str, Array]


@dataclass(frozen=True)
class TrialDetails(Stored):
    train: Int32s  # indices of the data set's images
    test: Int32s
    details: Details


@dataclass(frozen=True)
class Predictions(Stored):
    datasets: dict[str, Dataset]
    trials: dict[str, TrialDetails]  # by the `settings` column of the scores

    def write(self, folder: Path) -> None:
        archive.save(folder / PREDICTIONS, "predictions", PREDICTIONS_FORMAT, self)


def read_predictions(results: Results) -> Predictions | None:
    if not (results.folder / PREDICTIONS).exists():
        return None
    predictions = archive.load(results.folder / PREDICTIONS, "predictions", PREDICTIONS_FORMAT, Predictions)
    return predictions if all(score.settings in predictions.trials for score in results.scores) else None
