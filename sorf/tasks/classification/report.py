"""A classifier's part of the report: its classes and its mistakes."""

from itertools import islice

import numpy as np

from sorf.reporting.blocks import Block
from sorf.reporting.formats import Table
from sorf.reporting.pages import thumbnail
from sorf.reporting.summary import Summary
from sorf.reporting.tables import cell_label
from sorf.store.predictions import Predictions
from sorf.tasks.classification import plots
from sorf.tasks.classification.answers import Answers

_MISTAKES, _THUMBNAIL = 16, 128


def class_blocks(summary: Summary, predictions: Predictions) -> list[Block]:
    cell = max(summary.figures, key=lambda cell: summary.figures[cell].mean)
    scores = [s for s in summary.results.scores if (s.dataset, s.method, s.variant) == (summary.dataset["name"], *cell)]
    answers = Answers(predictions.datasets[summary.dataset["name"]], [predictions.trials[s.settings] for s in scores])
    dataset, confusion = answers.dataset, answers.confusion()
    classes, others = dataset.classes, np.nan_to_num(confusion) * (1 - np.eye(len(confusion)))
    rows = [
        [
            name,
            classes[others[label].argmax()] if others[label].any() else "",
            f"{confusion[label, label]:.2f}".replace("nan", ""),
        ]
        for label, name in enumerate(classes)
    ]
    choice = answers.trials[0].details.get("choice", [""])[0]
    by_class = Block(
        f"Class by class: {cell_label(cell)}",
        "The best cell of the table, over the test images of all splits."
        + f" On the first, it chose: {choice}." * bool(choice),
        plots={
            "confusion": plots.confusion_plot(confusion, classes),
            "classes": plots.class_accuracy_plot(confusion, classes),
        },
        folded=[Table("The accuracy of every class", ["Class", "Most often taken for", "Accuracy"], rows, labels=2)],
    )
    gallery = [
        (
            thumbnail(dataset.images[image], _THUMBNAIL),
            [f"is {classes[dataset.labels[image]]}", f"taken for {classes[predicted]}", dataset.names[image]],
        )
        for image, predicted in islice(answers.confident_mistakes().items(), _MISTAKES)
    ]
    note = "Wrong by the widest margins. Look here for wrong labels." if gallery else "There were no mistakes."
    return [by_class, Block("The most confident mistakes", note, gallery=gallery)]
