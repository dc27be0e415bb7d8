"""The pictures of a gallery. However many there are, they take about the same room in the page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sorf.core.lists import chunks
from sorf.core.parallel import cores, thread_map
from sorf.reporting.blocks import Exhibit
from sorf.reporting.formats import Table
from sorf.reporting.pages import thumbnail

_PIXELS_IN_A_PAGE = 60_000_000  # some 15 MB
_LARGEST_SIDE, _SMALLEST_SIDE = 512, 96
_IN_VIEW, _IN_A_FOLD = 24, 200


class Fold(NamedTuple):
    title: str  # none for the first, which is open
    pictures: list[tuple[Exhibit, str]]


class Gallery(NamedTuple):
    folds: list[Fold]
    listed: Table | None  # those for which the page has no more room


def gallery_of(exhibits: Sequence[Exhibit], galleries: int) -> Gallery:
    """One of so many `galleries` in a page. The first pictures are large, and the others share what is left."""
    first, rest, pixels = exhibits[:_IN_VIEW], exhibits[_IN_VIEW:], _PIXELS_IN_A_PAGE // galleries
    side = max(min(math.isqrt(pixels // max(len(rest), 1)), _LARGEST_SIDE), _SMALLEST_SIDE)
    pictured = rest[: pixels // side**2]
    folds, count = [Fold("", _pictures(first, _LARGEST_SIDE))], len(first)
    for some in chunks(pictured, _IN_A_FOLD):
        folds.append(Fold(_span(count, len(some), len(exhibits)), _pictures(some, side)))
        count += len(some)
    return Gallery(folds, _listed(exhibits[count:], count) if exhibits[count:] else None)


def _pictures(exhibits: Sequence[Exhibit], side: int) -> list[tuple[Exhibit, str]]:
    return [*thread_map(lambda each: (each, thumbnail(each.image, side, enlarge=False)), exhibits, cores(None))]


def _span(before: int, count: int, total: int) -> str:
    return f"Numbers {before + 1:,} to {before + count:,} of {total:,}"


def _listed(exhibits: Sequence[Exhibit], before: int) -> Table:
    header = ["Image", *(words.capitalize() for words, _ in exhibits[0].caption)]
    rows = [[each.name, *(name for _, name in each.caption)] for each in exhibits]
    note = "The page has no room for more pictures."
    return Table(f"{_span(before, len(rows), before + len(rows))}, by name", header, rows, [note], labels=len(header))
