"""A recognizer's part of the report: its curves and its percepts."""

from collections import Counter

from sorf.reporting import plots
from sorf.reporting.blocks import Block, Plot
from sorf.reporting.labels import short_labels
from sorf.reporting.pages import thumbnail
from sorf.reporting.summary import Summary
from sorf.reporting.tables import cell_label
from sorf.store.predictions import Predictions, TrialDetails

_PERCEPTS, _THUMBNAIL = 12, 128
_ROC_CAPTIONS = {"roc_pair": "Over every image and object.", "roc_top1": "Over the best match of each image."}


def percept_blocks(summary: Summary, predictions: Predictions) -> list[Block]:
    trials: dict[str, TrialDetails] = {}
    for score in summary.results.scores:
        if score.dataset == summary.dataset["name"]:
            trials.setdefault(cell_label((score.method, score.variant)), predictions.trials[score.settings])
    curves = [
        Plot(key, plots.roc_plot({name: t.details[key] for name, t in trials.items() if key in t.details}), caption)
        for key, caption in _ROC_CAPTIONS.items()
    ]
    blocks = [Block("ROC curves", "Of the first seed.", plots=curves)]
    dataset = predictions.datasets[summary.dataset["name"]]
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
        bars = plots.bar_plot(short_labels([*counts]), [*counts.values()], "percepts")
        blocks.append(Block(name, note, plots=[Plot(name, bars, "The percepts of each object.")], strips=strips))
    return blocks
