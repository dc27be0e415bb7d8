"""Describing images ahead of the work that needs them, with a progress bar."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sorf.core.parallel import chunks
from sorf.core.progress import progress
from sorf.core.workers import Workers
from sorf.data.images import Image, UnreadableImagesError
from sorf.features.base import FeatureStage
from sorf.pipeline.survey import check_readable
from sorf.store.cache import Cache
from sorf.store.features import FeatureStore, warn_of_blanks


def describe_images(wanted: dict[FeatureStage, list[Image]], cache: Cache, workers: Workers) -> None:
    """Fill the cache as far as its limit allows. Unreadable files are found here, before the long work."""
    missing = {stage: FeatureStore.of(stage, cache).missing(images) for stage, images in wanted.items()}
    for stage, images in wanted.items():
        FeatureStore.of(stage, cache).keep(images)
    for stage, images in wanted.items():
        blank = set(FeatureStore.of(stage, cache).blank)
        calls = [partial(_describe, stage, batch, cache) for batch in chunks(missing[stage], stage.batch_size())]
        try:
            with progress(stage.name, len(missing[stage]), "images") as bar:
                for count, keys in workers.run(calls):
                    blank.update(keys)
                    bar.update(count)
        except UnreadableImagesError:
            check_readable(
                [*{image.digest: image for some in missing.values() for image in some}.values()], workers.jobs
            )
            raise
        warn_of_blanks(stage, [image for image in images if image.key in blank and not image.turn])


def _describe(stage: FeatureStage, images: Sequence[Image], cache: Cache) -> tuple[int, tuple[str, ...]]:
    store = FeatureStore.of(stage, cache)
    if store.full:  # these will be described whenever they are needed
        flat = (image for image in images if not np.ptp(image.pixels(colour=False, max_side=64)))
        return len(images), tuple(image.key for image in flat)
    return len(images), store.add(images).blank
