"""Metrics that are measured on the stored predictions equal scikit-learn's on `sorf.predictions`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from references import METRICS, by_scikit_learn
from sklearn import metrics

import sorf
from helpers import ROOT, write_classes, write_config
from sorf.tasks.classification.answers import details_of

FIXTURES = ROOT / "tests" / "fixtures"
FINE = {"name": "svm", "multiclass": "one_vs_rest"}


@pytest.mark.parametrize(
    "splits",
    [{"name": "holdout", "train": 0.5, "repeats": 2}, {"name": "cross_validation", "folds": 3, "repeats": 2}, "fixed"],
)
def test_each_metric_equals_scikit_learns(splits):
    write_classes("set/train", "abcdefg", count=4)
    write_classes("set/test", "abcdefg", count=3, first=4)
    write_classes("set/test", "ab", count=2, first=7)
    sorf.run(write_config("set", splits=splits, classifier=FINE), out="results")
    predictions = sorf.predictions("results", scores=True)
    for metric in METRICS:
        table = sorf.table("results", metric).set_index("method")
        assert table["mean"].to_dict() == pytest.approx(by_scikit_learn(predictions, metric), abs=1e-5)
        assert table["mean"].between(5, 99.9).all() or metric == "top5_accuracy"
        assert 0 < table.p_holm["SPM"] <= 1


def test_close_scores_stay_apart_and_votes_stay_small():
    close = np.array([[100.001, 100.002], [100.004, 100.003]], np.float32)
    np.testing.assert_array_equal(details_of(close)["scores"], close)
    assert details_of(np.array([[2.0, 0, 1]]))["scores"].nbytes == 6


def test_a_class_that_was_never_trained_on_scores_lowest():
    write_classes("set/train", "ac", count=4)
    write_classes("set/test", "abc", count=3, first=4)
    sorf.run(write_config("set", splits="fixed"), out="results")
    predictions = sorf.predictions("results", scores=True)
    assert (predictions.score_b < predictions[["score_a", "score_c"]].min(axis=1)).all()
    assert [*sorf.table("results", "auc")["mean"]] == pytest.approx([*by_scikit_learn(predictions, "auc").values()])
    never = sorf.by_class("results").set_index(["method", "class"]).loc["BOW", "b"]
    assert (never.tested, never.predicted, never.recall, never.f1) == (3, 0, 0, 0)
    assert np.isnan(never.precision)


def test_against_a_negative_set_only_the_positive_class_counts():
    dataset = {"name": "folder", "path": str(write_classes("set", wobble=0.9)), "positive": "a"}
    sorf.run(write_config("set", dataset=dataset), {"splits.repeats": 1}, out="results", methods=["BOW"])
    rows = sorf.predictions("results", scores=True)
    expected = 100 * metrics.average_precision_score(rows.label == "a", rows.score_a)
    assert sorf.table("results", "average_precision")["mean"].item() == pytest.approx(expected)
    assert expected != pytest.approx(by_scikit_learn(rows, "average_precision")["BOW"])


def test_each_classes_figures_equal_scikit_learns(images):
    sorf.run(write_config(images), out="results")
    rows, ours = sorf.predictions("results").query("method == 'SPM'"), sorf.by_class("results").query("method == 'SPM'")
    precision, recall, f1, tested = metrics.precision_recall_fscore_support(rows.label, rows.predicted, average=None)
    confusion = metrics.confusion_matrix(rows.label, rows.predicted)
    np.testing.assert_allclose(ours[["precision", "recall", "f1"]].T / 100, [precision, recall, f1])
    np.testing.assert_array_equal(
        ours[["tested", "predicted", "right"]].T, [tested, confusion.sum(0), confusion.diagonal()]
    )


def test_format_1_gives_what_it_can_and_says_what_it_cannot():
    shutil.copytree(FIXTURES / "results-format-1", "old")
    expected = by_scikit_learn(sorf.predictions("old"), "macro_f1")
    assert [*sorf.table("old", "macro_f1")["mean"]] == pytest.approx([*expected.values()])
    for metric in ("top5_accuracy", "auc", "average_precision"):
        with pytest.raises(sorf.SorfError, match=f"old cannot give {metric}: .* no class scores"):
            sorf.table("old", metric)
    with pytest.raises(sorf.SorfError, match="no class scores"):
        sorf.predictions("old", scores=True)


def test_results_that_cannot_give_a_metric_are_named_beside_those_that_can(images, caplog, monkeypatch):
    monkeypatch.setattr("sorf.core.errors.log.handlers", [caplog.handler])
    sorf.run(write_config(images), out="results")
    shutil.copytree(FIXTURES / "results-format-1", "results/old")
    assert set(sorf.table("results", "top5_accuracy").experiment) == {"small"}
    assert "old cannot give top5_accuracy" in caplog.text
    assert "with 3 classes, the right one is always among the top 5" in caplog.text
    Path("results/small/predictions.sorf").unlink()
    with pytest.raises(sorf.SorfError, match=r"predictions\.sorf is missing"):
        sorf.table("results/small", "macro_f1")
    with pytest.raises(sorf.SorfError, match="did you mean 'macro_f1'"):
        sorf.table("results", "macro-f1")
