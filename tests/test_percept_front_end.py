import numpy as np
import pytest

from percept_scenes import view
from sorf.codebooks.tree import Tree
from sorf.core.points import Features
from sorf.core.training import TrainingFeatures
from sorf.features.colour_texture import ColourTexture
from sorf.features.keypoint_patches import EdgePatches, HoughPatches, HsvPatches, PixelPatches, soft_bins

CHANNELS = HoughPatches(), HsvPatches(), EdgePatches(), PixelPatches()


def features_of(descriptors):
    count = len(descriptors)
    return Features(np.array([0, count]), np.float32([[0, 0, 9, 9]]), np.zeros((count, 2), np.float32), descriptors)


def fit_tree(descriptors, **settings):
    training = TrainingFeatures(np.zeros(1, int), lambda _: iter([features_of(descriptors)]))
    return Tree(**settings).fit(training, np.random.default_rng(0))


@pytest.mark.parametrize("count", [500, 2])
def test_tree_descends_to_the_nearest_child_at_each_level(count):
    points = np.random.default_rng(1).integers(256, size=(500, 11), dtype=np.uint8)
    tree = fit_tree(points[:count], branches=3, depth=3)
    words = tree.words(features_of(points))
    assert words.size == 3 + 9 + 27
    for point, ids in zip(points.astype(int), words.ids, strict=True):
        children = np.arange(3)
        for word in ids:
            assert word == children[((tree.centres[children] - point) ** 2).sum(axis=1).argmin()]
            children = 3 * (word + 1) + np.arange(3)


def test_tree_gives_no_word_to_a_descriptor_out_of_reach():
    seen = np.random.default_rng(1).integers(40, size=(500, 4), dtype=np.uint8)
    tree = fit_tree(seen, branches=3, depth=2, reach=2)
    assert (tree.words(features_of(seen)).ids >= 0).mean() > 0.95
    assert (tree.words(features_of(seen + 150)).ids == -1).all()


def test_tree_refuses_too_many_words():
    with pytest.raises(ValueError, match="past the limit"):
        Tree(branches=100, depth=4)


def test_soft_bins_share_a_vote_between_neighbours():
    np.testing.assert_allclose(soft_bins(np.array([0.125, 2]), 3), [[0.75, 0.25, 0], [0, 0, 1]])
    np.testing.assert_allclose(soft_bins(np.array([-0.125]), 4, circular=True), [[0.5, 0, 0, 0.5]])


@pytest.mark.parametrize("stage", [*CHANNELS, ColourTexture()], ids=lambda stage: stage.name)
@pytest.mark.parametrize("image", [np.full((64, 64, 3), 90, np.uint8), view("sign", 0)[40:42, 40:43].copy()])
def test_blank_and_tiny_images_have_no_points(stage, image):
    xy, descriptors = stage.describe(image)
    assert xy.shape == (0, 2)
    assert descriptors.shape == (0, stage.describe(view("sign", 0))[1].shape[1])


@pytest.mark.parametrize("stage", CHANNELS, ids=lambda stage: stage.name)
def test_keypoint_descriptors_turn_with_the_image(stage):
    image = view("sign", 0)
    (xy, descriptors), (turned_xy, turned) = stage.describe(image), stage.describe(np.rot90(image).copy())
    closest = ((descriptors[:, None].astype(int) - turned) ** 2).sum(axis=2).argmin(axis=1)
    expected = np.column_stack([xy[:, 1], 96 - xy[:, 0]])
    assert (np.linalg.norm(turned_xy[closest] - expected, axis=1) < 2).mean() > 0.6


def test_hough_finds_the_direction_and_distance_of_a_line():
    patch = np.zeros((1, 16, 16, 3), np.float32)
    patch[:, :, 12:] = 1
    assert HoughPatches().describe_patches(patch).reshape(8, 5).argmax() == 3  # direction 0, a quarter to the right


def test_colour_texture_does_not_depend_on_rotation():
    image, stage = view("sign", 0), ColourTexture(step=1)
    upright, turned = (stage.describe(each)[1][: 96**2].reshape(96, 96, -1) for each in (image, np.rot90(image).copy()))
    assert np.abs(np.rot90(upright).astype(int) - turned).max() <= 1


@pytest.mark.parametrize("shape", [(296, 15), (15, 296), (177, 25)])
def test_colour_texture_covers_a_narrow_image_of_odd_size_and_stays_inside_it(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    xy, _ = ColourTexture(step=1).describe(image)
    halved = xy[shape[0] * shape[1] :]
    assert (halved.min(axis=0) + halved.max(axis=0)).tolist() == pytest.approx(shape[::-1])
