"""TF-IDF weights, and the nearest-neighbour baseline (Parrish 2010, sections 2.2.2 and 2.3.3).

weight = count / the image's number of words × ln(images / images with the term)
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sorf.core.arrays import Array
from sorf.core.rows import SparseRows
from sorf.percepts.base import Recognizer
from sorf.percepts.corpus import Corpus

type Sparse = Any  # scipy's csr_array


def as_matrix(rows: SparseRows) -> Sparse:
    from scipy.sparse import csr_array  # slow to import, and a search does not need it

    # Given 64-bit offsets, scipy would make a 64-bit copy of the columns too.
    offsets = rows.offsets.astype(np.int32) if len(rows.values) < 2**31 else rows.offsets
    return csr_array((rows.values, rows.columns, offsets), (len(rows), rows.width))


def inverse_frequencies(counts: Sparse) -> Array:
    """0 for a term that no image has."""
    images = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.where(images > 0, np.log(counts.shape[0] / np.maximum(images, 1)), 0)


def weighted(counts: Sparse, idf: Array) -> Sparse:
    lengths = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return type(counts)((counts.data / lengths * idf[counts.indices], counts.indices, counts.indptr), counts.shape)


def familiarity(probes: Sparse, weights: Sparse) -> Array:
    """The sum of each image's weights over the terms that it shares with each probe: (probes, images)."""
    return np.asarray((weights @ probes.sign().T).T.toarray())


@dataclass(frozen=True)
class WeightedImages:
    weights: Sparse

    @property
    def images(self) -> Array:
        return np.arange(self.weights.shape[0])[:, None]

    def scores(self, probes: Corpus) -> Array:
        return familiarity(as_matrix(probes.counts), self.weights)


class TfIdf(Recognizer):
    """The baseline: match whole images by the TF-IDF weights of the terms that they share."""

    name = "tfidf"
    forms_percepts = False

    def fit(self, corpus: Corpus, rng: np.random.Generator, jobs: int) -> WeightedImages:
        counts = as_matrix(corpus.counts)
        return WeightedImages(weighted(counts, inverse_frequencies(counts)))
