"""The percept experiments, from a manifest to their scores."""

import numpy as np
import pytest

from helpers import save
from percept_scenes import PAIR, probe, save_views, view
from sorf.commands.running import run_experiments
from sorf.config.experiment import Changes, load_experiment
from sorf.core.errors import SorfError
from sorf.core.keys import rng_for
from sorf.core.training import TrainingFeatures
from sorf.percepts.corpus import Corpus
from sorf.store.predictions import read_predictions

ROWS = ["TF-IDF", "TF-IDF (thesis terms)", "Percepts (thesis)", "Percepts (improved)"]
SMALL = ["codebook.branches=6", "codebook.depth=3"]
SCENES = {"sign|bush": PAIR, "sign": {"sign": (140, 60)}, "bush": {"bush": (60, 70)}, "ball": {"ball": (90, 60)}}


def run(folder, views, labels, *overrides, config="toys_percepts"):
    rows = [f"{path.name},{label},train" for path, label in zip(views, labels, strict=True)]
    for number, (label, things) in enumerate(SCENES.items()):
        rows.append(f"{save(folder / f'scene{number}.png', probe(things)).name},{label if any(labels) else ''},test")
    (folder / "manifest.csv").write_text("\n".join(["path,label,split", *rows]))
    settings = [f"dataset.path={folder}", "splits.repeats=1", *SMALL, *overrides]
    return run_experiments([config], Changes(settings), 1, folder / "results")[0]


@pytest.mark.parametrize("row", ROWS[2:])
def test_figure_3_2_a_probe_with_two_things_gives_two_percepts(row):
    method = next(
        cell.method for cell in load_experiment("toys_percepts", Changes(SMALL)).cells if cell.method_name == row
    )
    views, training, probes = [view(name, number) for name in PAIR for number in range(6)], [], []
    for channel in method.channels:
        features = channel.features.describe_all(views)
        given = TrainingFeatures(np.zeros(12, int), lambda _, features=features: iter([features]))
        vocabulary = channel.codebook.fit(given, rng_for("codebook"))
        training.append([vocabulary.words(features)])
        probes.append([vocabulary.words(channel.features.describe_all([probe()]))])
    percepts = method.ending.fit(Corpus.of(training), rng_for("recognizer"), 1)
    strongest = np.argsort(-percepts.scores(Corpus.of(probes))[0])[:2]
    assert sorted((percepts.images[strongest, :5] // 6).tolist()) == [[0] * 5, [1] * 5]


def test_labels_and_file_names_leave_the_percepts_unchanged(tmp_path):
    true = ["sign"] * 6 + ["bush"] * 6
    shuffle = np.random.default_rng(0).permutation(12)
    found = []
    for name, labels, numbers in [
        ("a", true, range(12)),
        ("b", np.take(true, shuffle), shuffle),
        ("c", [""] * 12, shuffle),
    ]:
        views = save_views(tmp_path / name)
        views = [path.rename(path.with_stem(f"view{number}")) for path, number in zip(views, numbers, strict=True)]
        results = run(tmp_path / name, views, labels)
        predictions = read_predictions(results)
        digests = np.array([image.digest for image in predictions.datasets["ethz_toys"].images])
        thesis, improved = (predictions.trials[score.settings] for score in results.scores[2:])
        galleries = [digests[trial.train[trial.details["gallery"]]].tolist() for trial in (thesis, improved)]
        found.append([*galleries, improved.details["gallery_boxes"].tolist()])
    assert all(found[0])
    assert found[0] == found[1] == found[2]


def test_every_row_is_scored_and_a_rare_object_is_left_out(tmp_path):
    views = [*save_views(tmp_path), *save_views(tmp_path, ["ball"], 1)]
    results = run(tmp_path, views, [path.stem[:4] for path in views], config="ponce_percepts")
    metrics = {score.method: score.metrics for score in results.scores}
    assert list(metrics) == ROWS
    assert all({"pair_auc", "top1_auc", "pair_tpr", "top1_tpr"} <= row.keys() for row in metrics.values())
    assert "clean_fraction" not in metrics["TF-IDF"]
    improved = metrics["Percepts (improved)"]
    assert (improved["pair_auc"], improved["objects_covered"]) == (1, 2)
    assert "clean_percepts/ball" not in improved
    assert "under 5 training views: ball" in (results.folder / "table.md").read_text(encoding="utf-8")


def test_too_few_views_give_no_percept_and_no_crash(tmp_path):
    results = run(tmp_path, save_views(tmp_path, ["sign"], 1), ["sign"])
    assert [score.metrics["percepts"] for score in results.scores[2:]] == [0, 0]


def test_tuning_scenes_are_set_aside(tmp_path):
    given = tmp_path, save_views(tmp_path), ["sign"] * 6 + ["bush"] * 6
    for scored, expected in ("rest", [1, 2, 3]), ("tuning", [0]):
        predictions = read_predictions(run(*given, f"splits.scored={scored}", config="eth80_percepts"))
        names, trial = predictions.datasets["eth80_scenes"].names, next(iter(predictions.trials.values()))
        assert [names[index] for index in trial.test] == [f"scene{number}.png" for number in expected]
    with pytest.raises(SorfError, match="sets no scene aside"):
        run(*given, "splits.scored=tuning")


def test_the_report_has_curves_and_galleries(tmp_path, sorf_cli):
    run(tmp_path / "set", save_views(tmp_path / "set"), ["sign"] * 6 + ["bush"] * 6)
    sorf_cli("report", tmp_path / "set" / "results", "-o", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("Plot: roc_pair", "Plot: roc_top1", 'alt="Percept 0: '))
