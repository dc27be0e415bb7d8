"""Matplotlib figures in sorf's style, without pyplot and its global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.text import Text

from sorf.core.errors import log
from sorf.core.files import atomic_write
from sorf.core.outputs import PICTURE_MARK, check_picture
from sorf.core.text import few
from sorf.reporting.fonts import Fallbacks, fallbacks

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

_undrawn: ContextVar[set[str]] = ContextVar("undrawn")  # the texts of saved figures that no font could draw


@contextmanager
def drawing() -> Iterator[None]:
    """Figures are made and saved inside this."""
    undrawn: set[str] = set()
    _undrawn.set(undrawn)
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # one message below stands for these
        yield
    if undrawn:
        log.warning(
            f"No installed font has all the characters of {few(sorted(undrawn))}, so the saved plots show boxes. "
            "Install one that has, such as Noto Sans CJK for Chinese, Japanese and Korean, and run this again."
        )


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def as_svg(figure: Figure) -> bytes:
    """Its text stays text, which a browser draws in its own fonts. The ones here only measure it."""
    _choose_fonts(figure)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    check_picture(path)
    families, lacking = _choose_fonts(figure)
    _undrawn.get().update(text.get_text() for text in figure.findobj(Text) if lacking.intersection(text.get_text()))
    # Type 42 is for TrueType outlines, which many installed fonts do not have.
    with mpl.rc_context({"pdf.fonttype": 3} if families else {}), atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:], metadata={"Subject": PICTURE_MARK})


def _choose_fonts(figure: Figure) -> Fallbacks:
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    found = fallbacks({character for text in texts for character in text.get_text()})
    for text in texts:
        text.set_fontfamily(["sans-serif", *found.families])
    return found
