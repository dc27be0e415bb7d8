"""The tables of `sorf table --by-class`."""

import math
from collections.abc import Sequence
from typing import Any

from sorf.core.lists import grouped
from sorf.reporting.formats import Table

_COUNTS = {"tested": "Tested", "predicted": "Predicted", "right": "Right"}
_SHARES = {"precision": "Precision (%)", "recall": "Recall (%)", "f1": "F1 (%)"}
_NOTE = "Over the test images of all splits, so an image counts as often as it was tested."


def class_tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    """One for each cell."""
    return [class_table(title, figures) for title, figures in grouped(rows, _title).items()]


def _title(row: dict[str, Any]) -> str:
    method = ", ".join(filter(None, [row["method"], row["variant"]]))
    place = ": ".join(dict.fromkeys([row["experiment"], row["dataset"]]))
    return f"{method}, class by class ({place})"


def class_table(title: str, figures: Sequence[dict[str, Any]]) -> Table:
    rows = [
        [row["class"], *(str(row[key]) for key in _COUNTS), *(_percent(row[key]) for key in _SHARES)] for row in figures
    ]
    return Table(title, ["Class", *_COUNTS.values(), *_SHARES.values()], rows, [_NOTE])


def _percent(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2f}"
