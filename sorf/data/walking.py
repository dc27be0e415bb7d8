"""Finding the images in a folder and below."""

import os
from collections.abc import Iterator
from pathlib import Path

from sorf.core.outputs import OWN_FOLDER_MARK, is_own_picture
from sorf.data.decode import looks_like_image
from sorf.data.listing import composed

# Formats that cannot be read are listed too, so that they are reported and not passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".pgm", ".ppm", ".pbm", ".pnm"),
    *(".heic", ".heif", ".avif", ".jxl", ".jp2", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"),
)
_SYSTEM_FOLDERS = "__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information"


def image_files(folder: Path) -> list[str]:
    """Sorted relative paths with forward slashes. What sorf itself has put there is passed over."""
    return sorted((name for name, item in _walk(str(folder)) if _is_image(item)), key=composed)


def _walk(folder: str, prefix: str = "", above: frozenset[str] = frozenset()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder further up
        return
    with os.scandir(folder) as items:
        visible = [item for item in items if not item.name.startswith(".") and item.name not in _SYSTEM_FOLDERS]
    for item in visible:
        if not item.is_dir():
            yield prefix + item.name, item
        elif not Path(item, OWN_FOLDER_MARK).exists():
            yield from _walk(item.path, f"{prefix}{item.name}/", above | {real})


def _is_image(item: os.DirEntry[str]) -> bool:
    if item.name.lower().endswith(IMAGE_SUFFIXES):
        return not (item.name.endswith(".png") and is_own_picture(item.path))
    if not item.is_file():
        return False
    with Path(item).open("rb") as file:
        return looks_like_image(file)
