"""A frozen pretrained network as a feature stage."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import xxhash
from numba.core.codegen import get_host_cpu_features

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.points import Features
from sorf.core.sources import library_version
from sorf.core.stage import parameter
from sorf.core.traits import WHOLE_IMAGE
from sorf.features.base import FeatureStage

_loading = threading.Lock()


class Pretrained(FeatureStage):
    """The pooled output of a frozen Hugging Face image model. Needs the `pretrained` extra."""

    name = "pretrained"
    colour = True

    model: str = parameter("facebook/dinov2-small", "A model's name on the Hugging Face hub, or a local folder")
    side: int = parameter(224, "The whole image is resized to this square", ge=14, le=1024)
    with_mean: bool = parameter(False, "Append the mean of the last layer's patches to the pooled output", later=True)
    precision: Literal["float32", "fastest"] = parameter(
        "float32", "The fastest is bfloat16 where the processor has it", later=True
    )

    def describe(self, image: Array) -> tuple[Array, Array]:
        features = self.describe_all([image])
        return features.xy, features.descriptors

    def describe_all(self, images: Iterable[Array]) -> Features:
        with _loading:
            network = _load(self.model, self._weights(), self._halves())
        frames, squares = zip(*(((0, 0, *image.shape[1::-1]), self._square(image)) for image in images), strict=True)
        try:
            vectors = network.vectors(np.stack(squares), self.with_mean)
        except (ValueError, RuntimeError, TypeError, AttributeError, AssertionError) as error:
            raise SorfError(
                f"features.model '{self.model}' cannot describe images of {self.side} pixels; "
                f"give an image model, and the features.side that it was made for. {error}"
            ) from error
        boxes = np.array(frames, np.float32)
        return Features(np.arange(len(boxes) + 1), boxes, boxes[:, 2:] / np.float32(2), vectors)

    def _square(self, image: Array) -> Array:
        interpolation = cv2.INTER_AREA if min(image.shape[:2]) > self.side else cv2.INTER_CUBIC
        return cv2.resize(image, (self.side, self.side), interpolation=interpolation)

    def _halves(self) -> bool:
        return self.precision == "fastest" and "+avx512bf16" in get_host_cpu_features()

    def seen_side(self) -> int:
        return self.side

    def batch_size(self) -> int:
        return 8

    def gives(self) -> set[str]:
        return {WHOLE_IMAGE}

    def versions(self) -> list[object]:
        return [
            *super().versions(),
            self._weights(),
            self._halves(),
            *map(library_version, ("torch", "transformers", "timm")),
        ]

    def _weights(self) -> tuple[str, ...]:
        """A folder is known by its content and a name by its commit, so that new weights under either are noticed."""
        if not (find_spec("torch") and find_spec("transformers")):
            raise SorfError("pretrained features need an extra. In sorf's checkout, run: pip install '.[pretrained]'")
        if not Path(self.model).is_dir():
            return (_commit(self.model),)
        files = sorted(file for file in Path(self.model).glob("*") if file.suffix in (".json", ".safetensors"))
        return tuple(_digest(file, file.stat().st_mtime_ns) for file in files)


@dataclass(frozen=True)
class _Network:
    module: Any
    mean: Array
    deviation: Array
    has_pooler: bool

    def vectors(self, squares: Array, with_mean: bool) -> Array:
        import torch

        pixels = ((squares / 255 - self.mean) / self.deviation).astype(np.float32)
        with torch.inference_mode():
            output = self.module(pixel_values=torch.from_numpy(pixels).permute(0, 3, 1, 2).to(self.module.dtype))
        states = output.last_hidden_state.float()
        token, mean = (states[:, 0], states[:, 1:].mean(dim=1)) if states.ndim == 3 else (states.mean(dim=(2, 3)),) * 2
        pooled = getattr(output, "pooler_output", None) if self.has_pooler else None
        pooled = token if pooled is None else pooled.float().reshape(len(squares), -1)
        return np.hstack([pooled.numpy(), mean.numpy()] if with_mean else [pooled.numpy()])


@cache
def _digest(file: Path, modified: int) -> str:
    return xxhash.xxh3_128_hexdigest(file.read_bytes())


def _cannot_load(model: str, error: Exception) -> SorfError:
    return SorfError(f"cannot load features.model '{model}'; give a hub name or a model folder. {error}".strip())


@cache
def _commit(model: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise _cannot_load(model, error) from error


@cache
def _load(model: str, weights: tuple[str, ...], halves: bool) -> _Network:
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # missing weights are dealt with here
    try:
        # Only safetensors, and no code from the model's folder: neither can run anything.
        module, loading = transformers.AutoModel.from_pretrained(
            model,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.bfloat16 if halves else torch.float32,
            output_loading_info=True,
        )
        settings = getattr(module.config, "pretrained_cfg", None)  # timm's
        settings = settings or transformers.ImageProcessingMixin.get_image_processor_dict(model)[0]
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        raise _cannot_load(model, error) from error
    # What a checkpoint lacks is filled with random numbers, anew in each process.
    if lacking := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise SorfError(f"features.model '{model}' lacks {len(lacking)} weights, such as {lacking[0]}; take another")
    mean, deviation = (np.array(settings.get(f"image_{key}", settings.get(key, 0.5))) for key in ("mean", "std"))
    return _Network(getattr(module, "vision_model", module).eval(), mean, deviation, not loading["missing_keys"])
