import os
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans as ReferenceKMeans
from sklearn.decomposition import PCA

from helpers import ROOT, features_of, training_of
from sorf.codebooks.distances import count_leaders, nearest_in_lists
from sorf.codebooks.frequent_keypoints import FrequentKeypoints
from sorf.codebooks.gmm import Gmm
from sorf.codebooks.kmeans import KMeans, kmeans
from sorf.codebooks.moments import fit_gaussians
from sorf.codebooks.orientations import Orientations
from sorf.codebooks.pca import Pca
from sorf.core._vectors.byte_products import nearest, products
from sorf.core._vectors.dots import WIDENS
from sorf.core._vectors.shortlists import search_shortlists


def plain_nearest(points, centres):
    return np.square(points[:, None].astype(int) - centres).sum(axis=2).argmin(axis=1)


@given(st.integers(0, 200), st.integers(1, 23), st.integers(1, 140), st.sampled_from([(0, 255), (0, 1), range(256)]))
def test_nearest_is_exact_and_gives_ties_to_the_lowest(count, size, length, values):
    rng = np.random.default_rng([count, size, length])
    points, centres = (rng.choice(values, (rows, length)).astype(np.uint8) for rows in (count, size))
    np.testing.assert_array_equal(nearest(points, centres), plain_nearest(points, centres))


@given(st.lists(st.integers(0, 40), min_size=1, max_size=12), st.sampled_from([3, 64, 130]))
def test_nearest_is_exact_among_runs_of_zeros(runs, length):
    rng = np.random.default_rng(runs)
    filled = np.repeat(np.arange(len(runs)) % 2, runs)
    points = (rng.choice([0, 0, 0, 200], (len(filled), length)) * filled[:, None]).astype(np.uint8)
    centres = rng.choice([0, 0, 0, 200], (9, length)).astype(np.uint8)
    np.testing.assert_array_equal(nearest(points, centres), plain_nearest(points, centres))


def near_few_axes(rng, count, length, axes, deviation, noise):
    basis = np.linalg.qr(np.random.default_rng(length).normal(size=(length, axes)))[0].T
    values = 128 + rng.normal(0, deviation, (count, axes)) @ basis + rng.normal(0, noise, (count, length))
    return values.round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("length", [128, 256])
@pytest.mark.parametrize(("deviation", "noise"), [(1, 0), (3, 0.3), (100, 0), (100, 5), (9000, 0), (0, 999)])
def test_nearest_is_exact_for_many_points_near_few_axes_or_none(length, deviation, noise):
    rng = np.random.default_rng(0)
    centres, points = (near_few_axes(rng, count, length, 6, deviation, noise) for count in (131, 8201))
    centres[50], centres[60], points[:131], points[200:240], points[300:310] = centres[7], 255, centres, 0, 255
    points[400::3] = 0  # blanks among the others, and as the last point
    distances = np.square(centres, dtype=float).sum(axis=1) - 2.0 * points @ centres.T
    np.testing.assert_array_equal(nearest(points, centres), distances.argmin(axis=1))


@pytest.mark.skipif(not WIDENS, reason="this processor multiplies bytes, and needs no shortlists")
@pytest.mark.parametrize(("noise", "finishes"), [(1, True), (100, False)])
def test_shortlists_are_given_up_only_where_they_are_long(noise, finishes):
    rng = np.random.default_rng(0)
    centres, points = (near_few_axes(rng, count, 128, 6, 100, noise) for count in (128, 3000))
    starts, found = -np.square(centres, dtype=np.int32).sum(axis=1, dtype=np.int32) // 2, np.zeros(3100, np.int32)
    assert (search_shortlists(points, centres, starts, np.arange(128, dtype=np.int32), found) == 3000) == finishes


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("length", [3, 4096, 70_001])
def test_products_are_exact_at_the_extremes(dtype, length):
    rng = np.random.default_rng(0)
    columns = rng.choice([np.iinfo(dtype).min, np.iinfo(dtype).max], (70, length)).astype(dtype)
    rows = rng.choice([-128, 127], (5, length)).astype(np.int8)
    columns[0], rows[0] = np.iinfo(dtype).max, -128
    np.testing.assert_array_equal(products(columns, rows), rows.astype(float) @ columns.T.astype(float))


WORDS_ELSEWHERE = """
import sys, numpy as np
from sorf.codebooks.kmeans import kmeans
from sorf.core._vectors import dots, lanes
from sorf.core._vectors.byte_products import nearest
points = np.load("points.npy")
np.save("words.npy", nearest(points, kmeans(points, 50, 3, np.random.default_rng(0))))
print(lanes.WIDTH, dots.WIDENS)
"""


@pytest.mark.parametrize("processor", ["generic code", "Haswell", "Nehalem"])
def test_words_are_identical_without_avx512_or_vnni(processor, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    environment.pop("OPENBLAS_CORETYPE", None)
    emulator = []
    if processor == "generic code":
        environment["NUMBA_CPU_NAME"] = "generic"
    elif not shutil.which("qemu-x86_64") or platform.machine() != "x86_64" or not os.environ.get("SORF_TEST_EMULATED"):
        pytest.skip("takes a minute: set SORF_TEST_EMULATED=1, on x86-64 with qemu-user")
    else:
        emulator = ["qemu-x86_64", "-cpu", processor]
    points = np.random.default_rng(0).choice([0, 1, 254, 255], (2000, 128)).astype(np.uint8)
    np.save("points.npy", points)
    done = subprocess.run(
        [*emulator, sys.executable, "-c", WORDS_ELSEWHERE], env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["16", "True"], done.stderr
    np.testing.assert_array_equal(
        np.load("words.npy"), nearest(points, kmeans(points, 50, 3, np.random.default_rng(0)))
    )


def clusters(count=3000, length=20, size=8, deviation=12):
    rng = np.random.default_rng(0)
    means = rng.uniform(60, 200, (size, length))
    return (
        (means[rng.integers(size, size=count)] + rng.normal(0, deviation, (count, length)))
        .round()
        .clip(0, 255)
        .astype(np.uint8)
    )


def one_image(points):
    xy = np.random.default_rng(1).uniform(0, 100, (len(points), 2))
    return features_of([xy], [points])


@pytest.mark.parametrize("count", [1000, 20_000])
def test_kmeans_is_as_tight_as_scikit_learns(count):
    points = np.array(sorted(clusters(count, deviation=30).tolist()), np.uint8)  # no part of them is typical
    centres = kmeans(points, 30, 30, np.random.default_rng(0))
    inertia = np.square(points.astype(int) - centres[nearest(points, centres)]).sum()
    assert inertia < 1.02 * ReferenceKMeans(30, init="random", n_init=1, random_state=0).fit(points).inertia_


def test_kmeans_copes_with_fewer_points_than_words():
    features = one_image(clusters(count=3))
    words = KMeans(size=10).fit(training_of(features, [0]), np.random.default_rng(0)).words(features)
    assert words.size == 10
    assert len(np.unique(words.ids)) == 3


def test_a_sample_takes_equally_from_each_image_without_repeats():
    parts = [
        np.column_stack([np.full(count, image), np.arange(count)]).astype(np.uint8)
        for image, count in enumerate([200, 60, 5, 0])
    ]
    features = features_of([np.zeros((len(part), 2)) for part in parts], parts)
    sample = training_of(features, [0] * 4).sample(80, np.random.default_rng(0))
    assert np.bincount(sample[:, 0]).tolist() == [20, 20, 5]
    assert len(np.unique(sample, axis=0)) == 45


def test_gmm_recovers_separate_gaussians():
    features = one_image(clusters(size=2))
    mixture = Gmm(size=2).fit(training_of(features, [0]), np.random.default_rng(0)).mixture
    np.testing.assert_allclose(mixture.priors, 0.5, atol=0.03)
    np.testing.assert_allclose(np.sqrt(mixture.variances), 12, atol=1)


def test_pca_whitens_like_scikit_learn_and_appends_the_position():
    features = one_image(clusters(count=1501))
    components = Pca(size=5, coordinates=2).fit(training_of(features, [0]), np.random.default_rng(0))
    projected = (components.project(features).descriptors - 128.0) / 24
    expected = PCA(5, whiten=True).fit_transform(features.descriptors.astype(float))
    np.testing.assert_allclose(
        projected[:, :5], expected * np.sign((projected[:, :5] * expected).sum(axis=0)), atol=0.07
    )
    np.testing.assert_allclose(projected[:, 5:], 2 * 12**0.5 * (features.xy / 100 - 0.5), atol=0.03)


def test_orientation_bins():
    gradients = np.array([[0, 1], [0.26, 2], [0.76, 3], [1, 4]], np.float32)
    features = features_of([np.zeros((4, 2))], [gradients])
    assert Orientations(size=4).words(features).ids.ravel().tolist() == [0, 1, 3, 0]
    assert Orientations(size=4, span="half").words(features).ids.ravel().tolist() == [0, 2, 2, 0]
    assert Orientations().words(features).weights.ravel().tolist() == [1, 2, 3, 4]


def plain_distances(descriptors, prototypes, distance):
    """Equations 5.1 (squared), 5.2 and 5.3."""
    h, p = (each + float(distance == "kl") for each in (descriptors, prototypes))
    h, p = (h / np.maximum(h.sum(1, keepdims=True), 1))[:, None], p / np.maximum(p.sum(1, keepdims=True), 1)
    if distance == "chi2":
        mean = (h + p) / 2
        return ((h - mean) ** 2 / np.where(mean > 0, mean, 1)).sum(axis=2)
    return (h * np.log(h / p) if distance == "kl" else (h - p) ** 2).sum(axis=2)


def sift_like(count, seed):
    rng = np.random.default_rng(seed)
    return (rng.exponential(25, (count, 128)) * (rng.random((count, 128)) < 0.7)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("distance", ["l2", "kl", "chi2"])
def test_nearest_in_each_list_equals_the_plain_version(distance):
    descriptors, prototypes, lists = sift_like(150, 0), sift_like(30, 1), np.array([0, 12, 12, 30])
    descriptors[0], descriptors[1] = 0, prototypes[3]
    found, distances = nearest_in_lists(descriptors, prototypes, lists, distance)
    expected = plain_distances(descriptors, prototypes, distance)
    for column, part in ((0, slice(0, 12)), (2, slice(12, 30))):
        np.testing.assert_array_equal(found[1:, column], part.start + expected[1:, part].argmin(axis=1))
        np.testing.assert_allclose(distances[:, column], expected[:, part].min(axis=1), atol=3e-6)
    assert (found[:, 1] == -1).all()


@pytest.mark.parametrize("distance", ["l2", "kl", "chi2"])
def test_algorithm_5_1_equals_the_plain_version(distance):
    descriptors = sift_like(400, 2)
    between = plain_distances(descriptors, descriptors, distance)
    threshold = float(np.quantile(between, 0.03))
    leaders, weights = list(range(7)), [1] * 7
    for keypoint in range(7, 400):
        closest = between[keypoint, leaders].argmin()
        if between[keypoint, leaders[closest]] > threshold:
            leaders, weights = [*leaders, keypoint], [*weights, 1]
        else:
            weights[closest] += 1
    assert 20 < len(leaders) < 300
    assert [each.tolist() for each in count_leaders(descriptors, 7, threshold, distance)] == [leaders, weights]


def test_each_class_keeps_the_keypoint_that_its_images_share():
    shared, labels = sift_like(2, 3), [0] * 6 + [1] * 6
    parts = [np.vstack([sift_like(30, 10 + image), shared[label]]) for image, label in enumerate(labels)]
    features = features_of([np.zeros((31, 2))] * 12, parts)
    lists = FrequentKeypoints(keep=1, quantile=0.3).fit(training_of(features, labels), np.random.default_rng(0))
    np.testing.assert_array_equal(lists.prototypes, shared)
    assert lists.words(features).ids[[30, -1]].tolist() == [[0, -1], [-1, 1]]


def test_the_variance_of_two_million_points_in_one_word():
    points = np.random.default_rng(0).normal(230, 8, (2_000_000, 1)).clip(0, 255).astype(np.uint8)
    mixture = fit_gaussians(points, np.zeros((len(points), 1), np.int32), None, 1)
    assert (mixture.means.item(), mixture.variances.item()) == pytest.approx((points.mean(), points.var()), rel=1e-5)
