"""The recognizers and their measures, each against a plain version or a case worked by hand."""

import itertools
import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from percept_scenes import corpus_of, words_of
from sorf.core.rows import SparseRows
from sorf.percepts import evaluation
from sorf.percepts.boxes import PADDING, SIDES, locate
from sorf.percepts.corpus import GRID, Corpus
from sorf.percepts.growing import figure_weights
from sorf.percepts.lsa import LocalLsa, leading_axes, merge_axes
from sorf.percepts.sightings import sightings
from sorf.percepts.spatial import Spatial
from sorf.percepts.tfidf import TfIdf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labels(*names):
    return [evaluation.objects_in(name) for name in names]


def test_corpus_numbers_channels_in_turn_whatever_their_batches():
    first = [words_of([[(0, 0, 1), (191, 8, 1), (9, 9, -1)], []], 2)]
    second = [words_of([[(20, 0, 0)]], 3), words_of([[(0, 0, 2)]], 3)]
    corpus = Corpus.of([first, second])
    assert corpus.counts.dense().tolist() == [[0, 2, 1, 0, 0], [0, 0, 0, 0, 1]]
    assert corpus[0].cells.tolist() == [0, GRID + 23, 2]


def test_tfidf_sums_the_weights_of_shared_terms(rng):
    counts, probes = rng.poisson(0.7, (6, 12)), rng.poisson(0.7, (3, 12))
    counts[0], counts[:, 0] = 0, 0
    expected = [
        [
            sum(
                image[term] / image.sum() * math.log(6 / np.count_nonzero(counts[:, term]))
                for term in np.flatnonzero(image * probe)
            )
            for image in counts
        ]
        for probe in probes
    ]
    np.testing.assert_allclose(TfIdf().fit(corpus_of(counts), rng, 1).scores(corpus_of(probes)), expected, rtol=1e-5)


def test_leading_axes_are_the_singular_vectors_up_to_the_cut(rng):
    matrix = rng.random((8, 30))
    _, values, vectors = np.linalg.svd(matrix)
    count = np.searchsorted(np.cumsum(values**2), 0.9 * (values**2).sum()) + 1
    assert 1 < count < 8
    np.testing.assert_allclose(np.abs(leading_axes(matrix, 0.9) @ vectors[:count].T), np.eye(count), atol=1e-8)
    assert len(leading_axes(np.zeros((3, 5)), 0.9)) == 0


def test_axes_merge_with_aligned_signs_and_by_member_count():
    axes = np.array([[1, 0, 0], [0, 0, 1], [1, 0, 0], [-0.8, -0.6, 0]])
    np.testing.assert_allclose(merge_axes(axes, 3, 0.6), [np.array([2.8, 0.6, 0]) / np.hypot(2.8, 0.6), [0, 0, 1]])
    np.testing.assert_array_equal(merge_axes(np.eye(100), 100, 0.6), np.eye(100))


@pytest.mark.parametrize("weights", ["local", "global"])
def test_local_lsa_separates_two_topics_and_points_each_at_its_images(rng, weights):
    counts = np.kron(np.eye(2, dtype=int), np.ones((8, 10), int)) * rng.integers(8, 12, (16, 20))
    axes = LocalLsa(weights=weights).fit(corpus_of(counts), rng, 1)
    assert sorted((axes.images // 8).tolist()) == [[0] * 5, [1] * 5]
    assert (axes.scores(corpus_of([[1] * 20])) > 0.05).all()
    for finer in ({"energy": 1}, {"merge": 1}):
        assert len(LocalLsa(weights=weights, **finer).fit(corpus_of(counts), rng, 1).images) > 2


@pytest.mark.parametrize("sides", [(192, 192), (192, 80), (40, 56)])
def test_locate_finds_the_best_of_all_boxes(rng, sides):
    points = np.column_stack([rng.random((300, 2)) * sides, rng.integers(30, size=300)])
    weights = rng.random((2, 30)) * (rng.random((2, 30)) < 0.3)
    corpus = Corpus.of([[words_of([[], points.tolist()], 30, sides)]])
    scores, boxes = locate(SparseRows.from_dense(weights), corpus, np.array([1, 0]))

    cells, terms, (columns, rows) = points[:, :2] // 8, points[:, 2].astype(int), np.array(sides) // 8
    evidence = weights[:, terms] / np.sqrt(np.bincount(terms)[terms])

    def plain(box):
        inside = ((cells >= box[:2]) & (cells < box[2:])).all(axis=1)
        return evidence[:, inside].sum(axis=1) / math.sqrt(inside.sum() + PADDING * 300)

    shapes = {(min(w, columns), min(h, rows)) for w, h in itertools.product(SIDES, SIDES) if 0.5 <= w / h <= 2}
    every = [(x, y, x + w, y + h) for w, h in shapes for x in range(columns - w + 1) for y in range(rows - h + 1)]
    np.testing.assert_allclose(scores[:, 0], np.max([*map(plain, every)], axis=0), rtol=1e-5)
    np.testing.assert_allclose(scores[:, 0], [plain(boxes[each, 0])[each] for each in (0, 1)], rtol=1e-5)
    assert not scores[:, 1].any()


def test_terms_at_the_edges_weigh_little():
    backdrop = [(x, y, 0) for x in range(4, 192, 8) for y in range(4, 192, 8)]
    backdrop_weight, figure_weight = figure_weights(Corpus.of([[words_of([[*backdrop, (90, 90, 1)]], 2)]]))
    assert backdrop_weight < 0.1
    assert figure_weight == 1


def cluttered(rng, things):
    """Random words everywhere, and the 30 words of each thing in a square of its own."""
    points = [(x, y, rng.integers(90, 3000)) for x in range(4, 192, 8) for y in range(4, 192, 8)]
    for thing, corner in zip(things, rng.permutation([(16, 16), (120, 24), (64, 120)]), strict=False):
        points += [(*(corner + 40 * rng.random(2)), 30 * thing + word) for word in range(30) for _ in range(3)]
    return points


def test_spatial_separates_things_that_are_never_seen_alone(rng):
    contents = [*itertools.combinations(range(3), 2)] * 5 + [()] * 10
    corpus = Corpus.of([[words_of([cluttered(rng, things) for things in contents], 3000)]])
    weights = Spatial().fit(corpus, rng, 1).weights.dense()
    shares = (weights[:, :90] ** 2).reshape(-1, 3, 30).sum(axis=2)
    assert (shares.max(axis=0) > 0.8).all()


def test_a_thing_is_sighted_once_even_inside_another():
    sky = [(x, y, 0) for x in range(4, 192, 8) for y in range(4, 192, 8)]
    image = Corpus.of([[words_of([[*sky, *[(90, 90, 1), (90, 90, 2)] * 20]], 4)]])
    percepts = SparseRows.from_dense(np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0.6, 0.8, 0], [0, 0, 0, 1]]))
    assert sorted(found.percept for found in sightings(percepts, image, 0, 5)) == [0, 2]
    assert len(sightings(percepts, image, 0, 1)) == 1


def test_a_percept_is_clean_if_its_five_best_images_share_an_object():
    training = labels(*"aaaa", "a|b", *"bbbb", "c", "")
    named = evaluation.common_objects(np.array([[0, 1, 2, 3, 4, 9], [0, 1, 2, 3, 5, 4], [10] * 6]), training)
    objects = evaluation.scored_objects(training)
    assert objects == ["a", "b"]
    assert evaluation.cleanliness(named, objects) == {
        "clean_fraction": 1 / 3,
        "percepts": 3,
        "objects_covered": 1,
        "clean_percepts": {"a": 1, "b": 0},
    }


def test_decisions_take_the_best_detector_and_a_dirty_one_abstains():
    scores = np.array([[3.0, 1, 2], [1, 2, 9], [4, 5, 0]])
    given = scores, labels("a", "a", ""), labels("a|b", "a", "b"), ["a", "b"]
    pairs, present = evaluation.pair_decisions(*given)
    assert pairs.T.tolist() == [[3, 2, 5], [-np.inf] * 3]
    assert present.T.tolist() == [[True, True, False], [True, False, True]]
    tops, answered, right = evaluation.top_decisions(*given)
    assert (tops[answered].tolist(), right.tolist()) == ([3, 5], [True, False, False])


def test_auc_agrees_with_scikit_learn_on_ties(rng):
    right = rng.random(200) < 0.3
    scores = rng.integers(5, size=200) + right
    found = evaluation.curve_metrics("pair", evaluation.roc_curve(scores, right))
    assert found["pair_auc"] == pytest.approx(roc_auc_score(right, scores))


@pytest.mark.parametrize(
    ("right", "auc", "tpr"), [([1, 1], 1, 1), ([0, 0], 0, 0), ([], 0.5, 0.2), ([1, 0, 0, 1, 0, 0], 0.75, 0.5)]
)
def test_curves_with_few_decisions(right, auc, tpr):
    curve = evaluation.roc_curve(-np.arange(len(right)), np.array(right, bool))
    assert evaluation.curve_metrics("top1", curve) == pytest.approx({"top1_auc": auc, "top1_tpr": tpr})
