"""From decoded values of any type to bytes. A window says which value of each band is black, and which is white."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import PIL.Image

from sorf.core.arrays import Array
from sorf.core.stored import Stored
from sorf.data.decoded import Decoded

NARROW_IMAGE = 0.1  # of a usual range, below which an image that is read by itself is stretched

_USUAL_WHITES = 255, 4095, 65535
_OUTLIERS = 0.001  # of the pixels, at each end
_SAMPLED_SIDE = 512


@dataclass(frozen=True)
class Window(Stored):
    """A range of values: one for all bands, or one for each."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    floats: bool

    @classmethod
    def measured(cls, decoded: Decoded) -> Self:
        """What each band's visible pixels span, without hot pixels and no-data values."""
        stride = -(-max(decoded.values.shape[:2]) // _SAMPLED_SIDE)
        sample = decoded.values[::stride, ::stride]
        if decoded.alpha is not None:
            sample = sample[decoded.alpha[::stride, ::stride] > 0]
        low, high = zip(*(_robust_range(band) for band in sample.reshape(-1, sample.shape[-1]).T), strict=True)
        return cls(low, high, sample.dtype.kind == "f")

    def joined(self) -> Self:
        """The same range for all bands, so that colours keep their balance."""
        return type(self)((min(self.low),), (max(self.high),), self.floats)

    def own(self, narrow: float = NARROW_IMAGE) -> Self:
        """The window for an image with these levels that is read by itself."""
        return (self.joined() if len(self.low) == 3 else self).rounded(narrow)

    def rounded(self, narrow: float) -> Self:
        """Each band's usual range, such as 0 to 4,095; but round figures near its own if it fills under `narrow`."""
        bands = zip(self.low, self.high, strict=True)
        low, high = zip(*(_rounded(low, high, self.floats, narrow) for low, high in bands), strict=True)
        return type(self)(low, high, self.floats)


def _robust_range(band: Array) -> tuple[float, float]:
    values = np.sort(band[np.isfinite(band)]).astype(np.float64)
    if not len(values):
        return 0, 0
    # No data is one value, far from all the others, and may cover much of the image.
    inner = values[(values > values[0]) & (values < values[-1])]
    if len(inner) and (span := inner[-1] - inner[0]) > 0:
        values = values[(values >= inner[0] - 2 * span) & (values <= inner[-1] + 2 * span)]
    outliers = int(_OUTLIERS * len(values))
    low, high = values[outliers], values[-1 - outliers]
    return (float(low), float(high)) if low < high else (float(values[0]), float(values[-1]))


def _rounded(low: float, high: float, floats: bool, narrow: float) -> tuple[float, float]:
    slack = 0.1 if floats else 0  # filters leave floats a little out of range
    whites = (1, *_USUAL_WHITES) if floats else _USUAL_WHITES
    white = next((white for white in whites if -slack * high <= low and high <= (1 + slack) * white), None)
    if white and (high - low >= narrow * white or high == low):
        return 0, white
    step = 2.0 ** (math.frexp(high - low)[1] - 5)
    return math.floor(low / step) * step, max(math.ceil(high / step), math.floor(low / step) + 1) * step


def as_bytes(decoded: Decoded, window: Window | None) -> Array:
    """uint8 (height, width, bands), without transparency. Deep values without a window get their own."""
    pixels = decoded.values
    if pixels.dtype != np.uint8:
        pixels = _through(window or Window.measured(decoded).own(), pixels)
    return np.ascontiguousarray(pixels if decoded.alpha is None else _composite(pixels, decoded.alpha))


def _through(window: Window, values: Array) -> Array:
    low, high = (np.resize(ends, values.shape[2]) for ends in (window.low, window.high))
    pixels = np.empty(values.shape, np.uint8)
    for band in range(values.shape[2]):
        plane = values[..., band].astype(np.result_type(values, np.float32))
        np.clip(plane, low[band], high[band], out=plane)
        plane -= low[band]
        plane *= 255 / (high[band] - low[band])
        pixels[..., band] = np.rint(np.nan_to_num(plane, copy=False), out=plane)
    return pixels


def _composite(pixels: Array, alpha: Array) -> Array:
    """Onto white, or onto black if all that is visible is itself near white."""
    white_ink = alpha.any() and pixels[alpha > 0].min() >= 224
    planes, mask = [], PIL.Image.fromarray(alpha)
    for band in range(pixels.shape[2]):
        ground = PIL.Image.new("L", mask.size, 0 if white_ink else 255)
        ground.paste(PIL.Image.fromarray(pixels[..., band]), mask=mask)
        planes.append(np.asarray(ground))
    return np.dstack(planes)


def with_bands(pixels: Array, bands: int) -> Array:
    """Grey (height, width) for 1, and else (height, width, bands). Surplus bands are mixed in, so that all count."""
    given = pixels.shape[2]
    if given == bands:
        return pixels[..., 0] if bands == 1 else pixels
    if given == 1:
        return pixels.repeat(bands, axis=2)
    if (given, bands) == (3, 1):
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    shares = np.arange(given) % bands == np.arange(bands)[:, None]
    mixing = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return with_bands(np.rint(pixels @ mixing.T.astype(np.float32)).astype(np.uint8), bands)
