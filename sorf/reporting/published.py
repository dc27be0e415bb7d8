"""Published figures, as printed. Chapter 7 of Zhang's thesis calls the pyramid "BOW"; here it is always "SPM"."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sorf.core.errors import SorfError, unknown


class Published(NamedTuple):
    source: str
    table: str
    dataset: str
    method: str
    variant: str
    metric: str
    mean: str
    std: str
    note: str

    def citation(self) -> str:
        """Parrish's figures stand in the text of a chapter."""
        return f"{self.source}, {'chapter' if self.source.startswith('Parrish') else 'table'} {self.table.split()[-1]}"

    def __str__(self) -> str:
        return f"{self.mean} ± {self.std}" if self.std else self.mean


@cache
def all_published() -> list[Published]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        return [Published(**row) for row in csv.DictReader(file)]


def figures_of(tables: Sequence[str]) -> dict[tuple[str, ...], Published]:
    """By data set, method, variant and metric. Where two tables print one cell, the first counts."""
    known = {figure.table for figure in all_published()}
    for table in tables:
        if table not in known:
            raise SorfError(f"published: {unknown('table', table, known)}")
    return {figure[2:6]: figure for figure in reversed(all_published()) if figure.table in tables}
