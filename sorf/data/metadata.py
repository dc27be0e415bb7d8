"""Parting a JPEG's or PNG's picture from its metadata, so that damaged or huge metadata cannot stop a decoder."""

from contextlib import suppress

import PIL.Image
import xxhash

JPEG_START = b"\xff\xd8\xff"
PNG_START = b"\x89PNG\r\n\x1a\n"

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_METADATA_MARKERS = {*range(0xE1, 0xEE), 0xEF, 0xFE}  # APP0 and APP14 stay: they tell the colour space
_PICTURE_CHUNKS = b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"IDAT", b"IEND"
_ORIENTATION = 0x0112


def without_metadata(data: bytes) -> tuple[bytes, bytes]:
    """The file without its metadata, and its EXIF block. Files of other formats stay as they are."""
    if data.startswith(JPEG_START):
        segments, scan = _jpeg_segments(data)
        kept = [segment for segment in segments if segment[1] not in _METADATA_MARKERS]
        exif = (segment[4:] for segment in segments if segment[4:10] == b"Exif\0\0")
        return b"".join([data[:2], *kept, data[scan:]]), next(exif, b"")
    if data.startswith(PNG_START):
        chunks = _png_chunks(data)
        kept = [chunk for chunk in chunks if chunk[4:8] in _PICTURE_CHUNKS]
        exif = (chunk[8:-4] for chunk in chunks if chunk[4:8] == b"eXIf")
        return b"".join([PNG_START, *kept]), next(exif, b"")
    return data, b""


def orientation(exif: bytes) -> object:
    with suppress(Exception):  # Pillow raises many kinds for a damaged block, which a viewer passes over
        tags = PIL.Image.Exif()
        tags.load(exif)
        return tags.get(_ORIENTATION)
    return None


def scan_digest(data: bytes) -> str:
    """The digest of a JPEG's compressed picture. Empty for other files, and for a JPEG without its end marker."""
    if not data.startswith(JPEG_START):
        return ""
    scan = _jpeg_segments(data)[1]
    end = data.rfind(_END_OF_IMAGE, scan)
    # A short scan is a flat picture, whose shade may lie in the tables before it.
    return xxhash.xxh3_128_hexdigest(data[scan:end] if end - scan > 1024 else data) if end > 0 else ""


def _jpeg_segments(data: bytes) -> tuple[list[bytes], int]:
    """The segments before the first scan, and where that starts."""
    segments, at = [], 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at : at + 2] not in (_START_OF_SCAN, b"\xff\xff"):
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        segments.append(data[at:end])
        at = end
    return segments, at


def _png_chunks(data: bytes) -> list[bytes]:
    chunks, at = [], len(PNG_START)
    while at < len(data):
        end = at + 12 + int.from_bytes(data[at : at + 4])
        chunks.append(data[at:end])
        at = end
    return chunks
