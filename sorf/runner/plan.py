"""What an experiment has to compute, and what the cache already holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sorf.config.cells import Cell, OutsideCell
from sorf.config.experiment import Experiment
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.lists import grouped
from sorf.core.text import few
from sorf.data.dataset import Dataset
from sorf.data.given_folds import GivenFolds
from sorf.data.images import Image, pixel_digest
from sorf.data.splits import Split
from sorf.features.base import FeatureStage
from sorf.features.precomputed import Precomputed
from sorf.pipeline.method import Method
from sorf.pipeline.trainer import LabelledSet, Seed
from sorf.runner.jobs import Job
from sorf.runner.vectors import GivenVectors, vector_files, with_vectors
from sorf.store.cache import Cache
from sorf.store.predictions import Details
from sorf.store.splits import PlacedSplit
from sorf.tasks.base import TASKS, Task


@dataclass(frozen=True)
class Trial:
    """One cell of a table on one split."""

    dataset: Dataset
    split: Split
    cell: Cell | OutsideCell
    settings: str  # a digest of the images, the split, the seed and the method
    key: str  # the same, and the versions of the stages


@dataclass
class Plan:
    experiment: Experiment
    task: Task[Any]
    datasets: list[Dataset]
    trials: list[Trial]
    outcomes: dict[str, Details]  # by key
    jobs: list[Job]
    job_bytes: int = 0  # about the most memory that a job takes
    files: dict[str, str] = field(default_factory=dict)  # the digests of outside predictions and vectors, by path

    def skip_finished(self, cache: Cache) -> None:
        """Take the outcomes that the cache holds, and leave only the others to the jobs."""
        for job in self.jobs:
            for key in list(job.methods):
                if outcome := cache.get(key):
                    self.outcomes[key] = outcome
                    del job.methods[key]
        self.jobs = [job for job in self.jobs if job.methods]

    def wanted_features(self) -> dict[FeatureStage, list[Image]]:
        """The images that each feature stage has to describe for the jobs, in the data sets' order."""
        sets: dict[tuple[FeatureStage, int, object], Sequence[Image]] = {}
        for job in self.jobs:
            for method in job.methods.values():
                for stage in method.feature_stages():
                    if (key := (stage, id(job.training), method.augment)) not in sets:
                        sets[key] = job.training.augmented(method).images
                sets.update({(channel.features, id(job.test), None): job.test.images for channel in method.channels})
        wanted: dict[FeatureStage, dict[str, Image]] = {}
        for (stage, _, _), images in sets.items():
            wanted.setdefault(stage, {}).update({image.key: image for image in images})
        place = {image.digest: index for data in self.datasets for index, image in enumerate(data.images)}
        return {
            stage: sorted(images.values(), key=lambda image: (image.turn, place[image.digest]))
            for stage, images in wanted.items()
            if not isinstance(stage, Precomputed)
        }

    def splits(self) -> list[PlacedSplit]:
        """Each once; or once for each variant, if those differ in their splits."""
        differ = len({cell.splits for cell in self.experiment.all_cells}) > 1
        placed = (
            PlacedSplit(each.dataset, each.cell.variant_name if differ else "", each.split) for each in self.trials
        )
        return [*{(each.variant, id(each.split)): each for each in placed}.values()]

    def notes(self, dataset: Dataset) -> list[str]:
        protocols = dict.fromkeys(cell.splits for cell in self.experiment.all_cells)
        splits = {id(trial.split): trial.split for trial in self.trials if trial.dataset is dataset}
        notes = [*dict.fromkeys(protocol.describe(dataset) for protocol in protocols)]
        if dataset.folds and not any(isinstance(protocol, GivenFolds) for protocol in protocols):
            notes.append(f"The table's fold column is not used; to use it, set splits to {GivenFolds.name}.")
        if self.files:
            names = few(dict.fromkeys(Path(file).name for file in self.files))
            notes.append(f"Taken on trust, as made without fitting to the test images: {names}.")
        return [*notes, *dataset.notes, *self.task.notes(dataset, [*splits.values()])]


def make_plan(experiment: Experiment, datasets: list[Dataset]) -> Plan:
    plan = Plan(experiment, TASKS[experiment.kind], datasets, [], {}, [])
    protocols = grouped(experiment.all_cells, lambda cell: cell.splits)
    outside: dict[tuple[str, str], list[tuple[OutsideCell, PlacedSplit]]] = {}
    for dataset in plan.datasets:
        plan.task.check(dataset)
        for splitter, cells in protocols.items():
            splits = splitter.split(dataset, experiment.heading.seed)
            _add_trials(plan, dataset, splits, [cell for cell in cells if isinstance(cell, Cell)])
            for cell in (cell for cell in cells if isinstance(cell, OutsideCell)):
                asked = [(cell, PlacedSplit(dataset, cell.variant_name, split)) for split in splits]
                outside.setdefault((cell.method_name, cell.predictions), []).extend(asked)
    for (_, file), asked in outside.items():
        _add_outside_trials(plan, file, asked)
    return plan


def _add_trials(plan: Plan, dataset: Dataset, splits: list[Split], cells: list[Cell]) -> None:
    for cell in cells:
        try:
            needed = cell.method.check_limits(max(len(split.train) for split in splits), len(dataset.classes))
        except SorfError as error:
            raise SorfError(f"{plan.experiment.name}: method '{cell.method_name}': {error}") from error
        plan.job_bytes = max(plan.job_bytes, needed)
    files = dict.fromkeys(file for cell in cells for file in vector_files(cell.method).values())
    vectors = {file: GivenVectors.read(Path(file), dataset, splits) for file in files}
    plan.files |= {file: given.stage.path[:12] for file, given in vectors.items()}
    methods = [with_vectors(cell.method, vectors) for cell in cells]
    digests, families = [(key_of(method.spec()), method.key()) for method in methods], _families(methods)
    for split in splits:
        training = LabelledSet.of(dataset, split.train)
        test = LabelledSet.of(dataset, split.test, training.exposure)
        seed = Seed(plan.experiment.heading.seed, split.repeat, split.fold)
        data = key_of(training.key(), test.key(), seed)
        pending: dict[int, dict[str, Method]] = {}
        for cell, method, (spec, versioned), family in zip(cells, methods, digests, families, strict=True):
            trial = Trial(dataset, split, cell, key_of(data, spec)[:12], key_of(data, versioned))
            plan.trials.append(trial)
            pending.setdefault(family, {})[trial.key] = method.suited_to(training.images)
        plan.jobs += [Job(plan.task, training, test, seed, some, [*vectors.values()]) for some in pending.values()]


def _add_outside_trials(plan: Plan, file: str, asked: list[tuple[OutsideCell, PlacedSplit]]) -> None:
    """They are finished already, and are never cached: the file is read on every run."""
    outcomes, keys = plan.task.outside(Path(file), [placed for _, placed in asked]), []
    fingerprints = {dataset.name: dataset.fingerprint() for dataset in plan.datasets}
    for (cell, (dataset, _, split)), outcome in zip(asked, outcomes, strict=True):
        arrays = map(pixel_digest, (split.train, split.test, *outcome.values()))
        key = key_of(fingerprints[dataset.name], split.repeat, split.fold, *arrays)
        plan.trials.append(Trial(dataset, split, cell, key[:12], key))
        plan.outcomes[key] = outcome
        keys.append(key)
    plan.files[file] = key_of(keys)[:12]


def _families(methods: list[Method]) -> list[int]:
    """A number for each method, equal for those that share words and should therefore run together."""
    words = [{method.words_key(channel) for channel in method.channels} for method in methods]
    families = list(range(len(methods)))
    for later, keys in enumerate(words):
        joined = {families[earlier] for earlier in range(later) if keys & words[earlier]}
        families = [later if family in joined else family for family in families]
    return families
