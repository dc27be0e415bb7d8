"""An image, known by its content."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import xxhash

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.stored import Stored
from sorf.core.text import counted
from sorf.data.decode import decode, upright_size
from sorf.data.decoded import (
    MAX_BANDS,
    MAX_BYTES,
    MAX_PIXELS,
    Decoded,
    UndecodableError,
    turned,
    with_doubtful_alpha,
)
from sorf.data.levels import Window, as_bytes, with_bands
from sorf.data.metadata import scan_digest


class UnreadableImagesError(SorfError):
    def __init__(self, reasons: Mapping[str, str], remedy: str = "") -> None:
        super().__init__(reasons, remedy)
        self.reasons, self.remedy = reasons, remedy

    def __str__(self) -> str:
        lines = [f"  {path}: {reason}" for path, reason in self.reasons.items()]
        return "\n".join([f"cannot read {counted(len(lines), 'image')}:", *lines, self.remedy]).rstrip()


@dataclass(frozen=True)
class Image(Stored):
    source: str | Array  # a file's path, or pixels
    digest: str
    scan: str = ""  # of a JPEG: the digest of its compressed picture, without its metadata
    turn: int = 0  # 0-3 quarter turns; 4-7 the same after mirroring
    bands: int = 3  # grey counts as 3, like RGB
    side: int = 0  # the longer one, or at least 256 of a larger JPEG; 0 if it has not been decoded yet
    levels: Window | None = None  # what the values span, if they are deeper than bytes
    window: Window | None = None  # through which such values are seen; an `Exposure` sets it
    grey: bool = False  # whether it is known to have no colour

    @classmethod
    def of(cls, source: str | Path | Array) -> Self:
        if isinstance(source, np.ndarray):
            _check_array(source)
            return cls(source, pixel_digest(source))
        data = _read(str(source))
        return cls(str(source), xxhash.xxh3_128_hexdigest(data), scan_digest(data))

    def __str__(self) -> str:
        return self.source if isinstance(self.source, str) else f"an array of {self.source.shape}"

    @property
    def key(self) -> str:
        """Equal keys promise equal pixels."""
        key = self.digest
        if self.window or self.bands != 3:
            key = key_of(key, self.bands, self.window and (self.window.low, self.window.high))
        return f"{key}/{self.turn}" if self.turn else key

    def decoded(self, colour: bool = True, at_least: int = MAX_PIXELS) -> Decoded:
        if not isinstance(self.source, str):
            values = np.atleast_3d(self.source * np.uint8(255) if self.source.dtype == bool else self.source)
            return with_doubtful_alpha(values) if values.shape[2] == 4 else Decoded(values)
        try:
            return decode(_read_unchanged(self.source, self.digest), colour, at_least)
        except UndecodableError as error:
            raise UnreadableImagesError({self.source: str(error)}) from error

    def pixels(self, colour: bool, max_side: int, enlarge: bool = False, all_bands: bool = False) -> Array:
        """uint8 grey, RGB, or all of a stack's bands, with the longer side at most `max_side`."""
        pixels = self.unscaled(self.bands if all_bands else 3 if colour else 1, max_side)
        return turned(resized(pixels, max_side, enlarge), self.turn)

    def in_pixels(self, box: Array) -> list[int]:
        """x, y, width and height in the upright file at its full size, of a box in fractions of its sides."""
        start, end = np.rint(np.array([box[:2], box[:2] + box[2:]]) * _size_of(str(self), self.digest)).astype(int)
        return [*start.tolist(), *(end - start).tolist()]

    def unscaled(self, bands: int, at_least: int) -> Array:
        return with_bands(as_bytes(self.decoded(bands > 1, at_least), self.window), bands)


def resized(pixels: Array, max_side: int, enlarge: bool, quickly: bool = False) -> Array:
    """`quickly` halves and then interpolates, which aliases a little, in a fifth of the time of exact averaging."""
    scale = max_side / max(pixels.shape[:2])
    if scale == 1 or (scale > 1 and not enlarge):
        return pixels
    if pixels.ndim == 3 and pixels.shape[2] > 4:  # OpenCV shrinks at most 4 bands at once
        return np.dstack([resized(pixels[..., band], max_side, enlarge, quickly) for band in range(pixels.shape[2])])
    size = max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1)
    if scale > 1 or not quickly:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return cv2.resize(pixels, size)


def pixel_digest(pixels: Array) -> str:
    digest = xxhash.xxh3_128(f"{pixels.shape}{pixels.dtype}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def _check_array(pixels: Array) -> None:
    bands = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or bands > MAX_BANDS or not 0 < pixels.size <= bands * MAX_PIXELS:
        raise SorfError(
            f"an image array must be (height, width) or (height, width, up to {MAX_BANDS} channels), not {pixels.shape}"
        )
    if pixels.dtype.kind not in "buif":
        raise SorfError(f"an image array must hold real numbers, not {pixels.dtype}")


@lru_cache(1024)
def _size_of(path: str, digest: str) -> tuple[int, int]:
    return upright_size(_read_unchanged(path, digest))


def _read_unchanged(path: str, digest: str) -> bytes:
    data = _read(path)
    if xxhash.xxh3_128_hexdigest(data) != digest:
        raise SorfError(f"{path} has changed since it was listed; run the command again")
    return data


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path objects would double the time to list a set)
            if file.seek(0, 2) > MAX_BYTES:
                raise UnreadableImagesError({path: "larger than the limit of 2 GB"})
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise UnreadableImagesError({path: (error.strerror or "cannot be opened").lower()}) from error
