"""Running experiments, from the names that a user gives to stored results."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from sorf.core.errors import SorfError, log
from sorf.core.files import write_text
from sorf.experiment.cache import Cache, user_cache
from sorf.experiment.config import Experiment, load_experiment
from sorf.experiment.feature_store import FeatureStore
from sorf.experiment.own_images import is_own_images, own_experiment, save_config
from sorf.experiment.plan import Plan, make_plan
from sorf.experiment.recording import results_of, store
from sorf.experiment.results import TABLE, Results
from sorf.experiment.runner import carry_out
from sorf.experiment.workers import start_workers
from sorf.reporting.formats import Table, render
from sorf.reporting.published import figures_of
from sorf.reporting.summary import summarise
from sorf.reporting.tables import all_tables


def run_experiments(
    configs: Sequence[str],
    overrides: Sequence[str],
    jobs: int,
    out: Path | None,
    scheduler: str | None = None,
    show: Callable[[list[Table]], object] = lambda tables: None,
) -> list[Results]:
    cache = user_cache()
    experiments = _validated(configs, overrides, cache, jobs)
    if out:
        check_writable(out)
    finished = []
    with start_workers(jobs, scheduler) as workers:
        # A missing data set should stop the command at once, and not after the configs before it.
        plans = [make_plan(experiment, cache, jobs) for experiment in experiments]
        for config, plan in zip(configs, plans, strict=True):
            plan.skip_finished(cache)
            _announce(plan)
            carry_out(plan, cache, workers)
            results = results_of(plan)
            show(all_tables(summarise([results])))
            if out:
                results = store(plan, results, out)
                write_text(results.folder / TABLE, render(all_tables(summarise([results])), "markdown"))
                if is_own_images(config):
                    save_config(plan.experiment, results.folder)
                log.info(f"Results are in {results.folder}")
            finished.append(results)
    return finished


def describe_work(configs: Sequence[str], overrides: Sequence[str], jobs: int) -> list[Table]:
    cache = user_cache()
    return [_work_table(make_plan(each, cache, jobs), cache) for each in _validated(configs, overrides, cache, jobs)]


def check_writable(folder: Path) -> None:
    """Before the long work, not after it."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise SorfError(f"cannot write to {folder}; choose another place for the output")


def _validated(configs: Sequence[str], overrides: Sequence[str], cache: Cache, jobs: int) -> list[Experiment]:
    experiments = [
        own_experiment(Path(config), overrides, cache, jobs)
        if is_own_images(config)
        else load_experiment(config, overrides)
        for config in configs
    ]
    for experiment in experiments:
        figures_of(experiment.heading.published)
    return experiments


def _announce(plan: Plan) -> None:
    for dataset in plan.datasets:
        size = f"{dataset.name}: {len(dataset.images):,} images in {len(dataset.classes)} classes."
        log.info(" ".join([size, *plan.notes(dataset)]))
    if cached := sum(trial.key in plan.outcomes for trial in plan.trials):
        log.info(f"{cached} of {len(plan.trials)} trials are already in the cache.")


def _work_table(plan: Plan, cache: Cache) -> Table:
    plan.skip_finished(cache)
    counts: dict[tuple[str, ...], list[bool]] = {}
    for trial in plan.trials:
        cell = trial.dataset.name, trial.cell.method_name, trial.cell.variant_name
        counts.setdefault(cell, []).append(trial.key in plan.outcomes)
    rows = [[*cell, str(len(done)), str(sum(done)), str(len(done) - sum(done))] for cell, done in counts.items()]
    notes = [f"{dataset.name}: {note}" for dataset in plan.datasets for note in plan.notes(dataset)]
    for stage, images in plan.wanted_features().items():
        missing = len(FeatureStore.of(stage, cache).missing(images))
        notes.append(f"{stage.name}: {missing:,} images to describe, {len(images) - missing:,} cached.")
    header = ["Data set", "Method", "Variant", "Splits", "Cached", "To run"]
    return Table(f"Work for {plan.experiment.name}", header, rows, notes, labels=3)
