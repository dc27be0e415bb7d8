import cv2
import numpy as np
import pytest
from scipy import ndimage

from helpers import blobs
from sorf.features.dense_colour import DenseColour
from sorf.features.dense_sift import DenseSift
from sorf.features.dog_sift import DogSift
from sorf.features.edges import Edges


def plain_dense_sift(image, stage):
    """Patch by patch and cell by cell, straight from the formula."""
    smooth = np.pad(image.astype(float), 1, mode="edge")
    smooth = ndimage.gaussian_filter(smooth, stage.sigma, mode="nearest", radius=int(np.ceil(2.5 * stage.sigma)))
    dx, dy = (smooth[1:-1, 2:] - smooth[1:-1, :-2]) / 2, (smooth[2:, 1:-1] - smooth[:-2, 1:-1]) / 2
    angle = np.arctan2(dy, dx) * (2 if stage.span == "half" else 1)
    votes = np.hypot(dx, dy)[..., None] * np.maximum(np.cos(angle[..., None] - np.arange(8) * np.pi / 4), 0) ** 9
    cell, positions, descriptors = stage.patch / 4, [], []

    def corners(side):
        return range((side - stage.patch) % stage.step // 2, side - stage.patch + 1, stage.step)

    def windows(corner, side):
        centres = corner + cell * (np.arange(4)[:, None] + 0.5)
        return np.maximum(1 - np.abs(np.arange(side) + 0.5 - centres) / cell, 0) / cell

    for top in corners(image.shape[0]):
        for left in corners(image.shape[1]):
            rows, columns = windows(top, image.shape[0]), windows(left, image.shape[1])
            values = np.einsum("ry,cx,yxo->rco", rows, columns, votes, optimize=True).ravel()
            norm = np.linalg.norm(values)
            values = np.minimum(values, 0.2 * norm) ** (0.5 if stage.root else 1)
            values *= min(norm / stage.contrast, 1) / max(np.linalg.norm(values), 1e-12)
            positions.append((left + stage.patch / 2, top + stage.patch / 2))
            descriptors.append(np.minimum(512 * values, 255))
    return np.array(positions), np.array(descriptors)


@pytest.mark.parametrize(
    "settings",
    [{}, {"step": 4, "root": True}, {"patch": 12, "step": 5}, {"patch": 24, "step": 4, "sigma": 1.2}, {"span": "half"}],
)
@pytest.mark.parametrize("shape", [(45, 61), (32, 24)])
def test_dense_sift_equals_the_plain_version(settings, shape):
    image = blobs(np.random.default_rng(0), *shape)
    image[:20, :20] = 128 + image[:20, :20] // 40  # low contrast
    stage = DenseSift(**settings)
    xy, descriptors = stage.describe(image)
    expected_xy, expected = plain_dense_sift(image, stage)
    np.testing.assert_array_equal(xy, expected_xy)
    np.testing.assert_allclose(descriptors, expected, atol=0.51)


def test_half_span_ignores_which_side_of_an_edge_is_dark():
    image = blobs(np.random.default_rng(1), 40, 40)
    for span, same in (("half", True), ("full", False)):
        first, second = (DenseSift(span=span).describe(each)[1].astype(int) for each in (image, 255 - image))
        assert (np.abs(first - second).max() <= 1) == same


def test_a_further_scale_describes_the_smaller_image_at_its_place_in_the_large_one():
    image = blobs(np.random.default_rng(2), 64, 96)
    xy, descriptors = DenseSift(scales=3).describe(image)
    half_xy, half = DenseSift().describe(cv2.resize(image, (48, 32), interpolation=cv2.INTER_AREA))
    np.testing.assert_array_equal(descriptors[-len(half) :], half)
    np.testing.assert_array_equal(xy[-len(half) :], 2 * half_xy)


def test_colour_is_the_mean_and_deviation_of_each_cell():
    image = np.random.default_rng(3).integers(60, 200, (30, 27, 3), dtype=np.uint8)
    xy, descriptors = DenseColour(step=6).describe(image)
    lab, gain = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(float), np.array([1, 2, 2])
    assert len(xy) == 6
    for (x, y), descriptor in zip(xy.astype(int), descriptors, strict=True):
        cells = lab[y - 8 : y + 8, x - 8 : x + 8].reshape(4, 4, 4, 4, 3)
        expected = np.concatenate([(cells.mean((1, 3)) - 128) * gain + 128, 2 * gain * cells.std((1, 3))], axis=2)
        np.testing.assert_allclose(descriptor, expected.ravel(), atol=0.51)


def test_edges_of_a_square_point_inwards():
    image = np.zeros((60, 60), np.uint8)
    image[20:40, 20:40] = 200
    xy, gradients = Edges().describe(image)
    for (x, y), turns in {(20, 30): 0, (30, 20): 0.25, (40, 30): 0.5, (30, 40): 0.75}.items():
        nearest = np.linalg.norm(xy - (x, y), axis=1).argmin()
        assert np.linalg.norm(xy[nearest] - (x, y)) < 1
        assert gradients[nearest, 0] == pytest.approx(turns, abs=0.01)


def test_dog_sift_finds_a_blob_where_it_is():
    y, x = np.mgrid[:64, :80] + 0.5
    xy, descriptors = DogSift().describe((255 * np.exp(-((x - 50) ** 2 + (y - 20) ** 2) / 32)).astype(np.uint8))
    assert np.abs(xy - (50, 20)).max() < 0.5
    assert descriptors.shape == (len(xy), 128)


@pytest.mark.parametrize("stage", [DenseSift(), DenseSift(scales=4), DogSift(), Edges()])
@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (40, 40)])
def test_blank_and_tiny_images_have_no_content(stage, shape):
    features = stage.describe_all([np.full(shape, 77, np.uint8)])
    assert len(features) == 1
    assert not features.descriptors.any()
