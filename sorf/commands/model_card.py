"""What a model is, in words and in pictures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sorf.commands.predicting import image_paths
from sorf.core.errors import log
from sorf.core.outputs import check_picture
from sorf.core.parallel import cores, one_thread_each, thread_map
from sorf.core.text import counted
from sorf.pipeline.card import Card
from sorf.pipeline.evidence import evidence
from sorf.pipeline.model import Model
from sorf.pipeline.survey import survey_images
from sorf.pipeline.verdicts import judge
from sorf.reporting import statistics
from sorf.reporting.formats import Table

_WEAKEST = 3


def expectation(card: Card, classes: Sequence[str]) -> str:
    """The accuracy to expect, and the weakest classes."""
    if card.groups < 2:
        return "No accuracy can be estimated, as too few classes have a second image or group to hold out."
    mean = float(np.nanmean(card.accuracies))
    low, high = statistics.interval(mean, card.error, card.groups - 1, card.images, 0, 100)
    text = f"On new images like these, expect a mean per-class accuracy of {mean:.1f}%"
    text += f" (95% interval {low:.1f} to {high:.1f})."
    weakest = [label for label in np.argsort(card.accuracies, kind="stable")[:_WEAKEST] if card.accuracies[label] < 100]
    named = (f"{classes[label]} ({card.accuracies[label]:.0f}% of {card.sizes[label]})" for label in weakest)
    return f"{text} The weakest classes: {', '.join(named)}." if weakest else text


def describe_model(path: Path) -> list[Table]:
    with one_thread_each():
        model = Model.load(path)
    card, ending = model.card, model.settings["classifier"]["name"]
    stages = [
        [
            each.quantizer.features.name,
            str(each.quantizer.features.seen_side()),
            _name(each.quantizer.vocabulary),
            _name(each.encoder),
        ]
        for each in model.channels
    ]
    notes = [f"The classifier is {ending}.", *([f"It chose: {card.choice}."] if card else [])]
    if not model.novelty:
        notes.append("It flags blank images only; train it again to flag unfamiliar ones too.")
    channels = Table(f"The channels of {path}", ["Features", "Pixels", "Codebook", "Encoder"], stages, notes, labels=4)
    if card is None:
        return [channels, Table("Its classes", ["Class"], [[name] for name in model.classes])]
    figures = zip(model.classes, card.sizes, card.accuracies, strict=True)
    rows = [[name, str(size), "" if np.isnan(accuracy) else f"{accuracy:.1f}"] for name, size, accuracy in figures]
    header = ["Class", "Training images", "Held-out accuracy (%)"]
    return [channels, Table("Its classes", header, rows, [expectation(card, model.classes)])]


def _name(fitted: object) -> str:
    return "" if fitted is None else getattr(fitted, "name", type(fitted).__name__.lower())


def draw_evidence(path: Path, sources: Sequence[Path], out: Path, suffix: str, jobs: int | None) -> None:
    from sorf.reporting import pictures  # matplotlib is slow to import
    from sorf.reporting.canvas import drawing, save_figure

    files, jobs, seen = image_paths(sources), cores(jobs), Counter[str]()
    targets = []
    for stem in (Path(file).stem for file in files):
        seen[stem.casefold()] += 1
        number = f"-{seen[stem.casefold()]}" if seen[stem.casefold()] > 1 else ""
        targets.append(out / f"{stem}.evidence{number}.{suffix}")
        check_picture(targets[-1])
    with one_thread_each(), drawing():
        model, images = Model.load(path), survey_images(files, False, jobs, remedy="")
        maps = thread_map(lambda image: evidence(model, image), images, jobs)
        for image, verdict, found, target in zip(
            model.exposure.apply(images), judge(model, images, jobs), maps, targets, strict=True
        ):
            runner_up, winner = (
                model.classes[label] for label in np.argsort(verdict.probabilities, kind="stable")[-2:]
            )
            answer = f"{verdict.probabilities.max() * verdict.familiarity:.2f} {verdict.flag}"
            save_figure(
                pictures.evidence(image.pixels(True, 512, enlarge=True), found, winner, runner_up, answer), target
            )
    log.info(f"The evidence for {counted(len(files), 'image')} is in {out}")
