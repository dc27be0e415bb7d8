"""Stratified folds that keep groups together."""

from collections.abc import Sequence

import numpy as np

from sorf.core.arrays import Array, offsets_of

type Link = tuple[int, int]


def first_linked(count: int, links: Sequence[Link]) -> Array:
    """For each of `count` items, the first one to which a chain of links leads."""
    if not links:
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph  # slow to import

    graph = coo_array((np.ones(len(links)), np.transpose(links)), (count, count))
    components = csgraph.connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(components, return_index=True)[1][components])


def links_of_equals(marks: Sequence[str]) -> list[Link]:
    """An empty mark links nothing."""
    firsts: dict[str, int] = {}
    return [
        (firsts[mark], index) for index, mark in enumerate(marks) if mark and firsts.setdefault(mark, index) != index
    ]


def shuffled_groups(groups: Array, rng: np.random.Generator) -> list[list[int]]:
    """The indices of each group's members, with the groups in random order."""
    _, compact, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members, offsets = np.argsort(compact, kind="stable").tolist(), offsets_of(sizes).tolist()
    return [members[offsets[group] : offsets[group + 1]] for group in rng.permutation(len(sizes)).tolist()]


def large_groups(groups: Array) -> list[Array]:
    """The members of each group that has several."""
    order = np.argsort(groups, kind="stable")
    return [members for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(members) > 1]


def groups_per_class(labels: Array, groups: Array) -> Array:
    """How many different groups each class has."""
    classes = labels.max() + 1
    return np.bincount(np.unique(groups * classes + labels) % classes)


def assign_folds(labels: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """A fold for each item. Each group, largest first, goes to the fold that has the fewest of its classes."""
    folds = np.empty(len(labels), np.int64)
    filled = np.zeros((labels.max() + 1, count), np.int64)
    sizes = np.zeros(count, np.int64)
    for members in sorted(shuffled_groups(groups, rng), key=len, reverse=True):
        fold = np.lexsort((sizes, filled[labels[members]].sum(axis=0)))[0]
        folds[members] = fold
        np.add.at(filled[:, fold], labels[members], 1)
        sizes[fold] += len(members)
    return folds
