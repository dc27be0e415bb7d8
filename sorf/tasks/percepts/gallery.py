"""Pages of percepts: all those of an index, or those found in one image."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sorf.core.parallel import thread_map
from sorf.data.images import Image
from sorf.percepts.sightings import Sighting
from sorf.reporting.pages import render_page, thumbnail
from sorf.tasks.percepts.index import Index, Match

_MOST_PERCEPTS = 200
_IMAGES_OF_A_PERCEPT = 8
_THUMBNAIL, _PROBE = 160, 360  # pixels


class _Picture(NamedTuple):
    uri: str  # empty if the file is gone
    name: str
    path: str
    score: float


class _Section(NamedTuple):
    number: int
    probe: _Picture | None
    matches: list[_Picture]


def gallery_page(index: Index, name: str, jobs: int) -> str:
    def section(percept: int) -> _Section:
        return _Section(percept + 1, None, [*map(_picture, index.matches(percept, _IMAGES_OF_A_PERCEPT))])

    count = len(index.percepts.images)
    summary = f"Images: {len(index.digests):,}. Percepts: {count:,}, the strongest first."
    if count > _MOST_PERCEPTS:
        summary += f" The first {_MOST_PERCEPTS} are shown; a search uses them all."
    sections = thread_map(section, range(min(count, _MOST_PERCEPTS)), jobs)
    return render_page("gallery.html", title=f"Percepts of {name}", summary=summary, sections=[*sections])


def search_page(index: Index, image: Image, found: Sequence[Sighting], matches: int) -> str:
    sections = [
        _Section(
            percept + 1, _picture(Match(image, score, box), _PROBE), [*map(_picture, index.matches(percept, matches))]
        )
        for percept, score, box in found
    ]
    title = f"Percepts in {Path(str(image.source)).name}"
    return render_page("gallery.html", title=title, summary=f"Percepts found: {len(found)}.", sections=sections)


def _picture(match: Match, side: int = _THUMBNAIL) -> _Picture:
    path = str(match.image.source)
    return _Picture(thumbnail(match.image, side, match.box), Path(path).name, path, match.score)
