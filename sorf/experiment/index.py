"""An index of unlabelled images: their descriptors, a vocabulary and the percepts, and its file.

The descriptors are kept because a vocabulary has no words for things that it was not fitted on. When images are added,
the vocabulary and the percepts are fitted again, and the result is the index that all the images would give at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sorf.core import archive
from sorf.core.arrays import Array
from sorf.core.checks import is_within, require
from sorf.core.errors import SorfError, log
from sorf.core.keys import rng_for
from sorf.core.parallel import chunks, thread_map
from sorf.core.points import Features
from sorf.core.stored import Stored
from sorf.core.training import TrainingFeatures
from sorf.data.exposure import UNFITTED, Exposure
from sorf.data.images import Image
from sorf.experiment.feature_store import describe
from sorf.experiment.method import Method
from sorf.experiment.model import Quantizer
from sorf.experiment.progress import progress
from sorf.experiment.witness import Witness
from sorf.features.base import FeatureStage
from sorf.percepts.corpus import Corpus
from sorf.percepts.sightings import Sighting, sightings
from sorf.percepts.spatial import BoxPercepts, Spatial

INDEX_FORMAT = 2

_PACK = 32  # images that are described and stored together
_WEAKEST_MATCH = 1 / 3  # of a percept's best score; below it, an image hardly shows the same thing


@dataclass(frozen=True)
class IndexPack(Stored):
    digests: tuple[str, ...]
    features: Features  # with float16 positions


@dataclass(frozen=True)
class Match:
    image: Image
    score: float
    box: Array  # x, y, width and height as fractions


@dataclass(frozen=True)
class Index(Stored):
    paths: tuple[str, ...]  # absolute, in the order of the digests
    digests: tuple[str, ...]
    packs: tuple[IndexPack, ...]
    quantizer: Quantizer
    percepts: BoxPercepts
    settings: dict[str, Any]  # the features, codebook and recognizer, as in a config
    exposure: Exposure = UNFITTED
    witness: Witness | None = None

    def __post_init__(self) -> None:
        fits = len(self.paths) == len(self.digests) and is_within(self.percepts.images, 0, len(self.paths))
        require(fits, "the percepts must be of the indexed images")

    def save(self, path: Path) -> None:
        witness = Witness.of(self.quantizer.readings, self.exposure.bands)
        archive.save(path, "index", INDEX_FORMAT, replace(self, witness=witness))

    @classmethod
    def load(cls, path: Path) -> Self:
        index = archive.load(path, "index", INDEX_FORMAT, cls)
        if index.witness:
            index.witness.check(index.quantizer.readings, path)
        return index

    def search(self, image: Image, least_score: float, most: int) -> list[Sighting]:
        words = self.quantizer.words(_describe(self.quantizer.features, self.exposure.apply([image])).features)
        return sightings(self.percepts.weights, Corpus.of([[words]]), least_score, most)

    def matches(self, percept: int, most: int) -> list[Match]:
        """The indexed images that show a percept best."""
        found = self.percepts
        ranked = zip(found.images[percept], found.image_scores[percept], found.image_boxes[percept], strict=True)
        return [
            Match(Image(self.paths[image], self.digests[image]), float(score), box)
            for image, score, box in ranked
            if score >= _WEAKEST_MATCH * found.image_scores[percept, 0]
        ][:most]


def build_index(images: Sequence[Image], method: Method, earlier: Index | None, jobs: int) -> Index:
    """Index image files, together with those of an earlier index that they do not replace."""
    channel, recognizer = method.channels[0], method.recognizer
    if len(method.channels) > 1 or channel.projection or method.augment or not isinstance(recognizer, Spatial):
        raise SorfError("an index takes one channel and the recognizer 'spatial', without projection or augment")
    if earlier and earlier.quantizer.features != channel.features:
        raise SorfError("the index was described with other features; leave features as they are, or add --fresh")
    assert channel.codebook is not None

    paths = _paths_by_digest(images, earlier)
    exposure = earlier.exposure if earlier else Exposure.fit(images)
    packs = _with_new_images([*earlier.packs] if earlier else [], exposure.apply(images), channel.features, jobs)
    places = {digest: (pack.features, row) for pack in packs for row, digest in enumerate(pack.digests)}
    digests = sorted(paths)  # so that no name or order of files can influence a percept

    def load(indices: Sequence[int]) -> Features:
        rows = [places[digests[index]] for index in indices]
        return Features.concatenate([features.images(row, row + 1) for features, row in rows])

    if not any(len(pack.features.xy) for pack in packs):
        raise SorfError("all the images are blank or too small to describe; give a folder of photographs")
    log.info(f"Looking for percepts in {len(digests):,} images.")
    training = TrainingFeatures(np.zeros(len(digests), int), lambda some: map(load, chunks(some.tolist(), _PACK)))
    vocabulary = channel.codebook.fit(training, rng_for("codebook"))
    parts = chunks(range(len(digests)), _PACK)
    corpus = Corpus.of([thread_map(lambda indices: vocabulary.words(load(indices)), parts, jobs)])
    return Index(
        tuple(paths[digest] for digest in digests),
        tuple(digests),
        tuple(pack for pack in packs if not paths.keys().isdisjoint(pack.digests)),
        Quantizer(channel.features, None, vocabulary),
        recognizer.fit(corpus, rng_for("recognizer"), jobs),
        {stage.kind: stage.spec() for stage in (channel.features, channel.codebook, recognizer)},
        exposure,
    )


def _paths_by_digest(images: Sequence[Image], earlier: Index | None) -> dict[str, str]:
    """Copies count once. A file that was edited replaces its earlier self, and one that has moved gets its new path."""
    listed = {str(image.source) for image in images}
    before = zip(earlier.digests, earlier.paths, strict=True) if earlier else ()
    paths = {digest: path for digest, path in before if path not in listed}
    return paths | {image.digest: str(image.source) for image in reversed(images)}


def _with_new_images(
    packs: list[IndexPack], images: Sequence[Image], stage: FeatureStage, jobs: int
) -> list[IndexPack]:
    known = {digest for pack in packs for digest in pack.digests}
    new = [*{image.digest: image for image in images if image.digest not in known}.values()]
    log.info(f"New images to describe: {len(new):,}.")
    with progress(stage.name, len(new), "images") as bar:
        for pack in thread_map(lambda some: _describe(stage, some), chunks(new, _PACK), jobs):
            packs.append(pack)
            bar.update(len(pack.digests))
    if blank := sum(int(np.count_nonzero(np.diff(pack.features.offsets) == 0)) for pack in packs):
        log.warning(f"Blank or too small for {stage.name}, and so in no percept: {blank} of the images.")
    return packs


def _describe(stage: FeatureStage, images: Sequence[Image]) -> IndexPack:
    pack = describe(stage, images)
    return IndexPack(
        tuple(image.digest for image in images), replace(pack.features, xy=pack.features.xy.astype(np.float16))
    )
