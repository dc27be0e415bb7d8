"""What an experiment has to compute, and what the cache already holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sorf.config.experiment import Cell, Experiment
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.data.dataset import Dataset
from sorf.data.images import Image
from sorf.data.splits import Split, Splitter
from sorf.features.base import FeatureStage
from sorf.pipeline.method import Method
from sorf.pipeline.trainer import LabelledSet, Seed
from sorf.runner.jobs import Job
from sorf.store.cache import Cache
from sorf.store.predictions import Details
from sorf.tasks.base import TASKS, Task


@dataclass(frozen=True)
class Trial:
    """One cell of a table on one split."""

    dataset: Dataset
    split: Split
    cell: Cell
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
        }

    def notes(self, dataset: Dataset) -> list[str]:
        protocols = dict.fromkeys(cell.splits.describe(dataset) for cell in self.experiment.cells)
        splits = {id(trial.split): trial.split for trial in self.trials if trial.dataset is dataset}
        return [*protocols, *dataset.notes, *self.task.notes(dataset, [*splits.values()])]


def make_plan(experiment: Experiment, datasets: list[Dataset]) -> Plan:
    plan = Plan(experiment, TASKS[experiment.cells[0].method.ending.kind], datasets, [], {}, [])
    protocols: dict[Splitter, list[Cell]] = {}
    for cell in experiment.cells:
        protocols.setdefault(cell.splits, []).append(cell)
    for dataset in plan.datasets:
        plan.task.check(dataset)
        for splitter, cells in protocols.items():
            _add_trials(plan, dataset, splitter.split(dataset, experiment.heading.seed), cells)
    return plan


def _add_trials(plan: Plan, dataset: Dataset, splits: list[Split], cells: list[Cell]) -> None:
    for cell in cells:
        try:
            needed = cell.method.check_limits(max(len(split.train) for split in splits), len(dataset.classes))
        except SorfError as error:
            raise SorfError(f"{plan.experiment.name}: method '{cell.method_name}': {error}") from error
        plan.job_bytes = max(plan.job_bytes, needed)
    digests = [(key_of(cell.method.spec()), cell.method.key()) for cell in cells]
    families = _families([cell.method for cell in cells])
    for split in splits:
        training = LabelledSet.of(dataset, split.train)
        test = LabelledSet.of(dataset, split.test, training.exposure)
        seed = Seed(plan.experiment.heading.seed, split.repeat, split.fold)
        data = key_of(training.key(), test.key(), seed)
        pending: dict[int, dict[str, Method]] = {}
        for cell, (spec, versioned), family in zip(cells, digests, families, strict=True):
            trial = Trial(dataset, split, cell, key_of(data, spec)[:12], key_of(data, versioned))
            plan.trials.append(trial)
            pending.setdefault(family, {})[trial.key] = cell.method.suited_to(training.images)
        plan.jobs += [Job(plan.task, training, test, seed, methods) for methods in pending.values()]


def _families(methods: list[Method]) -> list[int]:
    """A number for each method, equal for those that share words and should therefore run together."""
    words = [{method.words_key(channel) for channel in method.channels} for method in methods]
    families = list(range(len(methods)))
    for later, keys in enumerate(words):
        joined = {families[earlier] for earlier in range(later) if keys & words[earlier]}
        families = [later if family in joined else family for family in families]
    return families
