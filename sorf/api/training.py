"""Fitting one method to all of a user's images, by the same trainer that experiments use."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sorf.api.running import check_writable
from sorf.core.errors import SorfError, log, unknown
from sorf.data.dataset import Dataset
from sorf.experiment.cache import Cache, user_cache
from sorf.experiment.config import Cell, Experiment, build_experiment
from sorf.experiment.documents import Document, find_config, read_config
from sorf.experiment.method import Method
from sorf.experiment.model import Model
from sorf.experiment.own_images import STANDARD_METHODS, own_dataset
from sorf.experiment.runner import describe_images
from sorf.experiment.survey import survey
from sorf.experiment.trainer import LabelledSet, Trainer
from sorf.experiment.workers import start_workers


def train_folder(
    folder: Path, out: Path, config: str | None, method: str | None, overrides: Sequence[str], jobs: int
) -> None:
    cache = user_cache()
    check_writable(out.parent)
    if out.exists() and not _is_model(out):
        raise SorfError(f"{out} exists and is no sorf model; choose another name, or remove it")
    experiment = on_own_images(read_methods(config), folder, overrides)
    cell = choose_cell(experiment, method)
    dataset = load_dataset(experiment, cache, jobs)
    dataset.check_classifiable()
    training = training_side(dataset)
    log.info(f"Training '{cell.method_name}' on {len(training.images):,} images in {len(training.classes)} classes.")
    fit_model(cell.method, training, experiment.heading.seed, cache, jobs).save(out)
    log.info(f"The model is in {out}")


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return b"SORF model ".startswith(file.read(11))


def read_methods(config: str | None) -> Document:
    return read_config(find_config(config) if config else STANDARD_METHODS)


def on_own_images(document: Document, folder: Path, overrides: Sequence[str]) -> Experiment:
    """The config's methods, with other images in place of its data set and protocol."""
    document = {**document, "dataset": own_dataset(folder), "splits": document.get("splits", "fixed")}
    return build_experiment(folder.name, document, overrides, origin="the config")


def choose_cell(experiment: Experiment, method: str | None) -> Cell:
    """The named method, or else the last; in its first variant."""
    cells = {cell.method_name: cell for cell in reversed(experiment.cells)}
    name = method or experiment.cells[-1].method_name
    if name not in cells:
        raise SorfError(unknown("method", name, cells))
    if cells[name].method.classifier is None:
        raise SorfError(f"the method '{name}' has no classifier; to learn without labels, use 'sorf discover'")
    return cells[name]


def load_dataset(experiment: Experiment, cache: Cache, jobs: int) -> Dataset:
    loader = experiment.heading.dataset
    dataset = survey(loader.load()[:1], loader.skip_unreadable, cache, jobs)[0]
    for note in dataset.notes:
        log.info(note)
    return dataset


def training_side(dataset: Dataset) -> LabelledSet:
    """All the images, except those that the data set itself keeps for testing."""
    indices = np.flatnonzero([side == "train" or "train" not in dataset.sides for side in dataset.sides])
    if len(indices) < len(dataset.sides):
        log.info(f"The {len(dataset.sides) - len(indices):,} test and validation images are not trained on.")
    return LabelledSet.of(dataset, indices)


def fit_model(method: Method, training: LabelledSet, seed: int, cache: Cache | None, jobs: int) -> Model:
    method.check_limits(len(training.images), len(training.classes))
    with start_workers(jobs) as workers:
        if cache:
            cache.tidy()
            images = training.augmented(method).images
            describe_images({stage: [*images] for stage in method.feature_stages()}, cache, workers)
        return Trainer(training, (seed, 0, 0), cache, jobs).fit(method, calibrate=True)
