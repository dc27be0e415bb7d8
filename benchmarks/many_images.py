"""The default method on Fashion-MNIST and on a tenth of it, beside HOG with an SVM; and `sorf run` on large sets.

    many_images.py [training] [peer] [runs]

These name the tables to measure; the default is all. Each command starts with an empty cache.
"""

import csv
import io
import json
import sys

from measuring import DATA, HERE, SORF, empty_cache, measure, record_tables
from suite import accuracy

import sorf

FASHION = DATA / "fashion_mnist"
HEADER = ["Method", "Training images", "Accuracy", "Training", "With predicting", "Peak memory"]


def every(step, folder):
    """Links to every so-manyth training image. Returns how many they are."""
    files = sorted(FASHION.glob("train/*/*"))[::step]
    for file in files:
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / file.parent.name / file.name).symlink_to(file)
    return len(files)


def training():
    for step in (10, 1):
        with empty_cache() as scratch:
            count = every(step, scratch / "train")
            trained = measure(*SORF, "train", scratch / "train", "-o", scratch / "model")
            predicted = measure(*SORF, "predict", scratch / "model", FASHION / "test")
        score = accuracy([*csv.DictReader(io.StringIO(predicted.output))])
        times = f"{trained.seconds:.0f} s", f"{trained.seconds + predicted.seconds:.0f} s"
        yield ["sorf", f"{count:,}", f"{score:.2f}", *times, f"{max(trained.gigabytes, predicted.gigabytes):.1f} GB"]


def peer():
    cost, count = measure(sys.executable, HERE / "peer_hog.py", FASHION), len([*FASHION.glob("train/*/*")])
    found = json.loads(cost.output)
    figures = f"{found['mean_class_accuracy']:.2f}", "", f"{found['seconds']:.0f} s", f"{cost.gigabytes:.1f} GB"
    yield ["HOG and an SVM", f"{count:,}", *figures]


def runs():
    for name in ("fashion_mnist", "blood_pbc"):
        with empty_cache() as scratch:
            cost = measure(*SORF, "run", DATA / name, "--out", scratch / "results")
            scores = (f"{mean:.1f}" for mean in sorf.table(scratch / "results")["mean"])
            yield [name, *scores, f"{cost.gigabytes:.1f} GB"]


TABLES = {
    "training": (HEADER, training),
    "peer": (HEADER, peer),
    "runs": (["sorf run", "BOW", "SPM", "Log-polar", "The default", "Peak memory"], runs),
}

if __name__ == "__main__":
    record_tables("many_", TABLES, __doc__)
