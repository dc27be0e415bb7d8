"""`splits.csv`: which images each split trains and tests on, for other programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sorf.core.files import atomic_write
from sorf.core.text import csv_text, to_cell
from sorf.data.dataset import Dataset
from sorf.data.splits import Split
from sorf.store.results import SPLIT_COLUMNS, SPLITS


class PlacedSplit(NamedTuple):
    dataset: Dataset
    variant: str
    split: Split


def write_splits(folder: Path, splits: Sequence[PlacedSplit]) -> None:
    """The columns `dataset` and `variant` are added where they tell splits apart."""
    places = [{"dataset": each.dataset.name, "variant": each.variant} for each in splits]
    extra = [column for column in places[0] if len({place[column] for place in places}) > 1]
    datasets = {each.dataset.name: each.dataset for each in splits}
    named = {name: _named_images(dataset) for name, dataset in datasets.items()}
    with atomic_write(folder / SPLITS) as file:
        file.write(_cells(*SPLIT_COLUMNS, *extra) + b"\n")
        for (dataset, _, split), place in zip(splits, places, strict=True):
            ending = _cells("", *(place[column] for column in extra)) if extra else b""
            for side, images in (("train", split.train), ("test", split.test)):
                start = _cells(split.repeat, split.fold, side, "")
                file.writelines(start + named[dataset.name][image] + ending + b"\n" for image in images.tolist())


def _named_images(dataset: Dataset) -> list[bytes]:
    """Each image's path and label, which every split repeats."""
    labels = (dataset.classes[label] for label in dataset.labels.tolist())
    return [_cells(_path_cell(name), label) for name, label in zip(dataset.names, labels, strict=True)]


def _path_cell(name: str) -> str:
    """An apostrophe would keep a spreadsheet from running it too, but would spoil the path."""
    return name if to_cell(name) == name else f"./{name}"


def _cells(*cells: object) -> bytes:
    return csv_text([cells]).removesuffix("\n").encode(errors="backslashreplace")
