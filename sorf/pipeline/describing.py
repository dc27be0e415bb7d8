"""Describing images ahead of the work that needs them, with a progress bar."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from sorf.core.lists import chunks
from sorf.core.progress import progress
from sorf.core.workers import Workers
from sorf.data.images import Image, UnreadableImagesError
from sorf.features.base import FeatureStage
from sorf.pipeline.method import Method
from sorf.pipeline.survey import check_readable
from sorf.store.cache import Cache
from sorf.store.features import FeatureStore, warn_of_blanks
from sorf.store.pictures import picture


def stage_names(methods: Iterable[Method]) -> dict[FeatureStage, str]:
    """Each stage is called by the first channel that uses it."""
    return {channel.features: str(channel) for method in [*methods][::-1] for channel in method.channels[::-1]}


def describe_images(
    wanted: dict[FeatureStage, list[Image]], cache: Cache, workers: Workers, names: Mapping[FeatureStage, str]
) -> None:
    """Fill the cache as far as its limit allows. Unreadable files are found here, before the long work."""
    for stage, images in wanted.items():
        FeatureStore.of(stage, cache).missing(images)
        FeatureStore.of(stage, cache).keep(images)
    # The stages that are not cached share their small copies of the images, which the first of them makes.
    shared = [stage for stage in wanted if not stage.cached][1:]
    try:
        for stage, images in wanted.items():
            if stage not in shared:
                _describe_missing(stage, images, names.get(stage, stage.name), cache, workers)
    except UnreadableImagesError:
        check_readable([*{image.digest: image for some in wanted.values() for image in some}.values()], workers.jobs)
        raise


def _describe_missing(stage: FeatureStage, images: Sequence[Image], name: str, cache: Cache, workers: Workers) -> None:
    store = FeatureStore.of(stage, cache)
    missing, blank, done = store.missing(images), set(store.blank), 0
    calls = [partial(_describe, stage, batch, cache) for batch in chunks(missing, stage.batch_size())]
    files = len({image.digest for image in missing})  # flipped copies are not the user's images
    with progress(name if stage.cached else "reading", files, "images") as bar:
        for count, keys in workers.run(calls):
            blank.update(keys)
            done += count
            bar.update(done * files // len(missing) - bar.n)
    warn_of_blanks(stage, [image for image in images if image.key in blank and not image.turn])


def _describe(stage: FeatureStage, images: Sequence[Image], cache: Cache) -> tuple[int, tuple[str, ...]]:
    store = FeatureStore.of(stage, cache)
    if store.full:  # these will be described whenever they are needed
        flat = (image for image in images if not np.ptp(picture(image, 64, False, cache), axis=(0, 1)).any())
        return len(images), tuple(image.key for image in flat)
    return len(images), store.add(images).blank
