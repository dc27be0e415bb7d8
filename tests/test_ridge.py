"""Ridge regression's closed forms against refitting, and what it chooses."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge as PlainRidge

from sorf.classifiers import ridge
from sorf.classifiers import streamed as streaming
from sorf.classifiers.accuracies import mean_class_accuracy
from sorf.classifiers.base import StreamedRows, TrainingRows
from sorf.classifiers.calibration import softmax
from sorf.classifiers.leave_out import LeftOut
from sorf.classifiers.ridge import Ridge
from sorf.classifiers.selection import select
from sorf.classifiers.streamed import _steps
from sorf.classifiers.svm import Svm
from sorf.core.rows import ByteRows, SparseRows

GROUPS = np.array([0, 1, 2, 2, 3, 4, 4, 4, 5, 6, 7, 0, *range(8, 16)])


def points(sizes, seed, signal=1.0, width=300):
    labels, means = np.repeat(range(len(sizes)), sizes), np.random.default_rng(0).normal(size=(len(sizes), width))
    return np.float32(
        0.15 * signal * means[labels] + np.random.default_rng(seed).normal(size=(len(labels), width))
    ), labels


def fit(classifier, channels, labels, weights=None):
    training = TrainingRows(channels, weights or [1] * len(channels), labels, np.arange(len(labels)))
    return select(classifier, training, [len(labels)], True, np.random.default_rng(0))


def test_left_out_scores_equal_refitting_without_each_group():
    rows, labels = points([7, 7, 6], 1, width=9)
    gram, targets = np.float64(rows @ rows.T), np.eye(3)[labels]
    for group, scores in zip(GROUPS, LeftOut(gram.copy(), 0.5, labels, GROUPS).scores, strict=True):
        kept = group != GROUPS
        refitted = (gram + 1)[:, kept] @ np.linalg.solve(
            gram[kept][:, kept] + 1 + 0.5 * np.eye(kept.sum()), targets[kept]
        )
        assert any(np.allclose(scores, each) for each in refitted[~kept])


def test_the_gradient_by_the_kernel():
    (rows, labels), (other, _) = points([7, 7, 6], 1, width=30), points([7, 7, 6], 2, width=30)
    gram, change, slope = np.float64(rows @ rows.T), np.float64(other @ other.T), other[:, :3].astype(float)
    expected = approx_fprime([0.0], lambda by: np.vdot(slope, LeftOut(gram + by * change, 1, labels, GROUPS).scores))
    assert np.vdot(LeftOut(gram.copy(), 1, labels, GROUPS).gradient(slope), change) == pytest.approx(expected[0], 1e-3)


@pytest.mark.parametrize("kind", [ByteRows, SparseRows])
def test_the_model_equals_scikit_learns_ridge(kind):
    (train, labels), (test, _) = points([20, 20, 20], 1), points([20, 20, 20], 2)
    train, test = kind.from_dense(train + 2), kind.from_dense(test + 2)
    chosen = fit(Ridge(), [train], labels)
    penalty = float(chosen.candidate.setting.split()[-1]) * train.dense().var(axis=0).sum()
    expected = PlainRidge(penalty).fit(train.dense(), np.eye(3)[labels]).predict(test.dense())
    np.testing.assert_allclose(chosen.classifier.classifier.scores([test]), expected, atol=0.03)


@pytest.mark.parametrize("most", [1200, 60])
def test_a_channel_of_noise_and_a_constant_one_are_dropped(most, monkeypatch):
    monkeypatch.setattr(ridge, "_MOST_TO_CHOOSE_ON", most)
    (telling, labels), (noise, _) = points([40] * 4, 1, signal=1.5), points([40] * 4, 2, signal=0, width=20)
    chosen = fit(Ridge(), [*map(ByteRows.from_dense, (noise, telling / 1000, np.ones_like(noise)))], labels)
    assert chosen.candidate.shares == [0, 1, 0]
    assert (
        chosen.classifier.scores([ByteRows.from_dense(points([40] * 4, 3, 1.5)[0] / 1000)]).argmax(1) == labels
    ).mean() > 0.75


@pytest.mark.parametrize("classifier", [Ridge(), Svm(scaling="none", balanced=True)])
@pytest.mark.parametrize("rare", [[10], [10, 10]])
def test_more_images_of_a_common_class_cost_nothing(classifier, rare):
    test, truth = points([300] * (1 + len(rare)), 0)

    def accuracy(classifier, common):
        sets = (points([common, *rare], seed) for seed in range(1, 7))
        models = (fit(classifier, [ByteRows.from_dense(rows)], labels).classifier for rows, labels in sets)
        return np.mean(
            [mean_class_accuracy(truth, each.scores([ByteRows.from_dense(test)]).argmax(1)) for each in models]
        )

    assert accuracy(classifier, 140) > accuracy(classifier, 10) - 2
    assert accuracy(classifier, 140) > accuracy(classifier.model_copy(update={"balanced": False}), 140) + 8


@pytest.mark.parametrize("signal", [0, 3])
def test_held_out_scores_foresee_the_accuracy_of_two_images_a_class(signal):
    (train, labels), (test, truth) = points([2] * 150, 1, signal), points([10] * 150, 2, signal)
    chosen = fit(Ridge(), [ByteRows.from_dense(train)], labels)
    actual = mean_class_accuracy(truth, chosen.classifier.scores([ByteRows.from_dense(test)]).argmax(axis=1))
    assert mean_class_accuracy(labels, chosen.held_out.argmax(axis=1)) == pytest.approx(actual, abs=10 if signal else 2)


def streamed(channels, labels, classifier=None, groups=None, **options):
    groups = np.arange(len(labels)) if groups is None else groups
    asked, some, weights = [], np.flatnonzero(np.arange(len(labels)) % 5 < 3), [1.0] * len(channels)

    def encode(channel, images):
        asked.extend((channel, image) for image in images)
        return channels[channel].take(images)

    sample = TrainingRows(channels, weights, labels, groups).take(some)
    rows = StreamedRows((), weights, labels, groups, sample, encode, **options)
    return select(classifier or Ridge(), rows, [len(labels)], True, np.random.default_rng(0)), asked


def clouds(labels, seed, signal=0.25):
    centres = np.random.default_rng(0).normal(size=(labels.max() + 1, 1500))
    return np.float32(signal / 5 * centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), 1500)))


def test_the_steps_inside_a_block_are_those_of_plain_gradient_descent():
    rng = np.random.default_rng(0)
    x, labels, lengths = np.float32(rng.normal(size=(30, 50)) / 7), rng.integers(3, size=30), rng.random((30, 2))
    steps = _steps(x @ x.T, np.zeros((30, 2, 3), np.float32), labels, np.float32(lengths))
    extended = np.column_stack([x, np.full(30, streaming._INTERCEPT**0.5)])
    for model in range(2):
        weights = np.zeros((51, 3))
        for row, label, length in zip(extended, labels, lengths[:, model], strict=True):
            error = np.eye(3)[label] - softmax((row @ weights)[None])[0]
            weights += np.outer(row, error) * length / max(row[:-1] @ row[:-1], 1)
        assert extended.T @ steps[:, model] == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("kind", [ByteRows, SparseRows])
def test_streaming_is_as_accurate_as_the_kernel_and_encodes_each_image_once(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(streaming, "KEPT_BYTES", 1000)
    labels = np.arange(1500) % 3
    train, test, noise = (kind.from_dense(clouds(labels, *each)) for each in ([1], [2], [3, 0]))
    chosen, asked = streamed([train, noise], labels, scratch=tmp_path)
    exact = np.mean(fit(Ridge(), [train], labels).classifier.scores([test]).argmax(axis=1) == labels)
    assert 0.6 < exact < np.mean(chosen.classifier.scores([test]).argmax(axis=1) == labels) + 0.03
    assert sorted(asked) == [(0, image) for image in range(1500)]
    assert not [*tmp_path.iterdir()]


def test_streaming_gives_the_same_on_any_number_of_threads():
    labels = np.arange(600) % 3
    rows = ByteRows.from_dense(clouds(labels, 1))
    one, three = (streamed([rows], labels, jobs=jobs)[0].classifier.scores([rows]) for jobs in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize(("judges_all", "judged"), [(True, 900), (False, 300)])
def test_a_streamed_copy_does_not_vouch_for_its_original(judges_all, judged):
    labels, groups = np.tile(np.arange(450) % 2, 2), np.tile(np.arange(450), 2)
    rows = ByteRows.from_dense(clouds(labels, 1, signal=0)[groups])
    held_out = streamed([rows], labels, groups=groups, judges_all=judges_all)[0].held_out
    scored = ~np.isnan(held_out[:, 0])
    assert scored.sum() == pytest.approx(judged, abs=4)
    assert np.mean(held_out[scored].argmax(axis=1) == labels[scored]) < 0.62


def test_streamed_decisions_are_balanced_and_calibrated():
    labels, even = (np.arange(2100) % 21 == 0).astype(np.int64), np.arange(1000) % 2
    chosen, _ = streamed([ByteRows.from_dense(clouds(labels, 1, signal=0.4))], labels)
    probabilities = softmax(chosen.classifier.scores([ByteRows.from_dense(clouds(even, 2, signal=0.4))]))
    right = probabilities.argmax(axis=1) == even
    assert min(right[even == 0].mean(), right[even == 1].mean()) > 0.65
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.07)
