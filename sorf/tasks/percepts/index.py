"""An index of unlabelled images: their descriptors, a vocabulary and the percepts, and its file.

The descriptors are kept because a vocabulary has no words for things that it was not fitted on. When images are added,
the vocabulary and the percepts are fitted again, and the result is the index that all the images would give at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sorf.core import archive
from sorf.core.arrays import Array
from sorf.core.checks import is_within, require
from sorf.core.errors import SorfError, log
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.core.points import Features
from sorf.core.stage import Stage
from sorf.core.stored import Stored
from sorf.core.workers import Workers
from sorf.data.exposure import UNFITTED, Exposure
from sorf.data.images import Image
from sorf.percepts.base import best_first
from sorf.percepts.corpus import Corpus
from sorf.percepts.sightings import Sighting, sightings
from sorf.percepts.spatial import BoxPercepts, Spatial
from sorf.percepts.tfidf import as_matrix
from sorf.pipeline.describing import describe_images
from sorf.pipeline.method import Method
from sorf.pipeline.model import Quantizer
from sorf.pipeline.trainer import LabelledSet, Seed, Trainer
from sorf.pipeline.witness import Witness
from sorf.store.cache import Cache
from sorf.store.features import FeatureStore, describe, feature_batches
from sorf.tasks.percepts.task import fit_detectors

INDEX_FORMAT = 2

_TRIED_PERCEPTS = 40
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
        witness = Witness.of(self._readings, self.exposure.bands)
        archive.save(path, "index", INDEX_FORMAT, replace(self, witness=witness))

    @classmethod
    def load(cls, path: Path) -> Self:
        index = archive.load(path, "index", INDEX_FORMAT, cls)
        if index.witness:
            index.witness.check(index._readings, path)
        return index

    def _readings(self, image: Image) -> Iterator[tuple[str, Array]]:
        return self.quantizer.readings(describe(self.quantizer.features, [image]).features)

    def search(self, image: Image, least_score: float, most: int) -> list[Sighting]:
        words = self.quantizer.words(_halved(describe(self.quantizer.features, self.exposure.apply([image])).features))
        return sightings(self.percepts.weights, Corpus.of([[words]]), least_score, most)

    def contents(self, least_score: float, most: int, jobs: int) -> dict[str, list[Sighting]]:
        """The percepts in each indexed image, by its digest. Only those with most in common with it are tried."""
        by_term = as_matrix(self.percepts.weights).T.tocsr()

        def of_pack(pack: IndexPack) -> list[tuple[str, list[Sighting]]]:
            found = []
            for row, digest in enumerate(pack.digests):
                image = Corpus.of([[self.quantizer.words(pack.features.images(row, row + 1))]])
                tried = best_first((as_matrix(image.counts).sqrt() @ by_term).toarray()[0], _TRIED_PERCEPTS)
                seen = sightings(self.percepts.weights.take(tried), image, least_score, most)
                found.append((digest, [each._replace(percept=int(tried[each.percept])) for each in seen]))
            return found

        return dict(each for found in thread_map(of_pack, self.packs, jobs) for each in found)

    def matches(self, percept: int, most: int) -> list[Match]:
        """The indexed images that show a percept best."""
        found = self.percepts
        ranked = zip(found.images[percept], found.image_scores[percept], found.image_boxes[percept], strict=True)
        return [
            Match(Image(self.paths[image], self.digests[image]), float(score), box)
            for image, score, box in ranked
            if score >= _WEAKEST_MATCH * found.image_scores[percept, 0]
        ][:most]


def build_index(images: Sequence[Image], method: Method, earlier: Index | None, cache: Cache, jobs: int) -> Index:
    """Index image files, together with those of an earlier index that they do not replace."""
    channel, stages = method.channels[0], (*(stage for _, stage in method.channels[0]), method.ending)
    if len(method.channels) > 1 or channel.projection or method.augment or not isinstance(method.ending, Spatial):
        raise SorfError("an index takes one channel and the recognizer 'spatial', without projection or augment")
    if earlier and earlier.quantizer.features != channel.features:
        raise SorfError("the index was described with other features; leave features as they are, or add --fresh")

    paths, exposure = _paths_by_digest(images, earlier), earlier.exposure if earlier else Exposure.fit(images)
    packs = [pack for pack in earlier.packs if not paths.keys().isdisjoint(pack.digests)] if earlier else []
    known = {digest for pack in packs for digest in pack.digests}
    new = exposure.apply([*{image.digest: image for image in images if image.digest not in known}.values()])
    log.info(f"New images to describe: {len(new):,}.")
    describe_images({channel.features: new}, cache, Workers(jobs), {})
    batches = zip(
        chunks(new, channel.features.batch_size()), feature_batches(channel.features, new, cache, jobs), strict=True
    )
    packs += [IndexPack(tuple(image.digest for image in some), _halved(features)) for some, features in batches]
    for pack in packs:  # the earlier files may be gone
        FeatureStore.of(channel.features, cache).hold(pack.digests, pack.features)

    digests = sorted(paths)  # so that no name or order of files can influence a percept
    log.info(f"Looking for percepts in {len(digests):,} images.")
    trainer = Trainer(
        LabelledSet.unlabelled([Image(paths[each], each) for each in digests], exposure), Seed(0), cache, jobs
    )
    trainer.kept_bytes = 0
    percepts = fit_detectors(trainer, method)
    assert isinstance(percepts, BoxPercepts)
    settings = {stage.kind: stage.spec() for stage in stages if isinstance(stage, Stage)}
    quantizer = trainer.quantizer(method, channel)
    return Index(
        tuple(map(paths.__getitem__, digests)), tuple(digests), tuple(packs), quantizer, percepts, settings, exposure
    )


def _paths_by_digest(images: Sequence[Image], earlier: Index | None) -> dict[str, str]:
    """Copies count once. A file that was edited replaces its earlier self, and one that has moved gets its new path."""
    listed = {str(image.source) for image in images}
    before = zip(earlier.digests, earlier.paths, strict=True) if earlier else ()
    paths = {digest: path for digest, path in before if path not in listed}
    return paths | {image.digest: str(image.source) for image in reversed(images)}


def _halved(features: Features) -> Features:
    return replace(features, xy=features.xy.astype(np.float16))
