"""Which image of a data set a path means, when another program wrote it."""

import os
import posixpath
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sorf.core.lists import places_of
from sorf.data.dataset import Dataset
from sorf.data.images import Image
from sorf.data.listing import composed


class Found(NamedTuple):
    images: list[int]  # several if a table lists one file twice
    is_certain: bool  # otherwise only the ends of the paths agree


class ImageFinder:
    """A path is an image's name in the data set, or leads to its file, or ends as its name does."""

    def __init__(self, dataset: Dataset, written_in: Path) -> None:
        self._dataset, self._folders = dataset, (Path(), written_in.parent)
        self._named = places_of([*map(_tidy, dataset.names)])
        self._found: dict[str, Found] = {}

    def find(self, path: str) -> Found:
        if path not in self._found:
            self._found[path] = self._search(path)
        return self._found[path]

    def _search(self, path: str) -> Found:
        if (name := _tidy(path)) in self._named:
            return Found(self._named[name], True)
        places = (os.path.realpath(folder / path.replace("\\", "/")) for folder in self._folders)
        files = [place for place in places if os.path.isfile(place)]  # noqa: PTH113 (it takes any text)
        for file in files:
            if file in self._stored:
                return Found(self._stored[file], True)
        images = self._by_ending(name)
        if files and images and Image.of(files[0]).digest != self._dataset.images[images[0]].digest:
            return Found([], True)  # another picture, such as test/cat/1.jpg for train/cat/1.jpg
        return Found(images, False)

    def _by_ending(self, name: str) -> list[int]:
        for ending in _endings(name):
            if ending in self._named:
                return self._named[ending]
        longer = self._longer_names.get(name, [])
        return self._named[longer[0]] if len(longer) == 1 else []

    @cached_property
    def _stored(self) -> dict[str, list[int]]:
        sources = (image.source for image in self._dataset.images)
        return places_of([os.path.realpath(source) if isinstance(source, str) else "" for source in sources])

    @cached_property
    def _longer_names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self._named:
            for ending in _endings(name):
                names[ending].append(name)
        return names


def _tidy(path: str) -> str:
    escaped = path.strip().encode(errors="backslashreplace").decode()  # as splits.csv writes a name that is no UTF-8
    return posixpath.normpath(composed(escaped).replace("\\", "/"))


def _endings(name: str) -> list[str]:
    """The longest first."""
    parts = name.split("/")
    return ["/".join(parts[depth:]) for depth in range(1, len(parts))]
