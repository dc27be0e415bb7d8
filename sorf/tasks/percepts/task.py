"""The task of methods that end in a recognizer: fitted without the labels, and scored with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sorf.core.arrays import Array
from sorf.core.keys import rng_for
from sorf.core.metrics import Metric
from sorf.data.dataset import Dataset
from sorf.percepts import evaluation
from sorf.percepts.base import TOP_IMAGES, Detectors, Recognizer
from sorf.percepts.corpus import Corpus
from sorf.percepts.evaluation import Labels
from sorf.percepts.spatial import BoxPercepts
from sorf.pipeline.method import Method
from sorf.pipeline.trainer import LabelledSet, Trainer
from sorf.reporting.blocks import Block
from sorf.reporting.summary import Summary
from sorf.store.features import feature_batches
from sorf.store.predictions import Details, Predictions, TrialDetails
from sorf.tasks.base import Task


class Percepts(Task[Details]):
    ending = "recognizer"
    has_classes = False
    by_image = "pairs", "present", "tops", "answered", "right"

    def evaluate(self, trainer: Trainer, methods: Sequence[Method], test: LabelledSet) -> list[Details]:
        # In the order of their content, so that not even a file's name can influence a percept.
        images = trainer.training.images
        order = np.argsort([image.key for image in images], kind="stable")
        unlabelled = LabelledSet.unlabelled([images[index] for index in order], trainer.training.exposure)
        blind = Trainer(unlabelled, trainer.seed, trainer.cache, trainer.jobs)
        training, found = _objects(trainer.training), []
        objects = evaluation.scored_objects(training)
        for method in methods:
            detectors = fit_detectors(blind, method)
            best = order[detectors.images[:, :TOP_IMAGES] % len(order)]  # a flipped copy stands for its original
            named = evaluation.common_objects(best, training)
            details = _decisions(detectors.scores(_probes(blind, method, test)), named, _objects(test), objects)
            if isinstance(method.ending, Recognizer) and method.ending.forms_percepts:
                details |= _gallery(detectors, best, named, objects)
            found.append(details)
        return found

    def answers(self, dataset: Dataset, trials: Sequence[TrialDetails]) -> Details:
        return trials[0].details

    def contents(self, summary: Summary) -> str:
        objects = [name for name in summary.results.measured() if name.startswith("clean_percepts/")]
        return f"{len(objects)} scored objects" if objects else ""

    def report(self, summary: Summary, predictions: Predictions) -> list[Block]:
        from sorf.tasks.percepts.report import percept_blocks  # matplotlib is slow to import

        return percept_blocks(summary, predictions)


def fit_detectors(trainer: Trainer, method: Method) -> Detectors:
    assert isinstance(method.ending, Recognizer)
    corpus = Corpus.of([trainer.words(method, channel) for channel in method.channels])
    return method.ending.fit(corpus, rng_for(trainer.seed, "recognizer"), trainer.jobs)


def _objects(images: LabelledSet) -> Labels:
    return [evaluation.objects_in(images.classes[label]) for label in images.labels]


def _probes(trainer: Trainer, method: Method, test: LabelledSet) -> Corpus:
    quantizers = [trainer.quantizer(method, channel) for channel in method.channels]
    batches = [feature_batches(each.features, test.images, trainer.cache, trainer.jobs) for each in quantizers]
    return Corpus.of([map(each.words, some) for each, some in zip(quantizers, batches, strict=True)])


def _decisions(scores: Array, named: Labels, scenes: Labels, objects: Sequence[str]) -> Details:
    pairs, present = evaluation.pair_decisions(scores, named, scenes, objects)
    tops, answered, right = evaluation.top_decisions(scores, named, scenes, objects)
    details = {"pairs": pairs, "present": present, "tops": tops, "answered": answered, "right": right}
    return details | evaluation.curves(details)


def _gallery(detectors: Detectors, best: Array, named: Labels, objects: Sequence[str]) -> Details:
    names = np.array(["|".join(sorted(names)) for names in named], str)
    details = {"gallery": best, "percept_objects": names, "objects": np.array(objects, str)}
    if isinstance(detectors, BoxPercepts):
        details["gallery_boxes"] = detectors.image_boxes[:, :TOP_IMAGES]
    return details


def _of_curve(name: str, label: str, headline: bool = False) -> Metric:
    curve = name.partition("_")[0]

    def function(details: Details) -> float | None:
        points = evaluation.curves(details).get(f"roc_{curve}")
        return None if points is None else evaluation.curve_metrics(curve, points)[name]

    return Metric(name, label, function, unit="", high=1, headline=headline)


def _of_percepts(name: str, label: str) -> Metric:
    def function(details: Details) -> float | dict[str, float] | None:
        if "objects" not in details:
            return None
        named = [*map(evaluation.objects_in, details["percept_objects"])]
        return evaluation.cleanliness(named, details["objects"])[name]

    return Metric(name, label, function, unit="", high=None, headline=False, of_test_images=False)


Percepts.add_metrics(
    Metric("top1_right", "Share of scenes answered rightly", lambda d: d["right"].mean(), "", 0, 1, headline=False),
    Metric("top1_answered", "Share of scenes answered", lambda d: d["answered"].mean(), "", 0, 1, headline=False),
    _of_curve("pair_auc", "AUC over scenes and objects", headline=True),
    _of_curve("pair_tpr", "True positives over scenes and objects"),
    _of_curve("top1_auc", "AUC of the best match", headline=True),
    _of_curve("top1_tpr", "True positives of the best match"),
    replace(_of_percepts("clean_fraction", "Share of clean percepts"), high=1, headline=True),
    _of_percepts("percepts", "Percepts"),
    _of_percepts("objects_covered", "Objects with a clean percept"),
    _of_percepts("clean_percepts", "Clean percepts"),
)
