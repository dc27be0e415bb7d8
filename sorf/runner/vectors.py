"""Precomputed features. Their file knows images by name, and the pipeline knows them by content."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.points import Features
from sorf.core.text import few
from sorf.data.dataset import Dataset
from sorf.data.exposure import Exposure
from sorf.data.images import Image, pixel_digest
from sorf.data.naming import ImageFinder
from sorf.data.splits import Split
from sorf.data.vectors import Vectors, read_vectors
from sorf.features.base import FeatureStage
from sorf.features.precomputed import Precomputed
from sorf.pipeline.method import Method
from sorf.store.cache import Cache
from sorf.store.features import FeatureStore


@dataclass(frozen=True)
class GivenVectors:
    """One file's vectors for one data set."""

    stage: Precomputed  # with a digest of the images and their vectors as its path, so that no key can be stale
    images: list[Image]
    features: Features

    @classmethod
    def read(cls, path: Path, dataset: Dataset, splits: Sequence[Split]) -> Self:
        vectors = read_vectors(path)
        rows = _rows(path, vectors, dataset)
        used = np.unique(np.concatenate([side for split in splits for side in (split.train, split.test)]))
        if lacking := [dataset.names[image] for image in used.tolist() if image not in rows]:
            raise SorfError(
                f"{path} has no vector for {len(lacking):,} of the {len(used):,} images of {dataset.name}: "
                f"{few(lacking)}. Its paths are like '{vectors.paths[0]}'; add those, with paths as in splits.csv"
            )
        firsts = {dataset.images[image].digest: image for image in sorted(rows, reverse=True)}  # of identical files
        chosen = sorted(firsts.values())
        images, values = [dataset.images[image] for image in chosen], vectors.values[[rows[image] for image in chosen]]
        stage = Precomputed(path=key_of([image.digest for image in images], pixel_digest(values)))
        frames = np.tile(np.array([0, 0, 1, 1], np.float32), (len(images), 1))
        return cls(stage, images, Features(np.arange(len(images) + 1), frames, frames[:, 2:] / np.float32(2), values))

    def serve(self, cache: Cache, exposure: Exposure, methods: Iterable[Method]) -> None:
        """A flipped copy has its original's vector."""
        turns = {0, *(turn for method in methods if method.augment for turn in method.augment.turns())}
        for turn in turns:
            keys = [replace(image, turn=turn).key for image in exposure.apply(self.images)]
            FeatureStore.of(self.stage, cache).hold(keys, self.features)


def vector_files(method: Method) -> dict[FeatureStage, str]:
    return {stage: stage.path for stage in method.feature_stages() if isinstance(stage, Precomputed)}


def with_vectors(method: Method, given: dict[str, GivenVectors]) -> Method:
    """`given` is by the path of the file."""
    stages = {stage: given[path].stage for stage, path in vector_files(method).items()}
    channels = [
        each.model_copy(update={"features": stages.get(each.features, each.features)}) for each in method.channels
    ]
    return method.model_copy(update={"channels": tuple(channels)})


def _rows(path: Path, vectors: Vectors, dataset: Dataset) -> dict[int, int]:
    """The row of each image that has one. The file may hold others too."""
    finder = ImageFinder(dataset, path)
    found = [finder.find(name) for name in vectors.paths]
    certain = {image for each in found if each.is_certain for image in each.images}
    rows: dict[int, int] = {}
    for row, each in enumerate(found):
        for image in each.images if each.is_certain else set(each.images) - certain:
            first = rows.setdefault(image, row)
            if first != row and not _alike(vectors.values[first], vectors.values[row]):
                raise SorfError(
                    f"{path}: '{vectors.paths[first]}' and '{vectors.paths[row]}' both mean {dataset.names[image]}, "
                    "but have different vectors; keep one"
                )
    return rows


def _alike(first: Array, second: Array) -> bool:
    """A network's output for one image can differ in its last digits from batch to batch."""
    return bool(np.linalg.norm(first - second) <= 1e-3 * np.linalg.norm(first))
