"""Matplotlib figures in sorf's style, without pyplot and its global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from sorf.core.files import atomic_write
from sorf.core.outputs import PICTURE_MARK, check_picture

_STYLE: Any = {
    "text.parse_math": False,  # a $ in a class name stays a $
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e7ee",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sorf",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 200,
}


@contextmanager
def drawing() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a browser draws the page's text in its own fonts
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def shortened(label: str, most: int = 36) -> str:
    text = label.encode(errors="replace").decode()
    return text if len(text) <= most else text[: most - 1] + "…"


def as_svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    check_picture(path)
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:], metadata={"Subject": PICTURE_MARK})
