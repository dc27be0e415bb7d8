import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import dataset_of
from sorf.core.errors import SorfError
from sorf.data.splits import CrossValidation, Fixed, Holdout, Splitter
from sorf.runner.own_images import choose_splits

class_sizes = st.lists(st.integers(8, 30), min_size=2, max_size=5)
seeds = st.integers(0, 1000)


def labels_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes).tolist()


@given(class_sizes, st.integers(1, 7), st.none() | st.integers(1, 9), seeds)
def test_holdout_is_disjoint_and_stratified(sizes, train, cap, seed):
    dataset = dataset_of(labels_of(sizes))
    splits = Holdout(train=train, test=cap, repeats=3).split(dataset, seed)
    for split in splits:
        assert not set(split.train) & set(split.test)
        assert np.bincount(dataset.labels[split.train]).tolist() == [train] * len(sizes)
        assert np.bincount(dataset.labels[split.test]).tolist() == [min(size - train, cap or size) for size in sizes]


@given(class_sizes, st.integers(2, 8), seeds)
def test_folds_test_each_image_once_and_are_stratified(sizes, folds, seed):
    dataset = dataset_of(labels_of(sizes))
    splits = CrossValidation(folds=folds, repeats=1).split(dataset, seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(sum(sizes)))
    assert all(sorted([*split.train, *split.test]) == list(range(sum(sizes))) for split in splits)
    assert np.ptp([np.bincount(dataset.labels[split.test]) for split in splits], axis=0).max() <= 1


@given(
    st.lists(st.integers(24, 40), min_size=2, max_size=4),
    seeds,
    st.sampled_from([Holdout(train=5, repeats=2), CrossValidation(folds=3, repeats=1)]),
)
def test_groups_and_copies_stay_on_one_side(sizes, seed, splitter):
    rng, labels = np.random.default_rng(seed), labels_of(sizes)
    groups, pictures = (np.arange(len(labels)) // 3).tolist(), list(range(len(labels)))  # some groups span two classes
    for copy, original in rng.integers(len(labels), size=(3, 2)):
        pictures[copy] = pictures[original]
    for split in splitter.split(dataset_of(labels, groups, pictures), seed):
        for marks in (np.array(groups), np.array(pictures)):
            assert not set(marks[split.train]) & set(marks[split.test])
        assert set(np.array(labels)[split.train]) == set(labels)
        if isinstance(splitter, Holdout):
            assert len(split.train) == 5 * len(sizes)


def test_repeats_and_seeds_differ_but_more_repeats_keep_the_first():
    dataset = dataset_of(labels_of([30, 30]))
    few, more, other = (
        [s.train.tolist() for s in Holdout(train=5, repeats=n).split(dataset, seed)]
        for n, seed in ((2, 0), (4, 0), (2, 1))
    )
    assert more[:2] == few
    assert len({tuple(train) for train in more + other}) == 6


def test_a_balanced_draw_says_when_a_class_is_too_small():
    dataset, splitter = dataset_of(labels_of([20, 90])), CrossValidation(folds=2, repeats=2, per_class=50)
    used = {tuple(sorted([*split.train, *split.test])) for split in splitter.split(dataset, 0)}
    assert [np.bincount(dataset.labels[list(images)]).tolist() for images in used] == [[20, 20]]
    assert "on 20 images a class, not 50" in splitter.describe(dataset)


@pytest.mark.parametrize(("splitter", "needed"), [(Holdout(train=5), 6), (CrossValidation(folds=10), 10)])
def test_a_class_that_is_too_small_is_named(splitter, needed):
    with pytest.raises(SorfError, match=f"class 'rare' has 4, but each class needs {needed} "):
        splitter.split(dataset_of(["common"] * 20 + ["rare"] * 4), 0)


def test_a_fixed_split_does_not_test_copies_of_training_images():
    dataset = dataset_of("abab", pictures=[1, 2, 1, 3], sides=["train", "train", "test", "test"])
    (split,) = Fixed().split(dataset, 0)
    assert (split.train.tolist(), split.test.tolist()) == ([0, 1], [3])
    assert "Not tested" in Fixed().describe(dataset)


@pytest.mark.parametrize(
    ("sizes", "groups"),
    [([6000, 6000, 2], 0), ([6000, 6000, 1], 0), ([1501, 1501], 60), ([40, 40, 1], 0), ([90, 90], 6)],
)
def test_the_chosen_protocol_trains_on_most_images_and_names_what_it_cannot_test(sizes, groups):
    labels = labels_of(sizes)
    dataset = dataset_of(labels, groups and [at % groups for at in range(len(labels))])
    splitter = Splitter.model_validate(choose_splits(dataset))
    splits = splitter.split(dataset, 0)
    for split in splits:
        assert len(split.train) > 0.6 * len(labels)
        assert set(dataset.labels[split.train]) == set(labels)
        assert not set(dataset.groups[split.train]) & set(dataset.groups[split.test])
    tested = {label for split in splits for label in dataset.labels[split.test]}
    assert tested == {label for label, size in enumerate(sizes) if size > 1}
    assert ("not tested, as each has only 1 distinct image or group: 2" in splitter.describe(dataset)) == (1 in sizes)


def test_a_class_of_one_site_does_not_keep_that_site_from_being_tested():
    dataset = dataset_of("ababab" + "cc", groups=[1, 1, 2, 2, 3, 3, 1, 1])
    splits = CrossValidation(folds=3, repeats=1, small_classes=True).split(dataset, 0)
    assert sorted(split.test.tolist() for split in splits) == [[0, 1], [2, 3], [4, 5]]
    assert all((6 in split.train) != (0 in split.test) for split in splits)
