"""The HTML report: tables, plots and thumbnails of a folder of results, in one file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sorf.core.errors import log
from sorf.core.files import write_text
from sorf.core.outputs import check_page
from sorf.experiment.recording import Predictions, TrialDetails, read_predictions
from sorf.experiment.results import find_results
from sorf.reporting import plots
from sorf.reporting.canvas import as_svg, drawing, save_figure
from sorf.reporting.formats import Best, Table
from sorf.reporting.mistakes import Verdicts
from sorf.reporting.pages import data_uri, render_page, thumbnail
from sorf.reporting.summary import Summary, summarise
from sorf.reporting.tables import cell_label, comparison_table, score_table, winner_tables

_MISTAKES, _PERCEPTS, _THUMBNAIL = 16, 12, 128
_ROC_TITLES = {"roc_pair": "Every image and object", "roc_top1": "The best match of each image"}


@dataclass
class Block:
    """Some of a page, in this order. Plots are named; thumbnails have captions each, or one for a strip."""

    heading: str = ""
    note: str = ""
    tables: list[Table] = field(default_factory=list)
    plots: dict[str, Figure | None] = field(default_factory=dict)
    folded: list[Table] = field(default_factory=list)
    gallery: list[tuple[str, list[str]]] = field(default_factory=list)
    strips: dict[str, list[str]] = field(default_factory=dict)


def write_report(folder: Path, page: Path, plot_folder: Path | None, plot_format: str) -> None:
    check_page(page)
    summaries = summarise(find_results(folder))
    problems: dict[tuple[Path, str], list[Summary]] = {}
    for summary in summaries:
        problems.setdefault((summary.results.folder, summary.dataset["name"]), []).append(summary)

    def embed(name: str, figure: Figure) -> str:
        if plot_folder:
            save_figure(figure, plot_folder / f"{re.sub(r'[^a-zA-Z0-9_]+', '-', name)}.{plot_format}")
        return data_uri(as_svg(figure), "image/svg+xml")

    with drawing():
        overview = Block(tables=winner_tables(summaries), plots={"against published": plots.published_plot(summaries)})
        sections = [(group[0], _blocks(group)) for group in problems.values()]
        write_text(page, render_page("report.html", overview=overview, sections=sections, embed=embed, Best=Best))
    log.info(f"The report is in {page}")


def _blocks(summaries: list[Summary]) -> list[Block]:
    """One experiment on one data set: each metric, then what the per-image details show."""
    blocks = []
    for summary in summaries:
        drawn = {summary.metric: plots.score_plot(summary), f"{summary.metric} sweep": plots.sweep_plot(summary)}
        heading = summary.metric if len(summaries) > 1 else ""
        blocks.append(Block(heading, tables=[score_table(summary, intervals=True)], plots=drawn))
        if (compared := comparison_table(summary)).rows:
            blocks.append(Block(f"Differences in {summary.metric}", tables=[compared]))
    first, predictions = summaries[0], read_predictions(summaries[0].results)
    if predictions is None:
        return [*blocks, Block(note="The per-image details are not stored here. Run the experiment again to see them.")]
    return blocks + (_class_blocks if "accuracy" in first.metric else _percept_blocks)(first, predictions)


def _class_blocks(summary: Summary, predictions: Predictions) -> list[Block]:
    cell = max(summary.figures, key=lambda cell: summary.figures[cell].mean)
    scores = [s for s in summary.results.scores if (s.dataset, s.method, s.variant) == (summary.dataset["name"], *cell)]
    verdicts = Verdicts.of(scores, predictions)
    dataset, confusion = verdicts.dataset, verdicts.confusion()
    classes, others = dataset.classes, np.nan_to_num(confusion) * (1 - np.eye(len(confusion)))
    rows = [
        [name, classes[others[label].argmax()] if others[label].any() else "", summary.number(confusion[label, label])]
        for label, name in enumerate(classes)
    ]
    by_class = Block(
        f"Class by class: {cell_label(cell)}",
        "The best cell of the table, over the test images of all splits.",
        plots={
            "confusion": plots.confusion_plot(confusion, classes),
            "classes": plots.class_accuracy_plot(confusion, classes),
        },
        folded=[Table("The accuracy of every class", ["Class", "Most often taken for", "Accuracy"], rows, labels=2)],
    )
    gallery = [
        (
            thumbnail(dataset.images[image], _THUMBNAIL),
            [f"is {classes[dataset.labels[image]]}", f"taken for {classes[predicted]}", dataset.names[image]],
        )
        for image, predicted in verdicts.confident_mistakes(_MISTAKES).items()
    ]
    note = "Wrong by the widest margins. Look here for wrong labels." if gallery else "There were no mistakes."
    return [by_class, Block("The most confident mistakes", note, gallery=gallery)]


def _percept_blocks(summary: Summary, predictions: Predictions) -> list[Block]:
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
