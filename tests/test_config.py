from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sorf.config.documents import dump_yaml, parse_yaml, shipped_configs
from sorf.config.experiment import Changes, build_experiment, build_method, load_experiment
from sorf.core.errors import SorfError
from sorf.core.stage import STAGES
from sorf.reporting.published import all_published, figures_of

GOOD = """\
dataset: digits
splits: {name: holdout, train: 10}
features: {name: dense_sift, root: no}
codebook: {name: kmeans, size: 10}
classifier: {name: svm, c: 0.001}
methods:
  BOW: {encoder: bow}
  M=20, v1.5: {encoder: pyramid, codebook: {size: 20}}
"""


def load(text, *overrides):
    Path("my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_experiment("my.yaml", Changes(overrides))


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("0.001", "1e-3").replace("size: 10", "size: 010").replace("root: no", "root: False"),
        GOOD.replace("size: 10", 'size: "10"').replace("0.001", "[.001]"),
        "\ufeff" + GOOD.replace("\n", "  # a comment\r\n"),
        GOOD.encode("utf-16"),
        "---\n" + GOOD + "regions:\nvariants:\n...\n",
        GOOD.replace("codebook: {name", "codebook: &words {name").replace("{size: 20}", "{<<: *words, size: 20}"),
    ],
)
def test_a_config_as_people_type_it(text):
    assert load(text).cells == load(GOOD).cells
    assert load(text).cells[0].method.ending.c == (0.001,)


def test_names_are_kept_as_typed():
    names = ["no", "010", "1e3", "null", "name"]
    text = GOOD + "".join(f"  {name}: {{encoder: bow}}\n" for name in names)
    assert [cell.method_name for cell in load(text).cells[2:]] == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("codebook: {name", "codbook: {name"), "unknown key 'codbook'; did you mean 'codebook'"),
        (
            GOOD.replace("size: 20", "sise: 20"),
            "method 'M=20, v1.5': codebook: unknown key 'sise'; did you mean 'size'",
        ),
        (GOOD.replace("pyramid", "piramid"), "encoder: unknown encoder 'piramid'; did you mean 'pyramid'"),
        (GOOD.replace("{encoder: bow}", "{splits: fixed}"), "methods.BOW: unknown key 'splits'"),
        (GOOD + "dataset: scenes15\n", "line 9: duplicate key 'dataset'"),
        (GOOD.replace("0.001", "nan"), "classifier.c.0: .*not 'nan'"),
        (GOOD.replace("size: 10", "size: -5"), "codebook.size: should be greater than or equal to 1, not '-5'"),
        (GOOD.replace(", train: 10", ""), "splits.train: this key is missing"),
        (GOOD.replace("encoder: bow", "encoder: patterns"), "encoder 'patterns' needs .* after the codebook 'kmeans'"),
        (GOOD.replace("encoder: bow", "encoder: fisher"), "scaling: none"),
        (GOOD.replace("root: no", "scales: 2").replace("bow", "pairs"), "'pairs' needs points on one regular grid"),
        (GOOD.replace("{name: dense_sift, root: no}", "edges"), "codebook 'kmeans' needs descriptors"),
        (GOOD.replace("c: 0.001", "kernel: chi2"), "set scaling: none"),
        (GOOD.replace("{encoder: bow}", "{}"), "a classifier needs an encoder"),
        (GOOD.replace("  BOW", "\tBOW"), "line 7: .*indent with spaces"),
        (GOOD + "baseline: bow\n", "unknown method 'bow'"),
        (GOOD + "extends: my.yaml\n", "cycle: my.yaml -> my.yaml"),
        (GOOD + "extends: demmo\n", "did you mean 'demo'"),
        (GOOD + "sweep: {codebook.size: 5}\n", "give a list"),
        (("title: Bär\n" + GOOD).encode("cp1252"), "not UTF-8"),
        ("", "is no config"),
        (GOOD + "#" * 300_000, "limit of 256 kB"),
        ("a: " + "[" * 5000, "limit of 20 levels"),
        ("a: &a [*a]", "aliases expand past"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "aliases expand past",
        ),
        (
            GOOD + "sweep:\n" + "".join(f"  features.{key}: {list(range(200))}\n" for key in "abcdefgh"),
            "limit of 1000 cells",
        ),
    ],
    ids=lambda value: value if len(value) < 80 and isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_file(text, message):
    with pytest.raises(SorfError, match=message) as raised:
        load(text)
    assert "my.yaml" in str(raised.value)


def test_overrides():
    experiment = load(
        GOOD, "splits.repeats=2", "methods.M=20, v1.5.encoder.levels=1", "classifier.c=[1, 10]", "features=dog_sift"
    )
    assert experiment.cells[0].splits.repeats == 2
    assert experiment.cells[1].method.channels[0].encoder.levels == 1
    assert experiment.cells[1].method.ending.c == (1, 10)
    assert experiment.cells[1].method.channels[0].features.name == "dog_sift"
    assert len(load(GOOD, "methods.BOW=null").cells) == 1


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("splits.repeat=2", "did you mean 'repeats'"),
        ("seed", "write KEY=VALUE"),
        ("encoder.levels=1", "would change nothing"),
    ],
)
def test_a_bad_override(override, message):
    with pytest.raises(SorfError, match=message):
        load(GOOD, override)


def test_extends_merges_and_paths_are_relative_to_their_file():
    Path("shared").mkdir()
    Path("shared/base.yaml").write_text(GOOD.replace("digits", "{name: folder, path: images}"))
    experiment = load("extends: shared/base.yaml\ncodebook: {sample: 500}\nmethods: {LP: {encoder: log_polar}}")
    assert Path(experiment.heading.dataset.path) == Path("shared/images")
    codebooks = [cell.method.channels[0].codebook for cell in experiment.cells]
    assert [(codebook.size, codebook.sample) for codebook in codebooks] == [(10, 500), (20, 500), (10, 500)]


def test_a_sweep_varies_any_parameter():
    cells = load(GOOD + "sweep: {splits.train: [5, 9], classifier.c: [1, 2]}").cells[:4]
    assert cells[1].variant_name == "splits.train=5, classifier.c=2"
    assert [(cell.splits.train, *cell.method.ending.c) for cell in cells] == [(5, 1), (5, 2), (9, 1), (9, 2)]


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp"]), min_size=1),
    st.integers(1, 65536),
    st.floats(1e-9, 1e9),
    st.booleans(),
    st.none() | st.integers(1, 99),
)
def test_a_config_survives_being_written_and_read(name, size, c, root, cap):
    document = {
        "title": name,
        "dataset": {"name": "folder", "path": name},
        "splits": {"name": "holdout", "train": 3, "test": cap},
        "features": {"name": "dense_sift", "root": root},
        "classifier": {"name": "svm", "c": [c]},
        "methods": {name: {"codebook": {"name": "kmeans", "size": size}, "encoder": "bow"}},
    }
    first, second = (build_experiment("x", each) for each in (document, parse_yaml(dump_yaml(document).encode(), "")))
    assert (first.heading, first.cells) == (second.heading, second.cells)


@pytest.mark.parametrize("name", shipped_configs())
def test_each_shipped_stage_can_be_rebuilt_from_its_record(name):
    for cell in load_experiment(name).cells:
        assert rebuilt(cell.method).spec() == cell.method.spec()
        assert STAGES["splits"][cell.splits.name].model_validate(cell.splits.spec()) == cell.splits


def test_the_shipped_configs_cover_each_of_zhangs_243_cells():
    covered = set()
    for experiment in map(load_experiment, shipped_configs()):
        loader, figures = experiment.heading.dataset, figures_of(experiment.heading.published)
        name = getattr(loader, "stands_in_for", "") or loader.name
        for dataset in [f"{name}/{positive}" for positive in loader.positive] or [name]:
            covered |= {
                figures.get((dataset, cell.method_name, cell.variant_name, "mean_class_accuracy"))
                for cell in experiment.cells
            }
    distinct = {
        figure for figure in all_published() if figure.source == "Zhang 2013" and figure.table not in ("5.4", "5.5")
    }
    assert len(distinct) == 243
    assert distinct <= covered


def rebuilt(method):
    spec = method.spec()
    return build_method({**spec, "channels": dict(enumerate(spec["channels"]))})
