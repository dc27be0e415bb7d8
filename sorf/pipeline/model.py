"""A fitted method, applying it to images, and its file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import sorf.pipeline.method  # noqa: F401 (it registers every stage that a file can name)
from sorf.classifiers.base import FittedClassifier
from sorf.codebooks.base import Vocabulary
from sorf.codebooks.pca import Components
from sorf.core import archive
from sorf.core.arrays import Array
from sorf.core.checks import blaming, require
from sorf.core.lists import chunks
from sorf.core.outputs import check_archive
from sorf.core.parallel import thread_map
from sorf.core.points import Features, Words
from sorf.core.rows import ByteRows, Rows, SparseRows, stack
from sorf.core.stored import Stored
from sorf.data.exposure import UNFITTED, Exposure
from sorf.data.images import Image
from sorf.encoders.base import FittedEncoder
from sorf.features.base import FeatureStage
from sorf.pipeline.card import Card
from sorf.pipeline.novelty import Novelty
from sorf.pipeline.witness import Witness
from sorf.store.cache import Cache
from sorf.store.features import describe, feature_batches, load_features

MODEL_FORMAT = 2
_SCORE_FLOOR = 3.0  # so that a witness that is near no class does not turn on rounding
_CHUNK_BYTES = 2**28  # of encodings and kernel values, scored at once


@dataclass(frozen=True)
class Quantizer(Stored):
    """The fitted stages from an image to its words."""

    features: FeatureStage
    components: Components | None
    vocabulary: Vocabulary | None

    def words(self, features: Features) -> Words:
        with blaming(self.components):
            features = self.components.project(features) if self.components else features
        if self.vocabulary is None:
            return Words(features, np.zeros((len(features.xy), 1), np.int32), 1)
        with blaming(self.vocabulary):
            return self.vocabulary.words(features)

    def readings(self, features: Features) -> Iterator[tuple[str, Array]]:
        """For a `Witness`."""
        yield f"feature stage '{self.features.name}'", features.descriptors
        words = self.words(features)
        yield "codebook", np.bincount(words.ids[words.ids >= 0], minlength=words.size)


@dataclass(frozen=True)
class FittedChannel(Stored):
    quantizer: Quantizer
    encoder: FittedEncoder

    def encode(self, words: Words) -> Rows:
        with blaming(self.encoder):
            rows = self.encoder.encode(words)
            require(
                isinstance(rows, SparseRows | ByteRows), "it must give SparseRows or ByteRows; use their from_dense"
            )
            require(len(rows) == len(words.features), "it must give one row for each image")
            return rows


@dataclass(frozen=True)
class Model(Stored):
    classes: tuple[str, ...]
    channels: tuple[FittedChannel, ...]
    classifier: FittedClassifier
    bytes_per_image: int  # what scoring an image takes
    settings: dict[str, Any]  # the method, for the record
    exposure: Exposure = UNFITTED
    novelty: Novelty | None = None
    card: Card | None = None
    witness: Witness | None = None

    def words(self, images: Sequence[Image]) -> Iterator[Words]:
        return channel_words(self.channels, images)

    def scores(self, rows: Sequence[Rows]) -> Array:
        with blaming(self.classifier):
            scores = self.classifier.scores(rows)
            require(scores.shape == (len(rows[0]), len(self.classes)), "it must score each class of each image")
            require(not np.isnan(scores).any(), "its scores, or the encodings, are NaN")
            return scores

    def save(self, path: Path) -> None:
        check_archive(path, "model")
        archive.save(
            path, "model", MODEL_FORMAT, replace(self, witness=Witness.of(self._readings, self.exposure.bands))
        )

    @staticmethod
    def load(path: Path) -> Model:
        model = archive.load(path, "model", MODEL_FORMAT, Model)
        if model.witness:
            model.witness.check(model._readings, path)
        return model

    def _readings(self, image: Image) -> Iterator[tuple[str, Array]]:
        rows = []
        for channel in self.channels:
            features = describe(channel.quantizer.features, [image]).features
            yield from channel.quantizer.readings(features)
            rows.append(channel.encode(channel.quantizer.words(features)))
            yield "encoder", rows[-1].dense()
        scores = self.scores(rows)
        yield "classifier", np.append(scores - scores.mean(), _SCORE_FLOOR)


def channel_words(channels: Sequence[FittedChannel], images: Sequence[Image]) -> Iterator[Words]:
    """Of each channel in turn. Neighbours with the same features, as a network's channels are, share them."""
    for stage, neighbours in groupby(channels, lambda channel: channel.quantizer.features):
        features = Features.concatenate([*feature_batches(stage, images, None, 1)])
        yield from (channel.quantizer.words(features) for channel in neighbours)


def score(models: Sequence[Model], images: Sequence[Image], cache: Cache | None, jobs: int) -> Iterator[list[Array]]:
    """Each model's (images, classes) scores, a chunk of images at a time. Shared words are found once.

    The images have the models' exposure already.
    """
    shared: dict[int, dict[int, FittedChannel]] = {}
    for channel in (channel for model in models for channel in model.channels):
        shared.setdefault(id(channel.quantizer), {})[id(channel)] = channel
    fitting = _CHUNK_BYTES // sum(model.bytes_per_image for model in models)
    for chunk in chunks(images, 128 * int(np.clip(fitting // 128, 1, 8))):
        rows: dict[int, Rows] = {}
        for channels in shared.values():
            rows.update(zip(channels, _encode([*channels.values()], chunk, cache, jobs), strict=True))
        yield [model.scores([rows[id(channel)] for channel in model.channels]) for model in models]


def _encode(channels: list[FittedChannel], images: Sequence[Image], cache: Cache | None, jobs: int) -> list[Rows]:
    quantizer = channels[0].quantizer

    def encode(batch: Sequence[Image]) -> list[Rows]:
        words = quantizer.words(load_features(quantizer.features, batch, cache))
        return [channel.encode(words) for channel in channels]

    batches = thread_map(encode, chunks(images, quantizer.features.batch_size()), jobs)
    return [stack(parts) for parts in zip(*batches, strict=True)]
