"""Stored results, with what their task makes of the per-image output."""

from collections.abc import Iterator
from typing import Any

from sorf.core.errors import SorfError
from sorf.reporting.blocks import Block
from sorf.reporting.summary import Summary
from sorf.store.predictions import read_predictions
from sorf.store.results import Results
from sorf.tasks.base import TASKS, Task


def task_of(results: Results) -> Task[Any]:
    if results.record["task"] not in TASKS:
        raise SorfError(f"{results.folder} is of a {results.record['task']}; load that task's plugin with --plugin")
    return TASKS[results.record["task"]]


def details(summary: Summary) -> list[Block]:
    if predictions := read_predictions(summary.results):
        return task_of(summary.results).report(summary, predictions)
    return [Block(note="The per-image details are not stored here. Run the experiment again to see them.")]


def prediction_columns(results: Results) -> Iterator[dict[str, object]]:
    """The columns of a table of predictions, for each cell and split in turn."""
    task, predictions = task_of(results), read_predictions(results)
    if predictions is None:
        raise SorfError(f"{results.folder} has no per-image details; run its experiment again")
    for score in results.scores:
        dataset, trial = predictions.datasets[score.dataset], predictions.trials[score.settings]
        yield {
            "experiment": results.name,
            **{key: getattr(score, key) for key in ("dataset", "method", "variant", "repeat", "fold")},
            "path": [dataset.names[image] for image in trial.test],
            **task.columns(task.answers(dataset, [trial])),
        }
