import base64
import html
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import sorf
from helpers import ROOT, stripes, write_classes, write_config
from sorf.data.images import Image
from sorf.reporting.blocks import Exhibit
from sorf.reporting.exhibits import gallery_of
from sorf.store.predictions import read_predictions
from sorf.store.results import Results
from sorf.tasks.classification.answers import Answers

AWKWARD = ["<img src=x onerror=alert(1)>", "$a_$ & b", "_蛾"]


@pytest.fixture
def results(sorf_cli):
    images = write_classes("images", AWKWARD, wobble=0.6)
    methods = {"<script>alert(2)</script>": {"encoder": "bow"}, "_SPM": {"encoder": "pyramid"}}
    sorf_cli("run", write_config(images, methods=methods, sweep={"codebook.size": [4, 12]}))
    return Path("results")


@contextmanager
def browsing(file):
    """The page in Chromium, offline. It must load with no dialog, error or request."""
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, events = browser.new_page(offline=True), []
        for event in ("dialog", "pageerror", "requestfailed"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(Path(file).absolute().as_uri())
        assert not events
        yield page


def widths(page):
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        yield width


def text_of(file):
    """What a reader sees of a page, without a browser."""
    body = Path(file).read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body.replace("<wbr>", ""))).split())


def test_the_report_opens_offline_in_a_browser_at_any_width(results, sorf_cli):
    sorf_cli("report", results, "-o", "report.html")
    with browsing("report.html") as page:
        text = page.inner_text("body")
        assert all(name in text for name in ["<script>alert(2)</script>", AWKWARD[0], "95% interval", "taken for"])
        assert page.locator(".plots img").count() == 4  # scores, sweep, confusion, classes
        assert page.locator(".thumbnails img").count() > 3
        assert page.evaluate("[...document.images].every(each => each.naturalWidth && each.src.startsWith('data:'))")
        for width in widths(page):
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_folders_report_opens_with_the_answer(sorf_cli):
    shutil.copytree(ROOT / "results" / "voc2008_roi", "results/voc2008_roi")
    sorf_cli("run", write_config(write_classes("images", wobble=0.6)))
    sorf_cli("report", "results")
    best = max(sorf.table("results/small").to_dict("records"), key=lambda row: row["mean"])
    answers = sorf.predictions("results/small").query("method == @best['method']")
    shares = 100 * pd.crosstab(answers["label"], answers["predicted"], normalize="index").stack()
    confused = shares[[label != other for label, other in shares.index]]
    opening = re.match(
        r"sorf report On images, the best method is (\w+): its mean per-class accuracy is (\S+)% "
        r"\(95% interval (\S+) to (\S+)\); it most often takes “(.)” for “(.)” \((\S+)% of that class\)",
        text_of("results/report.html"),
    )
    method, mean, low, high, label, other, share = opening.groups()
    assert (method, mean) == (best["method"], f"{best['mean']:.2f}")
    assert float(low) < best["mean"] < float(high)
    assert confused[label, other] == confused.max() == pytest.approx(float(share), abs=0.05)


def test_the_latest_run_comes_first_and_names_what_changed(images, sorf_cli):
    def titles_and_text():
        sorf_cli("report", "results")
        table = sorf_cli("table", "results").stdout
        titles = re.findall(r"\((the latest|an earlier) run, in (\S+)\)$", table, re.MULTILINE)
        assert re.findall(r"<h2.*\((.*) run, in (\S+)\)</h2>", Path("results/report.html").read_text()) == titles
        return titles, table, text_of("results/report.html")

    config = write_config(images)
    sorf_cli("run", config)
    (images / "a" / "03.png").rename(images / "b" / "moved.png")
    sorf_cli("run", config)
    (latest, earlier), *texts = titles_and_text()
    assert (latest[0], earlier) == ("the latest", ("an earlier", "small"))
    assert all("since the run in small: b/moved.png moved from the class a to b." in text for text in texts)

    (images / "b" / "moved.png").rename(images / "a" / "03.png")
    sorf_cli("run", config)
    assert titles_and_text()[0] == [("the latest", "small"), ("an earlier", latest[1])]

    (images / "c" / "00.png").unlink()
    sorf_cli("run", config, "--method", "SPM", "--set", "codebook.size=6", "--set", "classifier.balanced=true")
    changed = "c/00.png was removed; the method BOW was left out; codebook.size from 12 to 6; "
    changed += "classifier.balanced from its default to true."
    assert all(f"since the run in small: {changed}" in text for text in titles_and_text()[1:])

    for file in Path("results").glob("*/predictions.sorf"):
        file.unlink()
    assert "(30 images with 3 labels, then 29 images with 3 labels)" in sorf_cli("table", "results").stdout


def test_every_mistake_is_reachable_legible_and_larger_on_a_click(sorf_cli):
    names = [f"Noctuidae_Agrotis_exclamationis_{sex}" for sex in ("male", "female", "unknown")]
    sorf_cli("run", write_config(write_classes("images", names, 25, wobble=3), methods={"BOW": {"encoder": "bow"}}))
    sorf_cli("report", "results")
    mistaken = set(sorf.predictions("results").query("label != predicted")["path"])
    assert len(mistaken) > 40
    with browsing("results/report.html") as page:
        assert f"{len(mistaken)} of the 75 tested images" in page.inner_text("body")
        page.get_by_text(f"to {len(mistaken)} of {len(mistaken)}").click()
        pictures = page.locator(".gallery img:visible")
        assert set(pictures.evaluate_all("all => all.map(each => each.alt)")) == mistaken
        for _ in widths(page):
            small = pictures.last.bounding_box()["width"]
            assert small > 160
            assert page.locator(".gallery figcaption").last.bounding_box()["height"] < 140
            pictures.last.click()
            assert pictures.last.bounding_box()["width"] > 2 * small
            pictures.last.click()
            assert pictures.last.bounding_box()["width"] == small


def test_mistakes_past_the_room_for_pictures_are_listed_by_name(monkeypatch):
    monkeypatch.setattr("sorf.reporting.exhibits._PIXELS_IN_A_PAGE", 20 * 96**2)
    exhibits = [Exhibit(Image.of(stripes(0, number)), f"{number}.png", [("is", "a")]) for number in range(100)]
    folds, listed = gallery_of(exhibits, galleries=2)
    pictured = [exhibit.name for fold in folds for exhibit, picture in fold.pictures if picture]
    assert len(pictured) == 24 + 10
    assert pictured + [row[0] for row in listed.rows] == [exhibit.name for exhibit in exhibits]


def test_the_report_of_the_committed_results(sorf_cli):
    for name in (
        "eth80_percepts",
        "graz02_framework",
        "voc2008_framework",
        "caltech101_ablation",
        "scenes15_keypoints",
    ):
        shutil.copytree(ROOT / "results" / name, f"results/{name}", ignore=shutil.ignore_patterns("*.sorf"))
    sorf_cli("report", "results")
    with browsing("results/report.html") as page:
        assert "360 images, 8 scored objects" in page.inner_text("body")
        contents = page.locator("nav a:visible").all_inner_texts()
        assert contents == page.locator("h2").all_inner_texts()
        assert [title.split()[1].rstrip(".") for title in contents[:11]] == [
            "5.2",
            "9.2",
            *(f"9.{n}" for n in range(6, 15)),
        ]
        assert page.locator(".plots figcaption:not(:empty)").count() == page.locator(".plots img").count() > 10
        hidden = "all => all.filter(table => table.offsetWidth > table.parentElement.clientWidth).length"
        assert page.locator("table.ticks").count() == 2
        for width in widths(page):
            assert page.locator("table" if width > 400 else "table.ticks").evaluate_all(hidden) == 0


def test_many_classes_get_their_most_confused_pairs_by_name(sorf_cli):
    names = [f"kind{number:02}" for number in range(41)]
    splits = {"name": "holdout", "train": 2, "repeats": 1}
    sorf_cli("run", write_config(write_classes("images", names, 3), splits=splits, methods={"BOW": {"encoder": "bow"}}))
    sorf_cli("report", "results")
    plot = re.search(r'"Plot: confusion" src="[^,]*,([^"]*)"', Path("results/report.html").read_text())[1]
    drawn = re.findall(r">(kind\d+) → (kind\d+)<", base64.b64decode(plot).decode())
    mistakes = sorf.predictions("results").query("label != predicted")
    assert len(drawn) == 25
    assert set(drawn) <= set(zip(mistakes["label"], mistakes["predicted"], strict=True))


def test_a_format_alone_saves_the_plots_beside_the_page(results, sorf_cli):
    assert "report-plots" in sorf_cli("report", results, "--format", "pdf").stderr
    assert len([*(results / "report-plots").glob("*.pdf")]) == 4


def test_data_sets_with_other_scripts_get_a_file_each(sorf_cli):
    for name in ("蛾", "蝶"):
        sorf_cli("run", write_config(write_classes(name, count=5), f"{name}.yaml"))
    sorf_cli("report", "results", "--plots", "plots")
    assert sorted(plot.name for plot in Path("plots").glob("*classes.png")) == [
        "蛾-蛾-classes.png",
        "蝶-蝶-classes.png",
    ]


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_plots_can_be_saved_for_a_paper(results, sorf_cli, suffix, start):
    sorf_cli("report", results, "--plots", "plots", "--format", suffix)
    assert [plot.read_bytes()[:4] for plot in Path("plots").iterdir()] == [start] * 4


def test_the_confusion_matrix_agrees_with_the_scores(results):
    stored = Results.read(results / "small")
    predictions = read_predictions(stored)
    verdicts = Answers(predictions.datasets["images"], [predictions.trials[s.settings] for s in stored.scores[:3]])
    assert verdicts.confusion().diagonal().mean() == pytest.approx(
        np.mean([s.metrics["mean_class_accuracy"] for s in stored.scores[:3]])
    )
    np.testing.assert_allclose(verdicts.confusion().sum(axis=1), 100)
    mistakes = verdicts.confident_mistakes()
    assert len(mistakes) > 3
    assert all(verdicts.dataset.labels[image] != predicted for image, predicted in mistakes.items())


def test_a_report_without_the_images_or_the_details_says_so(results, sorf_cli):
    shutil.rmtree("images")
    sorf_cli("report", results)
    assert "the file has moved or changed" in (results / "report.html").read_text()
    (results / "small" / "predictions.sorf").unlink()
    sorf_cli("report", results)
    assert "details are not stored here" in (results / "report.html").read_text()


def test_show_draws_each_picture(images, sorf_cli):
    assert "b/03.png" in sorf_cli("show", images, "-o", "pictures", "--image", images / "b" / "03.png").stderr
    drawn = {path.stem: np.asarray(PIL.Image.open(path).convert("RGB"), int) for path in Path("pictures").iterdir()}
    assert set(drawn) == {"patches", "words", "grids", "keypoints", "patterns", "regions"}
    assert all(np.ptp(picture, axis=2).max() > 100 for picture in drawn.values())  # colour, over grey images
