"""A method is a choice of stages: one row of a table.

    split -> augment -> regions -> features -> projection -> codebook -> encoder -> classifier -> scores
             (training images only)  `------------- one channel -------------'

The classifier is one kind of ending. A method without labels has a recognizer in its place, and no encoders.
"""

from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import Any, Self

from pydantic import model_validator

import sorf.classifiers
import sorf.matching
import sorf.percepts  # noqa: F401 (these register the endings)
from sorf.codebooks.base import Codebook
from sorf.codebooks.pca import Pca
from sorf.core.ending import Encoding, Ending
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.memory import WORKING_BYTES, require_memory
from sorf.core.stage import Settings, Stage, parameter
from sorf.core.traits import COUNTS, DESCRIPTORS, GRID, POSES
from sorf.data.augment import Flips
from sorf.data.images import Image
from sorf.encoders.base import EncoderStage
from sorf.features.base import FeatureStage
from sorf.features.precomputed import Precomputed
from sorf.regions.base import RegionFinder

MAX_DIMENSIONS = 4_000_000

_MEASURED_IMAGES = 50
_ALWAYS_IN_SPEC = "classifier", "recognizer"  # stored results are known by digests that hold both


class Channel(Settings):
    features: FeatureStage
    projection: Pca | None = None
    codebook: Codebook | None = None
    encoder: EncoderStage | None = None
    weight: float = parameter(1.0, "The channel's share of the summed kernel", gt=0)
    label: str = parameter("", "Its name in messages")

    def __str__(self) -> str:
        return self.label or self.features.name

    def spec(self) -> dict[str, Any]:
        return {key: value for key, value in super().spec().items() if key != "label"}

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        _require(self.projection, self.features, self.features.gives())
        _require(self.codebook, self.projection or self.features, self._described())
        _require(self.encoder, self.codebook or self.features, self.gives())
        return self

    def _described(self) -> set[str]:
        return self.features.gives() & {DESCRIPTORS, GRID, POSES} if self.projection else self.features.gives()

    def gives(self) -> set[str]:
        return self._described() | (self.codebook.gives() if self.codebook else set())

    def encoding(self, classes: int) -> Encoding:
        length = getattr(self.features, "length", 128)
        if self.projection:
            length = self.projection.size + max(self.projection.keep, 2)
        words = self.codebook.word_count(classes) if self.codebook else 1
        if self.encoder is None:
            return Encoding(words, dense=False)
        return Encoding(self.encoder.width(words, length), dense=COUNTS not in self.encoder.gives())


class Method(Settings):
    augment: Flips | None = None
    regions: RegionFinder | None = None
    channels: tuple[Channel, ...] = parameter(..., "", min_length=1, max_length=16)
    ending: Ending

    @model_validator(mode="after")
    def _check_ending(self) -> Self:
        if self.regions:
            _require(self.regions, self.regions.keypoints, self.regions.keypoints.gives())
        if self.regions and any(isinstance(channel.features, Precomputed) for channel in self.channels):
            raise ValueError("precomputed vectors are of whole images; set regions to null")
        if not self.ending.takes_encodings and (self.regions or any(channel.encoder for channel in self.channels)):
            raise ValueError(f"a {self.ending.kind} sees no labels, and takes no regions or encoder; set them to null")
        for channel in self.channels:
            if not self.ending.takes_encodings:
                _require(self.ending, channel.codebook or channel.features, channel.gives())
            elif channel.encoder:
                _require(self.ending, channel.encoder, channel.encoder.gives())
            else:
                raise ValueError(f"a {self.ending.kind} needs an encoder, such as 'encoder: bow'")
        return self

    def spec(self) -> dict[str, Any]:
        spec = super().spec()
        ending = spec.pop("ending")
        return {**spec, **dict.fromkeys(_ALWAYS_IN_SPEC), self.ending.kind: ending}

    def suited_to(self, images: Sequence[Image]) -> Self:
        """With the sizes and the channels at which its features work on these training images."""

        @cache
        def usual_side() -> float:
            some = images[:: -(-len(images) // _MEASURED_IMAGES)]
            return median(image.side or max(image.decoded(False, 256).values.shape[:2]) for image in some)

        first = images[0]
        is_stack = first.bands != 3 or (first.levels is not None and len(first.levels.low) == 3)
        is_grey, channels = all(image.grey for image in images), []
        for channel in self.channels:
            features = channel.features.for_grey() if is_grey else channel.features
            stages = features.suited_to(usual_side).for_stacks_of(first.bands if is_stack else 0)
            labels = [f"{channel} {number + 1}" for number in range(len(stages))] if stages[1:] else [channel.label]
            channels += [
                channel.model_copy(update={"features": s, "label": n}) for s, n in zip(stages, labels, strict=False)
            ]
        if not channels:
            raise SorfError("features.band is 'each', but the images are grey or RGB, and no stacks of channels")
        return self.model_copy(update={"channels": tuple(channels)})

    def feature_stages(self) -> list[FeatureStage]:
        """Those that describe the training images."""
        return [channel.features for channel in self.channels] + ([self.regions.keypoints] if self.regions else [])

    def words_key(self, channel: Channel) -> str:
        """Equal for channels that turn the training images into the same words."""
        stages = self.augment, self.regions, channel.features, channel.projection, channel.codebook
        return key_of([stage and stage.key() for stage in stages])

    def check_limits(self, images: int, classes: int) -> int:
        """Refuse a training set or an encoding that is too large. Returns about how many bytes fitting takes."""
        images *= len(self.augment.turns()) if self.augment else 1
        encodings = [channel.encoding(classes) for channel in self.channels]
        if (widest := max(encoding.width for encoding in encodings)) > MAX_DIMENSIONS:
            raise SorfError(
                f"an encoding of {widest:,} dimensions is past the limit of {MAX_DIMENSIONS:,}; "
                "use fewer words (codebook.size) or fewer cells"
            )
        needed = WORKING_BYTES + self.ending.fitting_bytes(images, encodings)
        require_memory(needed, f"fitting to {images:,} training images", ", or train on fewer or without augment")
        return needed


def _require(stage: Stage | None, before: Stage, given: set[str]) -> None:
    if stage and (lacking := stage.needs() - given):
        raise ValueError(
            f"the {stage.kind} '{stage.name}' needs {' and '.join(sorted(lacking))}, "
            f"which it does not get after the {before.kind} '{before.name}'{stage.remedy}"
        )
