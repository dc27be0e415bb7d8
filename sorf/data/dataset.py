"""A data set whose images have been identified by their content."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sorf.core.arrays import Array
from sorf.core.folds import Link, first_linked, links_of_equals
from sorf.core.keys import key_of
from sorf.core.lists import places_of
from sorf.core.stored import Stored
from sorf.core.text import few
from sorf.data.images import Image
from sorf.data.listing import Listing
from sorf.data.sides import Side


@dataclass(frozen=True)
class Dataset(Stored):
    name: str
    classes: tuple[str, ...]
    names: tuple[str, ...]  # of the images
    images: tuple[Image, ...]
    labels: Array  # indices into classes
    groups: Array  # copies of one picture, and images of one `group`, share a number
    sides: tuple[Side, ...]
    notes: tuple[str, ...]
    stands_in_for: str
    folds: tuple[str, ...] = ()  # of the images, if a table gives them

    @classmethod
    def of(cls, listing: Listing, images: Sequence[Image], pictures: Sequence[str], near: Sequence[Link] = ()) -> Self:
        """`pictures` holds equal strings for the images with the same pixels, and `near` pairs of near copies."""
        entries = listing.entries
        number = {label: index for index, label in enumerate(sorted({entry.label for entry in entries}))}
        exact = links_of_equals(pictures)
        copies = places_of(first_linked(len(entries), [*exact, *near]).tolist()).values()
        repeated = [[entries[at] for at in places] for places in copies if len(places) > 1]
        conflicts = [members for members in repeated if len({entry.label for entry in members}) > 1]
        notes = listing.notes
        if repeated:
            kinds = "duplicates and near copies" if near else "duplicates"
            count = f"{len(repeated)}, in {sum(map(len, repeated))} files" if near else len(repeated)
            notes += (f"Pictures that occur more than once ({kinds}, kept on one side of each split): {count}.",)
        if conflicts:
            named = few(" = ".join(entry.name for entry in members[:4]) for members in conflicts)
            notes += (f"The same picture has different labels: {named}.",)
        specimens = links_of_equals([entry.group for entry in entries])
        spellings = Counter(label.casefold() for label in number)
        if alike := [label for label in number if spellings[label.casefold()] > 1]:
            notes += (f"These labels differ only in case, and count as different classes: {few(alike)}.",)
        return cls(
            listing.name,
            tuple(number),
            tuple(entry.name for entry in entries),
            tuple(images),
            np.array([number[entry.label] for entry in entries], np.int64),
            first_linked(len(entries), [*exact, *near, *specimens]),
            tuple(entry.side for entry in entries),
            notes,
            listing.stands_in_for,
            tuple(entry.fold for entry in entries) if any(entry.fold for entry in entries) else (),
        )

    def fingerprint(self) -> str:
        return key_of([image.digest for image in self.images], self.labels.tolist(), self.classes)
