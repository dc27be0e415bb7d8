"""Extra training images. They are made after the split, so a copy is always on its original's side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from sorf.core.stage import Stage, parameter
from sorf.data.images import Image

_QUARTER_TURNS = {"none": (0,), "half": (0, 2), "quarter": (0, 1, 2, 3)}


class Flips(Stage):
    """Train on mirrored and rotated copies too."""

    kind = "augment"
    name = "flips"

    mirror: bool = parameter(True, "Add each image's left-right mirror image")
    rotate: Literal["none", "half", "quarter"] = parameter("none", "Add each half turn, or each quarter turn")
    optional: bool = parameter(False, "Leave the copies out if cross-validation on the training images does better so")

    def turns(self) -> list[int]:
        return [4 * side + turn for side in range(1 + self.mirror) for turn in _QUARTER_TURNS[self.rotate]]

    def copies(self, images: Sequence[Image]) -> list[Image]:
        """All the originals, then all the first copies, and so on."""
        return [replace(image, turn=turn) for turn in self.turns() for image in images]
