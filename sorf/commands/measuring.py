"""Figures that are computed from the stored predictions when they are asked for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sorf.commands.reporting import task_of
from sorf.core.errors import SorfError, log, unknown
from sorf.core.metrics import Metric
from sorf.core.progress import progress
from sorf.core.text import few
from sorf.runner.pooling import pool
from sorf.store.predictions import Predictions, read_predictions
from sorf.store.results import PREDICTIONS, Results, find_results
from sorf.tasks.base import TASKS, Task


def with_metric(experiments: list[Results], name: str) -> list[Results]:
    """The experiments that can give this metric. The others of its task are named, with the reason."""
    able, refusals, known = [], [], set()
    for results in experiments:
        task = TASKS.get(results.record["task"])
        on_demand = {key for key, metric in task.metrics.items() if metric.on_demand} if task else set()
        known |= results.measured() | on_demand
        if name in results.measured():
            able.append(results)
        elif task and name in on_demand:
            try:
                able.append(_measured(results, task, task.metrics[name]))
            except SorfError as error:
                refusals.append(f"{results.folder} cannot give {name}: {error}")
    if not able and not refusals:
        raise SorfError(unknown("metric", name, known))
    _tell(refusals, is_all=not able)
    return able


def _tell(refusals: list[str], is_all: bool) -> None:
    """Some experiments may lack a figure, but not all."""
    if is_all:
        raise SorfError("\n".join(refusals))
    for refusal in refusals:
        log.warning(refusal)


def _measured(results: Results, task: Task[Any], metric: Metric) -> Results:
    predictions = _predictions(results)
    scores, pooled = [], []
    with progress(results.name, len(results.scores), "trials") as bar:
        for splits in results.by_cell().values():
            dataset = predictions.datasets[splits[0].dataset]
            for score in splits:
                answers = task.answers(dataset, [predictions.trials[score.settings]])
                scores.append(score._replace(metrics=metric.measure(answers)))
            pooled += pool(task, [metric], splits, predictions)
            bar.update(len(splits))
    notes = {name: _caveats(results, name, task, metric, predictions) for name in predictions.datasets}
    distinct = dict.fromkeys(note for each in notes.values() for note in each)
    if not any(score.metrics for score in scores):
        reasons = " ".join(distinct)
        raise SorfError(f"{reasons or 'it is not defined on any split.'} Choose another --metric, or run it again")
    for note in distinct:
        log.warning(f"{results.name}, {metric.name}: {note}")
    datasets = [{**each, "notes": [*each["notes"], *notes[each["name"]]]} for each in results.record["datasets"]]
    record = {**results.record, "metrics": [metric.record()], "datasets": datasets}
    return replace(results, record=record, scores=scores, pooled=pooled)


def _caveats(results: Results, dataset: str, task: Task[Any], metric: Metric, predictions: Predictions) -> list[str]:
    methods: dict[str, dict[str, None]] = {}
    for (name, method, _), splits in results.by_cell().items():
        if name == dataset and metric.caveat:
            answers = task.answers(predictions.datasets[name], [predictions.trials[splits[0].settings]])
            methods.setdefault(metric.caveat(answers), {})[method] = None
    return [f"{few(names, 10)}: {caveat}." for caveat, names in methods.items() if caveat]


def class_rows(folder: Path) -> list[dict[str, Any]]:
    """A row for each cell and class, over the test images of all splits."""
    rows, refusals = [], []
    for results in find_results(folder):
        try:
            rows += _class_rows(results)
        except SorfError as error:
            refusals.append(f"{results.folder} has no figures for classes: {error}")
    _tell(refusals, is_all=not rows)
    return rows


def _class_rows(results: Results) -> list[dict[str, Any]]:
    task, predictions, rows = task_of(results), _predictions(results), []
    for (dataset, method, variant), splits in results.by_cell().items():
        answers = task.answers(predictions.datasets[dataset], [predictions.trials[each.settings] for each in splits])
        cell = {"experiment": results.name, "dataset": dataset, "method": method, "variant": variant}
        rows += [{**cell, **figures} for figures in task.class_figures(answers)]
    return rows


def prediction_columns(results: Results, with_scores: bool) -> list[dict[str, object]]:
    """The columns of a table of predictions, for each cell and split in turn."""
    task, predictions = task_of(results), _predictions(results)
    parts, any_scores = [], False
    for score in results.scores:
        dataset, trial = predictions.datasets[score.dataset], predictions.trials[score.settings]
        answers = task.answers(dataset, [trial])
        place = {key: getattr(score, key) for key in ("dataset", "method", "variant", "repeat", "fold")}
        scores = task.score_columns(answers) if with_scores else {}
        paths = [dataset.names[image] for image in trial.test]
        parts.append({"experiment": results.name, **place, "path": paths, **task.columns(answers), **scores})
        any_scores |= bool(scores)
    if with_scores and not any_scores:
        raise SorfError(f"{results.folder} has predicted classes but no class scores; run its experiment again")
    return parts


def _predictions(results: Results) -> Predictions:
    predictions = read_predictions(results)
    if predictions is None:
        raise SorfError(f"{results.folder / PREDICTIONS} is missing, or is of another run; run the experiment again")
    return predictions
