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
        """Learn from the words of the training images, whose classes are `labels`."""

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
        """One row for each image of the batch."""

    def fit(self, batches: Iterable[Words], labels: Array) -> FittedEncoder:
        return self
