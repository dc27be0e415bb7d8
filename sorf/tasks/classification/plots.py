"""Plots of a classifier's classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from sorf.core.arrays import Array
from sorf.reporting.canvas import new_figure, shortened
from sorf.reporting.plots import WIDTH

_MOST_NAMED_CLASSES = 40


def confusion_plot(confusion: Array, classes: Sequence[str]) -> Figure:
    figure = new_figure(WIDTH, 4.5 if len(classes) > 5 else 3)
    axes = figure.subplots()
    picture = axes.imshow(confusion, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    figure.colorbar(picture, shrink=0.7, label="% of the true class")
    axes.set(xlabel="predicted class", ylabel="true class")
    if len(classes) <= _MOST_NAMED_CLASSES:
        names, size = [shortened(name, 22) for name in classes], min(9, 200 / len(classes))
        axes.set_xticks(range(len(classes)), names, rotation=90 * (max(map(len, names)) > 2), fontsize=size)
        axes.set_yticks(range(len(classes)), names, fontsize=size)
    for (row, column), share in np.ndenumerate(confusion) if len(classes) <= 15 else ():
        if share >= 0.5:
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="w" if share > 50 else "k", size=7)
    return figure


def class_accuracy_plot(confusion: Array, classes: Sequence[str]) -> Figure:
    """Worst first. Of many classes only the worst are named, and the report lists them all."""
    accuracies = confusion.diagonal()
    order = np.argsort(accuracies, kind="stable")[: min(_MOST_NAMED_CLASSES, np.isfinite(accuracies).sum())]
    figure = new_figure(WIDTH, 0.8 + 0.15 * len(order))
    axes = figure.subplots()
    axes.barh(range(len(order)), accuracies[order])
    axes.set_yticks(range(len(order)), [shortened(classes[label]) for label in order], fontsize=8)
    among = f" of the {len(order)} hardest classes" * (len(order) < len(classes))
    axes.set(xlim=(0, 100), ylim=(len(order) - 0.4, -0.6), xlabel=f"accuracy{among} (%)")
    axes.grid(axis="x")
    return figure
