"""A folder of results: `scores.csv`, with one line for each cell and split, and `run.json`, the record of the run.

This module imports no stage, so that tables come quickly.
"""

import csv
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from sorf.core.errors import SorfError
from sorf.core.files import write_text
from sorf.core.lists import grouped
from sorf.core.metrics import Metric
from sorf.core.outputs import check_folder
from sorf.core.text import csv_text, from_cell
from sorf.store.format_1 import migrated

RESULTS_FORMAT = 2
SCORES, RECORD, TABLE, PREDICTIONS = "scores.csv", "run.json", "table.md", "predictions.sorf"
SPLITS, SPLIT_COLUMNS = "splits.csv", ("repeat", "fold", "side", "path", "label")

_TEXT = "dataset", "method", "variant"
_COUNTS = "repeat", "fold", "n_train", "n_test"


class Score(NamedTuple):
    dataset: str
    method: str
    variant: str
    repeat: int
    fold: int
    n_train: int
    n_test: int
    settings: str  # a digest of the images, the split, the seed and the method
    metrics: dict[str, float]


class Pooled(NamedTuple):
    """One metric of one cell, over all its test images."""

    dataset: str
    method: str
    variant: str
    metric: str
    repeats: list[float]  # over the folds of each; none if there is one test set
    parts: Sequence[float] = ()  # which add up to the figure; there are none if it is not of the test images
    weights: Sequence[float] = ()  # which add up to 1
    images: float = 0  # how many of equal weight the test images are worth


@dataclass(frozen=True)
class Results:
    record: dict[str, Any]
    scores: list[Score]
    pooled: list[Pooled]
    folder: Path = Path()

    @property
    def name(self) -> str:
        return str(self.record["experiment"])

    def headlines(self) -> list[str]:
        return [metric["name"] for metric in self.record["metrics"] if metric["headline"]]

    def measured(self) -> set[str]:
        """The metrics that have scores."""
        return {name for score in self.scores for name in score.metrics}

    def by_cell(self) -> dict[tuple[str, str, str], list[Score]]:
        """The scores of each data set, method and variant."""
        return grouped(self.scores, lambda score: score[:3])

    def metric(self, name: str) -> Metric:
        """`clean_percepts/car` is of the metric `clean_percepts`."""
        kind, _, thing = name.partition("/")
        unlisted = {"label": kind, "unit": "", "high": None}
        found = next((metric for metric in self.record["metrics"] if metric["name"] == kind), unlisted)
        return Metric(**{**found, "name": name, "label": f"{found['label']} of {thing}" if thing else found["label"]})

    def write(self, folder: Path) -> None:
        metrics = list(dict.fromkeys(name for score in self.scores for name in score.metrics))
        rows = [[*score[:-1], *(score.metrics.get(name, "") for name in metrics)] for score in self.scores]
        write_text(folder / SCORES, csv_text([[*Score._fields[:-1], *metrics], *rows]))
        lines = ",".join(f"\n  {json.dumps(pooled._asdict())}" for pooled in self.pooled)  # one each, not one a number
        opening = json.dumps(self.record, indent=1).removesuffix("\n}")
        write_text(folder / RECORD, f'{opening},\n "pooled": [{lines}]\n}}\n')

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            record = json.loads((folder / RECORD).read_bytes())
            if record["format"] > RESULTS_FORMAT:
                raise SorfError(
                    f"{folder / RECORD} has results format {record['format']}, "
                    f"newer than this sorf's {RESULTS_FORMAT}; upgrade sorf"
                )
            record, scores = migrated(record) if record["format"] == 1 else record, read_scores(folder)
            pooled = [Pooled(**fields) for fields in record.pop("pooled")]
            if len(scores) != record["trials"]:
                raise ValueError(f"{SCORES} has {len(scores)} of its {record['trials']} lines")
        except SorfError:
            raise
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise _damaged(folder, error) from error
        return cls(record, scores, pooled, folder)


def read_scores(folder: Path) -> list[Score]:
    try:
        with (folder / SCORES).open(encoding="utf-8-sig", newline="") as file:
            return [_score(row) for row in csv.DictReader(file)]
    except (OSError, KeyError, TypeError, ValueError, AttributeError, csv.Error) as error:
        raise _damaged(folder, error) from error


def _score(row: dict[str, str]) -> Score:
    names, counts = [from_cell(row.pop(key)) for key in _TEXT], [int(row.pop(key)) for key in _COUNTS]
    settings = row.pop("settings")
    return Score._make([*names, *counts, settings, {name: float(value) for name, value in row.items() if value != ""}])


def _damaged(folder: Path, error: Exception) -> SorfError:
    return SorfError(f"the results in {folder} are incomplete or damaged ({error}); run the experiment again")


def check_results_folder(folder: Path) -> None:
    """Refuse a folder in which a file of the user's has the name of one of these."""
    starts = {RECORD: b'{"format":', SCORES: b"dataset,method,variant,", PREDICTIONS: b"SORFpredictions"}

    def is_own(name: str) -> bool:
        with suppress(OSError, KeyError), (folder / name).open("rb") as file:
            return b"".join(file.read(64).split()).startswith(starts[name])
        return False

    check_folder(folder)
    doubtful = () if is_own(RECORD) else (*starts, TABLE)
    foreign = [name for name in doubtful if not is_own(name) and not (name == RECORD and is_own(SCORES))]
    if not _holds_own_splits(folder):
        foreign.append(SPLITS)
    for name in foreign:
        if (folder / name).exists():
            raise SorfError(f"{folder / name} exists and is no result of sorf's; choose another --out, or move it")


def _holds_own_splits(folder: Path) -> bool:
    """Not if a user has added a column to them, such as their predictions."""
    with suppress(OSError), (folder / SPLITS).open("rb") as file:
        header = file.readline(200).decode(errors="replace").rstrip().removesuffix(",variant").removesuffix(",dataset")
        return header == ",".join(SPLIT_COLUMNS)
    return False


def find_results(folder: Path) -> list[Results]:
    """The experiment in a folder, or those in the folders inside it."""
    folders = sorted(
        {file.parent for name in (RECORD, SCORES) for file in [*folder.glob(name), *folder.glob(f"*/{name}")]}
    )
    if not folders:
        raise SorfError(f"there are no results in {folder}; make some with 'sorf run demo --out {folder}'")
    return [Results.read(each) for each in folders]
