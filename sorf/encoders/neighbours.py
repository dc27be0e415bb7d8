"""Pairs and shapes frequency (Zhang 2013, section 7.2): which of its 8 neighbours on the grid equal a word.

Only a point with all 8 neighbours votes. Each cell of the pyramid holds the word counts, then the new bins.
"""

from abc import abstractmethod

import numpy as np

from sorf.core.arrays import Array
from sorf.core.checks import require
from sorf.core.compiled import compiled
from sorf.core.points import Words
from sorf.core.rows import SparseRows
from sorf.core.traits import GRID, ONE_WORD
from sorf.encoders.histograms import Histogram
from sorf.encoders.layouts import PyramidCells

_CLOCKWISE = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))  # rows and columns


class NeighbourHistogram(PyramidCells, Histogram):
    @abstractmethod
    def bins(self, words: int) -> int: ...

    @abstractmethod
    def votes(self, ids: Array, codes: Array) -> tuple[Array, Array]:
        """The bin and the weight of each point's vote, given its word and its code."""

    def encode(self, words: Words) -> SparseRows:
        ids, codes = words.ids[:, 0], equality_codes(words)
        bins, votes = self.votes(ids, codes)
        both = np.stack([ids, np.where(codes >= 0, words.size + bins, -1)], axis=1, dtype=np.int32)
        weights = np.stack([np.ones(len(ids), np.float32), votes], axis=1, dtype=np.float32)
        return self.count(Words(words.features, both, words.size + self.bins(words.size), weights), None)

    def width(self, words: int, length: int) -> int:
        return super().width(words + self.bins(words), length)

    def needs(self) -> set[str]:
        return {ONE_WORD, GRID}


class Pairs(NeighbourHistogram):
    """The pyramid, and pairs frequency: a word votes once for each equal neighbour."""

    name = "pairs"

    def bins(self, words: int) -> int:
        return words

    def votes(self, ids: Array, codes: Array) -> tuple[Array, Array]:
        return ids, np.bitwise_count(codes)


class Shapes(NeighbourHistogram):
    """The pyramid, and shapes frequency: the pattern of equal neighbours is one of 256 codes."""

    name = "shapes"

    def bins(self, words: int) -> int:
        return 256

    def votes(self, ids: Array, codes: Array) -> tuple[Array, Array]:
        return codes, np.ones(len(codes), np.float32)


def equality_codes(words: Words) -> Array:
    """8 bits for each point, the highest for its top left neighbour and on clockwise; -1 if it lacks a neighbour."""
    features = words.features
    require(features.step > 0 and words.ids.shape[1], "the points must lie on a grid, and have a word each")
    codes = np.empty(len(words.ids), np.int32)
    _equality_codes(features.offsets, (features.xy / features.step).astype(np.int32), words.ids, codes)
    return codes


@compiled
def _equality_codes(offsets: Array, places: Array, ids: Array, codes: Array) -> None:
    for image in range(len(offsets) - 1):
        points = range(offsets[image], offsets[image + 1])
        rows = columns = 0
        for point in points:
            columns, rows = max(columns, places[point, 0]), max(rows, places[point, 1])
        grid = np.full((rows + 3, columns + 3), -1, np.int32)
        for point in points:
            grid[places[point, 1] + 1, places[point, 0] + 1] = ids[point, 0]
        for point in points:
            code = missing = 0
            for down, across in _CLOCKWISE:
                neighbour = grid[np.uintp(places[point, 1] + 1 + down), np.uintp(places[point, 0] + 1 + across)]
                code, missing = 2 * code + (neighbour == ids[point, 0]), missing | (neighbour < 0)
            codes[point] = -1 if missing else code
