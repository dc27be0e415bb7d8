"""Turning a finished plan into a folder of results, without ever losing earlier ones."""

import json
import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numba
import numpy as np

from sorf import __version__
from sorf.core import archive
from sorf.core.arrays import Array
from sorf.core.errors import SorfError, log
from sorf.core.keys import key_of
from sorf.core.stored import Stored
from sorf.data.dataset import Dataset
from sorf.experiment.plan import Plan
from sorf.experiment.results import PREDICTIONS, RECORD, RESULTS_FORMAT, SCORES, Results, Score, read_scores


@dataclass(frozen=True)
class TrialDetails(Stored):
    train: Array  # indices of the data set's images
    test: Array
    details: dict[str, Array]


@dataclass(frozen=True)
class Predictions(Stored):
    datasets: dict[str, Dataset]
    trials: dict[str, TrialDetails]  # by the `settings` column of the scores


def read_predictions(results: Results) -> Predictions | None:
    """The per-image details. They are too large for git, so a fresh clone has none."""
    if not (results.folder / PREDICTIONS).exists():
        return None
    predictions = archive.load(results.folder / PREDICTIONS, "predictions", RESULTS_FORMAT, Predictions)
    return predictions if all(score.settings in predictions.trials for score in results.scores) else None


def results_of(plan: Plan) -> Results:
    cells = {id(cell): index for index, cell in enumerate(plan.experiment.cells)}
    datasets = {dataset.name: index for index, dataset in enumerate(plan.datasets)}
    scores = [
        Score(
            *(
                trial.dataset.name,
                trial.cell.method_name,
                trial.cell.variant_name,
                trial.split.repeat,
                trial.split.fold,
            ),
            *(len(trial.split.train), len(trial.split.test), trial.settings),
            {name: round(value, 6) for name, value in plan.outcomes[trial.key].metrics.items()},
        )
        for trial in sorted(plan.trials, key=lambda trial: (datasets[trial.dataset.name], cells[id(trial.cell)]))
    ]
    return Results(_record(plan), scores)


def _record(plan: Plan) -> dict[str, Any]:
    experiment = plan.experiment
    return {
        "format": RESULTS_FORMAT,
        "experiment": experiment.name,
        **experiment.heading.spec(),
        "overrides": list(experiment.overrides),
        "trials": len(plan.trials),
        "datasets": [
            {
                "name": dataset.name,
                "images": len(dataset.images),
                "classes": len(dataset.classes),
                "fingerprint": dataset.fingerprint(),
                "stands_in_for": dataset.stands_in_for,
                "chance": _chance(plan, dataset),
                "notes": plan.notes(dataset),
            }
            for dataset in plan.datasets
        ],
        "cells": [
            {
                "method": cell.method_name,
                "variant": cell.variant_name,
                "splits": cell.splits.spec(),
                **cell.method.spec(),
            }
            for cell in experiment.cells
        ],
        "versions": {
            "sorf": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": numba.__version__,
            "opencv": cv2.__version__,
            "scikit-learn": version("scikit-learn"),
        },
    }


def _chance(plan: Plan, dataset: Dataset) -> dict[str, float]:
    """The best that a constant guess scores."""
    counts = np.bincount(dataset.labels[next(trial.split.test for trial in plan.trials if trial.dataset is dataset)])
    return {
        "mean_class_accuracy": 100 / int(np.count_nonzero(counts)),
        "accuracy": float(100 * counts.max() / counts.sum()),
    }


def store(plan: Plan, results: Results, out: Path) -> Results:
    """Write into `out/<experiment>`, or beside it if that would lose scores that this run does not have."""
    folder = out / results.name
    stored = _stored_scores(folder)
    ours = {_identity(score): score for score in results.scores}
    if stored is None or not stored.keys() <= ours.keys():
        taken, folder = folder, out / f"{results.name}-{key_of(sorted(ours))[:8]}"
        log.warning(f"{taken} holds results that this run does not have, and is kept. These go to {folder}.")
        results = replace(results, record={**results.record, "experiment": folder.name})
    if stored and (shared := stored.keys() & ours.keys()):
        differing = sum(stored[identity].metrics != ours[identity].metrics for identity in shared)
        if not differing:
            log.info(f"The {len(shared)} scores that were already stored agree with this run.")
        else:
            log.warning(f"{differing} of the {len(shared)} scores that were already stored DISAGREE with this run.")
    _set_aside_if_different(folder, ours)
    _write_predictions(plan, folder)
    if not _is_stored(results, folder):  # so that a repeat on other library versions changes no committed file
        results.write(folder)
    return replace(results, folder=folder)


def _identity(score: Score) -> tuple[object, ...]:
    return score.settings, score.method, score.variant


def _stored_scores(folder: Path) -> dict[tuple[object, ...], Score] | None:
    """None if there are scores that cannot be read, or that a newer sorf wrote."""
    if not (folder / SCORES).exists():
        return {}
    try:
        if (folder / RECORD).exists() and json.loads((folder / RECORD).read_bytes())["format"] > RESULTS_FORMAT:
            return None
        return {_identity(score): score for score in read_scores(folder)}
    except (ValueError, KeyError, TypeError):
        return None


def _set_aside_if_different(folder: Path, ours: dict[tuple[object, ...], Score]) -> None:
    stored = _stored_scores(folder)
    if stored is None or any(ours.get(identity) != score for identity, score in stored.items()):
        backup = folder / f"scores.replaced-{key_of((folder / SCORES).read_bytes().hex())[:8]}.csv"
        (folder / SCORES).replace(backup)
        log.warning(f"The earlier scores are kept as {backup}.")


def _is_stored(results: Results, folder: Path) -> bool:
    try:
        stored = Results.read(folder)
    except SorfError:
        return False
    return stored.scores == results.scores and {**stored.record, "versions": 0} == {**results.record, "versions": 0}


def _write_predictions(plan: Plan, folder: Path) -> None:
    trials = {
        trial.settings: TrialDetails(
            trial.split.train.astype(np.int32),
            trial.split.test.astype(np.int32),
            plan.outcomes[trial.key].details,
        )
        for trial in plan.trials
    }
    predictions = Predictions({dataset.name: dataset for dataset in plan.datasets}, trials)
    archive.save(folder / PREDICTIONS, "predictions", RESULTS_FORMAT, predictions)
