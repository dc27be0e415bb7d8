"""What every encoder does."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Protocol

from sorf.core.arrays import Array
from sorf.core.points import Words
from sorf.core.rows import Rows
from sorf.core.stage import Stage
from sorf.core.traits import COUNTS, WORDS


class FittedEncoder(Protocol):
    """A `Stored` dataclass, or the stage itself if it learns nothing."""

    def encode(self, words: Words) -> Rows: ...


class EncoderStage(Stage):
    kind = "encoder"
    reads_descriptors: ClassVar[bool] = False
    """Without this, the descriptors are dropped once the words are known."""

    @abstractmethod
    def fit(self, batches: Iterable[Words], labels: Array) -> FittedEncoder:
        """Learn from the training images' words, which can be read once, and their classes, int64 (images,)."""

    def width(self, words: int, length: int) -> int:
        """About how many dimensions the encoding has, given the number of words and the length of a descriptor."""
        return words

    def needs(self) -> set[str]:
        return {WORDS}

    def gives(self) -> set[str]:
        return {COUNTS}


class Encoder(EncoderStage):
    """An encoder that learns nothing."""

    @abstractmethod
    def encode(self, words: Words) -> Rows:
        """Encode a batch of images.

        Parameters
        ----------
        words : Words
            `ids` is int32 (points, lists), from 0 to below `size`, or -1 for no word. `features.xy` is float32
            (points, 2), and `features.owners()` says which image each point is in.

        Returns
        -------
        rows : SparseRows or ByteRows (images, width)
            Made by their `from_dense`. The width is the same for all batches. Histograms are sparse and not
            negative; an encoder of anything else overrides `gives` to return the empty set.
        """

    def fit(self, batches: Iterable[Words], labels: Array) -> FittedEncoder:
        return self
