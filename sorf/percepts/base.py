"""What every recognizer does. It is given a corpus and nothing else, so no label can form a percept."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np

from sorf.core.arrays import Array
from sorf.core.ending import Encoding, Ending
from sorf.core.traits import WORDS
from sorf.percepts.corpus import Corpus

TOP_IMAGES = 5
"""A percept is clean if this many of its best training images show one object (Parrish 2010, section 4.1)."""


class Detectors(Protocol):
    """A fitted recognizer: a list of percepts, or for the baseline, of training images."""

    @property
    def images(self) -> Array:
        """Each detector's best training images, the best first: (detectors, some)."""

    def scores(self, probes: Corpus) -> Array:
        """How strongly each detector responds: (probes, detectors)."""


class Recognizer(Ending):
    kind = "recognizer"
    takes_encodings = False
    forms_percepts: ClassVar[bool] = True

    @abstractmethod
    def fit(self, corpus: Corpus, rng: np.random.Generator, jobs: int) -> Detectors:
        """Learn from the training images' terms, on up to `jobs` threads."""

    def fitting_bytes(self, images: int, encodings: Sequence[Encoding]) -> int:
        return 2**29

    def needs(self) -> set[str]:
        return {WORDS}


def best_first(scores: Array, count: int) -> Array:
    """The indices of the highest scores along the last axis; a tie goes to the lowest index."""
    return np.argsort(-scores, kind="stable")[..., :count]
