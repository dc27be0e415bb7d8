"""The default method on nine small, varied sets, beside logistic regression on DINOv2.

    suite.py [--seed N] [PART...]        the parts are default, flags, pretrained and ablation; by default all

Only seed 0 is recorded. Develop on the others. PROBE_PYTHON names a Python with the probe's packages, if this one
lacks them.
"""

import argparse
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cut_suite import SUITE, cut
from measuring import CALTECH, DATA, HERE, SORF, empty_cache, measure, record
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import sorf

ABLATION = HERE.parent / "configs" / "parts" / "own_images_ablation.yaml"


def train(folder, model, *options):
    """The accuracy that it announces."""
    command = [sys.executable, "-m", "sorf", "train", folder, "-o", model, *options]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    print(folder.name, re.search("It chose.*", messages)[0], file=sys.stderr)
    return float(re.search(r"accuracy of ([\d.]+)%", messages)[1])


def predict(model, *images):
    return [*csv.DictReader(io.StringIO(measure(*SORF, "predict", model, *images).output))]


def accuracy(rows):
    return 100 * balanced_accuracy_score([Path(row["path"]).parent.name for row in rows], [r["label"] for r in rows])


def calibration_error(rows):
    """Over ten equal bins of the score."""
    scores = np.array([float(row["score"]) for row in rows])
    right = np.array([row["label"] == Path(row["path"]).parent.name for row in rows])
    return np.abs(np.bincount(np.minimum(10 * scores, 9).astype(int), scores - right)).sum() / len(rows)


def flagged(rows):
    return 100 * np.mean([bool(row["flag"]) for row in rows])


def trained_and_tested(folder, model, *options):
    """From an empty cache: the announced accuracy, the answers, the seconds, and the cache's megabytes."""
    with empty_cache() as cache:
        start = time.perf_counter()
        announced, rows = train(folder, model, *options), predict(model, folder / "test")
        seconds = time.perf_counter() - start
        return announced, rows, seconds, sum(file.stat().st_size for file in cache.rglob("*") if file.is_file()) / 1e6


def with_last_row(figures, formats, last="Mean"):
    rows = [*figures.items(), (last, np.mean([*figures.values()], axis=0))]
    return [[name, *map(format, values, formats, strict=False)] for name, values in rows]


def default(sets, models, seed):
    figures = {}
    for folder in sets:
        announced, rows, seconds, megabytes = trained_and_tested(folder, models / folder.name)
        figures[folder.name] = [accuracy(rows), announced, calibration_error(rows), seconds, megabytes]
    header = ["Set", "sorf", "Announced", "Calibration error", "Seconds", "Cache (MB)"]
    formats = [".1f", ".1f", ".3f", ".1f", ".0f"]
    if not seed:
        command = os.environ.get("PROBE_PYTHON", sys.executable), HERE / "peer_probe.py", "dinov2", *sets
        for line in map(json.loads, measure(*command).output.splitlines()):
            figures[line["set"]] += [line["mean_class_accuracy"], line["seconds"]]
    return [*header, "DINOv2 probe", "Its seconds"], with_last_row(figures, [*formats, ".1f", ".1f"])


def flags(sets, models, seed):
    """Unrelated pictures are 15 of each other set, and 80 of Caltech101. Every fourth class is the unseen kind."""
    figures, rng = {}, np.random.default_rng(seed)
    samples = {folder: rng.choice(sorted(folder.glob("test/*/*")), 15, replace=False).tolist() for folder in sets}
    everyday = rng.choice(sorted(CALTECH.glob("*/*.jpg")), 80, replace=False).tolist()
    for folder in sets:
        model, fewer = models / folder.name, models / f"{folder.name}-fewer"
        classes = sorted(folder.glob("train/*"))
        fewer.mkdir()
        for known in set(classes) - set(classes[1::4]):
            (fewer / known.name).symlink_to(known)
        with empty_cache():
            if not model.exists():
                train(folder, model)
            train(fewer, fewer / "model")
        strangers = [*everyday, *(file for other in sets if other != folder for file in samples[other])]
        rows = predict(fewer / "model", folder / "test")
        unseen = [not (fewer / Path(row["path"]).parent.name).exists() for row in rows]
        figures[folder.name] = [
            flagged(predict(model, folder / "test")),
            flagged(predict(model, *strangers)),
            flagged([row for row, is_unseen in zip(rows, unseen, strict=True) if is_unseen]),
            roc_auc_score(unseen, [-float(row["score"]) for row in rows]),
        ]
    header = ["Set", "Its own kind (%)", "Unrelated (%)", "Unseen classes (%)", "Their AUROC, by score"]
    return header, with_last_row(figures, [".1f", ".1f", ".1f", ".2f"])


def pretrained(sets, models, seed):
    figures = {}
    for folder in sets:
        announced, rows, seconds, _ = trained_and_tested(folder, models / f"{folder.name}-network", "--pretrained")
        figures[folder.name] = [accuracy(rows), announced, calibration_error(rows), seconds]
    header = ["Set", "sorf --pretrained", "Announced", "Calibration error", "Seconds"]
    return header, with_last_row(figures, [".1f", ".1f", ".3f", ".1f"])


def ablation(sets, models, seed):
    columns = []
    for folder in sets:
        with empty_cache():
            frame = sorf.run(ABLATION, {"dataset.path": folder})
        columns.append(frame["mean"].to_numpy())
    table = np.column_stack([*columns, np.mean(columns, axis=0)])
    rows = [[frame.variant[0], *(f"{value:.1f}" for value in table[0])]]
    rows += [
        [name, *(f"{value:+.1f}" for value in row)]
        for name, row in zip(frame.variant[1:], table[1:] - table[0], strict=True)
    ]
    return ["Change", *(folder.name for folder in sets), "Mean"], rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("parts", nargs="*", default=["default", "flags", "pretrained", "ablation"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = [Path(scratch, "sets", name) for name in sorted(SUITE)]
        for folder in sets:
            cut(DATA / folder.name, folder, *SUITE[folder.name], str(arguments.seed))
        for part in arguments.parts:
            header, rows = globals()[part](sets, Path(scratch), arguments.seed)
            if arguments.seed:
                print(*map(" | ".join, [header, *rows]), sep="\n")
            else:
                record(f"suite_{part}", header, rows)
