"""Fitting one method to all of a user's images, by the same trainer that experiments use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sorf.commands.model_card import expectation
from sorf.config.documents import STANDARD_METHODS, Document, find_config, read_config
from sorf.config.experiment import Changes, Experiment, build_experiment, one_method
from sorf.core.errors import SorfError, log
from sorf.core.outputs import check_archive
from sorf.core.parallel import cores, one_thread_each
from sorf.core.workers import start_workers
from sorf.data.dataset import Dataset
from sorf.pipeline.describing import describe_images, stage_names
from sorf.pipeline.method import Method
from sorf.pipeline.model import Model
from sorf.pipeline.survey import load_datasets
from sorf.pipeline.trainer import LabelledSet, Seed, Trainer
from sorf.runner.own_images import own_dataset
from sorf.store.cache import Cache, user_cache
from sorf.tasks.classification.fitting import fit_model
from sorf.tasks.classification.task import Classification


def train_folder(
    folder: Path,
    out: Path,
    config: str | None,
    method: str | None,
    overrides: Sequence[str],
    pretrained: bool,
    jobs: int | None,
) -> None:
    cache, jobs = user_cache(), cores(jobs)
    check_archive(out, "model")
    experiment = on_own_images(read_method(config, method), folder, Changes(overrides, pretrained=pretrained))
    cell = experiment.cells[-1]
    dataset = load_dataset(experiment, cache, jobs)
    Classification().check(dataset)
    training = training_side(dataset)
    log.info(f"Training '{cell.method_name}' on {len(training.images):,} images in {len(training.classes)} classes.")
    model = train(cell.method, training, experiment.heading.seed, cache, jobs)
    with one_thread_each():
        model.save(out)
    assert model.card is not None
    log.info(f"It chose: {model.card.choice}.")
    log.info(f"The model is in {out}")
    log.info(expectation(model.card, model.classes))


def read_method(config: str | None, name: str | None) -> Document:
    return one_method(read_config(find_config(config) if config else STANDARD_METHODS), name)


def on_own_images(document: Document, folder: Path, changes: Changes) -> Experiment:
    """The config's methods, with other images in place of its data set and protocol."""
    document = {**document, "dataset": own_dataset(folder), "splits": document.get("splits", "fixed")}
    return build_experiment(folder.name, document, changes, origin="the config")


def load_dataset(experiment: Experiment, cache: Cache, jobs: int) -> Dataset:
    dataset = load_datasets(experiment.heading.dataset, cache, jobs)[0]
    for note in dataset.notes:
        log.info(note)
    return dataset


def training_side(dataset: Dataset) -> LabelledSet:
    """All the images, except those that the data set itself keeps for testing."""
    is_training = np.array(dataset.sides) == "train"
    indices = np.flatnonzero(is_training) if is_training.any() else np.arange(len(is_training))
    if len(indices) < len(dataset.sides):
        log.info(f"The {len(dataset.sides) - len(indices):,} test and validation images are not trained on.")
    return LabelledSet.of(dataset, indices)


def train(method: Method, training: LabelledSet, seed: int, cache: Cache | None, jobs: int) -> Model:
    with training_of(method, training, seed, cache, jobs) as (trainer, suited):
        return fit_model(trainer, suited, to_keep=True)


@contextmanager
def training_of(
    method: Method, training: LabelledSet, seed: int, cache: Cache | None, jobs: int
) -> Iterator[tuple[Trainer, Method]]:
    """A trainer whose images are described, and the method as it suits them."""
    if method.ending.kind != Classification.ending:
        raise SorfError("this method has no classifier; to learn without labels, use 'sorf discover'")
    method = method.suited_to(training.images)
    method.check_limits(len(training.images), len(training.classes))
    with start_workers(jobs) as workers:
        if cache:
            cache.tidy()
            images = training.augmented(method).images
            describe_images(
                {stage: [*images] for stage in method.feature_stages()}, cache, workers, stage_names([method])
            )
        trainer = Trainer(training, Seed(seed), cache, jobs)
        trainer.shows_progress = True
        yield trainer, method
