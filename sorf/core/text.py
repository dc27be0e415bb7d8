"""Users' text, in configs, messages and CSV files."""

import csv
import io
import re
from collections.abc import Iterable

NOTHING = ("", "~", "null", "Null", "NULL", "none", "None")  # in a config

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def to_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, so it gets an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    safe = ([to_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def few(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
