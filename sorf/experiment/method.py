"""A method is a choice of stages: one row of a table.

    split -> augment -> regions -> features -> projection -> codebook -> encoder -> classifier -> scores
             (training images only)  `------------- one channel -------------'

A method without labels has a recognizer in place of the encoders and the classifier.
"""

from typing import Self

from pydantic import model_validator

from sorf.classifiers.base import Classifier
from sorf.codebooks.base import Codebook
from sorf.codebooks.pca import Pca
from sorf.core.errors import SorfError
from sorf.core.keys import key_of
from sorf.core.memory import memory_limit
from sorf.core.stage import Settings, Stage, parameter
from sorf.core.traits import COUNTS, DESCRIPTORS, GRID
from sorf.data.augment import Flips
from sorf.encoders.base import EncoderStage
from sorf.features.base import FeatureStage
from sorf.percepts.base import Recognizer
from sorf.regions.base import RegionFinder

MAX_DIMENSIONS = 4_000_000
MAX_TRAINING_IMAGES = 25_000
MAX_DENSE_BYTES = 8 * 10**9


class Channel(Settings):
    features: FeatureStage
    projection: Pca | None = None
    codebook: Codebook | None = None
    encoder: EncoderStage | None = None
    weight: float = parameter(1.0, "The channel's share of the summed kernel", gt=0)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        _require(self.projection, self.features, self.features.gives())
        _require(self.codebook, self.projection or self.features, self._described())
        _require(self.encoder, self.codebook or self.features, self.gives())
        return self

    def _described(self) -> set[str]:
        return self.features.gives() & {DESCRIPTORS, GRID} if self.projection else self.features.gives()

    def gives(self) -> set[str]:
        return self._described() | (self.codebook.gives() if self.codebook else set())

    def width(self, classes: int) -> int:
        """About how many dimensions an image's encoding has."""
        length = self.projection.size + 2 if self.projection else getattr(self.features, "length", 128)
        words = self.codebook.word_count(classes) if self.codebook else 1
        return self.encoder.width(words, length) if self.encoder else words


class Method(Settings):
    augment: Flips | None = None
    regions: RegionFinder | None = None
    channels: tuple[Channel, ...] = parameter(..., "", min_length=1, max_length=16)
    classifier: Classifier | None = None
    recognizer: Recognizer | None = None

    @model_validator(mode="after")
    def _check_ending(self) -> Self:
        if self.regions:
            _require(self.regions, self.regions.keypoints, self.regions.keypoints.gives())
        if self.recognizer and (self.classifier or self.regions or any(channel.encoder for channel in self.channels)):
            raise ValueError(
                "a recognizer sees no labels, and takes no regions, encoder or classifier; set them to null"
            )
        for channel in self.channels:
            if self.recognizer:
                _require(self.recognizer, channel.codebook or channel.features, channel.gives())
            elif not channel.encoder or not self.classifier:
                raise ValueError(
                    "a method needs an encoder and a classifier, such as 'encoder: bow', 'classifier: svm'"
                )
            else:
                remedy = "; use a linear or polynomial kernel with 'scaling: none'"
                _require(self.classifier, channel.encoder, channel.encoder.gives(), remedy)
        return self

    def feature_stages(self) -> list[FeatureStage]:
        """Those that describe the training images."""
        return [channel.features for channel in self.channels] + ([self.regions.keypoints] if self.regions else [])

    def words_key(self, channel: Channel) -> str:
        """Equal for channels that turn the training images into the same words."""
        stages = self.augment, self.regions, channel.features, channel.projection, channel.codebook
        return key_of([stage and stage.key() for stage in stages], self.recognizer is None)

    def check_limits(self, images: int, classes: int) -> int:
        """Refuse a training set or an encoding that is too large. Returns about how many bytes fitting takes."""
        images *= len(self.augment.turns()) if self.augment else 1
        widths = [channel.width(classes) for channel in self.channels]
        if max(widths) > MAX_DIMENSIONS:
            raise SorfError(
                f"an encoding of {max(widths):,} dimensions is past the limit of {MAX_DIMENSIONS:,}; "
                "use fewer words (codebook.size) or fewer cells"
            )
        if self.recognizer:
            return 2**30
        if images > MAX_TRAINING_IMAGES:
            raise SorfError(
                f"a kernel on {images:,} training images is past the limit of {MAX_TRAINING_IMAGES:,}; "
                "train on fewer (splits.train), or without augment"
            )
        dense = [channel.encoder is not None and COUNTS not in channel.encoder.gives() for channel in self.channels]
        dense_bytes = images * sum(width for width, is_dense in zip(widths, dense, strict=True) if is_dense)
        if dense_bytes > MAX_DENSE_BYTES:
            raise SorfError(
                f"the encodings of {images:,} training images would take {dense_bytes / 1e9:.0f} GB, past the limit of "
                f"{MAX_DENSE_BYTES // 10**9} GB; use fewer words (codebook.size), cells or images"
            )
        needed, installed = 2**29 + 2 * dense_bytes + (16 + 4 * len(widths)) * images**2, memory_limit()
        if needed > installed:
            raise SorfError(
                f"fitting to {images:,} training images takes about {needed / 1e9:.1f} GB, and this process may "
                f"have {max(installed, 0) / 1e9:.1f} GB; raise the limit, or train on fewer or without augment"
            )
        return needed


def _require(stage: Stage | None, before: Stage, given: set[str], remedy: str = "") -> None:
    if stage and (lacking := stage.needs() - given):
        raise ValueError(
            f"the {stage.kind} '{stage.name}' needs {' and '.join(sorted(lacking))}, "
            f"which it does not get after the {before.kind} '{before.name}'{remedy}"
        )
