"""Plots of results. Each is narrow enough for a phone, or for one column of a paper."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from sorf.core.arrays import Array
from sorf.reporting.canvas import new_figure, shortened
from sorf.reporting.summary import Summary

WIDTH = 5.2
_SWEPT = re.compile(r"(?:(?P<rest>.*), )?(?P<key>[^=]+)=(?P<value>-?\d+\.?\d*(?:e-?\d+)?)")


def score_plot(summary: Summary) -> Figure | None:
    """Each cell's mean ± standard deviation, with a cross at the published figure."""
    methods, variants = summary.methods, summary.variants
    if len(summary.figures) == 1:
        return None
    figure = new_figure(WIDTH, 1.1 + len(methods) * min(0.16 + 0.12 * len(variants), 0.8))
    axes, crosses = figure.subplots(), []
    for index, variant in enumerate(variants):
        shift = 0.7 * ((index + 0.5) / len(variants) - 0.5)
        cells = {row + shift: summary.figures.get((method, variant)) for row, method in enumerate(methods)}
        places, means, deviations = np.array([(y, cell.mean, cell.std) for y, cell in cells.items() if cell]).T
        axes.errorbar(means, places, xerr=np.nan_to_num(deviations), fmt="o", ms=4, label=shortened(variant) or "sorf")
        crosses += [(float(cell.published.mean), y) for y, cell in cells.items() if cell and cell.published]
    if crosses and not summary.dataset["stands_in_for"]:
        axes.plot(*np.array(crosses).T, "x", color="0.25", ms=5, label="published")
    axes.set_yticks(range(len(methods)), [*map(shortened, methods)])
    axes.set(ylim=(len(methods) - 0.5, -0.5), xlabel=f"{summary.metric.heading}, mean ± std")
    axes.grid(axis="x")
    if len(axes.get_legend_handles_labels()[0]) > 1:
        figure.legend(loc="outside upper center", ncols=2 if max(map(len, variants)) > 14 else 4)
    return figure


def published_plot(summaries: Sequence[Summary]) -> Figure | None:
    """Every percentage on an original data set against its published figure."""
    points: dict[str, list[tuple[float, float]]] = {}
    for summary in summaries:
        for cell in summary.figures.values():
            if cell.published and summary.metric.unit == "%" and not summary.dataset["stands_in_for"]:
                points.setdefault(summary.dataset["name"].split("/")[0], []).append(
                    (float(cell.published.mean), cell.mean)
                )
    if not points:
        return None
    figure = new_figure(WIDTH, 4.6)
    axes, every = figure.subplots(), np.concatenate([*points.values()])
    ends = np.array([every.min() - 4, every.max() + 4])
    axes.fill_between(ends, ends - 3, ends + 3, color="0.92", label="within 3 points")
    for name, pairs in points.items():
        axes.plot(*np.array(pairs).T, "o", ms=3.5, alpha=0.8, label=name)
    axes.set(xlabel="published (%)", ylabel="sorf (%)", xlim=ends, ylim=ends, aspect="equal")
    axes.legend(loc="upper left")
    return figure


def sweep_plot(summary: Summary) -> Figure | None:
    """Curves over the last swept value, if every variant ends in `key=number`."""
    matches = {variant: match for variant in summary.variants if (match := _SWEPT.fullmatch(variant))}
    keys = {match["key"] for match in matches.values()}
    if len(matches) < max(len(summary.variants), 2) or len(keys) > 1:
        return None
    curves: dict[str, list[tuple[float, float, float]]] = {}
    for (method, variant), cell in summary.figures.items():
        name = ", ".join(filter(None, [method, matches[variant]["rest"]]))
        curves.setdefault(name, []).append((float(matches[variant]["value"]), cell.mean, cell.std))
    figure = new_figure(WIDTH, 3.2 + 0.1 * len(curves))
    axes, lines = figure.subplots(), []
    for points in curves.values():
        values, means, deviations = np.array(sorted(points)).T
        lines.append(axes.errorbar(values, means, np.nan_to_num(deviations), marker="o", ms=4, capsize=2)[0])
    if values[0] > 0 and values[-1] >= 8 * values[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.set(xlabel=keys.pop(), ylabel=summary.metric.heading)
    axes.grid()
    figure.legend(lines, [*map(shortened, curves)], loc="outside upper center", ncols=2)
    return figure


def roc_plot(curves: Mapping[str, Array], title: str) -> Figure:
    figure = new_figure(WIDTH, 4.2)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="0.6")
    lines = [axes.plot(*curve.T)[0] for curve in curves.values()]
    axes.set(xlabel="false-positive rate", ylabel="true-positive rate", title=title, aspect="equal")
    axes.legend(lines, [*map(shortened, curves)], loc="lower right", fontsize=8)
    return figure


def count_plot(counts: Mapping[str, int], label: str) -> Figure:
    figure = new_figure(WIDTH, 0.8 + 0.2 * len(counts))
    axes = figure.subplots()
    axes.barh(range(len(counts)), [*counts.values()])
    axes.set_yticks(range(len(counts)), [*map(shortened, counts)])
    axes.set(xlabel=label, ylim=(len(counts) - 0.4, -0.6))
    axes.locator_params(axis="x", integer=True)
    return figure
