"""The task of methods that end in a classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sorf.core.errors import SorfError
from sorf.core.text import few
from sorf.data.dataset import Dataset
from sorf.data.splits import Split
from sorf.pipeline.method import Method
from sorf.pipeline.model import score
from sorf.pipeline.trainer import LabelledSet, Trainer
from sorf.reporting.blocks import Block
from sorf.reporting.summary import Summary
from sorf.store.predictions import Details, Predictions, TrialDetails
from sorf.store.splits import PlacedSplit
from sorf.tasks.base import Task
from sorf.tasks.classification.answers import SCORE_PREFIX, Answers, details_of
from sorf.tasks.classification.fitting import fit_model
from sorf.tasks.classification.metrics import METRICS, class_figures
from sorf.tasks.classification.outside import read_outside


class Classification(Task[Answers]):
    ending = "classifier"
    by_image = "predicted", "margin", "scores"
    pools_folds = True

    def evaluate(self, trainer: Trainer, methods: Sequence[Method], test: LabelledSet) -> list[Details]:
        models = [fit_model(trainer, method) for method in methods]
        trainer.forget()
        chunks = [[*map(details_of, scores)] for scores in score(models, test.images, trainer.cache, trainer.jobs)]
        by_method = zip(*chunks, strict=True)
        joined = [{key: np.concatenate([part[key] for part in parts]) for key in parts[0]} for parts in by_method]
        choices = (np.array([model.card.choice if model.card else ""]) for model in models)
        return [{**details, "choice": choice} for details, choice in zip(joined, choices, strict=True)]

    def answers(self, dataset: Dataset, trials: Sequence[TrialDetails]) -> Answers:
        return Answers(dataset, trials)

    def outside(self, file: Path, splits: Sequence[PlacedSplit]) -> list[Details]:
        return read_outside(file, splits)

    def check(self, dataset: Dataset) -> None:
        """Each image has one label, and there are at least two classes."""
        name, classes = dataset.name, dataset.classes
        if "" in classes:
            unlabelled = (dataset.names[at] for at in np.flatnonzero(dataset.labels == classes.index("")))
            raise SorfError(f"{name}: no label for {few(unlabelled)}; each image needs one, in the column 'label'")
        for label in classes:
            if "|" in label and set(label.split("|")) <= set(classes):
                raise SorfError(f"{name}: '{label}' is several labels, but a classifier needs one for each image")
        if len(classes) < 2:
            only = f"only the class '{classes[0]}' ({len(dataset.images)} images)" if classes else "no images"
            raise SorfError(f"{name} has {only}; at least 2 classes are needed")

    def notes(self, dataset: Dataset, splits: Sequence[Split]) -> list[str]:
        lacking = (np.setdiff1d(dataset.labels[split.test], dataset.labels[split.train]) for split in splits)
        unseen = sorted({dataset.classes[label] for labels in lacking for label in labels})
        return [f"Tested but never trained, and so always wrong: {few(unseen)}."] if unseen else []

    def chance(self, dataset: Dataset, split: Split) -> dict[str, float]:
        counts = np.bincount(dataset.labels[split.test])
        classes, largest = int(np.count_nonzero(counts)), int(counts.max())
        return {"mean_class_accuracy": 100 / classes, "accuracy": 100 * largest / len(split.test)}

    def report(self, summary: Summary, predictions: Predictions) -> list[Block]:
        from sorf.tasks.classification.report import class_blocks  # matplotlib is slow to import

        return class_blocks(summary, predictions)

    def columns(self, answers: Answers) -> dict[str, object]:
        classes = np.array(answers.dataset.classes)
        return {"label": classes[answers.labels], "predicted": classes[answers.predicted], "margin": answers.margins}

    def score_columns(self, answers: Answers) -> dict[str, object]:
        names = [SCORE_PREFIX + name for name in answers.dataset.classes]
        return dict(zip(names, answers.scores.T, strict=True)) if answers.has_scores else {}

    def class_figures(self, answers: Answers) -> list[dict[str, Any]]:
        return class_figures(answers)


Classification.add_metrics(*METRICS)
