"""What every decoder returns, raises and checks."""

from typing import NamedTuple

import numpy as np

from sorf.core.arrays import Array, Bytes

MAX_PIXELS = 175_000_000
MAX_BYTES = 2**31
MAX_BANDS = 32
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
DAMAGED = "truncated or damaged"

# EXIF's and TIFF's orientations, as the turns that set a picture upright.
_UPRIGHT = {2: 4, 3: 2, 4: 6, 5: 5, 6: 3, 7: 7, 8: 1}


class UndecodableError(Exception):
    """Why some bytes are no picture."""


class Decoded(NamedTuple):
    values: Array  # (height, width, bands), in the file's own type and units; NaN is no data
    alpha: Bytes | None = None  # (height, width)
    left_out: str = ""  # what else the file holds, such as "depths"

    def upright(self, orientation: object) -> Decoded:
        turn = _UPRIGHT.get(orientation, 0) if isinstance(orientation, int) else 0
        alpha = None if self.alpha is None else turned(self.alpha, turn)
        return Decoded(turned(self.values, turn), alpha, self.left_out)


def turned(pixels: Array, turn: int) -> Array:
    """0-3 are quarter turns; 4-7 are the same after mirroring."""
    if not turn:
        return pixels
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if turn >= 4 else pixels, turn % 4))


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UndecodableError(TOO_LARGE)


def opaque_value(values: Array) -> float:
    return float(np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1 if values.max() <= 1 else 255)


def with_alpha(values: Array) -> Decoded:
    """The last band is the alpha."""
    alpha = values[..., -1]
    if alpha.dtype != np.uint8:
        alpha = np.rint(np.nan_to_num(alpha / opaque_value(alpha)).clip(0, 1) * 255).astype(np.uint8)
    return Decoded(values[..., :-1], alpha)


def with_doubtful_alpha(values: Array) -> Decoded:
    """Writers mark any fourth band as alpha, also near infrared. A real alpha is often fully opaque or fully clear."""
    last = values[..., -1]
    opaque = last == opaque_value(last)
    is_alpha = (last == last[0, 0]).all() or (opaque.any() and (opaque | (last == 0)).mean() >= 0.25)
    return with_alpha(values) if is_alpha else Decoded(values)
