"""Small copies of images, for the feature stages that are quicker to compute again than to read back.

A method may have many such stages, and decoding a photograph takes longer than any of them.
"""

import threading
from collections import OrderedDict
from pathlib import Path

import cv2
import numpy as np

from sorf.core.arrays import Bytes
from sorf.core.keys import key_of
from sorf.core.memory import memory_limit
from sorf.core.sources import installation_digest
from sorf.data.decoded import turned
from sorf.data.images import Image, resized
from sorf.store.cache import Cache, mark_used

KEPT_SIDE = 256
SENSOR_NOISE = 4  # grey levels: the most that a blank frame deviates

_MOST_BYTES = 2**28


class _Recent:
    """The pictures that were last used, up to a size."""

    def __init__(self) -> None:
        self._pictures: OrderedDict[tuple[str, int], Bytes] = OrderedDict()
        self._room, self._lock = min(_MOST_BYTES, memory_limit() // 16), threading.Lock()

    def get(self, key: tuple[str, int]) -> Bytes | None:
        return self._pictures.get(key)

    def put(self, key: tuple[str, int], picture: Bytes) -> None:
        with self._lock:
            if self._pictures.setdefault(key, picture) is picture:
                self._room -= picture.nbytes
            while self._room < 0:
                self._room += self._pictures.popitem(last=False)[1].nbytes


_recent = _Recent()


def picture(image: Image, max_side: int, enlarge: bool, cache: Cache | None) -> Bytes:
    """uint8 (height, width, bands). It is always made from the kept copy, so the cache changes no result."""
    side = max(max_side, KEPT_SIDE)
    kept = _recent.get((image.key, side))
    if kept is None and cache and (kept := cache.read(_path(image, side, cache), np.ndarray)) is not None:
        _recent.put((image.key, side), kept)
        mark_used(_path(image, side, cache))
    if kept is None:
        kept = keep_picture(image, image.unscaled(image.bands, side), side, cache)
    return resized(kept, max_side, enlarge, quickly=True)


def deviation(image: Image, max_side: int) -> float:
    """Of the levels in the band where they vary most."""
    return float(max(cv2.meanStdDev(band)[1].item() for band in cv2.split(picture(image, max_side, False, None))))


def keep_picture(image: Image, unscaled: Bytes, side: int, cache: Cache | None) -> Bytes:
    kept = turned(resized(unscaled, side, enlarge=False, quickly=True), image.turn).copy()
    _recent.put((image.key, side), kept)
    # A smaller file is as quick to decode.
    if cache and max(unscaled.shape[:2]) > side and cache.make_room(kept.nbytes):
        cache.write(_path(image, side, cache), kept)
    return kept


def _path(image: Image, side: int, cache: Cache) -> Path:
    return cache.root / "features" / "pictures" / key_of(installation_digest(), image.key, side)
