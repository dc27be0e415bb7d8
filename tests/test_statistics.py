"""Verdicts are as rare as they claim to be, on the way from stored predictions to the table."""

import numpy as np
import pytest
from scipy import stats

import sorf
from helpers import dataset_of, write_classes, write_config
from sorf.core.metrics import Metric
from sorf.data.splits import CrossValidation, Fixed, Holdout
from sorf.reporting.figures import Figure
from sorf.reporting.statistics import Comparison, holm
from sorf.runner.pooling import pool
from sorf.store.predictions import Predictions, TrialDetails
from sorf.store.results import Score
from sorf.tasks import Classification

TASK = Classification()
HEADLINE = TASK.metrics["mean_class_accuracy"]


def figure(dataset, splits, is_right, metric=HEADLINE):
    """Of a two-class method that is right on these images of each split."""
    trials, scores = {}, []
    for split in splits:
        predicted = np.where(is_right(split), dataset.labels[split.test], 1 - dataset.labels[split.test])
        trial = trials[str(len(trials))] = TrialDetails(split.train, split.test, {"predicted": predicted})
        counts = split.repeat, split.fold, len(split.train), len(split.test)
        scores.append(Score("made", "", "", *counts, str(len(scores)), metric.measure(TASK.answers(dataset, [trial]))))
    pooled = pool(TASK, [metric], scores, Predictions({"made": dataset}, trials))
    return Figure(metric, scores, pooled[0] if pooled else None, None, None)


def fixed_set(sizes, group_size=0):
    labels = [0, 1, *np.repeat([0, 1], sizes).tolist()]
    groups = group_size and ["a", "b", *(1 + at // group_size for at in range(sum(sizes)))]
    return dataset_of(labels, groups, sides=["train"] * 2 + ["test"] * sum(sizes))


UNEVEN = dataset_of([0] * 70 + [1] * 20)
PROTOCOLS = {
    "holdout": (UNEVEN, Holdout(train=10, repeats=5)),
    "two holdouts": (UNEVEN, Holdout(train=10, test=5, repeats=2)),
    "cross-validation": (UNEVEN, CrossValidation(folds=5, repeats=3)),
    "folds without a class": (dataset_of([0] * 60 + [1] * 3), CrossValidation(folds=5, repeats=3, small_classes=True)),
    "fixed": (fixed_set([60, 60]), Fixed(repeats=3)),
    "fixed with a rare class": (fixed_set([100, 3]), Fixed()),
    "fixed with groups": (fixed_set([60, 60], 10), Fixed(repeats=3)),
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_equally_good_methods_seldom_get_a_verdict(protocol):
    """Each method has its own luck with each group and image, which it keeps from split to split, and some noise."""
    (dataset, splitter), rng, verdicts = PROTOCOLS[protocol], np.random.default_rng(0), []
    splits = splitter.split(dataset, 0)

    def method():
        luck = rng.normal(size=len(dataset.labels))[dataset.groups] + rng.normal(0, 0.5, len(dataset.labels))
        return figure(dataset, splits, lambda split: luck[split.test] + rng.normal(0, 0.3, len(split.test)) > -0.6)

    for _ in range(500):
        first = method()
        test, (low, high) = first.against(method()), first.interval()
        verdicts.append(test.verdict != "inconclusive")
        assert 0 <= low <= first.mean <= high <= 100 + 1e-9
        assert -100 <= test.low < test.high <= 100
    assert np.mean(verdicts) <= 0.06


def test_three_of_24_images_are_no_evidence_however_many_seeds_agree():
    dataset = fixed_set([12, 12])
    splits = Fixed(repeats=5).split(dataset, 0)
    perfect, other = (figure(dataset, splits, lambda _, wrong=wrong: np.arange(24) >= wrong) for wrong in (0, 3))
    test = perfect.against(other)
    assert (test.difference, test.p, test.verdict) == (12.5, 0.25, "inconclusive")
    assert perfect.interval() == pytest.approx((84.9, 100), abs=0.1)
    assert perfect.against(perfect).high > 0


@pytest.mark.parametrize("by_jackknife", [False, True])
def test_a_clear_lead_on_one_fixed_split(by_jackknife):
    dataset, rng = fixed_set([1000, 1000]), np.random.default_rng(0)
    metric = Metric("plain", "", HEADLINE.function) if by_jackknife else HEADLINE
    splits, right = Fixed().split(dataset, 0), rng.random((2, 2000)) < [[0.88], [0.73]]
    first, second = (figure(dataset, splits, lambda _, each=each: each, metric) for each in right)
    expected = stats.ttest_rel(*100.0 * right).confidence_interval()
    test = first.against(second)
    assert test.verdict == "better"
    assert (test.low, test.high) == pytest.approx(expected, abs=0.5)


def test_the_corrected_test_by_its_formula():
    dataset, wrong = dataset_of([0] * 250 + [1] * 250), np.array([[29, 26, 30, 25, 28], [30, 30, 29, 29, 30]])
    splits, metric = Holdout(train=200, repeats=5).split(dataset, 0), TASK.metrics["accuracy"]
    first, second = (figure(dataset, splits, lambda s, w=w: np.arange(100) >= w[s.repeat], metric) for w in wrong)
    error, test = np.sqrt((1 / 5 + 0.25) * np.var(wrong[1] - wrong[0], ddof=1)), first.against(second)
    assert (test.difference, test.won, test.splits) == (pytest.approx(2), 4, 5)
    assert test.high - 2 == pytest.approx(stats.t.ppf(0.975, 4) * error)
    assert test.p == pytest.approx(2 * stats.t.sf(2 / error, 4))


def test_holm():
    adjusted = holm([Comparison(sign, p=p) for sign, p in ((1, 0.04), (-1, 0.01), (1, 0.03), (1, float("nan")))])
    assert [test.p for test in adjusted[:3]] == pytest.approx([0.06, 0.03, 0.06])
    assert [test.verdict for test in adjusted] == ["inconclusive", "worse", "inconclusive", "inconclusive"]


def test_under_cross_validation_the_headline_is_the_mean_of_the_classes():
    write_classes("images", count=3, wobble=0.7)
    images = write_classes("images", "ab", count=11, wobble=0.7)
    splits = {"name": "cross_validation", "folds": 5, "repeats": 2, "small_classes": True}
    sorf.run(write_config(images, splits=splits), out="results")
    answers = sorf.predictions("results").eval("right = 100 * (label == predicted)")
    by_class = answers.groupby(["method", "label"]).right.mean().groupby("method").mean()
    assert sorf.table("results")["mean"].tolist() == pytest.approx(by_class.tolist())
    by_fold = answers.groupby(["method", "repeat", "fold", "label"]).right.mean().groupby(level=[0, 1, 2]).mean()
    assert by_fold.groupby("method").mean().tolist() != pytest.approx(by_class.tolist())
