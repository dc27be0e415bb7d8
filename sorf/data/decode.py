"""A file's bytes -> the picture that a viewer shows, as uint8 grey or RGB.

Pillow reads each header, so that the size is known before any pixel is allocated. OpenCV decodes JPEG, where it is
faster, and colour deeper than 8 bits, which Pillow would cut short. Pillow decodes the rest.
"""

import io
import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from sorf.core.arrays import Array

MAX_PIXELS = 175_000_000
JPEG_START = b"\xff\xd8\xff"

_FORMATS = "JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP"
_TIFF_STARTS = b"II*\0", b"MM\0*"
_JPEG_FLAGS = {  # by how much the decoder shrinks, and then grey or colour
    8: (cv2.IMREAD_REDUCED_GRAYSCALE_8, cv2.IMREAD_REDUCED_COLOR_8),
    4: (cv2.IMREAD_REDUCED_GRAYSCALE_4, cv2.IMREAD_REDUCED_COLOR_4),
    2: (cv2.IMREAD_REDUCED_GRAYSCALE_2, cv2.IMREAD_REDUCED_COLOR_2),
    1: (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR),
}
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
_DAMAGED = "truncated or damaged"

warnings.filterwarnings("ignore", module=r"PIL\.")  # about sizes that are checked here, and about damaged metadata


class UndecodableError(Exception):
    """Why some bytes are no picture."""


def looks_like_image(file: BinaryIO) -> bool:
    try:
        Image.open(file, formats=_FORMATS)
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
    return True


def decode(data: bytes, colour: bool, at_least: int) -> Array:
    """The picture. A JPEG may come out smaller, but its longer side stays `at_least` this long."""
    if not data:
        raise UndecodableError("an empty file")
    try:
        return _decode(data, colour, at_least)
    except Image.DecompressionBombError as error:
        raise UndecodableError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UndecodableError("damaged, or not JPEG, PNG, TIFF, BMP, GIF, WebP or PGM; convert it to one") from error
    except (OSError, ValueError, SyntaxError, EOFError, KeyError, TypeError, cv2.error) as error:
        raise UndecodableError(_DAMAGED) from error


def _decode(data: bytes, colour: bool, at_least: int) -> Array:
    if data.startswith(_TIFF_STARTS):  # Pillow cannot even open some deep ones, but it can read their tags
        file, tags = io.BytesIO(data), TiffImagePlugin.ImageFileDirectory_v2(data[:8])
        file.seek(tags.next or 0)
        tags.load(file)
        _check_size(tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH])
        if max(tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) > 8:
            return _decode_deep(data, cv2.IMREAD_UNCHANGED, colour)

    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    _check_size(*picture.size)
    if data.startswith(JPEG_START) and picture.mode != "CMYK":
        shrink = next(factor for factor in _JPEG_FLAGS if factor == 1 or max(picture.size) >= factor * at_least)
        pixels = _opencv(data, _JPEG_FLAGS[shrink][colour])
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if colour else pixels
    if picture.format == "PNG" and ";16" in str(picture.tile[0][3]):
        upright_and_deep = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        return _decode_deep(data, cv2.IMREAD_UNCHANGED if picture.has_transparency_data else upright_and_deep, colour)

    ImageOps.exif_transpose(picture, in_place=True)
    mode = "RGBA" if picture.has_transparency_data else picture.mode if picture.mode in ("L", "I", "F") else "RGB"
    return as_picture(np.asarray(picture if picture.mode == mode else picture.convert(mode)), colour)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UndecodableError(_TOO_LARGE)


def _opencv(data: bytes, flags: int) -> Array:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise UndecodableError(_DAMAGED)
    return pixels


def _decode_deep(data: bytes, flags: int, colour: bool) -> Array:
    pixels = _opencv(data, flags)
    return as_picture(pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]], colour)


def as_picture(pixels: Array, colour: bool) -> Array:
    """Grey, RGB or RGBA of any depth -> uint8 grey or RGB."""
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        pixels = _composite(_to_bytes(pixels[..., :3], pixels[..., 3:] > 0), _to_bytes(pixels[..., 3]))
    pixels = np.ascontiguousarray(_to_bytes(pixels))
    if colour == (pixels.ndim == 3):
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if colour else cv2.COLOR_RGB2GRAY)


def _to_bytes(pixels: Array, visible: Array | bool = True) -> Array:
    """White is the first of 1 (floats only), 255, 4,095 and 65,535 that the values fit under. Others are stretched."""
    if pixels.dtype == np.uint8:
        return pixels
    values = pixels.astype(np.float32)
    counted = np.isfinite(values) & visible
    low, high = float(values.min(initial=np.inf, where=counted)), float(values.max(initial=0, where=counted))
    exact = pixels.dtype.kind in "ui"
    slack = 0 if exact else 0.1  # filters leave floats a little out of range
    whites = [white for white in (1, 255, 4095, 65535)[exact:] if -slack * high <= low and high <= (1 + slack) * white]
    black, white = (0, whites[0]) if whites else (low, max(high, low + 1e-6))
    values -= black
    values *= 255 / (white - black)
    return np.asarray(np.rint(np.nan_to_num(values, copy=False).clip(0, 255, out=values), out=values), np.uint8)


def _composite(rgb: Array, alpha: Array) -> Array:
    """Onto white, or onto black if all that is visible is itself near white."""
    white_ink = rgb[alpha > 0].min(initial=255) >= 224 and alpha.any()
    ground = Image.new("RGB", alpha.shape[::-1], "black" if white_ink else "white")
    ground.paste(Image.fromarray(rgb), mask=Image.fromarray(alpha))
    return np.asarray(ground)
