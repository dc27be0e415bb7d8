"""Zhang's four region algorithms (2013, section 6.3).

                  single keypoints    pairs of keypoints
    blocks        A                   C
    bounding box  B                   D

The evidence in an image is its own class's frequent keypoints, or the midpoints of their frequent pairs. An image in
which that leaves nothing stays whole.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sorf.codebooks.frequent_keypoints import FrequentKeypoints, KeypointLists
from sorf.core.arrays import Array
from sorf.core.points import Features
from sorf.core.stage import parameter
from sorf.core.training import TrainingFeatures
from sorf.encoders.patterns import Patterns
from sorf.regions.base import RegionFinder, Regions

_WHOLE = 0.0, 0.0, 1.0, 1.0
Share = Annotated[float, Field(gt=0, le=1)]


class FrequentRegions(RegionFinder):
    evidence: Literal["singles", "pairs"] = parameter("pairs", "Frequent keypoints, or frequent pairs of them")
    frequent: FrequentKeypoints = parameter(
        {"keep": 20, "quantile": 0.5}, "How frequent keypoints are selected", validate_default=True
    )
    pairs: int = parameter(20, "Pairs kept for each class", ge=1, le=10_000)
    radius: float = parameter(50.0, "The longest pair, in pixels", gt=0)

    @abstractmethod
    def region(self, points: Array) -> tuple[Array, Array]:
        """The box and the kept blocks, given the evidence in fractions of the image's sides."""

    def reframes(self) -> bool:
        return False

    def find(self, training: TrainingFeatures, rng: np.random.Generator) -> Regions:
        found = {image: self.region(points) for image, points in self.evidence_in(training, rng)}
        boxes, blocks = zip(*(found[image] for image in range(len(found))), strict=True)
        return Regions(np.array(boxes, np.float32), np.array(blocks), self.reframes())

    def evidence_in(self, training: TrainingFeatures, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        threshold = self.frequent.threshold(training, rng)
        for label in np.unique(training.labels):
            members = np.flatnonzero(training.labels == label)
            features = Features.concatenate([*training.batches(members)])
            prototypes = self.frequent.select(features, threshold, rng)
            own_list = KeypointLists(prototypes, np.array([0, len(prototypes)]), self.frequent.distance, threshold)
            ids = own_list.words(features).ids[:, 0]
            images = [(features.xy[span][ids[span] >= 0], ids[span][ids[span] >= 0]) for span in features.spans()]
            points = [xy for xy, _ in images] if self.evidence == "singles" else self._midpoints(images)
            for image, xy, frame in zip(members, points, features.frames, strict=True):
                yield int(image), xy / frame[2:]

    def _midpoints(self, images: list[tuple[Array, Array]]) -> list[Array]:
        pairs = Patterns(keep=self.pairs, radius=self.radius).frequent_pairs(images)
        return [(xy[ends[:, 0]] + xy[ends[:, 1]]) / 2 for (xy, _), ends in zip(images, pairs, strict=True)]

    def needs(self) -> set[str]:
        return self.frequent.needs()


class Blocks(FrequentRegions):
    """Algorithms A (`evidence: singles`) and C: keep the blocks of the image that hold enough evidence."""

    name = "blocks"

    side: int = parameter(4, "The image is divided into side × side blocks", ge=1, le=64)
    more_than: int = parameter(3, "A block is kept if it holds more keypoints or pairs than this", ge=0)

    def region(self, points: Array) -> tuple[Array, Array]:
        counts, *_ = np.histogram2d(points[:, 1], points[:, 0], self.side, [[0, 1], [0, 1]])
        kept = counts > self.more_than
        return np.array(_WHOLE), kept if kept.any() else ~kept


class Box(FrequentRegions):
    """Algorithms B (`evidence: singles`) and D: the smallest box round the centre of mass that holds enough."""

    name = "box"

    areas: tuple[Share, ...] = parameter((0.15, 0.3, 0.6), "The areas tried, as fractions of the image", min_length=1)
    holds: float = parameter(
        0.9, "The share of the evidence that a box must hold, unless it is the largest", gt=0, le=1
    )
    frame: Literal["box", "image"] = parameter("box", "What layouts divide: crop to the box, or blank out the rest")

    def reframes(self) -> bool:
        return self.frame == "box"

    def region(self, points: Array) -> tuple[Array, Array]:
        box = np.array(_WHOLE)
        for area in sorted(self.areas) if len(points) else ():
            side = area**0.5
            corner = np.clip(points.mean(axis=0, dtype=np.float64) - side / 2, 0, 1 - side)
            box = np.array([*corner, side, side])
            if ((points >= corner) & (points <= corner + side)).all(axis=1).mean() >= self.holds:
                break
        return box, np.ones((1, 1), bool)
