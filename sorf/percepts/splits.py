"""The protocol of the percept experiments."""

from dataclasses import replace
from typing import Literal

import numpy as np

from sorf.core.errors import SorfError
from sorf.core.stage import parameter
from sorf.core.text import few
from sorf.data.dataset import Dataset
from sorf.data.splits import Fixed, Split
from sorf.percepts.base import TOP_IMAGES
from sorf.percepts.evaluation import objects_in, scored_objects


class Scenes(Fixed):
    """A fixed split into views and scenes, with the first scenes set aside for choosing parameters."""

    name = "scenes"

    tuning: float = parameter(0, "The share of the scenes, first by name, that is set aside", ge=0, lt=1)
    scored: Literal["rest", "tuning"] = parameter("rest", "Which scenes are scored")

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        splits = super().split(dataset, seed)
        aside, rest = np.split(splits[0].test, [int(self.tuning * len(splits[0].test))])
        if self.scored == "tuning" and not len(aside):
            raise SorfError(f"{dataset.name}: splits.tuning={self.tuning} sets no scene aside to score; raise it")
        return [replace(split, test=rest if self.scored == "rest" else aside) for split in splits]

    def describe(self, dataset: Dataset) -> str:
        split, text = self.split(dataset, 0)[0], super().describe(dataset)
        if self.tuning:
            which = "last" if self.scored == "rest" else "first"
            text += f" Only the {which} {len(split.test)} scenes are scored; the first are for choosing parameters."
        objects = [*map(objects_in, dataset.classes)]
        scored = scored_objects([objects[label] for label in dataset.labels[split.train]])
        if rare := sorted(frozenset().union(*objects).difference(scored)):
            text += f" Left out, with under {TOP_IMAGES} training views: {few(rare)}."
        return text
