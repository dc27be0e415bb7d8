"""Percepts with spatial support and better grouping: the future work of Parrish 2010 (section 5.1).

1. Boxes of every image are seeds, and each grows into a local percept of a few boxes in different images.
2. Local percepts that share an image and have similar weights merge.
3. Percepts compete for the places in the training images. One that loses them to others, as a backdrop or a mixture of
   two objects does, is dropped.

Each step does a bounded amount of work for each image, but for the votes through the inverted index.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sorf.core.arrays import Array, Float32s, Int64s
from sorf.core.lists import chunks
from sorf.core.parallel import thread_map
from sorf.core.rows import SparseRows
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.percepts.base import Recognizer
from sorf.percepts.boxes import as_fractions, locate, overlap
from sorf.percepts.corpus import Corpus
from sorf.percepts.growing import Grower, Percept

SAME_PLACE = 0.3  # the overlap from which two boxes compete in full

_SEEDS, _MOST_SEEDS_OF_AN_IMAGE = 1500, 12  # a small corpus can afford more for each image
_SEEDS_IN_A_CALL = 32
_RIVAL_NEARBY, _RIVAL_ELSEWHERE = 0.9, 0.3  # of a rival's claim, that a percept must reach to hold its place


@dataclass(frozen=True)
class BoxPercepts(Stored):
    """The strongest percept comes first, and so does each one's best image."""

    weights: SparseRows  # (percepts, terms)
    images: Int64s  # (percepts, ranks)
    image_scores: Float32s  # (percepts, ranks)
    image_boxes: Float32s  # (percepts, ranks, 4): x, y, width and height as fractions

    def scores(self, probes: Corpus) -> Array:
        return locate(self.weights, probes, np.arange(len(probes)))[0].T


class Spatial(Recognizer):
    """Percepts that are grown from boxes, compete for places, and are recognised in their best box."""

    name = "spatial"

    views: int = parameter(5, "A percept is grown from this many images; all but one must show it", ge=2, le=100)
    merge: float = parameter(0.4, "Local percepts merge if their cosine is at least this", gt=0, le=1)

    def fit(self, corpus: Corpus, rng: np.random.Generator, jobs: int) -> BoxPercepts:
        grower = Grower(corpus, self.views)
        batches = chunks([*self._seeds(corpus, rng)], _SEEDS_IN_A_CALL)
        grown = thread_map(lambda seeds: [grower.grow(*seed) for seed in seeds], batches, jobs)
        local = {tuple(np.sort(found[0])): found for batch in grown for found in batch}
        groups = self._merged(grower, [found[:2] for found in sorted(local.values(), key=lambda found: -found[2])])
        percepts = self._winners(grower, [grower.rank(grower.weigh(*group)) for group in groups])
        if not percepts:
            nothing = SparseRows.from_dense(np.zeros((0, corpus.counts.width)))
            return BoxPercepts(
                nothing, np.zeros((0, 0), np.int64), np.zeros((0, 0), np.float32), np.zeros((0, 0, 4), np.float32)
            )
        images = np.array([percept.images for percept in percepts])
        return BoxPercepts(
            SparseRows.concatenate([percept.weights for percept in percepts]),
            images,
            np.array([percept.scores for percept in percepts]),
            as_fractions(np.array([percept.boxes for percept in percepts]), corpus.grids[images]),
        )

    def _seeds(self, corpus: Corpus, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        """Each whole image, and random squares with a third of its longer side."""
        if len(corpus) < self.views:
            return
        for image, grid in enumerate(corpus.grids):
            yield image, np.array([0, 0, *grid])
            side = np.minimum(-(-grid.max() // 3), grid)
            for _ in range(np.clip(_SEEDS // len(corpus), 2, _MOST_SEEDS_OF_AN_IMAGE) - 1):
                corner = rng.integers(grid - side + 1)
                yield image, np.concatenate([corner, corner + side])

    def _merged(self, grower: Grower, local: Sequence[tuple[Array, Array]]) -> list[tuple[Array, Array]]:
        """The images and boxes of each group. A local percept is compared with the first of each group near it."""
        leaders: list[SparseRows] = []
        members: list[dict[int, Array]] = []
        groups_of: defaultdict[int, set[int]] = defaultdict(set)
        for images, boxes in local:
            weights = grower.weigh(images, boxes)
            dense = weights.dense()[0]
            near = sorted(set().union(*(groups_of[image] for image in images.tolist())))
            cosines = [float(dense.take(leaders[group].columns) @ leaders[group].values) for group in near]
            group = near[np.argmax(cosines)] if max(cosines, default=0) >= self.merge else len(leaders)
            if group == len(leaders):
                leaders.append(weights)
                members.append({})
            for image, box in zip(images.tolist(), boxes, strict=True):
                members[group].setdefault(image, box)
                groups_of[image].add(group)
        return [(np.array([*boxes]), np.array([*boxes.values()])) for boxes in members]

    def _winners(self, grower: Grower, percepts: Sequence[Percept]) -> list[Percept]:
        """Those that hold their place in all but one of their best images, the strongest first."""
        percepts = [percept for percept in percepts if len(percept.weights.values)]
        # A percept was scaled to unit length after its figure weights; a claim undoes that, so a backdrop's is weak.
        claims = [p.scores / np.linalg.norm(p.weights.values / grower.figure[p.weights.columns]) for p in percepts]
        listed = defaultdict(list)
        for percept, claim in zip(percepts, claims, strict=True):
            for image, strength, box in zip(percept.images.tolist(), claim, percept.boxes, strict=True):
                listed[image].append((strength, *box))
        rivals = {image: np.array(rows) for image, rows in listed.items()}

        def holds(image: int, strength: float, box: Array) -> bool:
            shares = np.where(overlap(box, rivals[image][:, 1:]) > SAME_PLACE, _RIVAL_NEARBY, _RIVAL_ELSEWHERE)
            return bool(strength > 0 and (strength >= shares * rivals[image][:, 0]).all())

        return [
            percept
            for percept, claim in sorted(zip(percepts, claims, strict=True), key=lambda pair: -pair[1][self.views - 1])
            if sum(map(holds, percept.images[: self.views].tolist(), claim, percept.boxes, strict=False))
            >= max(self.views - 1, 2)
        ]
