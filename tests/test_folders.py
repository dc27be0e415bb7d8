"""Folders and manifests as people really keep them."""

import os
import shutil
import unicodedata
from pathlib import Path

import PIL.Image
import pytest

import sorf
from helpers import dataset_of, save, stored_scores, stripes, write_classes, write_config
from sorf.core.errors import SorfError
from sorf.data.loaders import Folder, list_images
from sorf.pipeline.survey import survey
from sorf.tasks import Classification


def listed(path):
    return [(entry.name, entry.label, entry.group, entry.side) for entry in list_images(Path(path)).entries]


def dataset_in(path):
    return survey([list_images(Path(path))], False, None, 1)[0]


def test_clutter_is_neither_class_nor_image(images):
    clean = listed(images)
    for name in (".ipynb_checkpoints/x.png", "__MACOSX/a/x.png", "a/.thumbnails/x.png", "a/._00.png"):
        save(images / name, stripes(0, 0), format="PNG")
    for name in ("a/Thumbs.db", "a/notes.txt", "b/desktop.ini", "README.md", "docs/P1 plan"):
        (images / name).parent.mkdir(exist_ok=True)
        (images / name).write_text("P1 is the first plate")
    (images / "a" / "loop").symlink_to(images)
    assert listed(images) == clean
    assert len(clean) == 30


def test_images_count_in_subfolders_and_without_an_extension(images):
    save(images / "a" / "2019" / "x.JPG", stripes(0, 50), format="JPEG")
    save(images / "b" / "scan", stripes(1, 50), format="PNG")
    save(images / "loose.png", stripes(1, 51))
    assert {("a/2019/x.JPG", "a", "", ""), ("b/scan", "b", "", "")} < set(listed(images))
    assert "loose.png" in list_images(images).notes[0]


def test_train_and_test_folders_with_a_class_missing_from_each_side(sorf_cli):
    write_classes("set/Train", wobble=0)
    write_classes("set/test", first=20, wobble=0)
    shutil.rmtree("set/test/a")
    shutil.rmtree("set/Train/b")
    assert "always wrong: b" in sorf_cli("run", write_config("set", splits="fixed")).stdout
    predictions = sorf.predictions("results")
    assert set(predictions[predictions.label == "c"].predicted) == {"c"}
    assert {row["mean_class_accuracy"] for row in stored_scores("results/small")} == {"50.0"}


def test_a_class_may_be_called_train():
    assert {label for _, label, _, _ in listed(write_classes("vehicles", ["bus", "train"]))} == {"bus", "train"}


def test_listing_order_and_place_change_nothing(images, sorf_cli, monkeypatch, tmp_path):
    sorf_cli("run", write_config(images), "--out", "first")
    moved = shutil.move(images, tmp_path / "elsewhere" / "images")
    scan = os.scandir

    class Backwards(list):
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    monkeypatch.setenv("SORF_CACHE", "other cache")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda folder: Backwards(reversed(list(scan(folder)))))
        sorf_cli("run", write_config(moved), "--out", "second")
    assert stored_scores("second/small") == stored_scores("first/small")


@pytest.mark.parametrize("copy", ["bytes", "metadata", "format"])
def test_the_same_picture_twice_is_one_group(copy):
    images = write_classes("images", suffix="jpg", side=96)
    original = images / "a" / "00.jpg"
    if copy == "format":
        PIL.Image.open(original).save(images / "b" / "copy.png")
    else:
        comment = b"\xff\xfe\0\x05tag" * (copy == "metadata")
        (images / "b" / "copy.jpg").write_bytes(original.read_bytes()[:2] + comment + original.read_bytes()[2:])
    dataset = dataset_in(images)
    assert len(set(dataset.groups)) == 30
    assert "different labels: a/00.jpg = b/copy" in dataset.notes[1]


def test_labels_that_differ_only_in_case_are_reported():
    assert dataset_of(["Moth", "moth", "fly"]).notes[0].endswith("different classes: Moth, moth.")


def test_one_class_is_refused(sorf_cli):
    refused = sorf_cli("run", write_config(write_classes("images", ["moth"])), fails=True)
    assert "only the class 'moth' (10 images); at least 2 classes" in refused.stderr


def test_one_class_against_a_negative_set(images):
    (against_all,), (against_b,) = (Folder(path=str(images), positive="a", negative=n).load() for n in ((), "b"))
    assert [entry.label for entry in against_all.entries] == ["a"] * 10 + ["not a"] * 20
    assert {entry.name[0] for entry in against_b.entries if entry.label == "not a"} == {"b"}


CLEAN = "path,label,group,split\na/1.png,001,x,train\na/2.png,NA,,train\nb/1.png,no,x,test\nb/2.png,Bär,y,test\n"
ROWS = [
    ("a/1.png", "001", "x", "train"),
    ("a/2.png", "NA", "", "train"),
    ("b/1.png", "no", "x", "test"),
    ("b/2.png", "Bär", "y", "test"),
]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My moths,,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("path,label,group,split", "Path, LABEL ,Group,Split").replace("train", "Train"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\na/", "\n./a/").replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
        "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_a_manifest_as_a_spreadsheet_saves_it(text):
    Path("list.csv").write_bytes(text.encode())
    assert listed("list.csv") == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.encode("cp1252"), "save it as 'CSV UTF-8'"),
        (CLEAN.encode("utf-16"), "save it as 'CSV UTF-8'"),
        (b"a/1.png,moth\n", "no header with a 'path' column"),
        (b"path,label\n", "lists no images"),
        (b"path,label,groups\na.png,x,1\n", "a column 'groups'; call it 'group'"),
        (b"path,label,label\na.png,x,y\n", "two columns called 'label'"),
        (b"path,label\na.png,moth, large\n", "line 2: more cells"),
        (b"path,label,\na.png,moth, large\n", "line 2: more cells"),
        (b'path,label\na.png,"moth\nb.png,fly\n', "quotation marks"),
        (b"path,label,split\na.png,x,trian\n", "line 2: unknown split 'trian'; did you mean 'train'"),
        (b"path,label,split\na.png,x,train\nb.png,x,\n", "b.png has no split"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(data, message):
    Path("list.csv").write_bytes(data)
    with pytest.raises(SorfError, match=message):
        listed("list.csv")


@pytest.mark.parametrize(("label", "message"), [("", "no label for a/00.png"), ("a|b", "is several labels")])
def test_a_classifier_needs_one_label_for_each_image(images, label, message):
    (images / "list.csv").write_text(f"path,label\na/00.png,{label}\na/01.png,a\nb/00.png,b\n")
    with pytest.raises(SorfError, match=message):
        Classification().check(dataset_in(images / "list.csv"))
