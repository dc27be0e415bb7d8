"""Applying a saved model to images, a chunk at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sorf.classifiers.calibration import softmax
from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.parallel import cores, one_thread_each
from sorf.data.images import Image
from sorf.data.manifest import list_manifest
from sorf.data.walking import image_files
from sorf.pipeline.model import Model, score
from sorf.pipeline.survey import survey_images

_IMAGES_AT_ONCE = 128  # so that answers start at once, and memory stays flat


def probabilities(model: Model, images: Sequence[Image], jobs: int | None) -> Iterator[Array]:
    """(images, classes), chunk by chunk."""
    with one_thread_each():
        for (scores,) in score([model], images, None, _jobs_for(len(images), jobs), _IMAGES_AT_ONCE):
            yield softmax(scores.astype(np.float64))


def predict_paths(
    model_file: Path, paths: Sequence[Path], top: int, skip_unreadable: bool, jobs: int | None
) -> Iterator[tuple[str, str, float, int]]:
    """The path, label, probability and rank of each image's `top` likeliest classes. Bad files are refused first."""
    with one_thread_each():
        model, files = Model.load(model_file), [file for path in paths for file in _files(path)]
    remedy = "Mend or remove them, or pass --skip-unreadable"
    images = survey_images(files, skip_unreadable, _jobs_for(len(files), jobs), remedy)
    rows = (row for chunk in probabilities(model, model.exposure.apply(images), jobs) for row in chunk)
    return (
        (str(image), model.classes[label], float(row[label]), rank)
        for image, row in zip(images, rows, strict=True)
        for rank, label in enumerate(np.argsort(-row, kind="stable")[:top], 1)
    )


def _files(path: Path) -> list[str]:
    if path.is_dir():
        files = [str(path / name) for name in image_files(path)]
    elif path.suffix.lower() in (".csv", ".tsv"):
        files = [str(entry.source) for entry in list_manifest(path).entries]
    else:
        files = [str(path)]
    if not files:
        raise SorfError(f"there are no images in {path}")
    return files


def _jobs_for(images: int, jobs: int | None) -> int:
    return cores(jobs) if jobs or images > 8 else 1  # even counting the cores would slow a single answer
