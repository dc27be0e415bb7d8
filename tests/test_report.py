import os
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from helpers import write_classes, write_config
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


def test_the_report_opens_offline_in_a_browser_at_any_width(results, sorf_cli):
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    sorf_cli("report", results, "-o", "report.html")
    address, events = Path("report.html").absolute().as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(offline=True)
        for event in ("dialog", "pageerror", "requestfailed"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(address)
        assert not events
        text = page.inner_text("body")
        assert all(name in text for name in ["<script>alert(2)</script>", AWKWARD[0], "95% interval", "taken for"])
        assert page.locator(".plots img").count() == 4  # scores, sweep, confusion, classes
        assert page.locator(".thumbnails img").count() > 3
        assert page.evaluate("[...document.images].every(each => each.naturalWidth && each.src.startsWith('data:'))")
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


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
