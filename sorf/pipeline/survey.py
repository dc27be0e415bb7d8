"""From a loader's listings to data sets: each file's identity, whether it can be read, its levels, and its copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import log
from sorf.core.folds import Link
from sorf.core.keys import key_of
from sorf.core.lists import chunks
from sorf.core.memory import WORKING_BYTES, require_memory
from sorf.core.parallel import thread_map
from sorf.core.stored import Stored
from sorf.core.text import few
from sorf.data import copies
from sorf.data.dataset import Dataset
from sorf.data.decoded import MAX_PIXELS
from sorf.data.images import Image, UnreadableImagesError, pixel_digest
from sorf.data.levels import Window, as_bytes, with_bands
from sorf.data.listing import Entry, Listing
from sorf.data.loaders import Loader
from sorf.store.cache import Cache
from sorf.store.pictures import KEPT_SIDE, keep_picture

SKIP_REMEDY = "Mend or remove them, or leave them out with --set dataset.skip_unreadable=true"

_SKIPPED, _PARTLY_READ = "Skipped", "Only the first of"


@dataclass(frozen=True)
class Inspection(Stored):
    fault: str = ""  # why the image cannot be read
    picture: str = ""  # equal for images with the same pixels
    bands: int = 3
    side: int = 0
    levels: Window | None = None
    left_out: str = ""
    grey: bool = False


def load_datasets(loader: Loader, cache: Cache, jobs: int) -> list[Dataset]:
    return survey(loader.load(), loader.skip_unreadable, cache, jobs, loader.seeks_near_copies())


def survey(
    listings: Sequence[Listing], skip_unreadable: bool, cache: Cache | None, jobs: int, near_copies: bool = False
) -> list[Dataset]:
    require_memory(WORKING_BYTES // 2, "reading images")
    files = {entry.source for listing in listings for entry in listing.entries if isinstance(entry.source, str)}
    opened = {file: _open(file) for file in files}  # once, since VOC's listings share their files
    datasets = []
    for listing in listings:
        found = [
            opened[each.source] if isinstance(each.source, str) else _open(each.source) for each in listing.entries
        ]
        datasets.append(_identify(listing, found, skip_unreadable, near_copies, cache, jobs))
    return datasets


def survey_images(
    sources: Sequence[str | Array],
    skip_unreadable: bool,
    jobs: int,
    remedy: str = SKIP_REMEDY,
    cache: Cache | None = None,
) -> Sequence[Image]:
    """The readable ones of some images without labels."""
    entries = [Entry(source if isinstance(source, str) else "an array", source, "") for source in sources]
    try:
        dataset = survey([Listing("", entries)], skip_unreadable, cache, jobs)[0]
    except UnreadableImagesError as error:
        raise UnreadableImagesError(error.reasons, remedy) from error
    for note in reading_notes(dataset):
        log.warning(note)
    return dataset.images


def reading_notes(dataset: Dataset) -> list[str]:
    """Those on the files that were not read, or only in part."""
    return [note for note in dataset.notes if note.startswith((_SKIPPED, _PARTLY_READ))]


def check_readable(images: Sequence[Image], jobs: int) -> None:
    """Name every file that cannot be decoded, in one error."""
    inspections, _ = _inspect_all(images, False, None, jobs)
    if reasons := {str(image): each.fault for image, each in zip(images, inspections, strict=True) if each.fault}:
        raise UnreadableImagesError(reasons, SKIP_REMEDY)


def _open(source: str | Array) -> Image | Inspection:
    try:
        return Image.of(source)
    except UnreadableImagesError as error:
        return Inspection(error.reasons[str(source)])


def _inspect(image: Image | Inspection, near_copies: bool, cache: Cache | None) -> tuple[Inspection, Array | None]:
    """With `near_copies` the image is sketched, and a JPEG need not be decoded at its full size to be recognised."""
    if isinstance(image, Inspection):
        return image, None
    shrunk = near_copies and image.scan
    try:
        decoded = image.decoded(True, KEPT_SIDE if shrunk else MAX_PIXELS)
    except UnreadableImagesError as error:
        return Inspection(error.reasons[str(image)]), None
    bands = 3 if decoded.values.shape[2] == 1 else decoded.values.shape[2]
    levels = None if decoded.values.dtype == np.uint8 else Window.measured(decoded)
    pixels = with_bands(as_bytes(decoded, levels and levels.own()), bands)
    if levels is None and (shrunk or not image.scan):  # decoded just as the feature stages would
        keep_picture(replace(image, bands=bands), pixels, KEPT_SIDE, cache)
    picture = image.scan if shrunk else pixel_digest(pixels)
    grey = bands == 3 and all(np.array_equal(pixels[..., 0], pixels[..., band]) for band in (1, 2))
    inspection = Inspection("", picture, bands, max(pixels.shape[:2]), levels, decoded.left_out, grey)
    return inspection, copies.sketch(with_bands(pixels, 3)) if near_copies else None


def _inspect_all(
    found: Sequence[Image | Inspection], near_copies: bool, cache: Cache | None, jobs: int
) -> tuple[Sequence[Inspection], Sequence[Link]]:
    """And the near copies, as indices among the readable images."""
    batches = thread_map(lambda some: [_inspect(image, near_copies, cache) for image in some], chunks(found, 16), jobs)
    inspected = [each for batch in batches for each in batch]
    sketched = [(each.picture, sketch) for each, sketch in inspected if sketch is not None]
    distinct = sorted({picture: index for index, (picture, _) in enumerate(sketched)}.values())
    pairs = copies.near_copies([sketched[index][1] for index in distinct], jobs) if distinct else ()
    return [each for each, _ in inspected], [(distinct[first], distinct[second]) for first, second in pairs]


def _identify(
    listing: Listing, found: list[Image | Inspection], skip: bool, near_copies: bool, cache: Cache | None, jobs: int
) -> Dataset:
    images = [image for image in found if isinstance(image, Image)]
    # Exact copies among JPEGs share their compressed data, so a set of whole JPEGs need not be decoded to find them.
    if len(images) == len(found) and all(image.scan for image in images) and not skip and not near_copies:
        return Dataset.of(listing, images, [image.scan for image in images])

    def inspect() -> tuple[Sequence[Inspection], Sequence[Link]]:
        return _inspect_all(found, near_copies, cache, jobs)

    key = key_of("survey", near_copies, [image.digest if isinstance(image, Image) else image.fault for image in found])
    inspections, near = cache.remember(key, inspect) if cache else inspect()
    inspected = [*zip(listing.entries, found, inspections, strict=True)]
    if not skip and (faults := {str(entry.source): each.fault for entry, _, each in inspected if each.fault}):
        raise UnreadableImagesError(faults, SKIP_REMEDY)

    notes = [f"{_SKIPPED} {entry.name}: {each.fault}." for entry, _, each in inspected if each.fault]
    for kind in sorted({each.left_out for each in inspections} - {""}):
        names = few((entry.name for entry, _, each in inspected if each.left_out == kind), 3)
        notes.append(f"{_PARTLY_READ} several {kind} is read in {names}.")
    kept = [(entry, image, each) for entry, image, each in inspected if isinstance(image, Image) and not each.fault]
    return Dataset.of(
        replace(listing, entries=[entry for entry, _, _ in kept], notes=(*listing.notes, *notes)),
        [
            replace(image, bands=each.bands, side=each.side, levels=each.levels, grey=each.grey)
            for _, image, each in kept
        ],
        [each.picture for _, _, each in kept],
        near,
    )
