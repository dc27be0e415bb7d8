"""What an experiment has to compute, and what the cache already holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.data.dataset import Dataset
from sorf.data.images import Image
from sorf.data.listing import few
from sorf.data.splits import Split, Splitter
from sorf.data.walking import everything_in
from sorf.experiment.cache import Cache
from sorf.experiment.config import Cell, Experiment
from sorf.experiment.method import Method
from sorf.experiment.tasks import Outcome, Task
from sorf.experiment.trainer import LabelledSet, Seed
from sorf.features.base import FeatureStage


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
    datasets: list[Dataset]
    trials: list[Trial]
    outcomes: dict[str, Outcome]  # by key
    tasks: list[Task]
    task_bytes: int = 0  # about the most memory that a task takes

    def skip_finished(self, cache: Cache) -> None:
        """Take the outcomes that the cache holds, and leave only the others to the tasks."""
        for task in self.tasks:
            for key in list(task.methods):
                if outcome := cache.get(key):
                    self.outcomes[key] = outcome
                    del task.methods[key]
        self.tasks = [task for task in self.tasks if task.methods]

    def wanted_features(self) -> dict[FeatureStage, list[Image]]:
        """The images that each feature stage has to describe for the tasks, in the data sets' order."""
        sets: dict[tuple[FeatureStage, int, object], Sequence[Image]] = {}
        for task in self.tasks:
            for method in task.methods.values():
                for stage in method.feature_stages():
                    if (key := (stage, id(task.training), method.augment)) not in sets:
                        sets[key] = task.training.augmented(method).images
                sets.update({(channel.features, id(task.test), None): task.test.images for channel in method.channels})
        wanted: dict[FeatureStage, dict[str, Image]] = {}
        for (stage, _, _), images in sets.items():
            wanted.setdefault(stage, {}).update({image.key: image for image in images})
        place = {image.digest: index for data in self.datasets for index, image in enumerate(data.images)}
        return {
            stage: sorted(images.values(), key=lambda image: (image.turn, place[image.digest]))
            for stage, images in wanted.items()
        }

    def inputs(self) -> set[str]:
        """Every file and folder on which the outcomes depend."""
        settings = self.experiment.heading, *(cell.method for cell in self.experiment.cells)
        places = {place.absolute() for each in settings for place in each.places()}
        sources = {
            image.source for dataset in self.datasets for image in dataset.images if isinstance(image.source, str)
        }
        return sources.union(*map(everything_in, places))

    def notes(self, dataset: Dataset) -> list[str]:
        protocols = dict.fromkeys(cell.splits.describe(dataset) for cell in self.experiment.cells)
        splits = {id(trial.split): trial.split for trial in self.trials if trial.dataset is dataset}.values()
        unseen = {
            dataset.classes[label]
            for s in splits
            for label in np.setdiff1d(dataset.labels[s.test], dataset.labels[s.train])
        }
        lacking = [f"Tested but never trained, and so always wrong: {few(sorted(unseen))}."]
        return [*protocols, *dataset.notes, *(lacking if unseen and self.experiment.cells[0].method.classifier else [])]


def make_plan(experiment: Experiment, datasets: list[Dataset]) -> Plan:
    plan = Plan(experiment, datasets, [], {}, [])
    protocols: dict[Splitter, list[Cell]] = {}
    for cell in experiment.cells:
        protocols.setdefault(cell.splits, []).append(cell)
    for dataset in plan.datasets:
        if experiment.cells[0].method.classifier:
            dataset.check_classifiable()
        for splitter, cells in protocols.items():
            _add_trials(plan, dataset, splitter.split(dataset, experiment.heading.seed), cells)
    return plan


def _add_trials(plan: Plan, dataset: Dataset, splits: list[Split], cells: list[Cell]) -> None:
    for cell in cells:
        try:
            needed = cell.method.check_limits(max(len(split.train) for split in splits), len(dataset.classes))
        except SorfError as error:
            raise SorfError(f"{plan.experiment.name}: method '{cell.method_name}': {error}") from error
        plan.task_bytes = max(plan.task_bytes, needed)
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
            pending.setdefault(family, {})[trial.key] = cell.method
        plan.tasks += [Task(training, test, seed, methods) for methods in pending.values()]


def _families(methods: list[Method]) -> list[int]:
    """A number for each method, equal for those that share words and should therefore run together."""
    words = [{method.words_key(channel) for channel in method.channels} for method in methods]
    families = list(range(len(methods)))
    for later, keys in enumerate(words):
        joined = {families[earlier] for earlier in range(later) if keys & words[earlier]}
        families = [later if family in joined else family for family in families]
    return families
