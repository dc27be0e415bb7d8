"""The tables that `sorf table` prints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from sorf.core.text import csv_text
from sorf.reporting.contents import contents
from sorf.reporting.figures import Figure
from sorf.reporting.formats import Best, Table
from sorf.reporting.overview import Winners, agreement_table
from sorf.reporting.published import SECOND_READINGS
from sorf.reporting.sections import Section, numbered, numbers_of
from sorf.reporting.statistics import Comparison
from sorf.reporting.summary import CellName, Summary, summarise

_OVER_SPLITS = "On the same splits, with the Nadeau-Bengio correction for their overlap"
_OVER_IMAGES = "Over the test images, by group, with a sign-flip test"
_UNTESTED = (
    "Seeds are no evidence, and these results hold no figures for single test images: a row without p is untested."
)


def all_tables(summaries: Sequence[Summary], statistics: bool = True, numbers: Sequence[str] = ()) -> list[Table]:
    """With `numbers`, only those tables or chapters of the thesis."""
    parts, tables = contents(summaries, numbers), []
    for part in parts:
        if isinstance(part, Winners):
            tables.append(part.table)
            continue
        for summary in part.summaries:
            tables += [titled_table(part, summary), *second_readings(summary)]
            if statistics and (compared := comparison_table(summary)).rows:
                tables.append(compared)
    overview = agreement_table([part for part in parts if isinstance(part, Section)])
    return [*tables, overview] if overview else tables


def figure_text(summary: Summary, figure: Figure) -> str:
    return " ± ".join(filter(None, [summary.metric.number(figure.mean), summary.metric.number(figure.std)]))


def titled_table(section: Section, summary: Summary) -> Table:
    table = score_table(summary)
    return replace(table, title=section.title, notes=[*table.notes, *filter(None, [section.changes])])


def score_table(summary: Summary, intervals: bool = False) -> Table:
    published = [figure.published for figure in summary.figures.values() if figure.published]
    beside: dict[str, Callable[[Figure], str]] = {}
    if intervals:
        beside["95% interval"] = lambda figure: interval_text(summary, *figure.interval())
    if published:
        name = "Published (other images)" if summary.dataset["stands_in_for"] else "Published"
        beside[name] = lambda figure: str(figure.published or "")

    header, rows = ["Method"], [[method] for method in summary.methods]
    for variant in summary.variants:
        header += [variant or ("This run" if published else summary.metric.heading), *beside]
        best = summary.best(variant) if len(rows) > 1 else []
        for row in rows:
            figure = summary.figures.get((row[0], variant))
            text = figure_text(summary, figure) if figure else ""
            row += [
                Best(text) if row[0] in best else text,
                *(cell(figure) if figure else "" for cell in beside.values()),
            ]
    if summary.results.record["chance"] and summary.metric.name in summary.dataset["chance"]:
        guess = [summary.metric.number(summary.dataset["chance"][summary.metric.name])] + [""] * len(beside)
        rows.append(["Chance", *guess * len(summary.variants)])

    notes = [f"{summary.metric.heading}, mean ± standard deviation over the repeats.", *summary.dataset["notes"]]
    notes += dict.fromkeys(f"Published: {figure.citation()}." for figure in published)
    notes += [figure.note for figure in published if figure.note]
    if overrides := summary.results.record["overrides"]:
        notes.append(f"Changed from the config: {'; '.join(overrides)}.")
    return Table(numbered(numbers_of(summary), summary.title), header, rows, notes, name=_name(summary))


def second_readings(summary: Summary) -> list[Table]:
    """The published figures beside the metric that they turned out to fit, and beside the one that was expected."""
    published = {cell: figure.published for cell, figure in summary.figures.items() if figure.published}
    tables = []
    for number in sorted({figure.table for figure in published.values()} & SECOND_READINGS.keys()):
        (other,) = summarise([summary.results], SECOND_READINGS[number])
        rows = [
            [cell_label(cell), *(figure_text(each, each.figures[cell]) for each in (summary, other)), str(figure)]
            for cell, figure in published.items()
        ]
        metric = f"overall {other.metric.label.lower()}"
        note = (
            f"A reading made after the fact: the thesis does not name its metric, and {metric} was set beside "
            f"this table only once {summary.metric.label.lower()} had missed it. It is no independent confirmation."
        )
        header = ["Method", summary.metric.heading, f"{metric.capitalize()} (%)", "Published"]
        title = numbered([number], f"Read as {metric}, after the fact: {summary.dataset_label}")
        tables.append(Table(title, header, rows, [note]))
    return tables


def _name(summary: Summary) -> str:
    return f"{summary.results.name} {summary.dataset['name']} {summary.metric.label}"


def cell_label(cell: CellName) -> str:
    return f"{cell[0]} ({cell[1]})" if cell[1] else cell[0]


def interval_text(summary: Summary, low: float, high: float, sign: str = "") -> str:
    return "" if math.isnan(low) else f"{summary.metric.number(low, sign)} to {summary.metric.number(high, sign)}"


def comparison_table(summary: Summary) -> Table:
    rows = [
        [
            cell_label(cell),
            other[0] if other[0] != cell[0] else other[1],
            summary.metric.number(test.difference, "+"),
            interval_text(summary, test.low, test.high, "+"),
            f"{test.won}/{test.splits}",
            "" if math.isnan(test.p) else f"{test.p:.2g}",
            test.verdict,
        ]
        for (cell, other), test in summary.comparisons().items()
    ]
    tests = dict.fromkeys(_OVER_IMAGES if each.has_one_test_set else _OVER_SPLITS for each in summary.figures.values())
    notes = [f"{'. '.join(tests)}; p is Holm-adjusted over this table."]
    notes += [_UNTESTED] * any(
        each.has_one_test_set and not each.pooled.parts for each in summary.figures.values() if each.pooled
    )
    header = ["Method", "Against", "Difference", "95% interval", "Splits won", "p", "Verdict"]
    title = f"{summary.metric.label}, differences: {summary.dataset_label}"
    return Table(title, header, rows, notes, labels=2, name=f"{_name(summary)} differences")


def long_rows(summaries: Sequence[Summary]) -> list[dict[str, object]]:
    """One row for each cell and metric. The `variant_` columns compare it with the first variant."""
    rows = []
    for summary in summaries:
        tests, baseline, first = summary.comparisons(), summary.baseline, summary.variants[0]
        for (method, variant), figure in summary.figures.items():
            published, cell = figure.published, (method, variant)
            rows.append(
                {
                    **{"experiment": summary.results.name, "dataset": summary.dataset["name"]},
                    **{"method": method, "variant": variant, "metric": summary.metric.name},
                    **{"mean": figure.mean, "std": figure.std, "n": len(figure.repeats)},
                    "published": float(published.mean) if published else math.nan,
                    "published_table": published.table if published else "",
                    "stands_in_for": summary.dataset["stands_in_for"],
                    "best": method in summary.best(variant),
                    "baseline": baseline,
                    **_test_columns("", tests.get((cell, (baseline, variant)))),
                    **_test_columns("variant_", tests.get((cell, (method, first)))),
                }
            )
    return rows


def _test_columns(prefix: str, test: Comparison | None) -> dict[str, object]:
    names = "difference", "interval_low", "interval_high", "splits_won", "p_holm", "verdict"
    values: tuple[object, ...] = (*[math.nan] * 5, "")
    if test:
        values = test.difference, test.low, test.high, test.won, test.p, test.verdict
    return {prefix + name: value for name, value in zip(names, values, strict=True)}


def as_csv(rows: Sequence[dict[str, object]]) -> str:
    return csv_text([rows[0], *(map(_csv_cell, row.values()) for row in rows)])


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 6)
    return value
