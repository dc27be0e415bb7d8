"""Near copies are found in a user's own images, and look-alikes are not."""

import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from PIL import ImageEnhance, ImageOps
from sklearn.datasets import load_sample_images

import sorf
from helpers import blobs, save, write_config
from sorf.classifiers.svm import Svm
from sorf.data.copies import near_copies, sketch

COPIES = {
    "optimised": (lambda picture: picture, {"optimize": True, "progressive": True}),
    "smaller": (lambda picture: picture.resize((90, 68)), {}),
    "larger": (lambda picture: picture.resize((700, 525)), {}),
    "compressed": (lambda picture: picture, {"quality": 30}),
    "brightened": (lambda picture: ImageEnhance.Brightness(picture).enhance(1.25), {}),
    "mirrored": (ImageOps.mirror, {}),
    "turned": (lambda picture: picture.rotate(270, expand=True), {}),
}


@pytest.fixture
def photos():
    """Twelve different parts of two photographs, in two classes that mean nothing."""
    for index, photo in enumerate(load_sample_images().images):
        for number, (top, left) in enumerate((top, left) for top in (150, 270) for left in (100, 220, 340)):
            save(f"photos/{number % 2}/{index}{number}.jpg", photo[top : top + 120, left : left + 160], quality=92)
    return sorted(Path("photos").rglob("*.jpg"))


def add_copies(photos, kind):
    change, options = COPIES[kind]
    for path in photos:
        change(PIL.Image.open(path)).save(path.with_stem(f"{path.stem} {kind}"), **options)


@pytest.mark.parametrize("kind", COPIES)
def test_each_kind_of_copy_is_counted(photos, kind, sorf_cli):
    add_copies(photos, kind)
    assert "kept on one side of each split): 12, in 24 files" in sorf_cli("run", "photos", "--dry-run").stdout


def test_copies_stay_together_in_splits_and_inner_folds_unless_turned_off(photos, monkeypatch):
    for kind in COPIES:
        add_copies(photos, kind)
    seen, fit = [], Svm.candidates
    monkeypatch.setattr(
        Svm, "candidates", lambda self, training, *more: seen.append(training) or fit(self, training, *more)
    )
    splits = {"name": "cross_validation", "folds": 3, "repeats": 1}
    config = write_config("photos", splits=splits, methods={"SPM": {"encoder": "pyramid"}})
    sorf.run(config, out="results")
    assert len(sorf.predictions("results")) == 96
    assert [np.bincount(training.groups).tolist() for training in seen] == [[8] * 8] * 3
    seen.clear()
    sorf.run(config, {"dataset.near_copies": False})
    assert max(np.bincount(training.groups).max() for training in seen) <= 2


def test_a_named_benchmark_keeps_its_published_protocol(photos, sorf_cli):
    add_copies(photos, "smaller")
    shutil.copytree("photos", "datasets/moths")
    config = write_config("", dataset="moths")
    assert "more than once" not in sorf_cli("run", config, "--dry-run").stdout


def test_look_alikes_stay_apart():
    """Like solar cells from one ingot: the same bars and grain, under another shading."""
    rng = np.random.default_rng(0)
    grain = blobs(rng, 128, 128) / 3 + 100
    grain[20::40] = 0
    cells = [np.dstack([grain + blobs(rng, 128, 128, 20) / 12] * 3).astype(np.uint8) for _ in range(20)]
    assert [*near_copies([*map(sketch, [*cells, cells[4][::-1].copy()])])] == [(4, 20)]


def test_one_shape_in_other_colours_and_flat_pictures_are_no_copies():
    shape = blobs(np.random.default_rng(0), 64, 64, 4)[..., None] > 128
    pictures = [np.where(shape, colour, 128).astype(np.uint8) for colour in ([220, 40, 40], [40, 220, 40])]
    flat = [np.full((64, 64, 3), level, np.uint8) for level in (10, 200)]
    assert not [*near_copies([*map(sketch, pictures + flat)])]
