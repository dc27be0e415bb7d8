"""Pictures of what a method sees. Images are RGB, and positions are in their pixels."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sorf.core.arrays import Array
from sorf.encoders.layouts import Cells
from sorf.reporting.canvas import new_figure, shortened

_WIDTH = 5.6
_LINE = "#ffd000"


def _colours(ids: Array) -> Array:
    return np.asarray(mpl.colormaps["tab20"](ids % 20))


def _panels(image: Array, titles: Sequence[str], columns: int) -> tuple[Figure, list[Any]]:
    height, width = image.shape[:2]
    rows = -(-len(titles) // columns)
    figure = new_figure(_WIDTH, rows * (0.35 + _WIDTH / columns * min(height / width, 1.5)))
    panels = [figure.add_subplot(rows, columns, index + 1, title=title) for index, title in enumerate(titles)]
    for axes in panels:
        axes.imshow(image, extent=(0, width, height, 0))
        axes.set(xlim=(0, width), ylim=(height, 0))
        axes.axis("off")
    return figure, panels


def word_patches(patches: Mapping[int, Sequence[Array]]) -> Figure:
    """A row of typical patches for each word, after the colour that it has in the word map."""
    side, columns = next(iter(patches.values()))[0].shape[0], max(map(len, patches.values())) + 1
    sheet = np.full((len(patches), side + 2, columns, side + 2, 3), 255, np.uint8)
    for row, (word, examples) in enumerate(patches.items()):
        sheet[row, 1:-1, 0, 1:-1] = 255 * _colours(np.array(word))[:3]
        for column, patch in enumerate(examples, 1):
            sheet[row, 1:-1, column, 1:-1] = patch
    figure = new_figure(_WIDTH, 0.4 + (_WIDTH - 0.5) * len(patches) / columns)
    axes = figure.subplots()
    axes.imshow(sheet.reshape(len(patches) * (side + 2), -1, 3), extent=(0, columns, len(patches) - 0.5, -0.5))
    axes.set_yticks(range(len(patches)), [*map(str, patches)])
    axes.set(title="The patches behind each word", xticks=[], frame_on=False)
    return figure


def word_map(image: Array, xy: Array, ids: Array, step: int) -> Figure:
    figure, (_, axes) = _panels(image, ["The image", "Its words"], 2)
    for (x, y), colour in zip(xy - step / 2, _colours(ids), strict=True):
        axes.add_artist(Rectangle((x, y), step, step, color=colour, linewidth=0))
    return figure


def grids(image: Array, layouts: Mapping[str, Cells]) -> Figure:
    """The borders are traced from the layouts' own answers, so they are what the encoders use."""
    figure, panels = _panels(image, list(layouts), 2)
    height, width = image.shape[:2]
    y, x = (np.mgrid[:800, :800].reshape(2, -1).astype(np.float32) + 0.5) / 800
    for axes, layout in zip(panels, layouts.values(), strict=True):
        lines = np.zeros((800, 800, 4))
        for index, cells in reversed([*enumerate(layout.fill(x, y).reshape(-1, 800, 800))]):
            border = (cells[4:, 2:-2] != cells[:-4, 2:-2]) | (cells[2:-2, 4:] != cells[2:-2, :-4])
            lines[2:-2, 2:-2][border] = mpl.colors.to_rgba(
                ("red", "dodgerblue", _LINE, "limegreen", "magenta")[index % 5]
            )
        axes.imshow(lines, extent=(0, width, height, 0))
    return figure


def frequent_keypoints(image: Array, xy: Array, ids: Array) -> Figure:
    """After Zhang's figure 5.1."""
    kept = ids >= 0
    titles = [f"All {len(xy)} keypoints", f"The {kept.sum()} frequent in its class"]
    figure, (every, frequent) = _panels(image, titles, 2)
    every.scatter(*xy.T, s=9, c=_LINE, edgecolors="k", linewidths=0.3)
    frequent.scatter(*xy[kept].T, s=14, c=_colours(2 * ids[kept]), edgecolors="k", linewidths=0.3)
    return figure


def patterns(image: Array, xy: Array, ids: Array, pairs: Array) -> Figure:
    """After Zhang's figure 5.2. `pairs` holds the indices of both ends of each."""
    figure, (axes,) = _panels(image, [f"{len(pairs)} occurrences of its class's frequent pairs"], 1)
    axes.add_collection(LineCollection(list(xy[pairs]), colors=_LINE, linewidths=1))
    axes.scatter(*xy.T, s=24, c=_colours(2 * ids), edgecolors="k", linewidths=0.4, zorder=3)
    return figure


def regions(image: Array, found: Mapping[str, tuple[Array, Array]]) -> Figure:
    """After Zhang's figure 6.2: what lies outside each box, or in a dropped block, is dimmed."""
    figure, panels = _panels(image, list(found), 2)
    height, width = image.shape[:2]
    for axes, (box, blocks) in zip(panels, found.values(), strict=True):
        left, top, across, down = box * (width, height, width, height)
        y, x = (np.arange(height) + 0.5 - top) / down, (np.arange(width) + 0.5 - left) / across
        rows, columns = (
            (place.clip(0, 0.999) * size).astype(int) for place, size in zip((y, x), blocks.shape, strict=True)
        )
        kept = blocks[np.ix_(rows, columns)] & np.outer((y >= 0) & (y < 1), (x >= 0) & (x < 1))
        axes.imshow(np.dstack([np.zeros((height, width, 3)), 0.7 * ~kept]), extent=(0, width, height, 0))
        axes.contour(
            np.arange(-1, width + 1) + 0.5, np.arange(-1, height + 1) + 0.5, np.pad(kept, 1), [0.5], colors=_LINE
        )
    return figure


def evidence(image: Array, found: Array, answer: str, winner: str, runner_up: str) -> Figure:
    figure, (_, axes) = _panels(image, [shortened(answer), "Its evidence"], 2)
    height, width = image.shape[:2]
    axes.imshow(image.mean(axis=2), cmap="gray", vmin=-100, vmax=255, extent=(0, width, height, 0))
    most = max(float(np.abs(found).max()), 1e-9)
    shading = {"cmap": "PuOr_r", "vmin": -most, "vmax": most, "alpha": 0.7, "interpolation": "bicubic"}
    bar = figure.colorbar(axes.imshow(found, extent=(0, width, height, 0), **shading), shrink=0.8)
    bar.set_ticks([-most, most], labels=[f"for {shortened(name, 16)}" for name in (runner_up, winner)])
    return figure
