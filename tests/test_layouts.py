"""Data sets as they are downloaded: sides under any name, and tables of labels with any header."""

from pathlib import Path

import pytest

from helpers import read_csv, write_config
from sorf.core.errors import SorfError
from sorf.data.loaders import Folder


def listed(files, path="set", **parameters):
    """Files are a name, or a name and its text."""
    for file in files:
        name, text = (file, "") if isinstance(file, str) else file
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Path("set", name).write_text(text)
    entries = Folder(path=path, **parameters).listing().entries
    assert all(Path(entry.source).is_file() for entry in entries)
    return sorted((Path(entry.source).stem, entry.label, entry.side) for entry in entries)


SPLIT = [("1", "a", "train"), ("2", "b", "train"), ("3", "a", "test"), ("4", "b", "test")]
UNSPLIT = [(name, label, "") for name, label, _ in SPLIT]
FLAT_SIDES = ["train/1.jpg", "train/2.jpg", "test/3.jpg", "test/4.jpg"]


@pytest.mark.parametrize(
    "pattern",
    [
        "seg_{side}/seg_{side}/{label}",
        "{Side}ing set/{label}",
        "{side}2017/images/{label}",
        "archive/flowers/{side}/{label}",
        "My{Side}Data/{label}/day 1",
        "{side}set/{label}",
        "{label}/{side}",
    ],
)
def test_sides_under_other_names_or_deeper(pattern):
    files = [f"{pattern.format(side=side, Side=side.title(), label=label)}/{name}.jpg" for name, label, side in SPLIT]
    assert listed(files) == SPLIT


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([*FLAT_SIDES, ("train/labels.csv", "file,class\n1.jpg,a\n2.jpg,b"), ("test/l.csv", "id,y\n3,a\n4,b")], SPLIT),
        ([*FLAT_SIDES, ("Training_set.csv", "id,label\n1,a\n2,b"), ("test.csv", "id,label\n3,a\n4,b")], SPLIT),
        ([*FLAT_SIDES, ("labels.csv", "image;species\n1.jpg;a\n2.jpg;b\n3.jpg;a\n4.jpg;b")], SPLIT),
        (
            [
                *FLAT_SIDES,
                ("train/_classes.csv", "filename, a, b\n1.jpg, 1, 0\n2.jpg, 0, 1"),
                ("test/_classes.csv", "filename, a, b\n3.jpg, 1, 0\n4.jpg, 0, 1"),
            ],
            SPLIT,
        ),
        (
            [*FLAT_SIDES, ("labels.csv", "id,breed\n1,a\n2,b"), ("sample_submission.csv", "id,breed\n3,a\n4,a")],
            SPLIT[:2],
        ),
        (["train/a/1.jpg", "train/b/2.jpg", "test/a/3.jpg", "test/b/4.jpg", "pred/pred/5.jpg"], SPLIT),
        (["train/a/1.jpg", "train/b/2.jpg", "test/a/2019/3.jpg"], SPLIT[:3]),
        (["train/a/1.jpg", "train/b/2.jpg", "test/test/3.jpg"], SPLIT[:2]),
        (["images/1.jpg", "images/2.png", ("meta.csv", "ID,Image Name,Class,age\n7,1,a,3\n8,2,b,4")], UNSPLIT[:2]),
        (["1.jpg", "2.jpg", ("labels.csv", "filename,label,set\n1.jpg,a,train\n2.jpg,b,train")], SPLIT[:2]),
        (["a/1.jpg", "b/2.jpg", ("notes.csv", "id,remark\n1,blurred")], UNSPLIT[:2]),
    ],
)
def test_tables_and_unlabelled_sides(files, expected):
    assert listed(files) == expected


def test_classes_that_sound_like_sides():
    names = ["bullet train", "bus", "car", "test tube"]
    assert [label for _, label, _ in listed([f"{name}/{at}.jpg" for at, name in enumerate(names)])] == names


@pytest.mark.parametrize(
    ("files", "message", "remedy", "labels"),
    [
        (FLAT_SIDES, "look like the sides of a split", {"class_level": 1}, {"train", "test"}),
        (
            [f"{top}/{label}/{top}{label}.jpg" for top in ("Lernen", "Prüfen") for label in "ab"],
            "either may be the classes",
            {"class_level": 2},
            {"a", "b"},
        ),
        (
            ["1.jpg", ("labels.csv", "file,class,species\n1.jpg,a,b")],
            "the label may be in class, species",
            {"label_column": "Species"},
            {"b"},
        ),
        (["1.jpg", ("labels.csv", "Bild,Art\n1.jpg,a")], "dataset.path_column", {"path_column": "Bild"}, {"a"}),
        (
            ["images/1.jpg", "masks/1.png", ("labels.csv", "id,label\n1,a")],
            "may be images/1.jpg, masks/1.png",
            {"images": "images"},
            {"a"},
        ),
    ],
)
def test_an_ambiguous_layout_gets_a_message_and_a_parameter_settles_it(files, message, remedy, labels):
    with pytest.raises(SorfError, match=message):
        listed(files)
    assert {label for _, label, _ in listed(files, **remedy)} == labels


def test_a_table_for_one_side_finds_that_sides_images():
    files = ["train/1.jpg", "train/2.jpg", "test/1.jpg", "test/2.jpg", ("train.csv", "id,label,patient\n1,a,x\n2,b,x")]
    listed(files, "set/train.csv")
    entries = Folder(path="set/train.csv", group_column="patient").listing().entries
    assert [(Path(entry.source).parent.name, entry.group) for entry in entries] == [("train", "x")] * 2


def test_sorfs_own_output_is_no_class(images, sorf_cli):
    config = write_config(images)
    sorf_cli("run", config, "--out", images / "results")
    sorf_cli("report", images / "results", "--plots", images / "plots")
    sorf_cli("show", images, "-o", images / "a" / "pictures")
    assert (
        "on 30 images in 3 classes" in sorf_cli("train", images, "-o", images / "model.sorf", "--config", config).stderr
    )
    assert len(read_csv(sorf_cli("predict", images / "model.sorf", images).stdout)) == 30
