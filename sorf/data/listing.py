"""What a loader returns: images with their labels, before any of them is opened."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sorf.core.arrays import Array
from sorf.data.sides import Side


class Entry(NamedTuple):
    name: str  # the path inside the data set, with forward slashes
    source: str | Array  # the full path, or pixels
    label: str
    group: str = ""
    side: Side = ""
    fold: str = ""


@dataclass(frozen=True)
class Listing:
    name: str
    entries: list[Entry]
    notes: tuple[str, ...] = ()
    stands_in_for: str = ""  # the published data set that these other images replace


def composed(text: str) -> str:
    """macOS stores é as two characters, and others as one."""
    return unicodedata.normalize("NFC", text)


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """An order that does not depend on the file system, or on the order of a manifest's rows."""
    return sorted(entries, key=lambda entry: (composed(entry.name), entry.label, entry.group, entry.side, entry.fold))
