"""Cross-validation on the folds that a manifest gives."""

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.stage import parameter
from sorf.core.text import few
from sorf.data.dataset import Dataset
from sorf.data.splits import Split, Splitter, leaking, leaks_note

_NEVER_TESTED = "-1"  # as in scikit-learn's PredefinedSplit


class GivenFolds(Splitter):
    """Cross-validation on the folds of the manifest's `fold` column."""

    name = "given_folds"

    repeats: int = parameter(1, "Other seeds on the same folds would be no further evidence", ge=1, le=1)

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        splits = []
        for name, number in _numbers(dataset).items():
            train, test, leaks = _sides(dataset, name)
            if not len(test):
                raise SorfError(
                    f"{dataset.name}: each image of fold {name} has a copy, or an image of its group, in another fold: "
                    f"{few(dataset.names[image] for image in leaks)}. Give each group one fold, or let sorf draw "
                    "the folds with --set splits=cross_validation"
                )
            splits.append(Split(0, number, train, test))
        return splits

    def describe(self, dataset: Dataset) -> str:
        numbers = _numbers(dataset)
        text = f"Cross-validation on the {len(numbers)} folds of the table's fold column."
        if any(name != str(number) for name, number in numbers.items()):
            text += f" They are numbered from 0: {few(numbers, 10)}."
        if kept := dataset.folds.count(_NEVER_TESTED):
            text += f" Always trained on, as their fold is {_NEVER_TESTED}: {kept} images."
        return text + leaks_note(dataset, np.concatenate([_sides(dataset, name)[2] for name in numbers]))


def _numbers(dataset: Dataset) -> dict[str, int]:
    """Folds that are numbered keep their numbers, so that other programs' predictions fit."""
    if not dataset.folds:
        raise SorfError(f"{dataset.name} has no folds; give a manifest with a 'fold' column, or choose other splits")
    if lacking := [name for name, fold in zip(dataset.names, dataset.folds, strict=True) if not fold]:
        raise SorfError(
            f"{dataset.name}: no fold for {few(lacking)}; give each row one, or {_NEVER_TESTED} to only train on it"
        )
    if len(set(dataset.folds)) < 2:
        raise SorfError(f"{dataset.name}: every image is in fold {dataset.folds[0]}; give at least 2 folds")
    names = sorted(set(dataset.folds) - {_NEVER_TESTED}, key=lambda name: (len(name), name))
    are_numbers = all(name.isdecimal() for name in names)
    return {name: int(name) if are_numbers else index for index, name in enumerate(names)}


def _sides(dataset: Dataset, fold: str) -> tuple[Array, Array, Array]:
    """Training images; test images; and test images that cannot count."""
    held = np.array(dataset.folds) == fold
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    leaks = leaking(dataset, train, test)
    return train, test[~leaks], test[leaks]
