"""Another program's predictions: a CSV file with the columns `repeat`, `fold`, `path` and `predicted`."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sorf.core.errors import SorfError, log, unknown
from sorf.core.lists import grouped
from sorf.core.text import few, from_cell
from sorf.data.dataset import Dataset
from sorf.data.listing import composed
from sorf.data.naming import ImageFinder
from sorf.data.sheets import Sheet, number_in, plain_name, read_sheet
from sorf.data.sides import SIDES
from sorf.data.splits import Split
from sorf.store.predictions import Details
from sorf.store.splits import PlacedSplit
from sorf.tasks.classification.answers import SCORE_PREFIX, details_of

_NAMES = {
    "path": {"path", "filepath", "imagepath", "file", "filename", "image"},
    "predicted": {"predicted", "prediction", "pred", "ypred", "predictedlabel", "predictedclass"},
    **{name: {name} for name in ("repeat", "fold", "side", "dataset", "variant")},
}
_SCORE_TITLE = re.compile(r"score[ _.:-](.+)", re.IGNORECASE)
_HEADER = "make its first line repeat,fold,path,predicted"
_FROM_SPLITS = "Give one row for each test row of this run's splits.csv"


class _Row(NamedTuple):
    line: int
    repeat: int
    fold: int
    path: str
    predicted: str
    dataset: str
    variant: str


def read_outside(path: Path, splits: Sequence[PlacedSplit]) -> list[Details]:
    """What it answered on each split. Each test image must have one answer, and no other image any."""
    if not path.is_file():
        raise SorfError(
            f"there is no file {path}; run the config without this method first, and make the file from its splits.csv"
        )
    sheet = read_sheet(path, lambda header: not _NAMES["path"].isdisjoint(map(plain_name, header)))
    if sheet is None:
        raise SorfError(f"{path} has no header with a 'path' column; {_HEADER}")
    rows = _rows(path, sheet)
    several = len({each.dataset.name for each in splits}) > 1
    if several and not all(row.dataset for row in rows):
        raise SorfError(f"{path} needs the column 'dataset' of splits.csv, as the experiment has several")

    details: dict[tuple[str, str, int], Details] = {}
    for (name, variant), members in grouped(splits, lambda each: (each.dataset.name, each.variant)).items():
        own = [row for row in rows if (row.dataset == name or not several) and row.variant in ("", variant)]
        reader = _Reader(path, sheet, members[0].dataset, own)
        details |= {(name, variant, id(each.split)): reader.details(each.split) for each in members}
        reader.warn_of_other_splits()
    return [details[each.dataset.name, each.variant, id(each.split)] for each in splits]


def _rows(path: Path, sheet: Sheet) -> list[_Row]:
    """A copy of splits.csv may keep its training rows. Without `repeat` or `fold`, that is 0."""
    columns = _columns(path, sheet.header)
    rows = []
    for line, cells in sheet.rows.items():
        row = defaultdict(str, {role: cells[column] for role, column in columns.items()})
        if SIDES.get(row["side"].lower()) != "train":
            repeat, fold = (
                _whole(f"{path}, line {line}: the {role}", row.get(role, "0")) for role in ("repeat", "fold")
            )
            rows.append(_Row(line, repeat, fold, row["path"], row["predicted"], row["dataset"], row["variant"]))
    if not rows:
        raise SorfError(f"{path} has no predictions below its header. {_FROM_SPLITS}")
    return rows


def _columns(path: Path, header: list[str]) -> dict[str, int]:
    columns = {}
    for role, names in _NAMES.items():
        found = [column for column, title in enumerate(header) if plain_name(title) == role]
        found = found or [column for column, title in enumerate(header) if plain_name(title) in names]
        if len(found) > 1:
            raise SorfError(f"{path}: '{role}' may be the column {' or '.join(header[at] for at in found)}; keep one")
        if found:
            columns[role] = found[0]
    if "predicted" not in columns:
        raise SorfError(f"{path} has the columns {few(filter(None, header), 8)}, but no 'predicted'; {_HEADER}")
    return columns


def _whole(place: str, cell: str) -> int:
    if not number_in(cell).is_integer():
        raise SorfError(f"{place} is '{cell}'; give a whole number, as splits.csv does")
    return int(number_in(cell))


class _Reader:
    """Of one data set's rows."""

    def __init__(self, path: Path, sheet: Sheet, dataset: Dataset, rows: Sequence[_Row]) -> None:
        self._path, self._sheet, self._dataset, self._finder = path, sheet, dataset, ImageFinder(dataset, path)
        self._unread = grouped(rows, lambda row: (row.repeat, row.fold))
        self._offered = few(f"repeat {repeat} fold {fold}" for repeat, fold in sorted(self._unread))
        self._class_called = cache(partial(_class_called, dataset.classes))
        self._score_columns = self._find_score_columns()

    def details(self, split: Split) -> Details:
        rows = self._answers(split)
        predicted = np.array([self._predicted(row) for row in rows], np.int32)
        details: Details = {"classes": np.arange(len(self._dataset.classes)), "predicted": predicted}
        if not self._score_columns:
            return {**details, "margin": np.full(len(rows), np.nan, np.float32)}
        scores = np.array([[self._score(row.line, column) for column in self._score_columns] for row in rows])
        return {**details, "margin": details_of(scores)["margin"], "scores": scores}

    def warn_of_other_splits(self) -> None:
        """A quick run may have fewer repeats than the file."""
        others = [f"repeat {first.repeat} fold {first.fold} ({first.path}, ...)" for first, *_ in self._unread.values()]
        if others:
            log.warning(f"{self._path}: left out, as this run has no such split: {few(others, 3)}.")

    def _answers(self, split: Split) -> list[_Row]:
        """A row for each test image."""
        names, place = self._dataset.names, f"repeat {split.repeat}, fold {split.fold} of {self._dataset.name}"
        train, test = set(split.train.tolist()), set(split.test.tolist())
        answers, surplus = dict[int, _Row](), []
        if (split.repeat, split.fold) not in self._unread:
            raise SorfError(
                f"{self._path} has no rows for {place}, which tests {few(names[image] for image in split.test)}. "
                f"It has {self._offered or 'none of this variant or data set'}. {_FROM_SPLITS}, with its numbers"
            )
        for row in self._unread.pop((split.repeat, split.fold)):
            images = self._finder.find(row.path).images
            if test.isdisjoint(images):
                surplus.append(f"'{row.path}' ({_why_not_tested(images, train)})")
            for image in test.intersection(images):
                first = answers.setdefault(image, row)
                if self._predicted(first) != self._predicted(row):
                    raise SorfError(
                        f"{self._path}, lines {first.line} and {row.line}: {names[image]} is predicted as both "
                        f"'{first.predicted}' and '{row.predicted}' in {place}; keep one"
                    )
        missing = [names[image] for image in split.test.tolist() if image not in answers]
        faults = {"Missing": missing, "Surplus": surplus}
        if listed := [f"  {fault} ({len(some):,}): {few(some, 10)}" for fault, some in faults.items() if some]:
            remedy = f"{_FROM_SPLITS}. Other images, seeds or settings give other splits"
            raise SorfError("\n".join([f"{self._path} does not fit {place}.", *listed, remedy]))
        return [answers[image] for image in split.test.tolist()]

    def _predicted(self, row: _Row) -> int:
        label = self._class_called(row.predicted)
        if label is None:
            fault = unknown("class", row.predicted, self._dataset.classes) if row.predicted else "no class is predicted"
            raise SorfError(
                f"{self._path}, line {row.line}: {fault}. Write the labels of splits.csv; "
                "pandas keeps those like NA with read_csv(FILE, dtype=str, keep_default_na=False)"
            )
        return label

    def _find_score_columns(self) -> list[int]:
        """One for each class, or none."""
        classes, columns = self._dataset.classes, {}
        for column, title in enumerate(self._sheet.header):
            if titled := _SCORE_TITLE.fullmatch(title):
                columns[self._class_called(from_cell(titled[1]))] = column
        lacking = [SCORE_PREFIX + name for label, name in enumerate(classes) if label not in columns]
        if 0 < len(lacking) < len(classes):
            raise SorfError(f"{self._path} has scores of some classes, but no {few(lacking)}; give all, or none")
        return [] if lacking else [columns[label] for label in range(len(classes))]

    def _score(self, line: int, column: int) -> float:
        cell = self._sheet.rows[line][column]
        if not math.isfinite(score := number_in(cell)):
            raise SorfError(f"{self._path}, line {line}: {self._sheet.header[column]} is '{cell}'; give a number")
        return score


def _why_not_tested(images: list[int], train: set[int]) -> str:
    if not images:
        return "no such image"
    return "a training image" if images[0] in train else "not tested"


def _class_called(classes: tuple[str, ...], cell: str) -> int | None:
    """Spreadsheets and pandas turn 007 into 7 or 7.0, and true into TRUE. That is undone where one class fits."""
    name = composed(cell)
    if name in classes:
        return classes.index(name)
    alike = [
        label
        for label, each in enumerate(classes)
        if each.strip().casefold() == name.casefold() or number_in(each) == number_in(name)
    ]
    return alike[0] if len(alike) == 1 else None
