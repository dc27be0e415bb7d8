"""From the scores of every split to the figures of a table."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeAlias

from sorf.core.errors import SorfError, unknown
from sorf.core.metrics import Metric
from sorf.reporting.published import Published, figures_of
from sorf.reporting.statistics import Comparison, compare, corrected_test, deviation, holm
from sorf.store.results import Results, Score

CellName: TypeAlias = tuple[str, str]  # method and variant


@dataclass(frozen=True)
class Figure:
    """One cell. The deviation is over the repeats, each of which is the mean of its folds."""

    mean: float
    std: float
    repeats: int
    scores: dict[tuple[int, int], float]  # by repeat and fold
    test_over_train: float
    protocol: object
    published: Published | None

    def margin(self) -> float:
        """Half the corrected 95% interval of the mean."""
        return corrected_test([*self.scores.values()], self.test_over_train)[0]

    def against(self, other: "Figure") -> Comparison | None:
        """None unless both were scored on the same splits."""
        if self.protocol != other.protocol or self.scores.keys() != other.scores.keys():
            return None
        return compare([*self.scores.values()], [other.scores[split] for split in self.scores], self.test_over_train)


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
        pairs = [(cell, (baseline, cell[1])) for cell in self.figures] + [
            (cell, (cell[0], first)) for cell in self.figures
        ]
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
        measured = {name for score in results.scores for name in score.metrics}
        known |= measured
        for dataset in results.record["datasets"]:
            shown = [results.metric(name) for name in ([metric] if metric else results.headlines()) if name in measured]
            summaries += [Summary(results, dataset, each, _figures(results, dataset, each.name)) for each in shown]
    if metric and not summaries:
        raise SorfError(unknown("metric", metric, known))
    return [summary for summary in summaries if summary.figures]


def _figures(results: Results, dataset: dict[str, Any], metric: str) -> dict[CellName, Figure]:
    cells: dict[CellName, list[Score]] = {}
    for score in results.scores:
        if score.dataset == dataset["name"] and metric in score.metrics:
            cells.setdefault((score.method, score.variant), []).append(score)
    protocols = {(cell["method"], cell["variant"]): cell["splits"] for cell in results.record["cells"]}
    published, original = figures_of(results.record["published"]), dataset["stands_in_for"] or dataset["name"]
    figures = {}
    for cell, scores in cells.items():
        repeats: dict[int, list[float]] = {}
        for score in scores:
            repeats.setdefault(score.repeat, []).append(score.metrics[metric])
        means = [fmean(folds) for folds in repeats.values()]
        figures[cell] = Figure(
            fmean(means),
            deviation(means),
            len(means),
            {(score.repeat, score.fold): score.metrics[metric] for score in scores},
            sum(score.n_test for score in scores) / sum(score.n_train for score in scores),
            protocols.get(cell),
            published.get((original, *cell, metric)),
        )
    return figures
