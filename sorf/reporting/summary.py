"""From the scores of every split to the figures of a table."""

from dataclasses import dataclass
from typing import Any

from sorf.core.errors import SorfError, unknown
from sorf.core.lists import grouped
from sorf.core.metrics import Metric
from sorf.reporting.figures import Figure
from sorf.reporting.published import figures_of
from sorf.reporting.statistics import Comparison, holm
from sorf.store.results import Results

type CellName = tuple[str, str]  # method and variant


@dataclass(frozen=True)
class Summary:
    """One metric of one experiment on one data set."""

    results: Results
    dataset: dict[str, Any]
    metric: Metric
    figures: dict[CellName, Figure]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for method, _ in self.figures))

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(variant for _, variant in self.figures))

    @property
    def baseline(self) -> str:
        return self.results.record["baseline"] or self.methods[0]

    @property
    def dataset_label(self) -> str:
        original = self.dataset["stands_in_for"]
        return f"{self.dataset['name']} (a stand-in for {original})" if original else str(self.dataset["name"])

    @property
    def title(self) -> str:
        return f"{self.results.record['title'] or self.results.name}: {self.dataset_label}"

    def best(self, variant: str) -> list[str]:
        means = {
            method: round(figure.mean, 9) for (method, column), figure in self.figures.items() if column == variant
        }
        return [method for method, mean in means.items() if mean == max(means.values())]

    def comparisons(self) -> dict[tuple[CellName, CellName], Comparison]:
        """Each cell against the baseline method, and against the first variant. Holm's adjustment covers them all."""
        baseline, first = self.baseline, self.variants[0]
        pairs = [(cell, (baseline, cell[1])) for cell in self.figures]
        pairs += [(cell, (cell[0], first)) for cell in self.figures]
        tests = {
            (cell, other): test
            for cell, other in pairs
            if cell != other and other in self.figures and (test := self.figures[cell].against(self.figures[other]))
        }
        return dict(zip(tests, holm([*tests.values()]), strict=True))


def summarise(experiments: list[Results], metric: str | None = None) -> list[Summary]:
    """The given metric of the experiments that have it, or by default each one's headline metrics."""
    summaries, known = [], set()
    for results in experiments:
        measured = results.measured()
        known |= measured
        for dataset in results.record["datasets"]:
            shown = [results.metric(name) for name in ([metric] if metric else results.headlines()) if name in measured]
            summaries += [Summary(results, dataset, each, _figures(results, dataset, each)) for each in shown]
    if metric and not summaries:
        raise SorfError(unknown("metric", metric, known))
    return [summary for summary in summaries if summary.figures]


def _figures(results: Results, dataset: dict[str, Any], metric: Metric) -> dict[CellName, Figure]:
    scored = (score for score in results.scores if score.dataset == dataset["name"] and metric.name in score.metrics)
    cells = grouped(scored, lambda score: (score.method, score.variant))
    protocols = {(cell["method"], cell["variant"]): cell["splits"] for cell in results.record["cells"]}
    published, original = figures_of(results.record["published"]), dataset["stands_in_for"] or dataset["name"]
    pooled = {
        (each.method, each.variant, each.metric): each for each in results.pooled if each.dataset == dataset["name"]
    }
    # What a cell with one test set says of any metric, it says of all: that its seeds are no evidence.
    untested = {key[:2]: each._replace(parts=()) for key, each in pooled.items() if not each.repeats}
    return {
        cell: Figure(
            metric,
            scores,
            pooled.get((*cell, metric.name), untested.get(cell)),
            protocols.get(cell),
            published.get((original, *cell, metric.name)),
        )
        for cell, scores in cells.items()
    }
