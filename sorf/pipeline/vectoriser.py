"""Images as plain vectors, for other programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.classifiers.calibration import Calibrated
from sorf.classifiers.kernel_model import KernelModel
from sorf.core.arrays import Array, Float32s
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.data.exposure import Exposure
from sorf.data.images import Image
from sorf.pipeline.method import Method
from sorf.pipeline.model import FittedChannel, Model, channel_words
from sorf.pipeline.trainer import Trainer

_BATCH = 16


@dataclass(frozen=True)
class Vectoriser:
    """The channels' encodings side by side, each less its `low` and times its `scale`."""

    channels: Sequence[FittedChannel]
    lows: Sequence[Array | float]
    scales: Sequence[Array | float]
    exposure: Exposure

    @classmethod
    def of(cls, model: Model) -> Self:
        """Scaled as the model's classifier scales them, so that their dot product is its linear kernel."""
        classifier = model.classifier.classifier if isinstance(model.classifier, Calibrated) else model.classifier
        if not isinstance(classifier, KernelModel):
            return cls(model.channels, [0] * len(model.channels), [1] * len(model.channels), model.exposure)
        lows, scales = [], []
        for kernel, gain in zip(classifier.kernels, classifier.gains, strict=True):
            low, scale = (kernel.low, kernel.scale) if len(kernel.low) else (np.zeros(1), np.ones(1))
            lows.append(low)
            scales.append(scale * np.sqrt(gain))
        return cls(model.channels, lows, scales, model.exposure)

    @classmethod
    def fit(cls, trainer: Trainer, method: Method) -> Self:
        """Without a classifier to choose among the channels, they all count, by their weights."""
        channels = [each.channel for each in trainer.encode(method, among=np.arange(1))]
        scales = [channel.weight**0.5 for channel in method.channels]
        return cls(channels, [0] * len(channels), scales, trainer.training.exposure)

    def batches(self, images: Sequence[Image], jobs: int) -> Iterator[Float32s]:
        """Of surveyed images."""
        return thread_map(self._vectors, chunks(self.exposure.apply(images), _BATCH), jobs)

    def _vectors(self, images: Sequence[Image]) -> Float32s:
        parts = zip(self.channels, channel_words(self.channels, images), self.lows, self.scales, strict=True)
        scaled = [(channel.encode(words).dense() - low) * scale for channel, words, low, scale in parts]
        return np.hstack(scaled, dtype=np.float32)
