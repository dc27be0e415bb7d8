"""Searching an index by the percepts in an image. It imports little, so that the answer comes quickly."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sorf.core.errors import log
from sorf.core.files import write_text
from sorf.core.outputs import check_page
from sorf.core.text import to_cell
from sorf.data.decoded import MAX_PIXELS
from sorf.data.images import Image
from sorf.percepts.sightings import Sighting
from sorf.pipeline.survey import survey_images
from sorf.tasks.percepts.index import Index

_COLUMNS = "percept", "score", "x", "y", "width", "height", "rank", "match", "match_score"


def search(index_path: Path, path: Path, least_score: float, percepts: int, matches: int, page: Path | None) -> str:
    """CSV, with one line for each match of each percept that is found."""
    if page:
        check_page(page)
    index, (image,) = Index.load(index_path), survey_images([str(path)], False, 1, remedy="")
    found = index.search(image, least_score, percepts)
    if not found:
        log.warning(f"No percept of {index_path} scores {least_score:g} or more (--min-score) in {path}.")
    if page:
        from sorf.tasks.percepts.gallery import search_page

        write_text(page, search_page(index, image, found, matches))
    return _as_csv(index, image, found, matches)


def _as_csv(index: Index, image: Image, found: Sequence[Sighting], matches: int) -> str:
    """Boxes are in pixels of the image at its full size, as a viewer shows it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    sides = image.pixels(colour=False, max_side=MAX_PIXELS).shape[::-1]
    for percept, score, box in found:
        start, end = np.rint(np.array([box[:2], box[:2] + box[2:]]) * sides).astype(int)
        for rank, match in enumerate(index.matches(percept, matches), 1):
            path = to_cell(str(match.image.source))
            writer.writerow([percept + 1, f"{score:.4f}", *start, *(end - start), rank, path, f"{match.score:.4f}"])
    return text.getvalue()
