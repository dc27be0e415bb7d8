"""What every feature stage does."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from sorf.core.arrays import Array, offsets_of
from sorf.core.checks import require
from sorf.core.points import Features
from sorf.core.stage import Stage, parameter
from sorf.core.traits import DESCRIPTORS


class FeatureStage(Stage):
    """Turns an image into points with descriptors. It learns nothing, so its output is cached by image content."""

    kind = "features"
    colour: ClassVar[bool] = False
    """Whether `describe` takes RGB (height, width, 3) and not grey (height, width)."""

    max_side: int = parameter(
        1024, "Larger images are scaled down to this many pixels on the longer side", ge=8, le=8192
    )
    enlarge: bool = parameter(False, "Smaller images are scaled up to `max_side` too")

    @abstractmethod
    def describe(self, image: Array) -> tuple[Array, Array]:
        """Describe one image.

        Parameters
        ----------
        image : uint8 (height, width), or (height, width, 3) with `colour`
            Upright, and at most `max_side` long.

        Returns
        -------
        xy : float (points, 2)
            In pixels from the top left corner, and inside the image. There may be no points.
        descriptors : uint8 (points, length)
            The length is the same for all images. A stage that `gives` no DESCRIPTORS may use floats.
        """

    def describe_all(self, images: Iterable[Array]) -> Features:
        frames, positions, descriptors = [], [], []
        for image in images:
            xy, described = self.describe(image)
            require(len(xy) == len(described), f"it gives {len(xy)} positions and {len(described)} descriptors")
            frames.append((0, 0, image.shape[1], image.shape[0]))
            positions.append(xy)
            descriptors.append(described)
        require(len({each.shape[1:] for each in descriptors}) == 1, "its descriptors must all have one length")
        return Features(
            offsets_of([len(xy) for xy in positions]),
            np.array(frames, np.float32),
            np.concatenate(positions, dtype=np.float32),
            np.concatenate(descriptors),
            self.grid_step(),
        )

    def grid_step(self) -> int:
        """The spacing of the points if they lie on one grid, else 0."""
        return 0

    def batch_size(self) -> int:
        """How many images' features are held in memory at once."""
        return 64

    def gives(self) -> set[str]:
        return {DESCRIPTORS}
