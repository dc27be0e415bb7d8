"""Keypoints, the inverted index and verification; `sorf match`; and matching as a task."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
import yaml

import sorf
from helpers import blobs, dataset_of, read_csv, save
from sorf.core.points import Features, Words
from sorf.features.keypoint_sift import KeypointSift
from sorf.features.scale_space import levels
from sorf.matching.inverted import InvertedIndex
from sorf.matching.keypoints import Keypoints, most_agreeing
from sorf.store.predictions import TrialDetails
from sorf.tasks.matching.task import Matching

SMALL = "--set", "codebook.branches=6", "--set", "codebook.depth=2"


def poster(number, height=240, width=320):
    rng = np.random.default_rng(number)
    return blobs(rng, height, width, 2.5) // 2 + blobs(rng, height, width, 7) // 2


def photographed(picture, degrees=25, zoom=0.8):
    """At an angle, in dimmer light, among other things."""
    move = cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), degrees, zoom)
    move[:, 2] += 240 - picture.shape[1] / 2, 180 - picture.shape[0] / 2
    scene = poster(1000 + int(picture[0, 0]), 360, 480)
    return cv2.warpAffine(picture, move, (480, 360), scene, borderMode=cv2.BORDER_TRANSPARENT) // 2 + 20


@pytest.fixture
def pile():
    for number in range(8):
        save(f"pile/{number}.png", poster(number))


@pytest.fixture
def match(sorf_cli, pile):
    def run(pixels, *more):
        return read_csv(sorf_cli("match", "pile", save("query.png", pixels), *SMALL, *more).stdout)

    return run


def box_of(row):
    return [int(row[key]) for key in ("x", "y", "width", "height")]


@pytest.mark.parametrize("sigma", [2.5, 4, 9])
def test_a_blob_is_found_at_its_place_and_its_size(sigma):
    y, x = np.mgrid[:128, :128]
    image = 200 * np.exp(-((x - 60.3) ** 2 + (y - 70.6) ** 2) / (2 * sigma**2))
    found = np.concatenate([level.keypoints * [*[level.pixel] * 3, 1] for level in levels(image, 1)])
    assert found[found[:, 3].argmax(), :3] == pytest.approx([60.3, 70.6, sigma], abs=0.05 * sigma + 0.1)


def test_keypoints_turn_and_grow_with_the_picture():
    picture, stage = poster(0, 320, 320), KeypointSift()
    places, descriptors = stage.describe(picture)
    others, theirs = stage.describe(cv2.resize(np.rot90(picture, -1), None, fx=1.5, fy=1.5))
    distances = np.linalg.norm(descriptors[:, None].astype(float) - theirs, axis=2)
    ours = np.argsort(distances.min(axis=1))[:100]
    (x, y, scale, angle), found = places[ours].T, others[distances.argmin(axis=1)[ours]]
    assert np.median(np.abs(found[:, :2] - 1.5 * np.column_stack([320 - y, x]))) < 0.3
    assert np.median(found[:, 2] / scale) == pytest.approx(1.5, abs=0.05)
    assert np.median(np.cos(found[:, 3] - angle - np.pi / 2)) > 0.998


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (11, 11), (60, 60)])
def test_flat_and_tiny_images_have_no_keypoints(shape):
    places, descriptors = KeypointSift().describe(np.full(shape, 77, np.uint8))
    assert (places.shape, descriptors.shape) == ((0, 4), (0, 128))


def test_pairs_agree_only_in_shift_zoom_and_turn_together():
    ours = np.random.default_rng(0).uniform((0, 0, 2, 0), (300, 300, 4, 6), (20, 4)).astype(np.float32)
    theirs = np.column_stack([500 - 2 * ours[:, 1], 2 * ours[:, 0], 2 * ours[:, 2], ours[:, 3] + np.pi / 2])
    theirs[0, :2] += 900
    theirs[1, 2] *= 2
    theirs[2, 3] += 1
    assert most_agreeing(ours, theirs.astype(np.float32)).tolist() == [False] * 3 + [True] * 17


def test_the_votes_are_those_of_a_plain_search():
    rng = np.random.default_rng(0)
    descriptors = (60 * rng.integers(4, size=(310, 1)) + rng.integers(40, size=(310, 8))).astype(np.uint8)
    ids, places = rng.integers(-1, 5, (310, 1)), rng.uniform(1, 99, (310, 4))
    features = Features(np.arange(0, 311, 10), np.full((31, 4), 100), places[:, :2], descriptors, 0, places[:, 2:])
    index = InvertedIndex.of([Words(features.images(0, 30), ids[:300], 5)])
    query, expected = Keypoints(np.float32(places[300:]), descriptors[300:], features.frames[0, 2:]), np.zeros(30)
    for descriptor, word in zip(query.descriptors, ids[300:, 0], strict=True):
        shares = np.square(descriptors[:300] - descriptor.astype(float)).sum(axis=1) / index.spread
        near = (ids[:300, 0] == word) & (word >= 0) & (shares < 0.4)
        votes = np.where(near, np.exp(-shares / 0.12), 0).reshape(30, 10).max(axis=1)
        expected += votes / np.sqrt(1 + votes.sum())
    found = [*index.candidates(query, np.int32(ids[300:]))]
    assert sorted(each.image for each in found) == np.flatnonzero(expected).tolist()
    assert [each.votes for each in found] == pytest.approx(expected[[each.image for each in found]], rel=1e-4)
    assert np.array_equal(index.keypoints(7).descriptors, descriptors[70:80])


def test_a_photograph_finds_its_poster_and_nothing_else(match):
    (row,) = match(photographed(poster(3)))
    assert list(row) == ["query", "rank", "match", "score", "x", "y", "width", "height"]
    assert (row["query"], row["rank"], Path(row["match"])) == ("query.png", "1", Path("pile/3.png"))
    assert box_of(row) == pytest.approx([0, 0, 320, 240], abs=8)


def test_a_crop_is_boxed_in_the_pixels_of_the_upright_file(match):
    large = cv2.resize(poster(20), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    save("pile/large.jpg", np.rot90(large), exif=exif)
    (row,) = match(large[200:800:2, 700:1400:2])
    assert box_of(row) == pytest.approx([700, 200, 700, 600], abs=8)


def test_every_image_that_shows_it_is_given_the_best_first(match):
    for number in range(40):
        save(f"pile/more/{number}.jpg", photographed(poster(3), 9 * number, 0.6 + number / 100))
    rows = match(poster(3))
    assert len(rows) == 41
    assert Path(rows[0]["match"]).name == "3.png"
    assert [int(row["score"]) for row in rows] == sorted((int(row["score"]) for row in rows), reverse=True)
    assert match(poster(3), "--top", "2") == rows[:2]


@pytest.mark.parametrize("query", [poster(50), np.zeros((90, 90), np.uint8), np.zeros((1, 1), np.uint8)])
def test_a_query_without_a_match_gets_one_empty_row(match, query):
    (row,) = match(query)
    assert [*row.values()] == ["query.png"] + [""] * 7


def test_a_shared_logo_is_no_match(match):
    branded = [poster(number) for number in (30, 31)]
    for picture in branded:
        picture[:60, :200] = poster(32, 60, 200)
    save("pile/branded.png", branded[0])
    assert not match(branded[1])[0]["match"]
    assert match(branded[1], "--set", "matcher.verification.cover=0")[0]["match"].endswith("branded.png")
    assert match(poster(32, 60, 200))[0]["match"].endswith("branded.png")


def test_deep_images_match_their_bytes(match):
    save("pile/deep.png", poster(40).astype(np.uint16) * 3 + 9000)
    assert match(poster(40))[0]["match"].endswith("deep.png")


def test_the_second_call_builds_nothing_and_an_edit_is_noticed(match, monkeypatch):
    first = match(poster(3))
    with monkeypatch.context() as patch:
        patch.setattr(InvertedIndex, "of", None)
        assert match(poster(3)) == first
    save("pile/3.png", poster(60))
    assert not match(poster(3))[0]["match"]


def test_a_folder_of_queries_and_its_page(sorf_cli, pile):
    save("queries/=a <b>.png", photographed(poster(1)))
    save("queries/stranger.png", poster(70))
    rows = read_csv(sorf_cli("match", "pile", "queries", "-o", "found.html", *SMALL).stdout)
    assert [Path(row["match"]).name for row in rows] == ["1.png", ""]
    page = Path("found.html").read_text(encoding="utf-8")
    assert (page.count("data:image/jpeg"), page.count("Matches: none.")) == (3, 1)
    assert "queries/=a &lt;b&gt;.png" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("empty pile/0.png", "no images in empty"),
        ("blank pile/0.png", "blank or too small"),
        ("pile broken.jpg", "--skip-unreadable"),
        ("pile pile/0.png -o pile/1.png", "is no page of sorf's"),
        ("pile pile/0.png --set matcher.verification=null", "verified matches only"),
        ("pile pile/0.png --set features=dense_sift", "keypoints with a scale and an angle"),
        ("pile pile/0.png --set seed=1", "match takes only"),
    ],
)
def test_mistakes_get_one_message_and_no_csv(arguments, message, sorf_cli, pile):
    Path("empty").mkdir()
    Path("broken.jpg").touch()
    save("blank/white.png", np.full((50, 50), 255, np.uint8))
    result = sorf_cli("match", *arguments.split(), fails=True)
    assert message in result.stderr
    assert not result.stdout


def test_a_config_scores_matching(sorf_cli):
    for number in range(6):
        save(f"set/train/{number}/poster.png", poster(number))
        save(f"set/test/{number}/photo.png", photographed(poster(number if number else 90)))
    save("set/test/1/again.png", poster(1))
    config = {
        "features": "keypoint_sift",
        "projection": {"name": "pca", "size": 48},
        "matcher": "inverted_index",
        "dataset": {"name": "folder", "path": "set"},
        "codebook": {"name": "tree", "branches": 6, "depth": 2},
        "splits": {"name": "queries", "repeats": 2},
        "variants": {"All": {}, "Half": {"splits": {"absent": 0.5}}},
    }
    Path("posters.yaml").write_text(yaml.safe_dump(config))
    sorf.run("posters.yaml", out="results")
    rows = read_csv(sorf_cli("table", "results", "--format", "csv").stdout)
    means = {(row["variant"], row["metric"]): float(row["mean"]) for row in rows}
    assert means["All", "top1"] == means["All", "mean_average_precision"] == pytest.approx(500 / 6, abs=0.01)
    assert means["Half", "refused"] == 100
    assert ("All", "refused") not in means
    assert "in the group of a training image: test/1/again.png." in sorf_cli("table", "results").stdout
    sorf_cli("report", "results")


def test_the_metrics_of_a_ranking_by_hand():
    dataset = dataset_of(["a", "b", "a|b", "", "a", "b", "c"])
    matches = np.array([[3, 0, 2], [1, -1, -1], [0, -1, -1]])
    rankings = Matching().answers(dataset, [TrialDetails(np.arange(4), np.arange(4, 7), {"matches": matches})])
    found = {name: metric.measure(rankings)[name] for name, metric in Matching.metrics.items()}
    expected = {"top1": 50, "mean_average_precision": 50 * ((1 / 2 + 2 / 3) / 2 + 1 / 2), "refused": 0}
    assert found == pytest.approx(expected)
