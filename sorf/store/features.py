"""One feature stage's descriptors in the cache, looked up by image content.

Images that are described together are stored together as a pack, which spares thousands of small files. A pack is
mapped only while some of it is copied out, so the cache never counts towards a run's memory.
"""

import threading
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sorf.core.arrays import Array
from sorf.core.checks import blaming, require
from sorf.core.compiled import compiled
from sorf.core.errors import log
from sorf.core.keys import key_of
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.core.points import Features
from sorf.core.sources import installation_digest
from sorf.core.stored import Stored
from sorf.core.text import few
from sorf.core.traits import DESCRIPTORS
from sorf.data.images import Image
from sorf.data.levels import with_bands
from sorf.features.base import FeatureStage
from sorf.store.cache import Cache, mark_used
from sorf.store.pictures import picture

_OPEN_PACKS = 8  # for each thread; macOS allows a process only 256 open files


@dataclass(frozen=True)
class FeaturePack(Stored):
    keys: tuple[str, ...]
    blank: tuple[str, ...]  # the keys of images without a descriptor that is not zero
    features: Features


def describe(stage: FeatureStage, images: Sequence[Image], cache: Cache | None = None) -> FeaturePack:
    with blaming(stage):
        features = stage.describe_all(pixels_for(stage, image, cache) for image in images)
        _check(features, len(images), DESCRIPTORS in stage.gives())
    keys = tuple(image.key for image in images)
    parts = (features.descriptors[span] for span in features.spans())
    blank = tuple(key for key, part in zip(keys, parts, strict=True) if not (part[::50].any() or part.any()))
    return FeaturePack(keys, blank, features)


def pixels_for(stage: FeatureStage, image: Image, cache: Cache | None) -> Array:
    if stage.cached:
        return image.pixels(stage.colour, stage.max_side, stage.enlarge, stage.all_bands)
    pixels = picture(image, stage.max_side, stage.enlarge, cache)
    return pixels if stage.all_bands else with_bands(pixels, 3 if stage.colour else 1)


def _check(features: Features, images: int, as_bytes: bool) -> None:
    require(len(features) == images, "it must describe each image")
    dtype = features.descriptors.dtype
    require(dtype == np.uint8 or not as_bytes, f"its descriptors are {dtype}; scale them to 0-255, as uint8")
    require(dtype.kind != "f" or np.isfinite(features.descriptors).all(), "its descriptors are NaN or infinite")
    require(_are_inside(features.offsets, features.xy, features.frames), "its positions must lie inside the image")


@compiled
def _are_inside(offsets: Array, xy: Array, frames: Array) -> bool:
    inside = True
    for image in range(len(frames)):
        for point in range(offsets[image], offsets[image + 1]):
            inside &= 0 <= xy[point, 0] <= frames[image, 2] and 0 <= xy[point, 1] <= frames[image, 3]
    return inside


def warn_of_blanks(stage: FeatureStage, blank: Sequence[Image]) -> None:
    if blank:
        files = few((image.source for image in blank if isinstance(image.source, str)), 3)
        log.warning(
            f"Blank or too small for {stage.name}, and so encoded as empty: {len(blank)} of the images. {files}"
        )


def load_features(stage: FeatureStage, images: Sequence[Image], cache: Cache | None) -> Features:
    """The features of one batch of images."""
    return FeatureStore.of(stage, cache).load(images) if cache else describe(stage, images).features


def feature_batches(stage: FeatureStage, images: Sequence[Image], cache: Cache | None, jobs: int) -> Iterator[Features]:
    return thread_map(lambda batch: load_features(stage, batch, cache), chunks(images, stage.batch_size()), jobs)


class FeatureStore:
    def __init__(self, stage: FeatureStage, cache: Cache) -> None:
        self.stage, self.cache = stage, cache
        self.blank: set[str] = set()
        self.full = not stage.cached
        self._folder = cache.root / "features" / key_of(installation_digest(), stage.key())
        self._places: dict[str, Path] = {}
        self._held: dict[str, tuple[Features, int]] = {}
        self._indexed: set[Path] = set()
        self._verified: set[Path] = set()
        self._indexing = threading.Lock()

    @staticmethod
    def of(stage: FeatureStage, cache: Cache) -> FeatureStore:
        key = stage.key()
        store: FeatureStore = cache.stores.get(key) or cache.stores.setdefault(key, FeatureStore(stage, cache))
        return store

    def missing(self, images: Sequence[Image]) -> list[Image]:
        """The distinct images that are not stored."""
        distinct = {image.key: image for image in images}
        self._look_for(distinct)
        return [image for key, image in distinct.items() if key not in self._places]

    def hold(self, keys: Sequence[str], features: Features) -> None:
        """Serve these images from memory."""
        self._held.update({key: (features, row) for row, key in enumerate(keys)})

    def keep(self, images: Sequence[Image]) -> None:
        for path in self._packs_of(image.key for image in images):
            mark_used(path)

    def add(self, images: Sequence[Image]) -> FeaturePack:
        """Describe the images, and store them if there is room."""
        pack = describe(self.stage, images, self.cache)
        path = self._folder / key_of(pack.keys)
        size = pack.features.descriptors.nbytes + pack.features.xy.nbytes + 128 * (len(images) + 8)
        self.full = self.full or not (self.cache.make_room(size) and self.cache.write(path, pack))
        if not self.full:
            self._verified.add(path)
            self._index(path, pack)
        return pack

    def load(self, images: Sequence[Image]) -> Features:
        keys = [image.key for image in images]
        found = {key: self._held[key] for key in keys if key in self._held}
        wanted = {key: image for key, image in zip(keys, images, strict=True) if key not in found}
        self._look_for(wanted)
        for count, path in enumerate(self._packs_of(wanted)):
            if pack := self.cache.read(path, FeaturePack, verify=path not in self._verified, mapped=True):
                self._verified.add(path)
                found.update(_rows(pack) if count < _OPEN_PACKS else _copied_rows(pack, wanted))
        if absent := [image for key, image in wanted.items() if key not in found]:
            pack = self.add(absent)
            if len(absent) == len(images):
                return pack.features
            found.update(_rows(pack))

        runs: list[tuple[Features, int, int]] = []
        for features, row in (found[key] for key in keys):
            follows = runs and runs[-1][0] is features and runs[-1][2] == row
            runs.append((features, runs.pop()[1] if follows else row, row + 1))
        return Features.concatenate([features.images(start, stop) for features, start, stop in runs])

    def _look_for(self, keys: Iterable[str]) -> None:
        """Other processes may have added them."""
        if not self.full and any(key not in self._places for key in keys):
            with self._indexing:
                for path in sorted(set(self._folder.glob("[!.]*")) - self._indexed):
                    if pack := self.cache.read(path, FeaturePack, verify=False, mapped=True):
                        self._index(path, pack)

    def _packs_of(self, keys: Iterable[str]) -> set[Path]:
        return {self._places[key] for key in keys if key in self._places}

    def _index(self, path: Path, pack: FeaturePack) -> None:
        self._places.update(dict.fromkeys(pack.keys, path))
        self._indexed.add(path)
        self.blank.update(pack.blank)


def _rows(pack: FeaturePack) -> dict[str, tuple[Features, int]]:
    return {key: (pack.features, row) for row, key in enumerate(pack.keys)}


def _copied_rows(pack: FeaturePack, wanted: Container[str]) -> dict[str, tuple[Features, int]]:
    rows = {key: row for row, key in enumerate(pack.keys) if key in wanted}
    copied = Features.concatenate([pack.features.images(row, row + 1) for row in rows.values()])
    return {key: (copied, row) for row, key in enumerate(rows)}
