"""Carrying out a plan: describe the images once, then run the splits in parallel."""

from functools import partial

from sorf.core.memory import free_memory
from sorf.core.progress import progress
from sorf.core.workers import Workers
from sorf.pipeline.describing import describe_images, stage_names
from sorf.runner.plan import Plan
from sorf.store.cache import Cache


def carry_out(plan: Plan, cache: Cache, workers: Workers) -> None:
    """Add the missing outcomes to the plan. Each is cached as it is finished, so a stopped run resumes."""
    cache.tidy()
    describe_images(
        plan.wanted_features(), cache, workers, stage_names(m for job in plan.jobs for m in job.methods.values())
    )
    # Cores that have no job, for lack of jobs or of memory, help with the images of the others.
    at_once = max(1, min(workers.jobs, len(plan.jobs), free_memory() // max(plan.job_bytes, 1)))
    helpers = 1 if workers.cluster else -(-workers.jobs // at_once)
    with progress(plan.experiment.name, sum(len(job.methods) for job in plan.jobs), "trials") as bar:
        for outcomes in workers.run([partial(job.run, cache, helpers) for job in plan.jobs], at_once):
            plan.outcomes.update(outcomes)
            bar.update(len(outcomes))
