"""Running experiments, from the names that a user gives to stored results."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sorf.config.cells import Cell
from sorf.config.documents import is_own_images
from sorf.config.experiment import Changes, load_experiment
from sorf.core.errors import log
from sorf.core.files import write_text
from sorf.core.lists import grouped
from sorf.core.outputs import check_folder
from sorf.core.parallel import cores
from sorf.core.workers import start_workers
from sorf.pipeline.survey import load_datasets
from sorf.reporting.formats import Table, render
from sorf.reporting.published import figures_of
from sorf.reporting.summary import summarise
from sorf.reporting.tables import all_tables
from sorf.runner.execution import carry_out
from sorf.runner.own_images import own_plan, save_config
from sorf.runner.plan import Plan, make_plan
from sorf.runner.recording import results_of, store
from sorf.store.cache import Cache, user_cache
from sorf.store.features import FeatureStore
from sorf.store.results import TABLE, Results, check_results_folder
from sorf.store.splits import write_splits


def run_experiments(
    configs: Sequence[str],
    changes: Changes,
    jobs: int | None,
    out: Path | None,
    scheduler: str | None = None,
    show: Callable[[list[Table]], object] = lambda tables: None,
) -> list[Results]:
    cache, jobs, finished = user_cache(), cores(jobs), []
    if out:
        check_folder(out)
    with start_workers(jobs, scheduler) as workers:
        plans = _plans(configs, changes, cache, jobs)
        for plan in plans:
            if out:
                check_results_folder(out / plan.experiment.name)
        for config, plan in zip(configs, plans, strict=True):
            plan.skip_finished(cache)
            _announce(plan)
            carry_out(plan, cache, workers)
            results, predictions = results_of(plan)
            show(all_tables(summarise([results])))
            if out:
                results = store(results, predictions, out)
                write_splits(results.folder, plan.splits())
                write_text(results.folder / TABLE, render(all_tables(summarise([results])), "markdown"))
                if is_own_images(config):
                    save_config(plan.experiment, results.folder)
                log.info(f"Results are in {results.folder}")
            finished.append(results)
            plan.outcomes.clear()
    return finished


def describe_work(configs: Sequence[str], changes: Changes, jobs: int | None) -> list[Table]:
    cache = user_cache()
    return [_work_table(plan, cache) for plan in _plans(configs, changes, cache, cores(jobs))]


def _plans(configs: Sequence[str], changes: Changes, cache: Cache, jobs: int) -> list[Plan]:
    """All at once: a wrong config or a missing data set should stop the command before any work."""
    experiments = [None if is_own_images(config) else load_experiment(config, changes) for config in configs]
    plans = [
        make_plan(experiment, load_datasets(experiment.heading.dataset, cache, jobs))
        if experiment
        else own_plan(Path(config), changes, cache, jobs)
        for config, experiment in zip(configs, experiments, strict=True)
    ]
    for plan in plans:
        figures_of(plan.experiment.heading.published)
    return plans


def _announce(plan: Plan) -> None:
    for dataset in plan.datasets:
        classes = f" in {len(dataset.classes)} classes" if plan.task.has_classes else ""
        size = f"{dataset.name}: {len(dataset.images):,} images{classes}."
        log.info(" ".join([size, *plan.notes(dataset)]))
    fitted = [trial for trial in plan.trials if isinstance(trial.cell, Cell)]
    if cached := sum(trial.key in plan.outcomes for trial in fitted):
        log.info(f"{cached} of {len(fitted)} trials are already in the cache.")


def _work_table(plan: Plan, cache: Cache) -> Table:
    plan.skip_finished(cache)
    cells = grouped(plan.trials, lambda trial: (trial.dataset.name, trial.cell.method_name, trial.cell.variant_name))
    counts = {cell: [trial.key in plan.outcomes for trial in trials] for cell, trials in cells.items()}
    rows = [[*cell, str(len(done)), str(sum(done)), str(len(done) - sum(done))] for cell, done in counts.items()]
    notes = [f"{dataset.name}: {note}" for dataset in plan.datasets for note in plan.notes(dataset)]
    for stage, images in plan.wanted_features().items():
        if not stage.cached:
            continue
        missing = len(FeatureStore.of(stage, cache).missing(images))
        notes.append(f"{stage.name}: {missing:,} images to describe, {len(images) - missing:,} cached.")
    header = ["Data set", "Method", "Variant", "Splits", "Cached", "To run"]
    return Table(f"Work for {plan.experiment.name}", header, rows, notes, labels=3)
