"""A recognizer's part of the report: its curves and its percepts."""

from collections import Counter

from matplotlib.figure import Figure

from sorf.reporting import plots
from sorf.reporting.blocks import Block
from sorf.reporting.pages import thumbnail
from sorf.reporting.summary import Summary
from sorf.reporting.tables import cell_label
from sorf.store.predictions import Predictions, TrialDetails

_PERCEPTS, _THUMBNAIL = 12, 128
_ROC_TITLES = {"roc_pair": "Every image and object", "roc_top1": "The best match of each image"}


def percept_blocks(summary: Summary, predictions: Predictions) -> list[Block]:
    trials: dict[str, TrialDetails] = {}
    for score in summary.results.scores:
        if score.dataset == summary.dataset["name"]:
            trials.setdefault(cell_label((score.method, score.variant)), predictions.trials[score.settings])
    curves: dict[str, Figure | None] = {
        key: plots.roc_plot({name: trial.details[key] for name, trial in trials.items() if key in trial.details}, title)
        for key, title in _ROC_TITLES.items()
    }
    blocks, dataset = (
        [Block("ROC curves", "Of the first seed.", plots=curves)],
        predictions.datasets[summary.dataset["name"]],
    )
    for name, trial in trials.items():
        if "gallery" not in trial.details or not len(trial.details["gallery"]):
            continue
        objects, boxes = trial.details["percept_objects"].tolist(), trial.details.get("gallery_boxes")
        firsts = sorted(range(len(objects)), key=lambda percept: objects[:percept].count(objects[percept]))
        strips = {
            f"Percept {percept}: {objects[percept] or 'dirty'}": [
                thumbnail(
                    dataset.images[trial.train[image]], _THUMBNAIL, None if boxes is None else boxes[percept, rank]
                )
                for rank, image in enumerate(trial.details["gallery"][percept])
                if image >= 0
            ]
            for percept in firsts[:_PERCEPTS]
        }
        counts = Counter(each or "(dirty)" for each in sorted(objects))
        note = f"{len(strips)} of the first seed's {len(objects)} percepts, each with its top training images."
        blocks.append(Block(name, note, plots={name: plots.count_plot(counts, "percepts")}, strips=strips))
    return blocks
