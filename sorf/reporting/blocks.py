"""A part of the report."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from sorf.reporting.formats import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sorf.data.images import Image


class Plot(NamedTuple):
    name: str  # ends the name of its file
    figure: Figure
    caption: str


class Exhibit(NamedTuple):
    """An image in a gallery."""

    image: Image
    name: str
    caption: list[tuple[str, str]]  # lines of a few words of ours and a name, such as ("taken for", "cat")


@dataclass
class Block:
    """Shown in this order. A strip is some thumbnails with one caption."""

    heading: str = ""
    note: str = ""
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    folded: list[Table] = field(default_factory=list)
    gallery: list[Exhibit] = field(default_factory=list)
    strips: dict[str, list[str]] = field(default_factory=dict)
    finding: str = ""  # a clause about the best method, which ends the opening sentence


class Details(NamedTuple):
    """What an experiment's task adds to its section."""

    contents: str  # such as "8 objects"
    blocks: list[Block]
