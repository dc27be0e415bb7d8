import numpy as np
import pytest

import sorf
from helpers import stripes, write_config
from sorf.features import pretrained


def config_for(images, model):
    row = {"features": {"name": "pretrained", "model": str(model), "side": 28}, "codebook": None, "encoder": "vector"}
    return write_config(
        images,
        methods={"Network": row},
        classifier={"name": "svm", "scaling": "none", "c": 1000, "multiclass": "one_vs_rest"},
    )


def test_without_the_extra_the_error_gives_the_install_command(images, sorf_cli, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert "pip install '.[pretrained]'" in sorf_cli("run", config_for(images, "any"), fails=True).stderr


def test_a_network_in_a_local_folder_and_a_change_to_its_weights(images, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    margins = []
    for seed in (0, 1):
        transformers.set_seed(seed)
        shape = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, image_size=28)
        transformers.Dinov2Model(shape).save_pretrained(tmp_path / "network")
        (tmp_path / "network" / "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.2}')
        sorf.run(config_for(images, tmp_path / "network"), out=f"results{seed}")
        margins.append(sorf.predictions(f"results{seed}").margin.tolist())
    assert len(set(margins[0])) > 10
    assert margins[0] != margins[1]


def saved(network, folder):
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.2}')
    return str(folder)


TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
PICTURES = [np.dstack([stripes(label, 0)] * 3) for label in range(3)]


@pytest.mark.parametrize("kind", ["no pooler", "clip", "bfloat16", "resnet"])
def test_common_networks_give_the_same_vectors_each_time_they_are_loaded(kind, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    vision = {**TINY, "image_size": 32, "patch_size": 8}
    network = {
        "no pooler": lambda: transformers.ViTForImageClassification(transformers.ViTConfig(**vision)),
        "clip": lambda: transformers.CLIPModel(transformers.CLIPConfig(text_config=TINY, vision_config=vision)),
        "bfloat16": lambda: transformers.Dinov2Model(transformers.Dinov2Config(**vision)).bfloat16(),
        "resnet": lambda: transformers.ResNetModel(transformers.ResNetConfig(hidden_sizes=[16], depths=[1])),
    }[kind]()
    stage = pretrained.Pretrained(model=saved(network, tmp_path / "network"), side=32)
    first = stage.describe_all(PICTURES).descriptors
    pretrained._load.cache_clear()
    np.testing.assert_array_equal(stage.describe_all(PICTURES).descriptors, first)
    assert (first.shape, len(np.unique(first, axis=0))) == ((3, 16), 3)


def test_a_wrong_side_and_missing_weights_are_refused(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    folder = saved(transformers.ViTModel(transformers.ViTConfig(**TINY, image_size=32)), tmp_path / "network")
    with pytest.raises(sorf.SorfError, match="cannot describe images of 48 pixels"):
        pretrained.Pretrained(model=folder, side=48).describe_all(PICTURES)
    transformers.ViTConfig(**{**TINY, "num_hidden_layers": 2}, image_size=32).save_pretrained(folder)
    with pytest.raises(sorf.SorfError, match=r"lacks \d+ weights"):
        pretrained.Pretrained(model=folder, side=32).describe_all(PICTURES)


def test_pretrained_adds_channels_to_the_default_method(images, sorf_cli, monkeypatch, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    # A folder of that name stands in for the hub.
    saved(transformers.Dinov2Model(transformers.Dinov2Config(**TINY)), tmp_path / "facebook" / "dinov2-small")
    assert "DINOv2 patches: 100%" in sorf_cli("train", images, "-o", "model", "--pretrained").stderr
    assert len(sorf_cli("predict", "model", images).stdout.splitlines()) == 31
    work = sorf_cli("run", images, "--pretrained", "--dry-run").stdout
    assert "Fisher vectors of SIFT and colour, with DINOv2" in work
