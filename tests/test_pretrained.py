import pytest

import sorf
from helpers import write_config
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
