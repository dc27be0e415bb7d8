"""An image, known by its content."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import xxhash

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.stored import Stored
from sorf.data.decode import JPEG_START, MAX_PIXELS, UndecodableError, as_picture, decode

_MAX_BYTES = 2**31


class UnreadableImagesError(SorfError):
    def __init__(self, reasons: Mapping[str, str], remedy: str = "") -> None:
        super().__init__(reasons, remedy)
        self.reasons, self.remedy = reasons, remedy

    def __str__(self) -> str:
        lines = [f"  {path}: {reason}" for path, reason in self.reasons.items()]
        return "\n".join([f"cannot read {len(lines)} image{'s' * (len(lines) > 1)}:", *lines, self.remedy]).rstrip()


@dataclass(frozen=True)
class Image(Stored):
    source: str | Array  # a file's path, or pixels
    digest: str
    scan: str = ""  # of a JPEG: the digest of its compressed picture, without its metadata
    turn: int = 0  # 0-3 quarter turns; 4-7 the same after mirroring

    @classmethod
    def of(cls, source: str | Path | Array) -> Self:
        if isinstance(source, np.ndarray):
            if source.ndim < 2 or source.shape[2:] not in ((), (3,), (4,)) or not 0 < source.size <= 4 * MAX_PIXELS:
                raise SorfError(
                    f"an image array must be (height, width) or (height, width, 3 or 4), not {source.shape}"
                )
            return cls(source, _pixel_digest(source))
        data = _read(str(source))
        return cls(str(source), xxhash.xxh3_128_hexdigest(data), _scan_digest(data))

    @property
    def key(self) -> str:
        return f"{self.digest}/{self.turn}" if self.turn else self.digest

    def pixels(self, colour: bool, max_side: int, enlarge: bool = False) -> Array:
        """uint8 RGB or grey, with the longer side at most `max_side`."""
        if isinstance(self.source, str):
            data = _read(self.source)
            if xxhash.xxh3_128_hexdigest(data) != self.digest:
                raise SorfError(f"{self.source} has changed since it was listed; run the command again")
            try:
                pixels = decode(data, colour, max_side)
            except UndecodableError as error:
                raise UnreadableImagesError({self.source: str(error)}) from error
        else:
            pixels = as_picture(self.source, colour)
        scale = max_side / max(pixels.shape[:2])
        if scale < 1 or (enlarge and scale > 1):
            size = max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1)
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        if self.turn:
            pixels = np.ascontiguousarray(np.rot90(pixels[:, ::-1] if self.turn >= 4 else pixels, self.turn % 4))
        return pixels

    def pixel_digest(self, max_side: int | None = None) -> str:
        """Equal for copies of one picture in different lossless formats."""
        return _pixel_digest(self.pixels(colour=True, max_side=max_side or MAX_PIXELS))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path objects would double the time to list a set)
            if file.seek(0, 2) > _MAX_BYTES:
                raise UnreadableImagesError({path: "larger than the limit of 2 GB"})
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise UnreadableImagesError({path: (error.strerror or "cannot be opened").lower()}) from error


def _pixel_digest(pixels: Array) -> str:
    digest = xxhash.xxh3_128(f"{pixels.shape}{pixels.dtype}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def _scan_digest(data: bytes) -> str:
    """Empty unless the data is a JPEG with both its start of scan and its end marker."""
    if not data.startswith(JPEG_START):
        return ""
    at = 2
    while data[at : at + 1] == b"\xff" and data[at + 1 : at + 2] != b"\xda":
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    end = data.rfind(b"\xff\xd9", at)
    # A short scan is a flat picture, whose shade may lie in the tables before it.
    return xxhash.xxh3_128_hexdigest(data[at:end] if end - at > 1024 else data) if end > 0 else ""
