"""A pile of images, ready for queries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.core.progress import progress
from sorf.core.stored import Stored
from sorf.core.training import NoFeaturesError
from sorf.core.workers import Workers
from sorf.data.exposure import Exposure
from sorf.data.images import Image
from sorf.matching.inverted import InvertedIndex
from sorf.matching.matcher import Match, Matcher
from sorf.pipeline.describing import describe_images
from sorf.pipeline.method import Method
from sorf.pipeline.model import Quantizer
from sorf.pipeline.trainer import LabelledSet, Seed, Trainer
from sorf.store.cache import Cache
from sorf.store.features import load_features

OWN_LEVELS = Exposure()
"""Keypoints do not depend on brightness, so each deep image is read by its own range."""

_QUERIES_AT_ONCE = 4


@dataclass(frozen=True)
class Pile(Stored):
    quantizer: Quantizer
    index: InvertedIndex

    @classmethod
    def fit(cls, trainer: Trainer, method: Method) -> Self:
        if len(method.channels) > 1 or method.augment:
            raise SorfError("a matcher takes one channel, and no augment")
        (channel,) = method.channels
        try:
            quantizer = trainer.quantizer(method, channel)
        except NoFeaturesError as error:
            raise NoFeaturesError("no image of the pile has a keypoint: they are blank or too small") from error
        return cls(quantizer, InvertedIndex.of(trainer.described_words(method, channel)))

    @classmethod
    def of(cls, images: Sequence[Image], method: Method, cache: Cache, jobs: int) -> Pile:
        """It is kept in the cache for as long as the images stay the same."""

        def fit() -> Pile:
            stage = method.channels[0].features
            method.check_limits(len(images), 1)
            cache.tidy()
            describe_images({stage: [*images]}, cache, Workers(jobs), {stage: "keypoints"})
            return cls.fit(Trainer(LabelledSet.unlabelled(images, OWN_LEVELS), Seed(0), cache, jobs), method)

        key = key_of([image.key for image in images], method.words_key(method.channels[0]))
        return cache.remember_large(key, fit, lambda pile: pile.index.nbytes)

    def search(
        self, matcher: Matcher, queries: Sequence[Image], cache: Cache | None, jobs: int, label: str = ""
    ) -> Iterator[list[Match]]:
        """Each query's matches, the best first. With a label, it shows its progress."""

        def search(batch: Sequence[Image]) -> list[list[Match]]:
            words = self.quantizer.words(load_features(self.quantizer.features, batch, cache))
            return [*matcher.matches(self.index, words)]

        with progress(label, len(queries) * bool(label), "images") as bar:
            for batch in thread_map(search, chunks(queries, _QUERIES_AT_ONCE), jobs):
                bar.update(len(batch))
                yield from batch
