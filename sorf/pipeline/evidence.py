"""Where in an image a model's evidence lies: how much its answer loses when the words of each part are left out."""

import numpy as np

from sorf.core.arrays import Array
from sorf.core.points import Words
from sorf.core.rows import stack
from sorf.data.images import Image
from sorf.pipeline.model import Model

CELLS = 12  # along each side


def evidence(model: Model, image: Image) -> Array:
    """(CELLS, CELLS), by row and column: positive where the winning class's lead over the next comes from.

    The parts are windows of 2 × 2 cells. A channel with one vector for the whole image plays no part.
    """
    channels = [*model.words(model.exposure.apply([image]))]
    corners = [(top, left) for top in range(-1, CELLS) for left in range(-1, CELLS)]
    rows = []
    for channel, words in zip(model.channels, channels, strict=True):
        without = (words if len(words.ids) < 2 else _without(words, *corner) for corner in corners)
        rows.append(stack([channel.encode(words), *map(channel.encode, without)]))
    scores = model.scores(rows)
    runner_up, winner = np.argsort(scores[0], kind="stable")[-2:]
    leads = scores[:, winner] - scores[:, runner_up]
    lost = (leads[0] - leads[1:]).reshape(CELLS + 1, CELLS + 1)
    return np.asarray((lost[1:, 1:] + lost[1:, :-1] + lost[:-1, 1:] + lost[:-1, :-1]) / 16)


def _without(words: Words, top: int, left: int) -> Words:
    x, y = (words.features.xy / words.features.frames[0, 2:] * CELLS - (left, top)).T
    return words.where((x < 0) | (x >= 2) | (y < 0) | (y >= 2))
