"""Turning a finished plan into a folder of results, without ever losing earlier ones."""

import glob
import json
import platform
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numba
import numpy as np

from sorf import __version__
from sorf.core.errors import SorfError, log
from sorf.core.keys import key_of
from sorf.runner.plan import Plan
from sorf.runner.pooling import pool
from sorf.store.predictions import Predictions, TrialDetails
from sorf.store.results import RECORD, RESULTS_FORMAT, SCORES, Results, Score, read_scores


def results_of(plan: Plan) -> tuple[Results, Predictions]:
    cells = {id(cell): index for index, cell in enumerate(plan.experiment.all_cells)}
    datasets = {dataset.name: index for index, dataset in enumerate(plan.datasets)}
    scores, trials = [], {}
    for trial in sorted(plan.trials, key=lambda trial: (datasets[trial.dataset.name], cells[id(trial.cell)])):
        split, cell = trial.split, trial.cell
        details = TrialDetails(split.train.astype(np.int32), split.test.astype(np.int32), plan.outcomes[trial.key])
        answers, trials[trial.settings] = plan.task.answers(trial.dataset, [details]), details
        measured = (each for metric in plan.task.run_metrics() for each in metric.measure(answers).items())
        place = trial.dataset.name, cell.method_name, cell.variant_name, split.repeat, split.fold
        values = {name: round(value, 6) for name, value in measured}
        scores.append(Score(*place, len(split.train), len(split.test), trial.settings, values))
    predictions = Predictions({dataset.name: dataset for dataset in plan.datasets}, trials)
    pooled = pool(plan.task, plan.task.run_metrics(), scores, predictions)
    return Results(_record(plan), scores, pooled), predictions


def _record(plan: Plan) -> dict[str, Any]:
    experiment = plan.experiment
    return {
        "format": RESULTS_FORMAT,
        "experiment": experiment.name,
        **experiment.heading.spec(),
        "overrides": list(experiment.overrides),
        "task": plan.task.ending,
        "metrics": [metric.record() for metric in plan.task.run_metrics()],
        "trials": len(plan.trials),
        "datasets": [
            {
                "name": dataset.name,
                "images": len(dataset.images),
                "classes": len(dataset.classes),
                "fingerprint": dataset.fingerprint(),
                "stands_in_for": dataset.stands_in_for,
                "chance": plan.task.chance(
                    dataset, next(trial.split for trial in plan.trials if trial.dataset is dataset)
                ),
                "notes": plan.notes(dataset),
            }
            for dataset in plan.datasets
        ],
        "cells": [
            {
                "method": cell.method_name,
                "variant": cell.variant_name,
                "splits": cell.splits.spec(),
                **cell.spec(),
            }
            for cell in experiment.all_cells
        ],
        **({"files": plan.files} if plan.files else {}),
        "versions": {
            "sorf": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": numba.__version__,
            "opencv": cv2.__version__,
            "scikit-learn": version("scikit-learn"),
        },
    }


def store(results: Results, predictions: Predictions, out: Path) -> Results:
    """Write into `out/<experiment>`, or beside it if that would lose scores that this run does not have."""
    name, folder = results.name, out / results.name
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
    if sequence := _next_in_sequence(folder, name):
        results = replace(results, record={**results.record, "sequence": sequence})
    predictions.write(folder)
    if not _is_stored(results, folder):  # so that a repeat on other library versions changes no committed file
        results.write(folder)
    return replace(results, folder=folder)


def _next_in_sequence(folder: Path, name: str) -> int:
    """More than any other run of the experiment has, so that tables can put the latest first. 0 if there is none."""
    numbers: list[int] = []
    for other in {folder.parent / name, *folder.parent.glob(f"{glob.escape(name)}-{'[0-9a-f]' * 8}")} - {folder}:
        with suppress(OSError, ValueError, AttributeError):
            numbers.append(json.loads((other / RECORD).read_bytes()).get("sequence", 1))
    return max(numbers, default=-1) + 1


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
    except ValueError, KeyError, TypeError:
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
    same_figures = stored.scores == results.scores and json.dumps(stored.pooled) == json.dumps(results.pooled)
    return same_figures and {**stored.record, "versions": 0} == {**results.record, "versions": 0}
