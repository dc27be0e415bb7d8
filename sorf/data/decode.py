"""A file's bytes -> its upright picture, in the file's own units.

Each header is read first, so that the size is known before any pixel is allocated. tifffile decodes TIFF. OpenCV
decodes JPEG, where it is faster, and PNG deeper than 8 bits, which Pillow would cut short. Pillow decodes the rest.
"""

import io
import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from sorf.core.arrays import Array
from sorf.data.decoded import DAMAGED, TOO_LARGE, Decoded, UndecodableError, check_size, with_alpha
from sorf.data.metadata import JPEG_START, orientation, without_metadata

_FORMATS = "JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP"
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_ON_ITS_SIDE = 5, 6, 7, 8  # EXIF's orientations
_JPEG_FLAGS = {  # by how much the decoder shrinks, and then grey or colour
    8: (cv2.IMREAD_REDUCED_GRAYSCALE_8, cv2.IMREAD_REDUCED_COLOR_8),
    4: (cv2.IMREAD_REDUCED_GRAYSCALE_4, cv2.IMREAD_REDUCED_COLOR_4),
    2: (cv2.IMREAD_REDUCED_GRAYSCALE_2, cv2.IMREAD_REDUCED_COLOR_2),
    1: (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR),
}

warnings.filterwarnings("ignore", module=r"PIL\.")  # about sizes that are checked here, and about damaged metadata


def looks_like_image(file: BinaryIO) -> bool:
    if file.read(4) in _TIFF_STARTS:
        return True
    try:
        Image.open(file, formats=_FORMATS)
    except OSError, ValueError, Image.DecompressionBombError:
        return False
    return True


def decode(data: bytes, colour: bool, at_least: int) -> Decoded:
    """A JPEG comes out grey unless `colour`, and may be smaller; its longer side stays `at_least` this long."""
    if not data:
        raise UndecodableError("an empty file")
    try:
        return _decode(data, colour, at_least)
    except UndecodableError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise UndecodableError(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UndecodableError("damaged, or not JPEG, PNG, TIFF, BMP, GIF, WebP or PGM; convert it to one") from error
    except Exception as error:  # each library and codec has kinds of its own
        raise UndecodableError(DAMAGED) from error


def upright_size(data: bytes) -> tuple[int, int]:
    """The width and the height. A JPEG need not be decoded for them."""
    if not data.startswith(JPEG_START):
        height, width = decode(data, False, 0).values.shape[:2]
        return width, height
    data, exif = without_metadata(data)
    width, height = Image.open(io.BytesIO(data), formats=_FORMATS).size
    return (height, width) if orientation(exif) in _ON_ITS_SIDE else (width, height)


def from_pillow(picture: Image.Image) -> Decoded:
    """Palettes and CMYK become colours. The picture is not turned."""
    if picture.has_transparency_data:
        return with_alpha(np.asarray(picture.convert("RGBA")))
    is_plain = picture.mode in ("RGB", "L", "F") or picture.mode.startswith("I")
    return Decoded(np.atleast_3d(np.asarray(picture if is_plain else picture.convert("RGB"))))


def _decode(data: bytes, colour: bool, at_least: int) -> Decoded:
    if data.startswith(_TIFF_STARTS):
        from sorf.data.tiff import decode_tiff  # slow to import

        return decode_tiff(data)

    data, exif = without_metadata(data)
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    check_size(*picture.size)
    if picture.format == "JPEG" and picture.mode != "CMYK":
        shrink = next(factor for factor in _JPEG_FLAGS if factor == 1 or max(picture.size) >= factor * at_least)
        decoded = Decoded(_opencv(data, _JPEG_FLAGS[shrink][colour]))
    elif picture.format == "PNG" and ";16" in str(picture.tile[0][3]):
        values = _opencv(data, cv2.IMREAD_UNCHANGED)
        decoded = with_alpha(values) if values.shape[2] == 4 else Decoded(values)
    else:
        decoded = from_pillow(picture)
    if getattr(picture, "is_animated", False):
        decoded = decoded._replace(left_out="frames")
    exif = exif or picture.info.get("exif", b"")
    return decoded.upright(orientation(exif)) if exif else decoded


def _opencv(data: bytes, flags: int) -> Array:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise UndecodableError(DAMAGED)
    if pixels.ndim == 2:
        return pixels[..., None]
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
