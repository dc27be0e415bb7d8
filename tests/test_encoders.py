import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from helpers import features_of, word_grid
from sorf.codebooks.gmm import Gaussians
from sorf.core.points import Mixture, Words
from sorf.encoders.histograms import BagOfWords, LogPolar, Pyramid
from sorf.encoders.layouts import LogPolarCells
from sorf.encoders.neighbours import Pairs, Shapes
from sorf.encoders.patterns import Patterns
from sorf.encoders.residuals import Fisher, Vlad

GRID = [
    [0, 0, 1, 1],
    [0, 0, 1, 2],
    [2, 0, 1, 1],
    [2, 2, 2, 2],
]


def table(encoder, words, columns=None):
    """The first image's encoding, with a row for each cell."""
    return encoder.encode(words).dense()[0].reshape(-1, columns or words.size)


def nonzero(matrix):
    return {place: pytest.approx(value) for place, value in np.ndenumerate(matrix) if value}


def test_bag_of_words():
    assert table(BagOfWords(), word_grid(GRID, 3)).tolist() == [[5 / 16, 5 / 16, 6 / 16]]


def test_pyramid_counts_each_quadrant():
    counts = table(Pyramid(levels=1, weights="equal", normalize="none"), word_grid(GRID, 3))
    assert counts.tolist() == [[5, 5, 6], [4, 0, 0], [0, 3, 1], [1, 0, 3], [0, 2, 2]]


def test_pyramid_weighs_its_levels_as_lazebnik_does():
    totals = table(Pyramid(levels=2), word_grid(GRID, 3)).sum(axis=1)
    assert [totals[0], totals[1:5].sum(), totals[5:].sum()] == [1 / 4, 1 / 4, 1 / 2]


def test_pairs_of_the_four_interior_words():
    # The two interior 0s have 4 and 2 equal neighbours, and the two interior 1s have 4 and 2.
    assert table(Pairs(levels=0, normalize="none"), word_grid(GRID, 3), 6).tolist() == [[5, 5, 6, 6, 6, 0]]


def test_shapes_read_the_neighbours_clockwise_from_the_top_left():
    counts = table(Shapes(levels=0, normalize="none"), word_grid(GRID, 3), 259)[0]
    assert counts[:3].tolist() == [5, 5, 6]
    assert set(np.flatnonzero(counts[3:])) == {0b11000101, 0b01101100, 0b11000000, 0b01010000}


def test_a_word_beside_a_dropped_block_does_not_vote():
    words = word_grid(np.zeros((3, 4), int), 1)
    keep = np.arange(12) != 3
    cut = Words(words.features.where(keep), words.ids[keep], 1)
    assert table(Pairs(levels=0, normalize="none"), cut, 2).tolist() == [[11, 8]]


# In a frame of 100 x 100 the rings end at 8.8, 17.7, 35.4 and 70.7 from the centre.
#         position: ring, sector
SCATTER = {(53, 51): (0, 0), (54, 52): (0, 0), (55, 51): (0, 0), (48, 62): (1, 2), (20, 45): (2, 4), (95, 10): (3, 7)}
SCATTER_WORDS = Words(features_of([list(SCATTER)]), np.array([[0], [0], [1], [1], [0], [1]], np.int32), 2)


def test_single_log_polar_shapes_and_histogram():
    shapes, histogram, by_word = (table(LogPolar(normalize=by), SCATTER_WORDS) for by in ("image", "cell", "word"))
    assert nonzero(shapes) == {(0, 0): 2 / 6, (0, 1): 1 / 6, (10, 1): 1 / 6, (20, 0): 1 / 6, (31, 1): 1 / 6}
    assert nonzero(histogram) == {(0, 0): 2 / 3, (0, 1): 1 / 3, (10, 1): 1, (20, 0): 1, (31, 1): 1}
    assert nonzero(by_word) == {(0, 0): 2 / 3, (0, 1): 1 / 3, (10, 1): 1 / 3, (20, 0): 1 / 3, (31, 1): 1 / 3}


@pytest.mark.parametrize(("normalize", "value"), [("image", 0.5), ("cell", 1)])
@pytest.mark.parametrize("grids", ["multiple", "multi_scaled"])
def test_several_log_polar_grids(grids, normalize, value):
    # Two words at (28, 26): beside the top left quadrant's centre, and too far from the bottom right one's small grid.
    words = Words(features_of([[(28, 26), (28, 26)]]), np.array([[0], [1]], np.int32), 2)
    counts = table(LogPolar(grids=grids, normalize=normalize), words).reshape(-1, 4, 8, 2)
    #           grid, ring, sector
    expected = [(0, 2, 5), (1, 0, 0), (2, 3, 3), (3, 3, 6), (4, 3, 5)]
    expected += [(5, 3, 5), (6, 0, 0), (7, 3, 3)] * (grids == "multi_scaled")
    per_word = value if normalize == "image" else value / 2
    assert nonzero(counts) == {(*cell, word): per_word for cell in expected for word in (0, 1)}


def test_log_polar_cells_equal_the_plain_version():
    layout = LogPolarCells(grids="multi_scaled", scales=3, shrink=2)
    assert [radius * 2**0.5 for _, _, radius in layout.circles()[::5]] == pytest.approx([1, 0.5, 0.25])
    x, y = np.random.default_rng(0).random((2, 3000), np.float32)
    for grid, (cells, (centre_x, centre_y, radius)) in enumerate(zip(layout.fill(x, y), layout.circles(), strict=True)):
        ring = np.searchsorted(radius / 2.0 ** np.arange(3, -1, -1), np.hypot(x - centre_x, y - centre_y))
        sector = np.arctan2(y - centre_y, x - centre_x) % (2 * np.pi) // (np.pi / 4)
        np.testing.assert_array_equal(cells, np.where(ring < 4, 32 * grid + 8 * ring + sector, -1))


@given(st.lists(st.integers(0, 60), min_size=1, max_size=5), st.integers(1, 70), st.integers(0, 3))
def test_counts_are_conserved(counts, size, levels):
    rng = np.random.default_rng([*counts, size])
    features = features_of([rng.uniform(0.01, 99.99, (count, 2)) for count in counts])
    words = Words(features, rng.integers(size, size=(sum(counts), 1), dtype=np.int32), size)
    expected = np.array([np.bincount(words.ids[span, 0], minlength=size) for span in features.spans()])
    for encoder, grids in (
        (Pyramid(levels=levels, weights="equal", normalize="none"), levels + 1),
        (LogPolar(normalize="none"), 1),
    ):
        np.testing.assert_array_equal(
            encoder.encode(words).dense().reshape(len(counts), -1, size).sum(axis=1), grids * expected
        )


def plain_patterns(xy, ids, size, radius):
    found = Counter()
    for anchor in np.flatnonzero(ids >= 0):
        near = [
            ids[other]
            for other in np.flatnonzero(ids >= 0)
            if other != anchor and np.hypot(*(xy[other] - xy[anchor])) <= radius
        ]
        found.update(tuple(sorted((ids[anchor], *others))) for others in itertools.combinations(near, size - 1))
    return found


@pytest.mark.parametrize("size", [1, 2, 3])
def test_patterns_equal_the_plain_version(size):
    rng, labels = np.random.default_rng(size), np.array([0, 1, 0, 1])
    features = features_of([rng.integers(0, 100, (count, 2)) for count in (70, 140, 0, 30)])
    ids = np.where(rng.random((240, 2)) < 0.7, rng.integers(4, size=(240, 2)) + np.array([0, 4]), -1).astype(np.int32)
    words = Words(features, ids, 8)
    counter = Patterns(size=size, keep=6, radius=20).fit([words], labels)

    seen = [
        [plain_patterns(features.xy[span], ids[span, label], size, 20) for label in (0, 1)] for span in features.spans()
    ]
    kept = []
    for label in (0, 1) if size > 1 else ():
        total = sum((seen[image][label] for image in np.flatnonzero(labels == label)), Counter())
        kept += sorted(sorted(total), key=lambda pattern: -total[pattern])[:6]
    assert [*map(tuple, counter.patterns)] == kept
    for row, span, (first, second) in zip(counter.encode(words).dense(), features.spans(), seen, strict=True):
        singles = np.bincount(ids[span][ids[span] >= 0], minlength=8).tolist()
        assert row.tolist() == singles + [(first + second)[pattern] for pattern in kept]


def mixture_and_points():
    rng = np.random.default_rng(0)
    points = rng.normal(128, 25, (900, 10)).round().astype(np.uint8)
    reference = GaussianMixture(5, covariance_type="diag", random_state=0).fit(points[:600].astype(float))
    parts = reference.weights_, reference.means_, reference.covariances_
    return reference, Mixture(*(part.astype(np.float32) for part in parts)), points[600:]


def test_the_fisher_vector_equals_scikit_images():
    reference, mixture, points = mixture_and_points()
    words = Gaussians(mixture, neighbours=5).words(features_of([np.zeros((300, 2))], [points]))
    ours = Fisher(normalize="cell").encode(words).dense().reshape(5, 2, 10)
    # scikit-image starts with the gradient of the priors, and has the opposite sign for the deviations.
    theirs = fisher_vector(points.astype(float), reference, improved=True)[5:].reshape(2, 5, 10).swapaxes(0, 1)
    theirs = theirs * [[1], [-1]] / np.linalg.norm(theirs)
    np.testing.assert_allclose(ours, theirs, atol=np.abs(theirs).max() / 127)


@pytest.mark.parametrize(
    "layout", [{"name": "whole"}, {"name": "pyramid", "levels": 1}, {"name": "log_polar", "rings": 1}]
)
def test_vlad_equals_the_plain_version_in_any_layout(layout):
    reference, mixture, points = mixture_and_points()
    xy = np.random.default_rng(1).uniform(1, 99, (300, 2))
    features = features_of([xy, xy[:0], xy[:3]], [points, points[:0], points[:3]])
    ids = reference.predict(features.descriptors.astype(float)).astype(np.int32)
    encoder = Vlad(layout=layout)
    rows, cells = (
        encoder.encode(Words(features, ids[:, None], 5, mixture=mixture)).dense(),
        encoder.layout.locate(features),
    )

    def unit(values, axis):
        return values / np.maximum(np.sqrt(np.square(values).sum(axis, keepdims=True)), 1e-12)

    for row, span in zip(rows, features.spans(), strict=True):
        sums = np.zeros((len(encoder.layout.cell_weights()), 5, 10))
        for grid in cells:
            np.add.at(sums, (grid[span], ids[span]), features.descriptors[span] - mixture.means[ids[span]])
        expected = unit(
            unit(unit(np.sign(sums) * np.sqrt(np.abs(sums)), 2), (1, 2)) * encoder.layout.cell_weights()[:, None, None],
            None,
        )
        np.testing.assert_allclose(row, expected.ravel(), atol=np.abs(expected).max() / 200)


def test_counts_are_appended_to_the_residuals_with_their_share_of_the_energy():
    rng, shares = np.random.default_rng(0), np.array([0.4, 0.3, 0.2, 0.1, 0])
    ids = np.repeat(np.arange(5), (200 * shares).astype(int))[:, None]
    features = features_of([rng.uniform(0, 100, (200, 2))], [rng.integers(0, 256, (200, 16), np.uint8)])
    words = Words(features, ids, 5, mixture=Mixture(np.full(5, 0.2), np.full((5, 16), 128), np.full((5, 16), 5000)))
    plain, (joined,) = Fisher().encode(words).dense(), Fisher(counts=0.3).encode(words).dense()
    np.testing.assert_array_equal(joined[:160], plain[0])
    np.testing.assert_allclose(np.square(joined[160:]).reshape(5, -1).sum(axis=1), 0.3 * shares, rtol=0.05)
