"""Fitting methods to one set of training images. A trainer is given no others, so it cannot learn from them.

Methods that agree on the first stages share their results: fitted stages through the cache, and words in memory.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from sorf.core.arrays import Array
from sorf.core.checks import blaming
from sorf.core.keys import key_of, rng_for
from sorf.core.memory import memory_limit
from sorf.core.parallel import thread_map
from sorf.core.points import Features, Words
from sorf.core.progress import progress
from sorf.core.rows import Rows, stack
from sorf.core.training import TrainingFeatures
from sorf.data.dataset import Dataset
from sorf.data.exposure import Exposure
from sorf.data.images import Image
from sorf.encoders.base import FittedEncoder
from sorf.features.base import FeatureStage
from sorf.pipeline.method import Channel, Method
from sorf.pipeline.model import FittedChannel, Quantizer
from sorf.regions.base import Regions
from sorf.store.cache import Cache
from sorf.store.features import load_features

_KEPT_WORDS_BYTES = 600 * 2**20


class Seed(NamedTuple):
    """What a trainer's random choices derive from. A saved model is fitted as an experiment's first split is."""

    config: int
    repeat: int = 0
    fold: int = 0


@dataclass(frozen=True)
class LabelledSet:
    """Some images of a data set."""

    images: Sequence[Image]
    labels: Array  # indices into classes
    groups: Array
    classes: tuple[str, ...]  # those that occur
    exposure: Exposure  # which the images have

    @classmethod
    def of(cls, dataset: Dataset, indices: Array, exposure: Exposure | None = None) -> Self:
        """Test images are given the exposure of the training images."""
        present, labels = np.unique(dataset.labels[indices], return_inverse=True)
        groups = np.unique(dataset.groups[indices], return_inverse=True)[1]
        images = [dataset.images[index] for index in indices.tolist()]
        exposure = exposure or Exposure.fit(images)
        return cls(exposure.apply(images), labels, groups, tuple(dataset.classes[label] for label in present), exposure)

    @classmethod
    def unlabelled(cls, images: Sequence[Image], exposure: Exposure) -> Self:
        blank = np.zeros(len(images), np.int64)
        return cls(images, blank, blank, ("",), exposure)

    def key(self) -> str:
        return key_of([image.key for image in self.images], self.labels.tolist(), self.groups.tolist(), self.classes)

    def augmented(self, method: Method) -> Self:
        if method.augment is None:
            return self
        copies = len(method.augment.turns())
        labels, groups = np.tile(self.labels, copies), np.tile(self.groups, copies)
        return replace(self, images=method.augment.copies(self.images), labels=labels, groups=groups)


class Encoded(NamedTuple):
    channel: FittedChannel
    rows: Rows
    also: Rows | None


class Trainer:
    def __init__(self, training: LabelledSet, seed: Seed, cache: Cache | None, jobs: int) -> None:
        self.shows_progress = False
        self.training, self.seed, self.cache, self.jobs = training, seed, cache, jobs
        self._key = key_of(training.key(), seed, repr(training.exposure))
        self.kept_bytes = min(_KEPT_WORDS_BYTES, memory_limit() // 16)  # of words, for the next method
        self._fitted: dict[str, object] = {}
        self._words: dict[str, list[Words]] = {}
        self._encoded: dict[str, Encoded] = {}

    def encode(self, method: Method, also: FittedEncoder | None = None, among: Array | None = None) -> list[Encoded]:
        """Each channel, fitted, with its encodings of the training images, or only of those `among` them; and with the
        encodings of `also`, from the same words."""
        some = None if among is None else among.tolist()
        keys = [key_of(method.words_key(each), each.encoder and each.encoder.key(), some) for each in method.channels]
        self._encoded = {key: self._encoded[key] for key in keys if key in self._encoded}  # the rest is freed
        new = {key: channel for key, channel in zip(keys, method.channels, strict=True) if key not in self._encoded}
        self.regions(method)
        fit = partial(self.quantizer, method, jobs=max(self.jobs // max(len(new), 1), 1))
        list(thread_map(fit, [*new.values()], self.jobs))  # side by side, as k-means takes one core
        self._encoded |= {key: self._encode(method, channel, also, among) for key, channel in new.items()}
        return [self._encoded[key] for key in keys]

    def encoder_of(self, method: Method, channels: Sequence[FittedChannel]) -> Callable[[int, Array], Rows]:
        """What gives one channel's encodings of some more training images, on the thread that calls it."""
        images, regions = self.training.augmented(method).images, self.regions(method)

        def encode(number: int, indices: Array) -> Rows:
            channel, stage = channels[number], channels[number].quantizer.features
            batches = (self._load(stage, images, some, regions) for some in _batches(indices, stage))
            return stack([channel.encode(channel.quantizer.words(features)) for features in batches])

        return encode

    def regions(self, method: Method) -> Regions | None:
        finder = method.regions
        if finder is None:
            return None
        features = self._features(method, finder.keypoints, None)
        key = key_of(method.augment and method.augment.key(), finder.key())
        return self._remember(key, lambda: finder.find(features, rng_for(self.seed, "regions")))

    def quantizer(self, method: Method, channel: Channel, jobs: int = 0) -> Quantizer:
        def fit() -> Quantizer:
            features = self._features(method, channel.features, self.regions(method), jobs)
            components = vocabulary = None
            if channel.projection:
                components = channel.projection.fit(features, rng_for(self.seed, "projection"))
                features = features.through(components.project)
            if channel.codebook:
                vocabulary = channel.codebook.fit(features, rng_for(self.seed, "codebook"))
            return Quantizer(channel.features, components, vocabulary)

        return self._remember(method.words_key(channel), fit)

    def words(self, method: Method, channel: Channel) -> Iterator[Words]:
        """The words of the training images, batch by batch. They are kept for the next method if they are small."""
        key = method.words_key(channel)
        if channel.encoder and channel.encoder.reads_descriptors:
            yield from self.described_words(method, channel)
        elif key in self._words:
            yield from self._words[key]
        else:
            kept: list[Words] = []
            room = self.kept_bytes - sum(batch.nbytes for known in self._words.values() for batch in known)
            for batch in self._of_words(method, channel, Words.without_descriptors):
                room -= batch.nbytes
                kept = [*kept, batch] if room >= 0 else []
                yield batch
            if kept:
                self._words[key] = kept

    def described_words(self, method: Method, channel: Channel) -> Iterator[Words]:
        """The same with their descriptors, which are too large to keep."""
        return self._of_words(method, channel, lambda words: words)

    def forget(self) -> None:
        """Free the words and encodings, once every method is fitted."""
        self._words, self._encoded = {}, {}

    def _of_words[Value](
        self, method: Method, channel: Channel, then: Callable[[Words], Value], among: Array | None = None
    ) -> Iterator[Value]:
        quantizer, regions = self.quantizer(method, channel), self.regions(method)
        images = self.training.augmented(method).images
        batches = _batches(np.arange(len(images)) if among is None else among, channel.features)

        def find(indices: Array) -> Value:
            return then(quantizer.words(self._load(channel.features, images, indices, regions)))

        shown = len(self.training.images if among is None else among) * self.shows_progress  # flips are not counted
        with progress(str(channel), shown, "images") as bar:
            for done, result in enumerate(thread_map(find, batches, self.jobs), 1):
                bar.update(done * shown // len(batches) - bar.n)
                yield result

    def _encode(self, method: Method, channel: Channel, also: FittedEncoder | None, among: Array | None) -> Encoded:
        assert channel.encoder is not None
        encoder = channel.encoder.fit(self.words(method, channel), self.training.augmented(method).labels)
        fitted = FittedChannel(self.quantizer(method, channel), encoder)

        def encode(words: Words) -> tuple[Rows, Rows | None]:
            return fitted.encode(words), also.encode(words) if also else None

        if channel.encoder.reads_descriptors or among is not None:  # such words are not kept, and are worth a thread
            rows, others = zip(*self._of_words(method, channel, encode, among), strict=True)
        else:
            rows, others = zip(*map(encode, self.words(method, channel)), strict=True)
        with blaming(channel.encoder):
            return Encoded(fitted, stack(rows), stack(others) if also else None)

    def _features(
        self, method: Method, stage: FeatureStage, regions: Regions | None, jobs: int = 0
    ) -> TrainingFeatures:
        training = self.training.augmented(method)

        def batches(indices: Array) -> Iterator[Features]:
            load = partial(self._load, stage, training.images, regions=regions)
            return thread_map(load, _batches(indices, stage), jobs or self.jobs)

        features = TrainingFeatures(training.labels, batches)
        return features if stage.cached else features.thinned(rng_for(self.seed, "thinning"))

    def _load(self, stage: FeatureStage, images: Sequence[Image], indices: Array, regions: Regions | None) -> Features:
        features = load_features(stage, [images[index] for index in indices.tolist()], self.cache)
        return regions.apply(features, indices) if regions else features

    def _remember[Value](self, key: str, fit: Callable[[], Value]) -> Value:
        if key not in self._fitted:
            self._fitted[key] = self.cache.remember(key_of(self._key, key), fit) if self.cache else fit()
        return self._fitted[key]  # type: ignore[return-value]


def _batches(indices: Array, stage: FeatureStage) -> list[Array]:
    return np.split(indices, range(stage.batch_size(), len(indices), stage.batch_size()))
