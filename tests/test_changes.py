"""Nothing stale is used after sorf, a plugin or a library has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, read_csv, run_sorf, stored_scores, write_config
from sorf.core import sources

PLUGIN = """
import numpy as np
import helper
from sorf.features.base import FeatureStage

class Rows(FeatureStage):
    name = "rows"

    def describe(self, image):
        return np.zeros((len(image), 2), np.float32), np.ascontiguousarray(helper.seen(image)[:, :8])
"""


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-B", "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_edited_metric_does_not_agree_with_its_old_scores(images):
    shutil.copytree(ROOT / "sorf", "sorf")
    config = write_config(images, methods={"BOW": {"encoder": "bow"}})
    run_sorf("run", config)
    before = stored_scores("results/small")
    (metrics,) = (file for file in Path("sorf").rglob("*.py") if "def mean_class_accuracy" in file.read_text())
    metrics.write_text(metrics.read_text().replace("100 *", "50 *"))
    again = run_sorf("run", config)
    assert "DISAGREE" in again.stderr
    assert "already in the cache" not in again.stderr
    assert float(stored_scores("results/small")[0]["mean_class_accuracy"]) == pytest.approx(
        float(before[0]["mean_class_accuracy"]) / 2
    )


def test_an_upgraded_library_makes_features_and_scores_stale(images, sorf_cli, monkeypatch):
    sorf_cli("run", write_config(images))
    try:
        monkeypatch.setattr("PIL.__version__", "99")
        sources.installation_digest.cache_clear()
        work = sorf_cli("run", write_config(images), "--dry-run").stdout
    finally:
        sources.installation_digest.cache_clear()
    assert "30 images to describe, 0 cached" in work
    assert ["images", "SPM", "3", "0", "3"] in [line.split() for line in work.splitlines()]


def test_machine_code_follows_a_constant_in_another_file_and_survives_an_empty_cache_entry():
    Path("loop.py").write_text(
        "from constant import STEP\nfrom sorf.core.compiled import compiled\n@compiled\ndef add(x): return x + STEP"
    )
    call = "import loop; print(loop.add(1), sum(loop.add.stats.cache_hits.values()))"
    Path("constant.py").write_text("STEP = 1")
    assert [python(call), python(call)] == ["2 0", "2 1"]
    Path("constant.py").write_text("STEP = 2")
    assert python(call) == "3 0"
    for suffix in ("nbi", "nbc"):
        for entry in Path("__pycache__").glob(f"*.{suffix}"):
            entry.write_bytes(b"")
        assert [python(call), python(call)] == ["3 0", "3 1"]


def test_an_edit_to_a_plugins_helper_is_noticed_by_the_cache_and_by_a_model(images):
    Path("plugin.py").write_text(PLUGIN)
    config = write_config(images, features="rows", methods={"BOW": {"encoder": "bow"}})

    def sorf(seen, *command):
        Path("helper.py").write_text(f"def seen(image): return {seen}")
        return run_sorf("--plugin", "plugin.py", *command, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})

    sorf("image", "train", images, "--config", config, "-o", "model.sorf")
    assert "0 images to describe, 30 cached" in sorf("image", "run", config, "--dry-run").stdout
    assert "30 images to describe, 0 cached" in sorf("image.T", "run", config, "--dry-run").stdout
    assert len(read_csv(sorf("image  # harmless", "predict", "model.sorf", images).stdout)) == 30
    refused = sorf("image.T", "predict", "model.sorf", images)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "the feature stage 'rows' no longer computes what it did" in refused.stderr
