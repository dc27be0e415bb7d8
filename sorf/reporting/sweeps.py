"""Curves over a swept parameter. They are read from the variants' names, which end in `key=value, key=value`."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sorf.core.arrays import Array
from sorf.core.lists import chunks
from sorf.reporting import figures
from sorf.reporting.canvas import new_figure
from sorf.reporting.labels import short_labels, shortened, width
from sorf.reporting.plots import LINE_WIDTH, MARKERS, WIDTH, legend_above
from sorf.reporting.summary import Summary

_NEXT_SETTING = re.compile(r", (?=[^\s,=]+=)")
_MOST_CURVES = len(MARKERS)  # in one plot
_AXIS_WIDTH = 62  # letters
_TOO_CROWDED = 0.25  # of the distance that evenly spread values would have

Curve = dict[str, figures.Figure]  # by the swept value


class _Axis(NamedTuple):
    label: str
    places: dict[str, float]  # of each value, from 0 to 1


def sweep_plots(summary: Summary) -> list[Figure]:
    """Many curves are shared out among several plots, which have the same axes."""
    settings = {variant: _settings(variant) for variant in summary.variants}
    key = _along([*settings.values()])
    if key is None:
        return []
    by_method: dict[str, dict[str, Curve]] = {}
    for (method, variant), cell in summary.figures.items():
        rest = ", ".join(f"{name}={value}".lstrip("=") for name, value in settings[variant].items() if name != key)
        by_method.setdefault(method, {}).setdefault(rest, {})[settings[variant][key]] = cell
    axis = _axis(key, [*dict.fromkeys(each[key] for each in settings.values())])
    plots = [_plot(summary, title, curves, axis) for title, curves in _shared_out(by_method)]
    limits = [plot.axes[0].get_ylim() for plot in plots]
    for plot in plots:
        plot.axes[0].set_ylim(np.min(limits), np.max(limits))
    return plots


def _settings(variant: str) -> dict[str, str]:
    """The name that a variant had before the sweep is under the empty key."""
    parts = [part.partition("=") for part in _NEXT_SETTING.split(variant)]
    return {key if equals else "": value if equals else key for key, equals, value in parts}


def _along(settings: list[dict[str, str]]) -> str | None:
    """The last key with several values, and if possible with numbers."""
    shared = [key for key in settings[0] if key and all(key in each for each in settings)]
    swept = [key for key in shared if len({each[key] for each in settings}) > 1]
    numeric = [key for key in swept if _numbers([each[key] for each in settings]) is not None]
    return (numeric or swept)[-1] if swept else None


def _numbers(values: list[str]) -> Array | None:
    with suppress(ValueError):
        numbers = [*map(float, values)]
        if all(map(math.isfinite, numbers)):
            return np.array(numbers)
    return None


def _axis(key: str, values: list[str]) -> _Axis:
    """Linear or logarithmic, whichever spreads the values better. If neither does, they are evenly spaced."""
    evenly, numbers = np.linspace(0, 1, len(values)), _numbers(values)
    if numbers is None or not np.ptp(numbers):
        return _Axis(key, dict(zip(values, evenly, strict=True)))
    values, numbers = sorted(values, key=float), np.sort(numbers)
    scales = {key: numbers} | ({f"{key} (log scale)": np.log(numbers)} if numbers[0] > 0 else {})
    spread = {label: (places - places[0]) / np.ptp(places) for label, places in scales.items()}
    label = max(spread, key=lambda label: np.diff(spread[label]).min())
    if np.diff(spread[label]).min() < _TOO_CROWDED * evenly[1]:
        return _Axis(f"{key} (not to scale)", dict(zip(values, evenly, strict=True)))
    return _Axis(label, dict(zip(values, spread[label], strict=True)))


def _shared_out(by_method: dict[str, dict[str, Curve]]) -> list[tuple[str, dict[str, Curve]]]:
    """The title and the named curves of each plot."""
    named = {
        ", ".join(filter(None, [method, rest])): curve
        for method, curves in by_method.items()
        for rest, curve in curves.items()
    }
    groups = {"": named}
    if len(named) > max(len(by_method), _MOST_CURVES):
        groups = dict(zip(short_labels([*by_method], LINE_WIDTH), by_method.values(), strict=True))
    return [(title, dict(some)) for title, curves in groups.items() for some in chunks([*curves.items()], _MOST_CURVES)]


def _plot(summary: Summary, title: str, curves: dict[str, Curve], axis: _Axis) -> Figure:
    figure = new_figure(WIDTH, 3.1)
    axes, lines = figure.subplots(), []
    for marker, curve in zip(MARKERS, curves.values(), strict=False):
        places, means, deviations = np.array(sorted((axis.places[at], c.mean, c.std) for at, c in curve.items())).T
        lines.append(axes.errorbar(places, means, np.nan_to_num(deviations), marker=marker, ms=4, capsize=2)[0])
    axes.set(xlabel=shortened(axis.label, LINE_WIDTH), ylabel=summary.metric.heading)
    _set_ticks(axes, axis.places)
    axes.grid()
    legend_above(figure, lines, [*curves], title)
    return figure


def _set_ticks(axes: Axes, places: dict[str, float]) -> None:
    """Numbers that would collide are left out. Names cannot be guessed from their neighbours, so they slant instead."""
    ticks = [*zip(places.values(), short_labels([*places], 24), strict=True)]
    room = (max(width(label) for _, label in ticks) + 2) / _AXIS_WIDTH
    kept = ticks[:1]
    for tick in ticks[1:]:
        if tick[0] - kept[-1][0] >= room:
            kept.append(tick)
    if len(kept) < len(ticks) and _numbers([*places]) is None:
        axes.set_xticks(*zip(*ticks, strict=True), rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(*zip(*kept, strict=True))
