"""Fitting recognizers to training images without their labels, and scoring them with the labels."""

from collections.abc import Sequence

import numpy as np

from sorf.core.arrays import Array
from sorf.core.keys import rng_for
from sorf.data.images import Image
from sorf.experiment.feature_store import feature_batches
from sorf.experiment.method import Method
from sorf.experiment.tasks import Outcome
from sorf.experiment.trainer import LabelledSet, Trainer
from sorf.percepts import evaluation
from sorf.percepts.base import TOP_IMAGES, Detectors
from sorf.percepts.corpus import Corpus
from sorf.percepts.evaluation import Labels
from sorf.percepts.spatial import BoxPercepts


def evaluate_recognizers(trainer: Trainer, methods: Sequence[Method], test: LabelledSet) -> list[Outcome]:
    """The details are the ROC curves, and for percepts their best training images, boxes and objects."""
    # In the order of their content, so that not even a file's name can influence a percept.
    order = np.argsort([image.key for image in trainer.training.images], kind="stable")
    blank = np.zeros(len(order), np.int64)
    unlabelled = LabelledSet(
        [trainer.training.images[index] for index in order], blank, blank, ("",), trainer.training.exposure
    )
    blind = Trainer(unlabelled, trainer.seed, trainer.cache, trainer.jobs)
    training, outcomes = _objects(trainer.training), []
    for method in methods:
        assert method.recognizer is not None
        corpus = Corpus.of([blind.words(method, channel) for channel in method.channels])
        detectors = method.recognizer.fit(corpus, rng_for(trainer.seed, "recognizer"), trainer.jobs)
        best = order[detectors.images[:, :TOP_IMAGES] % len(order)]  # a flipped copy stands for its original
        named, objects = evaluation.common_objects(best, training), evaluation.scored_objects(training)
        outcome = _recognition(detectors.scores(_probes(blind, method, test.images)), named, _objects(test), objects)
        if method.recognizer.forms_percepts:
            outcome.metrics.update(evaluation.cleanliness(named, objects))
            outcome.details.update(_gallery(detectors, best, named))
        outcomes.append(outcome)
    return outcomes


def _objects(images: LabelledSet) -> Labels:
    return [evaluation.objects_in(images.classes[label]) for label in images.labels]


def _probes(trainer: Trainer, method: Method, images: Sequence[Image]) -> Corpus:
    quantizers = [trainer.quantizer(method, channel) for channel in method.channels]
    return Corpus.of(
        [map(each.words, feature_batches(each.features, images, trainer.cache, trainer.jobs)) for each in quantizers]
    )


def _recognition(scores: Array, named: Labels, scenes: Labels, objects: Sequence[str]) -> Outcome:
    pairs, present = evaluation.pair_decisions(scores, named, scenes, objects)
    tops, right = evaluation.top_decisions(scores, named, scenes, objects)
    outcome = Outcome({"top1_right": float(right.sum() / len(scenes)), "top1_answered": len(right) / len(scenes)})
    if present.any() and not present.all():
        for name, decisions in (("pair", (pairs, present)), ("top1", (tops, right))):
            outcome.details[f"roc_{name}"] = curve = evaluation.roc_curve(*decisions)
            outcome.metrics.update(evaluation.curve_metrics(name, curve))
    return outcome


def _gallery(detectors: Detectors, best: Array, named: Labels) -> dict[str, Array]:
    details = {"gallery": best, "percept_objects": np.array(["|".join(sorted(names)) for names in named], str)}
    if isinstance(detectors, BoxPercepts):
        details["gallery_boxes"] = detectors.image_boxes[:, :TOP_IMAGES]
    return details
