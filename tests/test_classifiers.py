from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from helpers import features_of
from sorf.classifiers.base import TrainingRows
from sorf.classifiers.calibration import softmax
from sorf.classifiers.kernels import Kernel
from sorf.classifiers.selection import select
from sorf.classifiers.sparse_support import arrange
from sorf.classifiers.svm import Svm
from sorf.core.errors import SorfError
from sorf.core.points import Words
from sorf.core.rows import ByteRows, SparseRows
from sorf.encoders.histograms import Pyramid


def plain_kernel(name, exponent, min_max, train, other):
    if min_max:
        low, span = train.min(axis=0), np.ptp(train, axis=0)
        train, other = (np.where(span > 0, (rows - low) / np.where(span > 0, span, 1), 0) for rows in (train, other))

    def chi2(rows):
        return ((train[:, None] - rows) ** 2 / np.maximum(train[:, None] + rows, 1e-30)).sum(axis=2)

    if name == "chi2":
        return np.exp(-chi2(other) / chi2(train)[~np.eye(len(train), dtype=bool)].mean())
    if name == "intersection":
        return np.minimum(train[:, None], other).sum(axis=2)
    dots = train @ other.T
    return dots if name == "linear" else np.sign(dots) * np.abs(dots) ** exponent


KERNELS = [(name, 2.0, min_max) for name in ("linear", "polynomial", "intersection") for min_max in (False, True)]


@pytest.mark.parametrize(("name", "exponent", "min_max"), [*KERNELS, ("polynomial", 0.5, False), ("chi2", 1.0, False)])
@given(st.sampled_from([2, 7, 140]), st.sampled_from([1, 7, 131]), st.sampled_from([3, 40, 1100]))
def test_kernels_equal_their_formulas(name, exponent, min_max, trained, tested, width):
    rng = np.random.default_rng([trained, tested, width])
    train, test = (
        rng.random((rows, width), np.float32) * (rng.random((rows, width)) < 0.3) for rows in (trained, tested)
    )
    train[:, 0], train[:, 1] = 0.5, 1 + np.arange(trained)  # a constant column, and one that is never zero
    kernel, gram = Kernel.fit(name, exponent, min_max, SparseRows.from_dense(train))
    for ours, other in ((gram, train), (kernel.against(SparseRows.from_dense(test)), test)):
        np.testing.assert_allclose(ours, plain_kernel(name, exponent, min_max, train, other), rtol=2e-4, atol=2e-4)


def test_a_kernel_of_many_tiles_of_rows_is_whole():
    rng = np.random.default_rng(0)
    train = rng.random((2600, 400), np.float32) * (rng.random((2600, 400)) < rng.random((2600, 1)) ** 8)
    kernel, gram = Kernel.fit("linear", 1, False, SparseRows.from_dense(train))
    np.testing.assert_allclose(gram, train @ train.T, rtol=1e-4)
    np.testing.assert_allclose(kernel.against(SparseRows.from_dense(train[:70])), gram[:, :70], rtol=1e-4)


def pyramids(encoder, images, seed):
    """Word 0 is in every image, so min-max scaling shifts its coarse columns; word 29 is in none."""
    rng = np.random.default_rng(seed)
    features = features_of([rng.uniform(0, 100, (rng.integers(20, 90), 2)) for _ in range(images)])
    ids = rng.integers(-20, 29 + seed, (len(features.xy), 1), np.int32).clip(0)
    return encoder.encode(Words(features, ids, 30))


@pytest.mark.parametrize(("name", "exponent", "min_max"), KERNELS)
@pytest.mark.parametrize("normalize", ["image", "word", "none", "cell"])
@pytest.mark.parametrize("changed", [False, True])
def test_kernels_of_pyramids_equal_their_formulas(name, exponent, min_max, normalize, changed):
    train, test = (pyramids(Pyramid(normalize=normalize), images, seed) for seed, images in enumerate((40, 9)))
    if changed:  # as a user's encoder might, which leaves the hint about nesting stale
        train, test = (replace(rows, values=np.sqrt(rows.values)) for rows in (train, test))
    kernel, gram = Kernel.fit(name, exponent, min_max, train)
    for ours, other in ((gram, train), (kernel.against(test), test)):
        plain = plain_kernel(name, exponent, min_max, train.dense(), other.dense())
        np.testing.assert_allclose(ours, plain, rtol=2e-4, atol=1e-6 * plain.max())


def test_only_the_finest_cells_of_a_pyramid_are_multiplied():
    rows = pyramids(Pyramid(), 40, 0)
    multiplied, finest = arrange(rows), np.count_nonzero(rows.columns >= 5 * 30)
    assert finest <= 2 * multiplied.pairs[: multiplied.starts[-1, -1, 1], 2].sum() < 1.1 * finest


def test_the_kernel_of_byte_rows_is_their_dot_product():
    rng = np.random.default_rng(0)
    train, test = (ByteRows.from_dense(rng.normal(size=(rows, 5001))) for rows in (150, 70))
    kernel, gram = Kernel.fit("linear", 1, False, train)
    np.testing.assert_allclose(gram, train.dense() @ train.dense().T, atol=0.02)
    np.testing.assert_allclose(kernel.against(test), train.dense() @ test.dense().T, atol=0.02)


def problem(classes, count=150, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    means, labels = np.random.default_rng(9).random((classes, 30)), rng.permutation(np.arange(count) % classes)
    return (means[labels] + noise * 2 * rng.random((count, 30))).astype(np.float32), labels


def fit(svm, channels, labels, weights=(1.0,), calibrate=False, groups=None):
    training = TrainingRows(channels, weights, labels, np.arange(len(labels)) if groups is None else groups)
    return select(svm, training, [len(labels)], calibrate, np.random.default_rng(0)).classifier


@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("multiclass", ["one_vs_one", "one_vs_rest"])
def test_predictions_equal_scikit_learns_with_as_many_test_as_training_images(classes, multiclass):
    (train, labels), (test, _) = problem(classes), problem(classes, seed=1)
    model = fit(Svm(scaling="none", multiclass=multiclass), [SparseRows.from_dense(train)], labels)
    reference = SVC(kernel="linear") if multiclass == "one_vs_one" else OneVsRestClassifier(SVC(kernel="linear"))
    predicted = model.scores([SparseRows.from_dense(test)]).argmax(axis=1)
    np.testing.assert_array_equal(predicted, reference.fit(train, labels).predict(test))


def test_a_linear_model_of_dense_rows_keeps_one_vector_a_class_and_its_scores():
    (train, labels), (test, _) = problem(4), problem(4, seed=1)
    train, test = (ByteRows.from_dense(rows - 1.5) for rows in (train, test))
    model = fit(Svm(scaling="none", multiclass="one_vs_rest"), [train], labels)
    reference = OneVsRestClassifier(SVC(kernel="linear")).fit(train.dense(), labels)
    assert len(model.kernels[0].support) == 4
    np.testing.assert_allclose(model.scores([test]), reference.decision_function(test.dense()), atol=0.06)


def test_channels_add_their_kernels_whatever_their_scale():
    (first, labels), svm = problem(3), Svm(scaling="none", multiclass="one_vs_rest")
    second = np.roll(first, 1, axis=0)
    grams = [rows @ rows.T / np.square(rows).sum(axis=1).mean() for rows in (first, second)]
    gram = 0.75 * grams[0] + 0.25 * grams[1]
    channels = [SparseRows.from_dense(first), SparseRows.from_dense(1000 * second)]
    expected = OneVsRestClassifier(SVC(kernel="precomputed")).fit(gram, labels).decision_function(gram)
    np.testing.assert_allclose(fit(svm, channels, labels, weights=(3, 1)).scores(channels), expected, atol=0.01)


def test_c_is_chosen_by_cross_validation():
    train, labels = problem(2, noise=0.5)
    labels[np.flatnonzero(labels)[:45]] = 2
    keep = labels < 2  # 75 against 30: too small a C predicts the larger class
    rows = [SparseRows.from_dense(train[keep])]
    chosen, expected = (fit(Svm(scaling="none", c=c), rows, labels[keep], calibrate=True) for c in ((1e-6, 1), 1))
    np.testing.assert_array_equal(chosen.scores(rows), expected.scores(rows))


def test_calibrated_scores_are_as_confident_as_they_are_right():
    (train, labels), (test, truth) = problem(4, 400, noise=1.6), problem(4, 3000, seed=1, noise=1.6)
    model = fit(Svm(multiclass="one_vs_rest"), [SparseRows.from_dense(train)], labels, calibrate=True)
    probabilities = softmax(model.scores([SparseRows.from_dense(test)]))
    right = probabilities.argmax(axis=1) == truth
    assert 0.5 < right.mean() < 0.9
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.06)


def test_copies_of_an_image_do_not_inflate_the_calibration():
    rng = np.random.default_rng(0)
    noise, labels = rng.random((60, 300), np.float32), np.arange(60) % 2
    rows = [SparseRows.from_dense(np.tile(noise, (4, 1)))]
    grouped, leaky = (
        fit(Svm(), rows, np.tile(labels, 4), calibrate=True, groups=g) for g in (np.tile(np.arange(60), 4), None)
    )
    assert grouped.gains[0] < leaky.gains[0] / 3


def test_a_class_with_one_image_can_be_trained():
    train, labels = problem(2, 20, noise=0.1)
    train[0], labels[0] = 5, 2
    rows = [SparseRows.from_dense(train)]
    model = fit(Svm(c=(1, 10)), rows, labels, calibrate=True)
    np.testing.assert_array_equal(model.scores(rows).argmax(axis=1), labels)


@pytest.mark.parametrize(("value", "scaling", "message"), [(-1, "min_max", "no histogram"), (np.nan, "none", "NaN")])
def test_an_encoding_that_the_kernel_cannot_take_is_refused(value, scaling, message):
    train, labels = problem(2, 20)
    train[3, 3] = value
    with pytest.raises(SorfError, match=message):
        fit(Svm(scaling=scaling), [SparseRows.from_dense(train)], labels)
