"""Turned patches against plain versions, and the invariances that they promise."""

import cv2
import numpy as np
import pytest

from helpers import blobs
from sorf.features.dense_sift import pool_cells, triangle
from sorf.features.figure import find_figure
from sorf.features.planes import Levels, gaussian, levels_of, smoothed
from sorf.features.turned import DIRECTIONS, Points, cell_offsets
from sorf.features.turned_pixels import TurnedPixels
from sorf.features.turned_sift import TurnedSift


def picture(seed=0, side=97, bands=3):
    rng = np.random.default_rng(seed)
    return np.dstack([blobs(rng, side, side, 3) for _ in range(bands)])


def described(stage, planes, poses):
    pixels = np.random.default_rng(0).integers(6, 40, (len(poses), 2)).astype(np.int32)
    out = np.zeros((len(poses), stage.values(len(planes))), np.uint8)
    points = Points(np.array([0, len(poses)]), pixels, np.int32(poses), np.float32(pixels), np.uint8(pixels))
    stage.describe_points(Levels(np.array([planes]), np.array([planes[0].shape])), points, out)
    return pixels, out


def pooled(plane):
    bordered, cells = np.pad(plane, 1, "edge"), np.empty((33, 33, 8), np.float32)
    smooth = cv2.GaussianBlur(bordered, (5, 5), 0.5, borderType=cv2.BORDER_REPLICATE)
    pool_cells(smooth, 64, 64, -2, -2, 2, triangle(4), False, cells)
    return cells


@pytest.mark.parametrize("shape", [(97, 130), (23, 64), (5, 300), (1, 1)])
def test_levels_and_smoothing_equal_opencv(shape):
    rng = np.random.default_rng(0)
    image, mixing = rng.integers(0, 256, (*shape, 3), np.uint8), rng.random((2, 3), np.float32)
    planes, sides = levels_of(image, mixing, 5)
    expected = [image @ mixing[1]]
    for scale, (height, width) in enumerate(sides.tolist()):
        expected += [cv2.resize(expected[max(scale - 2, 0)], (width, height))] if scale else []
        assert planes[scale, 1, :height, :width] == pytest.approx(expected[scale], abs=0.02)
        ours = smoothed(planes[scale, 1], height, width, gaussian(0.8), 0)[:, :width]
        assert ours == pytest.approx(cv2.GaussianBlur(expected[scale], (5, 5), 0.8), abs=0.02)
    assert len(sides) == {97: 5, 23: 2}.get(shape[0], 1)


@pytest.mark.parametrize(("turn", "poses"), [("own", range(DIRECTIONS)), ("mirror", [0, DIRECTIONS] * 4)])
@pytest.mark.parametrize("bands", [1, 5])
def test_sift_equals_its_plain_version(turn, poses, bands):
    planes = [*cv2.split(picture(side=64, bands=bands).astype(np.float32))]
    pixels, ours = described(TurnedSift(turn=turn, cells=3, step=2), planes, poses)
    maps = np.stack([*map(pooled, planes)], axis=2)
    for (x, y), pose, descriptor in zip((pixels + 1) // 2, poses, ours, strict=True):
        cells = np.array([maps[y + dy, x + dx] for dx, dy in cell_offsets(3, 2.0)[pose]])
        directions = 4 - np.arange(8) if pose == DIRECTIONS else np.arange(8) + 8 * pose / DIRECTIONS
        values = np.ravel([np.interp(directions, range(8), cell, period=8) for cell in cells.reshape(-1, 8)])
        norm = np.linalg.norm(values)
        clipped = np.minimum(values, 0.2 * norm)
        expected = 512 * min(norm / 5, 1) * np.sqrt(clipped / clipped.sum())
        np.testing.assert_allclose(descriptor, expected.clip(0, 255), atol=0.51)


@pytest.mark.parametrize("bands", [1, 4, 6])
def test_pixels_equal_their_plain_version(bands):
    planes, poses = [*cv2.split(picture(side=64, bands=bands).astype(np.float32))], range(DIRECTIONS + 1)
    pixels, ours = described(TurnedPixels(cells=3), planes, poses)
    smooth = np.dstack([cv2.GaussianBlur(plane, (5, 5), 0.8) for plane in planes])
    for (x, y), pose, descriptor in zip(pixels, poses, ours, strict=True):
        patch = np.array([smooth[y + dy, x + dx] for dx, dy in cell_offsets(3, 2)[pose]])
        contrast = np.sqrt(patch.var(axis=0).mean())
        expected = [*128.5 + 40 * (patch - patch.mean(axis=0)) / (contrast + 4), patch.mean(axis=0)]
        np.testing.assert_allclose(descriptor.reshape(10, -1)[:, :bands], np.clip(expected, 0, 255), atol=1.01)
        assert descriptor[-1] == pytest.approx(50 * np.log1p(contrast), abs=1.01)


def distance(stage, first, second):
    """From each descriptor of the first picture to the nearest of the second."""
    ours, theirs = (stage.describe(np.ascontiguousarray(each))[1].astype(float) for each in (first, second))
    return np.median(np.sqrt(np.square(ours[::9, None] - theirs).sum(axis=2).min(axis=1)))


@pytest.mark.parametrize("stage", [TurnedSift, TurnedPixels])
@pytest.mark.parametrize(
    ("turn", "change"),
    [
        ("mirror", np.fliplr),
        *((turn, np.rot90) for turn in ("own", "radial")),
        *(
            (turn, lambda image: cv2.warpAffine(image, cv2.getRotationMatrix2D((48, 48), 33, 1), (97, 97)))
            for turn in ("own", "radial")
        ),
    ],
)
def test_a_turn_makes_descriptors_invariant(stage, turn, change):
    image = picture() * (np.hypot(*np.mgrid[-48:49, -48:49]) < 48)[..., None].astype(np.uint8)
    turned, upright = (stage(turn=each, step=2, scales=1, figure=True) for each in (turn, "none"))
    assert distance(turned, image, change(image)) < 0.6 * distance(upright, image, change(image))


def test_the_figure_is_found_off_centre_and_only_it_is_described():
    image = np.full((120, 160, 3), (90, 140, 90), np.uint8) + picture(side=160)[:120] // 16
    cv2.ellipse(image, (88, 55), (60, 28), 0, 0, 360, (200, 60, 40), -1)
    figure = find_figure(image)
    assert figure.centre == pytest.approx((88 / 160, 55 / 120), abs=0.03)
    assert figure.spread == pytest.approx((30 / 160, 14 / 120), abs=0.06)
    xy, _ = TurnedSift(figure=True).describe(image)
    assert np.mean(np.hypot(*((xy - (88, 55)) / (60, 28)).T) < 1.2) > 0.9


@pytest.mark.parametrize("stage", [TurnedSift(turn="own", figure=True), TurnedPixels(turn="own", cells=2, step=1)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 90), (13, 12), (17, 255), (40, 40)])
@pytest.mark.parametrize("bands", [2, 3])
def test_any_shape_gives_points_inside_the_image(stage, shape, bands):
    xy, descriptors = stage.describe(np.ascontiguousarray(picture(side=255, bands=bands)[: shape[0], : shape[1]]))
    assert ((xy >= 0) & (xy <= shape[::-1])).all()
    assert descriptors.shape == (len(xy), stage.values(3) + 4)
    assert len(xy) or min(shape) < 16
