"""Protocols that divide a data set into training and test images. No group is ever on both sides."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass

import numpy as np
from pydantic import field_validator

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.folds import assign_folds, groups_per_class, shuffled_groups
from sorf.core.keys import rng_for
from sorf.core.stage import Stage, parameter
from sorf.core.text import counted, few
from sorf.data.dataset import Dataset


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    train: Array  # ascending indices of images
    test: Array


class Splitter(Stage):
    kind = "splits"

    @abstractmethod
    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        """Int64 indices of training and test images. None of `dataset.groups` may be on both sides of a split."""

    @abstractmethod
    def describe(self, dataset: Dataset) -> str:
        """The protocol in a sentence, for the table."""


class Holdout(Splitter):
    """Train on a fixed number of random images of each class, and test on the rest."""

    name = "holdout"

    train: int | float = parameter(..., "Training images of each class; or, below 1, their share of it", gt=0)
    test: int | None = parameter(None, "The most test images of each class; by default all the rest", ge=1)
    repeats: int = parameter(10, "How many random splits", ge=1, le=1000)

    @field_validator("train")
    @classmethod
    def _check_train(cls, train: float) -> float:
        if train >= 1 and train % 1:
            raise ValueError(f"should be a whole number, or a share below 1, not {train}")
        return int(train) if train >= 1 else train

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        generators = enumerate(rng_for(seed, self.name, repeat) for repeat in range(self.repeats))
        if self.train < 1:
            _require_testable(dataset)
            return [self._draw_share(dataset, repeat, rng) for repeat, rng in generators]
        purpose = f"to train on {self.train} and test on 1; lower splits.train"
        _require(dataset, np.bincount(dataset.labels), int(self.train) + 1, "images", purpose)
        _require(dataset, groups_per_class(dataset.labels, dataset.groups), 2, _DISTINCT, "to train and to test")
        return [self._draw(dataset, repeat, rng) for repeat, rng in generators]

    def _draw_share(self, dataset: Dataset, repeat: int, rng: np.random.Generator) -> Split:
        """A group is tested if that brings its classes nearer to their shares, and leaves each a group to train on."""
        labels, testable = dataset.labels.tolist(), _testable(dataset)
        wanted = ((1 - self.train) * np.bincount(dataset.labels)).tolist()
        spare, tested = groups_per_class(dataset.labels, dataset.groups).tolist(), [0] * len(wanted)
        held = np.zeros(len(labels), bool)
        for members in shuffled_groups(dataset.groups, rng):
            counts = Counter(labels[member] for member in members if testable[member])
            gain = sum(abs(wanted[at] - tested[at]) - abs(wanted[at] - tested[at] - n) for at, n in counts.items())
            if all(spare[label] > 1 for label in counts) and (gain > 0 or not all(tested[label] for label in counts)):
                held[members] = True
                for label, count in counts.items():
                    tested[label] += count
                    spare[label] -= 1
        test = rng.permutation(np.flatnonzero(held & testable))
        return Split(repeat, 0, np.flatnonzero(~held), _first_of_each_class(test, dataset.labels, self.test))

    def _draw(self, dataset: Dataset, repeat: int, rng: np.random.Generator) -> Split:
        labels = dataset.labels.tolist()
        room, spare = (
            [int(self.train)] * len(dataset.classes),
            groups_per_class(dataset.labels, dataset.groups).tolist(),
        )
        train, waiting = [], shuffled_groups(dataset.groups, rng)
        # First the groups that fit; then, for classes that are still short, part of one that does not.
        for whole_groups_only in (True, False):
            passed_over = []
            for members in waiting:
                classes = [labels[member] for member in members]
                fits = [room[label] >= (classes.count(label) if whole_groups_only else 1) for label in classes]
                if (all if whole_groups_only else any)(fits) and all(spare[label] > 1 for label in classes):
                    for member, label in zip(members, classes, strict=True):
                        if room[label]:
                            train.append(member)
                            room[label] -= 1
                    for label in set(classes):
                        spare[label] -= 1
                else:
                    passed_over.append(members)
            waiting = passed_over
            if not any(room):
                break
        purpose = "to train on, once a group is set aside for testing; lower splits.train"
        _require(dataset, self.train - np.array(room), int(self.train), "images", purpose)
        test = np.array([member for members in waiting for member in members], np.int64)
        return Split(repeat, 0, np.sort(train), _first_of_each_class(test, dataset.labels, self.test))

    def describe(self, dataset: Dataset) -> str:
        tested = f"at most {self.test}" if self.test else "the rest"
        trained = (
            f"{self.train:.0%} of each class trained on" if self.train < 1 else f"{self.train} training images a class"
        )
        return f"{counted(self.repeats, 'random split')}: {trained}, {tested} tested.{_untestable_note(dataset)}"


class CrossValidation(Splitter):
    """Repeated stratified cross-validation."""

    name = "cross_validation"

    folds: int = parameter(10, "Folds", ge=2, le=100)
    repeats: int = parameter(10, "How many times the folds are drawn", ge=1, le=100)
    per_class: int | None = parameter(
        None, "First draw this many images of each class, or as many as the smallest class has", ge=2
    )
    small_classes: bool = parameter(
        False, "Accept classes with fewer images or groups than folds; one with just one is never tested", later=True
    )

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        order = rng_for(seed, "per_class").permutation(len(dataset.labels))
        used = _first_of_each_class(order, dataset.labels, self._drawn(dataset))
        labels, groups = dataset.labels[used], dataset.groups[used]
        if self.small_classes:
            _require_testable(dataset)
        else:
            purpose = f"for {self.folds} folds; lower splits.folds, or set splits.small_classes"
            _require(dataset, groups_per_class(labels, groups), self.folds, _DISTINCT, purpose)
        splits, testable = [], _testable(dataset)[used]
        for repeat in range(self.repeats):
            folds = assign_folds(labels[testable], groups[testable], self.folds, rng_for(seed, self.name, repeat))
            for fold in np.unique(folds).tolist():
                held = np.isin(groups, groups[testable][folds == fold])
                splits.append(Split(repeat, fold, used[~held], used[held & testable]))
        return splits

    def _drawn(self, dataset: Dataset) -> int | None:
        return self.per_class and min(self.per_class, int(np.bincount(dataset.labels).min()))

    def describe(self, dataset: Dataset) -> str:
        drawn = self._drawn(dataset)
        short = f", not {self.per_class}: a class has no more" if drawn != self.per_class else ""
        among = f" on {drawn} images a class{short}" if drawn else ""
        protocol = f"Stratified {self.folds}-fold cross-validation, {counted(self.repeats, 'repeat')}{among}."
        return protocol + _untestable_note(dataset)


class Fixed(Splitter):
    """The data set's own train and test images: its folders, or its manifest's `split` column."""

    name = "fixed"

    repeats: int = parameter(1, "How many times the methods are fitted, with different seeds", ge=1, le=1000)

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        train, test, _ = self._sides(dataset)
        if dataset.folds and not len(train):
            raise SorfError(f"{dataset.name} has folds, and no train and test sides; use 'splits: given_folds'")
        if not len(train) or not len(test):
            raise SorfError(
                f"{dataset.name} has {len(train)} training images and {len(test)} other test images. A fixed split "
                "needs train/ and test/ folders, or a 'split' column, and test images that are no copies"
            )
        return [Split(repeat, 0, train, test) for repeat in range(self.repeats)]

    def _sides(self, dataset: Dataset) -> tuple[Array, Array, Array]:
        """Training images; test images; and test images that cannot count, being of a training image's group."""
        sides = np.array(dataset.sides)
        train = np.flatnonzero(sides == "train")
        test = np.flatnonzero(sides == ("test" if "test" in dataset.sides else "validation"))
        leaks = leaking(dataset, train, test)
        return train, test[~leaks], test[leaks]

    def describe(self, dataset: Dataset) -> str:
        train, test, leaks = self._sides(dataset)
        seeds = counted(self.repeats, "seed")
        text = f"The data set's own fixed split, {seeds}: {len(train)} trained, {len(test)} tested."
        text += leaks_note(dataset, leaks)
        if {"test", "validation"} <= set(dataset.sides):
            text += " The validation images are not used."
        return text


def leaking(dataset: Dataset, train: Array, test: Array) -> Array:
    """Whether each test image is of a training image's group."""
    return np.isin(dataset.groups[test], dataset.groups[train])


def leaks_note(dataset: Dataset, leaks: Array) -> str:
    names = few(dataset.names[image] for image in leaks)
    return f" Not tested, as copies or in the group of a training image: {names}." if names else ""


_DISTINCT = "distinct images or groups"


def _testable(dataset: Dataset) -> Array:
    """Whether each image's class has another group to train on."""
    return np.asarray(groups_per_class(dataset.labels, dataset.groups)[dataset.labels] > 1)


def _require_testable(dataset: Dataset) -> None:
    distinct = groups_per_class(dataset.labels, dataset.groups)
    if np.count_nonzero(distinct > 1) < 2:
        _require(dataset, distinct, 2, _DISTINCT, "to train and to test; add images")


def _untestable_note(dataset: Dataset) -> str:
    names = [dataset.classes[label] for label in np.unique(dataset.labels[~_testable(dataset)])]
    return f" Trained on but not tested, as each has only 1 distinct image or group: {few(names)}." if names else ""


def _require(dataset: Dataset, counts: Array, needed: int, what: str, purpose: str) -> None:
    short = [f"'{name}' has {count}" for name, count in zip(dataset.classes, counts, strict=True) if count < needed]
    if short:
        raise SorfError(f"{dataset.name}: class {few(short)}, but each class needs {needed} {what} {purpose}")


def _first_of_each_class(order: Array, labels: Array, most: int | None) -> Array:
    if most is not None:
        order = np.concatenate([order[labels[order] == label][:most] for label in range(labels.max() + 1)])
    return np.sort(order)
