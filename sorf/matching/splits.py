"""The protocol of the matching experiments."""

from dataclasses import replace
from typing import Literal

import numpy as np

from sorf.core.keys import rng_for
from sorf.core.stage import parameter
from sorf.core.text import counted
from sorf.data.dataset import Dataset
from sorf.data.splits import Fixed, Split, leaks_note


class Queries(Fixed):
    """One side of the data set's own split is the pile, and the other its queries."""

    name = "queries"

    side: Literal["test", "train"] = parameter("test", "The side that the queries are")
    absent: float = parameter(
        0, "The share of the queries' labels whose images are taken out of the pile, drawn for each seed", ge=0, lt=1
    )

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        splits = []
        for split in super().split(dataset, seed):
            pile, queries = (split.train, split.test) if self.side == "test" else (split.test, split.train)
            labels = rng_for(seed, self.name, split.repeat).permutation(np.unique(dataset.labels[queries]))
            is_absent = np.isin(dataset.labels[pile], labels[: round(self.absent * len(labels))])
            splits.append(replace(split, train=pile[~is_absent], test=queries))
        return splits

    def describe(self, dataset: Dataset) -> str:
        split, seeds = self.split(dataset, 0)[0], counted(self.repeats, "seed")
        without = f", without the images of {self.absent:.0%} of the labels" if self.absent else ""
        text = f"{len(split.test):,} queries and a pile of {len(split.train):,} images{without}; {seeds}."
        return text + leaks_note(dataset, self._sides(dataset)[2])
