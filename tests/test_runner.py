"""Scores depend on the config and the images, and on nothing else."""

import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import sorf
from helpers import blobs, read_csv, save, stored_scores, stripes, write_classes, write_config
from sorf.classifiers.svm import Svm
from sorf.codebooks.kmeans import KMeans
from sorf.core import archive
from sorf.features.dense_sift import DenseSift
from sorf.regions.algorithms import Box
from sorf.store.cache import Cache
from sorf.tasks.classification import task

EVERY_KIND = {
    "SPM": {"encoder": "pyramid"},
    "Pairs in regions": {"encoder": "pairs", "regions": "box"},
    "Patterns": {"features": "dog_sift", "codebook": {"name": "frequent_keypoints", "keep": 5}, "encoder": "patterns"},
    "PHoG": {
        "features": "edges",
        "codebook": "orientations",
        "encoder": "pyramid",
        "classifier": {"kernel": "chi2", "scaling": "none"},
    },
    "Fisher": {
        "augment": "flips",
        "projection": {"name": "pca", "size": 8},
        "encoder": "fisher",
        "channels": {"sift": {"codebook": {"name": "gmm", "size": 4}}, "colour": {"features": "dense_colour"}},
        "classifier": {"scaling": "none", "multiclass": "one_vs_rest", "c": [1, 10]},
    },
}


@pytest.fixture
def calls(monkeypatch):
    """How often each expensive step has run."""
    counter = Counter()

    def count(stage, method):
        original = getattr(stage, method)

        def counted(*arguments):
            counter[stage.name] += 1
            return original(*arguments)

        monkeypatch.setattr(stage, method, counted)

    for stage, method in ((DenseSift, "describe"), (KMeans, "fit"), (Svm, "candidates"), (Box, "find")):
        count(stage, method)
    return counter


def margins(folder):
    """Finer than accuracies: any difference in anything fitted shows here."""
    return sorf.predictions(folder).sort_values(["method", "repeat", "path"]).margin.tolist()


def test_scores_are_identical_for_any_jobs_cache_and_order_of_rows(images, sorf_cli, monkeypatch, tmp_path):
    config = write_config(images, methods=EVERY_KIND)
    sorf_cli("run", config, "--jobs", 1, "--out", "cold")
    sorf_cli("run", config, "--out", "finished")
    shutil.rmtree(tmp_path / "cache/sorf-cache-1/work")
    sorf_cli("run", config, "--jobs", 3, "--out", "warm")
    monkeypatch.setenv("SORF_CACHE", "no room")
    monkeypatch.setenv("SORF_CACHE_GB", "0")
    sorf_cli("run", write_config(images, methods=dict(reversed(EVERY_KIND.items()))), "--jobs", 40, "--out", "uncached")
    assert not list(Path("no room").glob("*/features/*/*"))
    assert margins("cold") == margins("finished") == margins("warm") == margins("uncached")
    assert stored_scores("cold/small") == stored_scores("warm/small")
    assert len({row["mean_class_accuracy"] for row in stored_scores("cold/small")}) > 3


def test_test_images_and_labels_change_nothing_that_is_fitted(sorf_cli, monkeypatch):
    fitted, fit = [], task.fit_model

    def recording_fit(trainer, method):
        model = fit(trainer, method)
        archive.save(Path("fitted"), "model", 1, (model, trainer.regions(method)))
        fitted.append(Path("fitted").read_bytes())
        return model

    def fit_all(name):
        monkeypatch.setenv("SORF_CACHE", f"cache {name}")
        fitted.clear()
        sorf_cli("run", write_config("set", splits="fixed", methods=EVERY_KIND), "--jobs", 1, "--out", name)
        return list(fitted)

    monkeypatch.setattr(task, "fit_model", recording_fit)
    write_classes("set/train")
    write_classes("set/test", first=10)
    before = fit_all("before")
    shutil.rmtree("set/test")
    write_classes("set/test", ["c", "a", "0 new"], count=7, first=30, side=70)
    assert fit_all("other tests") == before
    save("set/train/a/00.png", stripes(2, 77))
    assert all(new != old for new, old in zip(fit_all("other training"), before, strict=True))
    assert len(before) == len(EVERY_KIND)


def test_with_shuffled_labels_every_chapter_9_method_is_at_chance(sorf_cli):
    rng = np.random.default_rng(0)
    truth = np.arange(240) % 2
    for number, (label, shuffled) in enumerate(zip(truth, rng.permutation(truth), strict=True)):
        picture = blobs(rng, 64, 64) // 3 + stripes(label, number, 64, wobble=0.1) // 3 * 2
        save(f"true/{label}/{number}.png", picture)
        save(f"shuffled/{shuffled}/{number}.png", picture)
    small = ["splits.train=40", "splits.repeats=2", "codebook.sample=2000"]
    means = {}
    for name in ("true", "shuffled"):
        frame = sorf.run("scenes15_framework", dict(text.split("=") for text in [*small, f"dataset.path={name}"]))
        means[name] = frame["mean"]
    assert len(means["shuffled"]) == 14
    assert means["true"].min() > 70
    assert means["shuffled"].between(40, 60).all()


def test_shared_work_is_done_once_also_across_configs(images, sorf_cli, calls):
    in_regions = {"encoder": "bow", "regions": "box"}
    methods = {
        "A": {"encoder": "bow"},
        "B": {"encoder": "pairs"},
        "C": in_regions,
        "D": {**in_regions, "codebook": {"size": 5}},
    }
    sorf_cli("run", write_config(images, methods=methods, sweep={"classifier.c": [1, 10]}))
    assert calls == {"dense_sift": 30, "kmeans": 3 * 3, "box": 3, "svm": 8 * 3}
    calls.clear()
    sorf_cli(
        "run", write_config(images, "other.yaml", methods={"Renamed": methods["A"], "New": {"encoder": "log_polar"}})
    )
    assert calls == {"svm": 3}


def test_an_edited_image_or_parameter_is_recomputed(images, sorf_cli, calls, monkeypatch):
    config, edited = write_config(images), images / "a" / "00.png"
    sorf_cli("run", config, "--out", "before")
    times = edited.stat()
    save(edited, stripes(1, 99))
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))
    calls.clear()
    sorf_cli("run", config, "--out", "after")
    assert calls["dense_sift"] == 1
    sorf_cli("run", config, "--set", "features.sigma=2", "--out", "blurred")
    assert calls["dense_sift"] == 31
    monkeypatch.setenv("SORF_CACHE", "fresh")
    sorf_cli("run", config, "--out", "fresh results")
    assert sorf.predictions("after").equals(sorf.predictions("fresh results"))
    assert not sorf.predictions("after").equals(sorf.predictions("before"))


@pytest.mark.parametrize("damage", ["truncate", "empty", "flip a byte", "flip the header"])
def test_damaged_cache_entries_are_recomputed(images, sorf_cli, tmp_path, damage):
    config = write_config(images, methods={"Fisher": EVERY_KIND["Fisher"]})
    sorf_cli("run", config, "--out", "before")
    for entry in filter(Path.is_file, (tmp_path / "cache").rglob("*")):
        data = bytearray(entry.read_bytes())
        data[-100 if damage == "flip a byte" else 95] ^= 1
        entry.write_bytes({"truncate": entry.read_bytes()[:-70], "empty": b""}.get(damage, data))
    sorf_cli("run", config, "--out", "after")
    assert margins("after") == margins("before")


def test_the_cache_keeps_to_its_limit_by_dropping_unused_features(images, sorf_cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SORF_CACHE_GB", "0.0005")
    sorf_cli("run", write_config(images))
    first = set(tmp_path.glob("cache/*/features/*/*"))
    for pack in first:
        os.utime(pack, (0, 0))
    sorf_cli("run", write_config(images), "--set", "features.root=yes")
    second = set(tmp_path.glob("cache/*/features/*/*"))
    assert first - second and second - first
    assert sum(pack.stat().st_size for pack in second) <= 500_000
    assert "of at most 0.0005 GB" in sorf_cli("cache", "info").stdout


def test_clearing_the_cache_spares_other_files(images, sorf_cli, tmp_path, calls):
    sorf_cli("run", write_config(images))
    (tmp_path / "cache" / "mine.txt").write_text("keep")
    sorf_cli("cache", "clear")
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["mine.txt"]
    assert "already stored agree" in sorf_cli("run", write_config(images)).stderr
    assert calls["dense_sift"] == 60


def test_a_dry_run_lists_the_work_and_does_none(images, sorf_cli, calls):
    config = write_config(images)
    assert "30 images to describe, 0 cached" in sorf_cli("run", config, "--dry-run").stdout
    assert not calls
    assert not Path("results").exists()
    sorf_cli("run", config, "--set", "splits.repeats=1")
    lines = sorf_cli("run", config, "--dry-run").stdout.splitlines()
    assert ["images", "SPM", "3", "1", "2"] in [line.split() for line in lines]


def test_a_quick_run_never_replaces_a_full_one(images, sorf_cli):
    config = write_config(images)
    sorf_cli("run", config, "--set", "splits.repeats=2")
    sorf_cli("run", config)
    full = stored_scores("results/small")
    assert (len(full), len(list(Path("results").iterdir()))) == (6, 1)
    for override in ("splits.repeats=2", "codebook.size=5", "seed=1"):
        assert "is kept" in sorf_cli("run", config, "--set", override).stderr
        assert stored_scores("results/small") == full
    assert len({row["experiment"] for row in read_csv(sorf_cli("table", "results", "--format", "csv").stdout)}) == 4


def test_stored_scores_are_checked_and_never_trusted(images, sorf_cli):
    config, scores = write_config(images), Path("results/small/scores.csv")
    sorf_cli("run", config)
    right = scores.read_text()
    wrong = right.rstrip().rpartition(",")[0] + ",1.0\n"
    scores.write_text(wrong)
    assert "1 of the 6 scores that were already stored DISAGREE" in sorf_cli("run", config).stderr
    assert scores.read_text() == right
    assert [backup.read_text() for backup in scores.parent.glob("scores.replaced-*")] == [wrong]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {
                "codebook": {"name": "kmeans", "size": 60_000},
                "methods": {"Deep": {"encoder": {"name": "pyramid", "levels": 6}}},
            },
            "limit of 4,000,000",
        ),
        ({"features": {"name": "dense_sift", "patch": 64}}, "smaller than a patch"),
    ],
)
def test_what_cannot_be_run_is_refused(images, sorf_cli, changes, message):
    assert message in sorf_cli("run", write_config(images, **changes), fails=True).stderr


def test_too_large_a_training_set_is_refused_before_any_work(sorf_cli, calls):
    for number in range(3200):
        save(f"many/{number % 2}/{number}.bmp", np.array([[number % 256, number // 256]], np.uint8))
    config = write_config(
        "many",
        dataset={"name": "folder", "path": "many", "near_copies": False},
        splits={"name": "holdout", "train": 1599, "repeats": 1},
        augment={"name": "flips", "rotate": "quarter"},
    )
    assert "25,584 training images is past the limit of 25,000" in sorf_cli("run", config, fails=True).stderr
    assert not calls


def test_a_fault_in_a_later_config_stops_the_command_before_any_work(images, sorf_cli, calls):
    assert "graz02 is missing" in sorf_cli("run", write_config(images), "graz02_logpolar", fails=True).stderr
    assert not calls


def test_a_full_cache_is_searched_for_room_only_once(tmp_path, monkeypatch):
    cache, searches = Cache(tmp_path, limit=100), []
    assert cache.make_room(80)
    monkeypatch.setattr(cache, "files", lambda part: searches.append(part) or [])
    assert [cache.make_room(size) for size in (30, 30, 30, 10)] == [False, False, False, True]
    assert len(searches) == 1


@pytest.mark.parametrize(("optional", "accuracy"), [(False, (0, 85)), (True, (95, 100))])
def test_optional_flips_are_left_out_where_classes_mirror_each_other(sorf_cli, optional, accuracy):
    images = write_classes("images", count=16, wobble=0.05)  # the stripes of b and of c are mirror images
    splits, augment = {"name": "holdout", "train": 8, "repeats": 2}, {"name": "flips", "optional": optional}
    config = write_config(images, splits=splits, augment=augment, methods={"BOW": {"encoder": "bow"}})
    assert accuracy[0] <= sorf.run(config)["mean"].item() <= accuracy[1]
    said = sorf_cli("train", images, "--config", config, "-o", "model").stderr
    assert ("without the flipped copies" in said) == optional
