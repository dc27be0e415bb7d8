"""Ridge regression's closed forms against refitting, and what it chooses."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge as PlainRidge

from sorf.classifiers import ridge
from sorf.classifiers.accuracies import mean_class_accuracy
from sorf.classifiers.base import TrainingRows
from sorf.classifiers.leave_out import LeftOut
from sorf.classifiers.ridge import Ridge
from sorf.classifiers.selection import select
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
