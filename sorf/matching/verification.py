"""Geometric verification: whether two images show one thing, and where."""

from abc import abstractmethod
from typing import NamedTuple

import cv2
import numpy as np

from sorf.core._vectors.byte_products import nearest
from sorf.core.arrays import Array
from sorf.core.stage import Stage, parameter
from sorf.matching.keypoints import Keypoints, most_agreeing

_GRID = 10
_STRAYS = 0.15  # the share of the keypoints that may lie beyond a side of the matched part, if that is the whole


class Alignment(NamedTuple):
    inliers: int
    homography: Array  # from fractions of the query's sides to those of the image's
    box: Array  # x, y, width and height in the image, as fractions


class Verification(Stage):
    kind = "verification"

    inliers: int = parameter(12, "The fewest places that must agree", ge=5)

    @abstractmethod
    def align(self, query: Keypoints, image: Keypoints) -> Alignment | None:
        """None unless the image shows what the query does. Neither is without keypoints."""


class Homography(Verification):
    """Keypoints that are each other's nearest must agree on one view of a plane, over a fair part of either image."""

    name = "homography"

    tolerance: float = parameter(4.0, "By how many pixels a place may miss, beyond its own scale", gt=0)
    cover: float = parameter(
        0.35, "The least share of either image's detail over which they spread; a shared logo has less", ge=0, le=1
    )

    def align(self, query: Keypoints, image: Keypoints) -> Alignment | None:
        points, found = _nearest_pairs(query, image)
        ours, theirs = query.places[points], image.places[found]
        agreeing = most_agreeing(ours, theirs)
        if agreeing.sum() < self.inliers:
            return None
        homography = cv2.findHomography(ours[agreeing, :2], theirs[agreeing, :2], cv2.USAC_FAST, self.tolerance)[0]
        if homography is None:
            return None
        misses = np.linalg.norm(_mapped(ours[:, :2], homography) - theirs[:, :2], axis=1)
        fitting = np.flatnonzero(misses < self.tolerance + theirs[:, 2])
        if len(fitting) < self.inliers:
            return None
        # Along an edge or a frame, many keypoints are alike, and some fit by chance. Those are seldom mutual.
        back = nearest(image.descriptors[found[fitting]], query.descriptors)
        fitting = fitting[np.linalg.norm(query.places[back, :2] - ours[fitting, :2], axis=1) < self.tolerance]
        ours, theirs = ours[fitting, :2], theirs[fitting, :2]
        inliers = min(_distinct(ours), _distinct(theirs))
        if inliers < self.inliers:
            return None
        if max(_cover(query, ours), _cover(image, theirs)) < self.cover:
            return None
        in_fractions = np.diag([*1 / image.sides, 1]) @ homography @ np.diag([*query.sides, 1])
        return Alignment(inliers, in_fractions, _box(query, image, ours, homography))


def _mapped(xy: Array, homography: Array) -> Array:
    return np.asarray(cv2.perspectiveTransform(xy[None].astype(np.float32), homography)[0])


def _nearest_pairs(query: Keypoints, image: Keypoints) -> tuple[Array, Array]:
    """The indices of the query's keypoints and of their nearest in the image, the most alike first."""
    found = nearest(query.descriptors, image.descriptors)
    gaps = query.descriptors.astype(np.int32) - image.descriptors[found]
    order = np.argsort(np.einsum("ij,ij->i", gaps, gaps), kind="stable")
    return order, found[order]


def _distinct(xy: Array) -> int:
    """A place with two angles, or two scales, counts once."""
    return len(np.unique(_cells(xy, 4)))


def _cover(image: Keypoints, inliers: Array) -> float:
    """The share of a coarse grid's cells that hold an inlier, each weighing the root of its number of keypoints."""
    side = float(image.sides.max() / _GRID)
    cells, counts = np.unique(_cells(image.places[:, :2], side), return_counts=True)
    return float(np.average(np.isin(cells, _cells(inliers, side)).astype(float), weights=np.sqrt(counts)))


def _cells(xy: Array, side: float) -> Array:
    return np.asarray((xy // side).astype(np.int64) @ (1, 2**16))


def _box(query: Keypoints, image: Keypoints, inliers: Array, homography: Array) -> Array:
    """Around the inliers; but up to the query's own edge on each side where few keypoints lie beyond them."""
    there = _mapped(query.places[:, :2], homography)
    shared = query.places[((there >= 0) & (there <= image.sides)).all(axis=1), :2]
    low, high = inliers.min(axis=0), inliers.max(axis=0)
    low = np.where((shared < low).sum(axis=0) < _STRAYS * len(shared), 0, low)
    high = np.where((shared > high).sum(axis=0) < _STRAYS * len(shared), query.sides, high)
    corners = _mapped(np.array([low, (low[0], high[1]), high, (high[0], low[1])]), homography) / image.sides
    start, end = corners.min(axis=0).clip(0, 1), corners.max(axis=0).clip(0, 1)
    return np.concatenate([start, end - start])
