"""The metrics of classification, in percent. scikit-learn computes those that are measured on demand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sorf.classifiers.accuracies import mean_class_accuracy
from sorf.core.arrays import Array
from sorf.core.metrics import Metric
from sorf.tasks.classification.answers import Answers

_TOP = 5


def class_figures(answers: Answers) -> list[dict[str, Any]]:
    """A row for each class that was tested or predicted. A share of nothing is NaN."""
    from sklearn.metrics import precision_recall_fscore_support  # it takes a second to import

    labels, predicted = answers.labels, answers.predicted
    precision, recall, f1, tested = precision_recall_fscore_support(
        labels, predicted, average=None, zero_division=np.nan
    )
    return [
        {
            "class": answers.dataset.classes[label],
            "tested": int(tested[row]),
            "predicted": int(np.count_nonzero(predicted == label)),
            "right": int(np.count_nonzero(answers.right[labels == label])),
            "precision": 100 * float(precision[row]),
            "recall": 100 * float(recall[row]),
            "f1": 100 * float(f1[row]),
        }
        for row, label in enumerate(np.union1d(labels, predicted))
    ]


def _macro_f1(answers: Answers) -> float:
    from sklearn.metrics import f1_score

    return 100 * float(f1_score(answers.labels, answers.predicted, average="macro"))


def _top5_accuracy(answers: Answers) -> float | None:
    from sklearn.metrics import top_k_accuracy_score

    if not answers.has_scores:
        return None
    classes = np.arange(len(answers.dataset.classes))
    if len(classes) <= _TOP:
        return 100
    return 100 * float(top_k_accuracy_score(answers.labels, answers.scores, k=_TOP, labels=classes))


def _auc(answers: Answers) -> float | None:
    from sklearn.metrics import roc_auc_score

    return _mean_over_classes(roc_auc_score, answers)


def _average_precision(answers: Answers) -> float | None:
    from sklearn.metrics import average_precision_score

    return _mean_over_classes(average_precision_score, answers)


def _mean_over_classes(measure: Callable[[Array, Array], float], answers: Answers) -> float | None:
    """Each tested class against the others. Of `car` and `not car`, only `car` counts, as in PASCAL VOC."""
    classes, tested = answers.dataset.classes, np.unique(answers.labels)
    if not answers.has_scores or len(tested) < 2:
        return None
    positive = [label for label in tested if len(classes) == 2 and f"not {classes[label]}" in classes]
    each = [measure(answers.labels == label, answers.scores[:, label]) for label in positive or tested]
    return 100 * float(np.mean(each))


def _about_scores(answers: Answers) -> str:
    if not answers.has_scores:
        return "no figure, as there are predicted classes but no class scores"
    stored = answers.trials[0].details["scores"]
    if np.array_equal(stored, np.rint(stored)):
        return "the class scores are votes, whose ties distort this figure; one-vs-rest machines give finer ones"
    if stored.dtype == np.float16:
        return "the class scores were stored to three digits; run the experiment again for exact ones"
    return ""


def _about_top5(answers: Answers) -> str:
    if answers.has_scores and len(answers.dataset.classes) <= _TOP:
        return f"with {len(answers.dataset.classes)} classes, the right one is always among the top {_TOP}"
    return _about_scores(answers)


METRICS = (
    Metric(
        "mean_class_accuracy",
        "Mean per-class accuracy",
        lambda answers: mean_class_accuracy(answers.labels, answers.predicted),
        by_image=lambda answers: (100 * answers.right, 1 / np.bincount(answers.labels)[answers.labels]),
    ),
    Metric(
        "accuracy",
        "Accuracy",
        lambda answers: 100 * answers.right.mean(),
        headline=False,
        by_image=lambda answers: (100 * answers.right, np.ones(len(answers.labels))),
    ),
    Metric("macro_f1", "Macro F1", _macro_f1, on_demand=True),
    Metric("top5_accuracy", "Top-5 accuracy", _top5_accuracy, on_demand=True, caveat=_about_top5),
    Metric("auc", "Area under the ROC curve", _auc, on_demand=True, caveat=_about_scores),
    Metric("average_precision", "Average precision", _average_precision, on_demand=True, caveat=_about_scores),
)
