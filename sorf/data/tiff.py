"""TIFF, through tifffile: all the bands of the first depth and time."""

import io
import logging
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from sorf.core.arrays import Array
from sorf.data.decoded import (
    DAMAGED,
    MAX_BANDS,
    MAX_BYTES,
    Decoded,
    UndecodableError,
    check_size,
    opaque_value,
    with_alpha,
    with_doubtful_alpha,
)

_AXIS_NAMES = {"Z": "depths", "T": "times", "R": "positions"}
_UNNAMED_AXES = "QI"
_JPEG_COMPRESSIONS = 6, 7, 33007, 34892  # from these, tifffile gives YCbCr as RGB

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # about damaged metadata; damaged pixels raise


def decode_tiff(data: bytes) -> Decoded:
    try:
        return _decode(data)
    except ValueError, KeyError:  # perhaps only the description of the axes is damaged
        return _decode(data, is_shaped=False, is_imagej=False, is_ome=False)


def _decode(data: bytes, **kinds: Any) -> Decoded:
    with tifffile.TiffFile(io.BytesIO(data), **kinds) as file:
        series = file.series[0]
        page = series.keyframe
        _check(series, len(data))
        if page.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and page.compression not in _JPEG_COMPRESSIONS:
            return Decoded(np.asarray(PIL.Image.open(io.BytesIO(data)).convert("RGB")))  # and upright
        values, left_out = _bands(series.asarray(maxworkers=1), series.axes)
        if any(not other.keyframe.is_reduced for other in file.series[1:]):
            left_out.append("images")
        decoded = _interpreted(values, page)._replace(left_out=" and ".join(dict.fromkeys(left_out)))
        return decoded.upright(page.tags.valueof("Orientation"))


def _check(series: Any, file_size: int) -> None:
    page = series.keyframe
    check_size(page.imagewidth, page.imagelength)
    if series.nbytes > MAX_BYTES:
        raise UndecodableError("its pixels take more than the limit of 2 GB; save one depth or time")
    if series.dtype.kind not in "buif":
        raise UndecodableError(f"its values are {series.dtype}; save real numbers")
    # tifffile fills what is missing with zeros.
    if any(start + count > file_size for start, count in zip(page.dataoffsets, page.databytecounts, strict=True)):
        raise UndecodableError(DAMAGED)


def _bands(values: Array, axes: str) -> tuple[Array, list[str]]:
    """(height, width, bands), and what is left out. Where no axis is marked as the bands, a short unnamed one is."""
    if len(axes) == 3 and axes[0] in _UNNAMED_AXES and values.shape[2] <= MAX_BANDS and np.argmin(values.shape) == 2:
        return values, []  # an array of (height, width, bands), which tifffile stores as a page for each row
    bands = [index for index, axis in enumerate(axes) if axis in "CSE"]
    short = [index for index, axis in enumerate(axes) if axis in _UNNAMED_AXES and values.shape[index] <= MAX_BANDS]
    kept = [axes.index("Y"), axes.index("X"), *(bands or short[-1:])]
    others = [index for index in range(len(axes)) if index not in kept]
    left_out = [_AXIS_NAMES.get(axes[index], "pages") for index in others if values.shape[index] > 1]
    first = values.transpose(others + kept)[(0,) * len(others)]
    if first[0, 0].size > MAX_BANDS:
        raise UndecodableError(f"it has {first[0, 0].size} channels, past the limit of {MAX_BANDS}; save fewer")
    return first.reshape(*first.shape[:2], -1), left_out


def _interpreted(values: Array, page: Any) -> Decoded:
    """Stored samples as amounts of light."""
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = page.colormap.T
        return Decoded((colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)[values[..., 0]])
    if page.bitspersample in (1, 2, 3, 4, 5, 6, 7):
        values = np.rint(values * np.float32(255 / (2**page.bitspersample - 1))).astype(np.uint8)
    if "GDAL_NODATA" in page.tags and values.dtype != np.uint8:
        values = np.where(values == page.nodata, np.float32("nan"), values)

    last_sample = page.extrasamples[-1] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    if last_sample == EXTRASAMPLE.UNSPECIFIED:
        decoded = Decoded(values)
    else:
        decoded = with_alpha(values) if last_sample == EXTRASAMPLE.ASSOCALPHA else with_doubtful_alpha(values)
    values, alpha = decoded.values, decoded.alpha
    if last_sample == EXTRASAMPLE.ASSOCALPHA and alpha is not None:  # the colours were multiplied by the alpha
        straight = values * (255 / np.maximum(alpha, 1))[..., None]
        values = np.minimum(straight, opaque_value(values)).astype(values.dtype)
    if page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
        white = 2**page.bitspersample - 1 if page.bitspersample > 8 else 255
        values = white - values if values.dtype.kind == "u" else -values.astype(np.float32)
        if page.photometric == PHOTOMETRIC.SEPARATED and values.shape[2] == 4:
            values = np.rint(values[..., :3] * (values[..., 3:] / white)).astype(values.dtype)
    return Decoded(values, alpha)
