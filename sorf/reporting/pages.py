"""Self-contained HTML pages. Every value is escaped, and every picture is inside the page."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import cv2
import jinja2
from markupsafe import Markup

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.data.images import Image

_BOX_COLOUR = 255, 200, 0
_LONG_WORD = re.compile(r"\S{14}")
_AFTER_A_JOINT = re.compile(r"(?<=\w[_/.])(?=[^\W\d])")


def render_page(template: str, **values: Any) -> str:
    loader = jinja2.PackageLoader("sorf.reporting")
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters["breakable"] = _breakable
    return pages.get_template(template).render(**values)


def _breakable(text: str) -> Markup:
    """With places where a line may break. A browser takes a long_name/like.this for one word."""
    return Markup("<wbr>").join(_AFTER_A_JOINT.split(text) if _LONG_WORD.search(text) else [text])


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def jpeg_uri(rgb: Array) -> str:
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 82])
    return data_uri(encoded.tobytes(), "image/jpeg")


def thumbnail(image: Image, side: int, box: Sequence[float] | Array | None = None, enlarge: bool = True) -> str:
    """A small copy, with a box given in fractions of the sides. Empty if the file has moved or changed."""
    try:
        pixels = image.pixels(colour=True, max_side=side, enlarge=enlarge).copy()
    except SorfError:
        return ""
    if box is not None:
        height, width = pixels.shape[:2]
        corners = [
            (round(x * (width - 1)), round(y * (height - 1))) for x, y in (box[:2], (box[0] + box[2], box[1] + box[3]))
        ]
        cv2.rectangle(pixels, corners[0], corners[1], _BOX_COLOUR, 2)
    return jpeg_uri(pixels)
