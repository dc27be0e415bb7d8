"""Images as documents: the sparse term-document matrix, and where in its image each term occurs.

The terms are the words of all channels, numbered one channel after the other. Places are the cells of a grid with
up to `GRID` cells on the image's longer side; cell (row, column) has the number `row * GRID + column`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sorf.core.arrays import Array, Float32s, Int32s, Int64s, offsets_of
from sorf.core.points import Words
from sorf.core.rows import SparseRows

GRID = 24
_SMALLEST_CELL = 8  # pixels; smaller cells could lie between the points


class Document(NamedTuple):
    terms: Int32s  # distinct and ascending
    counts: Float32s  # like terms
    cells: Array  # uint16: the cell of each occurrence, the first term's first
    grid: tuple[int, int]  # columns, rows
    width: int  # the number of possible terms


@dataclass(frozen=True)
class Corpus:
    counts: SparseRows  # (images, terms)
    cell_offsets: Int64s  # (images + 1,)
    cells: Array  # of each image in turn
    grids: Int64s  # (images, 2)

    @classmethod
    def of(cls, channels: Sequence[Iterable[Words]]) -> Self:
        """Each channel gives the words of the same images, in batches of any size."""
        images = zip(*map(_occurrences, channels), strict=True)
        terms, counts, cells, grids, widths = zip(*map(_document, images), strict=True)
        matrix = SparseRows(offsets_of([*map(len, terms)]), np.concatenate(terms), np.concatenate(counts), widths[0])
        return cls(matrix, offsets_of([*map(len, cells)]), np.concatenate(cells), np.array(grids, np.int64))

    def __len__(self) -> int:
        return len(self.grids)

    def __getitem__(self, image: int) -> Document:
        row, cells = slice(*self.counts.offsets[image : image + 2]), slice(*self.cell_offsets[image : image + 2])
        columns, rows = self.grids[image].tolist()
        return Document(
            self.counts.columns[row], self.counts.values[row], self.cells[cells], (columns, rows), self.counts.width
        )

    def __iter__(self) -> Iterator[Document]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def crowds(self) -> Array:
        """How many occurrences each cell holds: float32 (images, GRID²)."""
        return np.array([np.bincount(image.cells, minlength=GRID**2) for image in self], np.float32)


class _Occurrences(NamedTuple):
    """One channel's words in one image."""

    words: Array
    places: Array  # x and y as fractions of the sides
    sides: Array
    width: int


def _occurrences(batches: Iterable[Words]) -> Iterator[_Occurrences]:
    for words in batches:
        for span, frame in zip(words.features.spans(), words.features.frames, strict=True):
            points, lists = np.nonzero(words.ids[span] >= 0)
            places = (words.features.xy[span] / frame[2:]).take(points, 0)
            yield _Occurrences(words.ids[span][points, lists], places, frame[2:], words.size)


def _document(channels: Sequence[_Occurrences]) -> Document:
    sides = channels[0].sides
    grid = np.maximum(np.rint(sides / max(sides.max() / GRID, _SMALLEST_CELL)), 1).astype(np.int64)
    firsts = offsets_of([channel.width for channel in channels])
    terms = np.concatenate([channel.words + first for channel, first in zip(channels, firsts, strict=False)])
    x, y = (np.concatenate([channel.places for channel in channels]) * grid).astype(np.int64).clip(0, grid - 1).T
    terms, cells = np.divmod(np.sort(terms * GRID**2 + y * GRID + x), GRID**2)
    distinct, counts = np.unique(terms, return_counts=True)
    columns, rows = grid.tolist()
    return Document(
        distinct.astype(np.int32), counts.astype(np.float32), cells.astype(np.uint16), (columns, rows), int(firsts[-1])
    )
