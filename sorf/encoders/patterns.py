"""Keypoint patterns (Zhang 2013, algorithm 5.2) and their count vector (section 5.2.3).

A pattern is an unordered multiset of 2 or 3 words from one class's list. It occurs once for each anchor keypoint and
each choice of the others among the keypoints within `radius` of that anchor. Sets of keypoints are kept as bits, so
the neighbours that have a given word are counted 64 at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sorf.core._vectors.lanes import count_bits, lowest_bit
from sorf.core.arrays import Array, Int64s
from sorf.core.checks import conform, is_within, require
from sorf.core.compiled import compiled, inlined
from sorf.core.points import Words
from sorf.core.rows import SparseRows
from sorf.core.stage import parameter
from sorf.core.stored import Stored
from sorf.core.traits import CLASS_LISTS
from sorf.encoders.base import EncoderStage


@dataclass(frozen=True)
class PatternCounter(Stored):
    patterns: Int64s  # (patterns, size), the words of each in ascending order
    radius: float

    def __post_init__(self) -> None:
        conform(self, "patterns", np.int64, None, None)

    def encode(self, words: Words) -> SparseRows:
        require(is_within(self.patterns, 0, words.size), f"patterns must be made of the {words.size} words")
        counts = np.zeros((len(words.features), words.size + len(self.patterns)), np.float32)
        for row, span in zip(counts, words.features.spans(), strict=True):
            _count_patterns(words.features.xy[span], words.ids[span], self.radius, self.patterns, row)
        return SparseRows.from_dense(counts)


class Patterns(EncoderStage):
    """Counts of the frequent keypoints, and of each class's most frequent pairs or triplets of them."""

    name = "patterns"

    size: int = parameter(2, "Keypoints in a pattern (the thesis's K); 1 counts single keypoints only", ge=1, le=3)
    keep: int = parameter(50, "Patterns kept for each class", ge=1, le=10_000)
    radius: float = parameter(50.0, "How far from its anchor a pattern reaches, in pixels", gt=0)

    def fit(self, batches: Iterable[Words], labels: Array) -> PatternCounter:
        if self.size == 1:
            return PatternCounter(np.empty((0, 1), np.int64), self.radius)
        classes: list[list[tuple[Array, Array]]] = [[] for _ in range(labels.max() + 1)]
        images = ((batch, span) for batch in batches for span in batch.features.spans())
        for label, (batch, span) in zip(labels, images, strict=True):
            matched = batch.ids[span, label] >= 0
            classes[label].append((batch.features.xy[span][matched], batch.ids[span, label][matched]))
        return PatternCounter(np.concatenate([self.most_frequent(images) for images in classes]), self.radius)

    def most_frequent(self, images: list[tuple[Array, Array]]) -> Array:
        """One class's patterns, given the positions and words of each image's frequent keypoints."""
        present = np.unique(np.concatenate([ids for _, ids in images]))
        table = np.zeros((len(present), len(present), len(present) if self.size == 3 else 1), np.int64)
        for xy, ids in images:
            _tally_patterns(xy, np.searchsorted(present, ids), self.radius, self.size == 3, table)
        seen = np.argwhere(table)
        ranking = np.argsort(-table[tuple(seen.T)], kind="stable")[: self.keep]
        return present[seen[ranking, : self.size]].astype(np.int64)

    def frequent_pairs(self, images: list[tuple[Array, Array]]) -> Iterator[Array]:
        """For each of one class's images, the indices of the two ends of each of the class's frequent pairs in it."""
        first, second = self.model_copy(update={"size": 2}).most_frequent(images).T
        frequent = np.zeros((1 + max(ids.max(initial=0) for _, ids in images),) * 2, bool)
        frequent[first, second] = frequent[second, first] = True
        return (_frequent_pairs(xy, ids, frequent, self.radius) for xy, ids in images)

    def needs(self) -> set[str]:
        return {CLASS_LISTS}


@inlined
def _are_near(xy: Array, first: int | np.uintp, second: int | np.uintp, radius: float) -> bool:
    dx, dy = xy[first, 0] - xy[second, 0], xy[first, 1] - xy[second, 1]
    return bool((dx * dx + dy * dy <= np.float32(radius * radius)) & (first != second))


@compiled
def _tally_patterns(xy: Array, ids: Array, radius: float, triplets: bool, table: Array) -> None:
    around = np.zeros(len(table), np.int64)
    for anchor in range(len(xy)):
        around.fill(0)
        for other in range(len(xy)):
            around[np.uintp(ids[other])] += _are_near(xy, anchor, other, radius)
        a = ids[anchor]
        for b in range(len(table)):
            if around[b] and not triplets:
                table[min(a, b), max(a, b), 0] += around[b]
            elif around[b]:
                for c in range(b, len(table)):
                    low, high = min(a, b), max(a, c)
                    ways = around[b] * around[c] if b != c else around[b] * (around[b] - 1) // 2
                    table[low, a + b + c - low - high, high] += ways


@compiled
def _frequent_pairs(xy: Array, ids: Array, frequent: Array, radius: float) -> Array:
    """The two ends of each frequent pair in an image."""
    ends, count = np.empty((len(xy) + 1, 2), np.int32), 0
    for first in range(len(xy)):
        if count + first >= len(ends):
            ends = np.concatenate((ends, ends))
        for second in range(first):
            ends[count, 0], ends[count, 1] = first, second
            count += _are_near(xy, first, second, radius) & frequent[ids[first], ids[second]]
    return ends[:count]


@inlined
def _shared(neighbours: Array, anchor: int, holders: Array, word: int) -> int:
    count = 0
    for block in range(neighbours.shape[1]):
        count += count_bits(neighbours[np.uintp(anchor), block] & holders[np.uintp(word), block])
    return count


@compiled
def _count_patterns(xy: Array, ids: Array, radius: float, patterns: Array, counts: Array) -> None:
    size, blocks = len(counts) - len(patterns), (len(xy) + 63) // 64
    holders = np.zeros((size + 1, blocks), np.uint64)  # the last row takes the -1s
    for point in range(len(xy)):
        for word in ids[point]:
            holders[word, point // 64] |= np.uint64(1) << np.uint64(point % 64)
    for word in range(size):
        for block in range(blocks):
            counts[word] += count_bits(holders[word, block])
    if not len(patterns):
        return

    neighbours = np.zeros((len(xy), blocks), np.uint64)
    for anchor in range(len(xy)):
        for block in range(blocks):
            bits = np.uint64(0)
            for bit in range(min(64, len(xy) - 64 * block)):
                bits |= np.uint64(_are_near(xy, np.uintp(anchor), np.uintp(64 * block + bit), radius)) << np.uint64(bit)
            neighbours[anchor, block] = bits

    for index in range(len(patterns)):
        pattern, occurrences = patterns[index], 0
        for place in range(len(pattern)):
            if place and pattern[place] == pattern[place - 1]:
                continue
            b, c = pattern[(place + 1) % len(pattern)], pattern[place - 1]
            for block in range(blocks):
                anchors = holders[pattern[place], block]
                while anchors:
                    anchor = 64 * block + lowest_bit(anchors)
                    anchors &= anchors - np.uint64(1)
                    ways = _shared(neighbours, anchor, holders, b)
                    if len(pattern) == 3:
                        ways = ways * _shared(neighbours, anchor, holders, c) if b != c else ways * (ways - 1) // 2
                    occurrences += ways
        counts[size + index] = occurrences
