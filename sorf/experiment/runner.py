"""Carrying out a plan: describe the images once, then run the splits in parallel."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sorf.core.memory import free_memory
from sorf.core.parallel import chunks
from sorf.data.images import Image, UnreadableImagesError
from sorf.experiment.cache import Cache
from sorf.experiment.feature_store import FeatureStore, warn_of_blanks
from sorf.experiment.plan import Plan
from sorf.experiment.progress import progress
from sorf.experiment.survey import check_readable
from sorf.experiment.workers import Workers
from sorf.features.base import FeatureStage


def carry_out(plan: Plan, cache: Cache, workers: Workers) -> None:
    """Add the missing outcomes to the plan. Each is cached as it is finished, so a stopped run resumes."""
    cache.tidy()
    describe_images(plan.wanted_features(), cache, workers)
    # Cores that have no task, for lack of tasks or of memory, help with the images of the others.
    at_once = max(1, min(workers.jobs, len(plan.tasks), free_memory() // plan.task_bytes))
    helpers = 1 if workers.remote else -(-workers.jobs // at_once)
    with progress(plan.experiment.name, sum(len(task.methods) for task in plan.tasks), "trials") as bar:
        for outcomes in workers.run([partial(task.run, cache, helpers) for task in plan.tasks], at_once):
            plan.outcomes.update(outcomes)
            bar.update(len(outcomes))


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
