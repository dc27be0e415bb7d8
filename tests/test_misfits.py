"""A faulty plugin or model file gives the right result or is refused by name. It never reaches compiled code."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

import sorf
from helpers import ROOT, write_classes, write_config
from sorf.core import archive
from sorf.core.rows import SparseRows
from sorf.core.stage import STAGES
from sorf.core.stored import Stored
from sorf.encoders.histograms import BagOfWords
from sorf.features.dense_sift import DenseSift
from sorf.pipeline.model import Model


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    for kind in ("features", "encoder"):
        monkeypatch.setitem(STAGES, kind, dict(STAGES[kind]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xy, values: (xy, values / 255), "descriptors are float64"),
        (lambda xy, values: (xy[1:], values), "80 positions and 81 descriptors"),
        (lambda xy, values: (xy - 20, values), "positions must lie inside the image"),
    ],
)
def test_faulty_features(images, change, message):
    class Faulty(DenseSift):
        name = "faulty"

        def describe(self, image):
            return change(*super().describe(image))

    with pytest.raises(sorf.SorfError, match=f"the features 'faulty' is faulty.*{message}"):
        sorf.run(write_config(images, features={"name": "faulty", "step": 4}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: SparseRows(rows.offsets, rows.columns.astype(int), rows.values.astype(float), 12), None),
        (lambda rows: SparseRows(rows.offsets, rows.columns[::-1], rows.values, 12), "columns must ascend"),
        (lambda rows: SparseRows(rows.offsets, rows.columns, rows.values, 5), "columns must ascend.* below 5"),
        (lambda rows: SparseRows(rows.offsets * 2, rows.columns, rows.values, 12), "offsets must rise"),
        (lambda rows: rows.dense(), "must give SparseRows or ByteRows"),
    ],
)
def test_faulty_encodings(images, change, message):
    class Faulty(BagOfWords):
        name = "faulty"

        def encode(self, words):
            return change(super().encode(words))

    config = write_config(images, methods={"Theirs": {"encoder": "faulty"}, "Ours": {"encoder": "bow"}})
    if message:
        with pytest.raises(sorf.SorfError, match=f"the encoder 'faulty' is faulty.*{message}"):
            sorf.run(config)
    else:
        assert sorf.run(config)["mean"].nunique() == 1


def arrays_in(value):
    """Each array inside, as its owner and its field."""
    if isinstance(value, Stored):
        for field in dataclasses.fields(value):
            inner = getattr(value, field.name)
            yield from [(value, field.name)] if isinstance(inner, np.ndarray) else arrays_in(inner)
    elif isinstance(value, tuple):
        for item in value:
            yield from arrays_in(item)


@pytest.mark.parametrize("name", ["pyramid", "fisher", "patterns", "phog"])
def test_a_model_with_any_array_cut_short_is_refused(name, sorf_cli):
    write_classes("new", count=1)
    model = Model.load(ROOT / "tests" / "fixtures" / f"model-format-1-{name}.sorf")
    places = [(owner, field) for owner, field in arrays_in(model) if len(getattr(owner, field)) > 1]
    assert len(places) > 6
    for owner, field in places:
        whole = getattr(owner, field)
        object.__setattr__(owner, field, whole[:-1])
        archive.save(Path("cut.sorf"), "model", 1, model)
        object.__setattr__(owner, field, whole)
        message = sorf_cli("predict", "cut.sorf", "new", fails=True).stderr
        assert "cannot read cut.sorf" in message or "is faulty, or does not fit" in message
