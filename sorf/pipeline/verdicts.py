"""A saved model's answers, with what it knows that it has not seen."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sorf.classifiers.calibration import softmax
from sorf.core.arrays import Array
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.data.images import Image
from sorf.pipeline.model import Model
from sorf.pipeline.novelty import Signatures
from sorf.store.pictures import SENSOR_NOISE, deviation

BLANK, UNFAMILIAR = "blank", "unfamiliar"

_BATCH = 16  # images; answers start at once, and memory stays flat
_FLAT = 0.3  # grey levels, by which a frame without even noise deviates
_FADING = 2.0  # of the score, with the distance beyond the limit


class Verdict(NamedTuple):
    probabilities: Array  # (classes,), given that the image shows one of them
    familiarity: float  # by which a score is lowered: 1 for an image without a flag
    flag: str


def judge(model: Model, images: Sequence[Image], jobs: int) -> Iterator[Verdict]:
    """Of surveyed images. Those that do not suit the model are refused at once."""
    batches = thread_map(partial(_judge_batch, model), chunks(model.exposure.apply(images), _BATCH), jobs)
    return (verdict for batch in batches for verdict in batch)


def _judge_batch(model: Model, images: Sequence[Image]) -> list[Verdict]:
    rows, signatures = [], []
    for channel, words in zip(model.channels, model.words(images), strict=True):
        rows.append(channel.encode(words))
        signatures.append(Signatures().encode(words))
    probabilities = softmax(model.scores(rows).astype(np.float64))
    excess = model.novelty.excess(signatures) if model.novelty else np.zeros(len(images))
    is_empty = ~np.any([each.scales for each in signatures], axis=0)
    return [*map(_verdict, images, probabilities, excess.tolist(), is_empty, strict=True)]


def _verdict(image: Image, probabilities: Array, excess: float, is_empty: bool) -> Verdict:
    if is_empty or deviation(image, 128) < (SENSOR_NOISE if excess > 0 else _FLAT):
        return Verdict(probabilities, 0, BLANK)
    if excess > 0:
        return Verdict(probabilities, math.exp(-_FADING * excess), UNFAMILIAR)
    return Verdict(probabilities, 1, "")
