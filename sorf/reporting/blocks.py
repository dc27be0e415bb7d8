"""A part of the report."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sorf.reporting.formats import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Block:
    """Shown in this order. Plots are named; thumbnails have captions each, or one for a strip."""

    heading: str = ""
    note: str = ""
    tables: list[Table] = field(default_factory=list)
    plots: dict[str, "Figure | None"] = field(default_factory=dict)
    folded: list[Table] = field(default_factory=list)
    gallery: list[tuple[str, list[str]]] = field(default_factory=list)
    strips: dict[str, list[str]] = field(default_factory=dict)
