"""Generated images, and small ways to build sorf's values."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import yaml

from sorf.core.arrays import offsets_of
from sorf.core.points import Features, Words
from sorf.core.training import TrainingFeatures
from sorf.data.dataset import Dataset
from sorf.data.images import Image
from sorf.data.listing import Entry, Listing

ROOT = Path(__file__).parents[1]
SORF = [sys.executable, "-m", "sorf"]


def stripes(label, number, side=48, wobble=0.35):
    rng = np.random.default_rng([label, number])
    angle = label * np.pi / 3 + rng.normal(0, wobble)
    y, x = np.mgrid[:side, :side]
    wave = 60 * np.sin((x * np.cos(angle) + y * np.sin(angle)) / 2 + rng.uniform(0, 6))
    return (128 + wave + rng.normal(0, 25, wave.shape)).clip(0, 255).astype(np.uint8)


def blobs(rng, height, width, sigma=2.0):
    """A random texture that is rich in keypoints."""
    smooth = cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), sigma)
    return (128 + 55 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def save(path, pixels, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def write_classes(folder, names=("a", "b", "c"), count=10, first=0, suffix="png", **options):
    for label, name in enumerate(names):
        for number in range(first, first + count):
            save(Path(folder) / name / f"{number:02}.{suffix}", stripes(label, number, **options))
    return Path(folder)


def write_config(images, file="small.yaml", **changes):
    config = {
        "dataset": {"name": "folder", "path": str(images)},
        "splits": {"name": "holdout", "train": 4, "repeats": 3},
        "features": {"name": "dense_sift", "step": 4},
        "codebook": {"name": "kmeans", "size": 12},
        "classifier": "svm",
        "methods": {"BOW": {"encoder": "bow"}, "SPM": {"encoder": "pyramid"}},
        **changes,
    }
    Path(file).write_text(yaml.safe_dump(config, sort_keys=False))
    return Path(file)


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def stored_scores(folder):
    return read_csv((Path(folder) / "scores.csv").read_text(encoding="utf-8"))


def run_sorf(*arguments, **options):
    """The real program, in a process of its own."""
    return subprocess.run([*SORF, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)


def features_of(positions, descriptors=None, size=(100, 100), step=0):
    """A batch, from a list of positions (and of descriptors) for each image."""
    xy = np.concatenate([np.reshape(each, (-1, 2)) for each in positions]).astype(np.float32)
    values = np.zeros((len(xy), 0), np.uint8) if descriptors is None else np.concatenate(descriptors)
    frames = np.tile(np.array([0, 0, *size], np.float32), (len(positions), 1))
    return Features(offsets_of([len(each) for each in positions]), frames, xy, values, step)


def word_grid(grid, size):
    """One image whose words lie on a grid, 10 pixels apart."""
    rows, columns = np.shape(grid)
    xy = [(10 * x + 5, 10 * y + 5) for y in range(rows) for x in range(columns)]
    return Words(
        features_of([xy], size=(10 * columns, 10 * rows), step=10), np.reshape(grid, (-1, 1)).astype(np.int32), size
    )


def training_of(features, labels):
    def batches(indices):
        return iter([Features.concatenate([features.images(index, index + 1) for index in indices])])

    return TrainingFeatures(np.asarray(labels), batches)


def dataset_of(labels, groups=None, pictures=None, sides=None):
    count = len(labels)
    entries = [
        Entry(f"{at:04}", "", str(label), str(groups[at]) if groups else "", sides[at] if sides else "")
        for at, label in enumerate(labels)
    ]
    pictures = [str(picture) for picture in pictures or range(count)]
    return Dataset.of(Listing("made", entries), [Image("", picture) for picture in pictures], pictures)
