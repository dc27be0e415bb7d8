"""Tables across experiments: the best method on each data set, and what agrees with the published figures."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sorf.core.lists import grouped
from sorf.reporting.formats import Table
from sorf.reporting.published import AGREEING_POINTS, Published, winners_number
from sorf.reporting.sections import Section, numbered
from sorf.reporting.summary import Summary


class Winners(NamedTuple):
    numbers: list[str]  # the thesis's for this table, if it has one
    table: Table
    sections: list[Section]


def winners(sections: Sequence[Section]) -> list[Winners]:
    """The best method on each data set, for experiments that share a `summary`."""
    groups: dict[tuple[str, str], list[Section]] = {}
    for section in sections:
        if section.is_latest and (title := section.first.results.record["summary"]):
            for variant in section.first.variants:
                groups.setdefault((title, variant), []).append(section)
    return [_winners(title, variant, members) for (title, variant), members in groups.items() if members[1:]]


def _winners(title: str, variant: str, sections: list[Section]) -> Winners:
    members = [section.first for section in sections]
    methods = list(dict.fromkeys(method for member in members for method in member.methods))
    rows = [[each.dataset_label, *("✓" * (method in each.best(variant)) for method in methods)] for each in members]
    note = f"{members[0].metric.label}: the highest mean, whether or not its lead is significant."
    numbers = winners_number([number for section in sections for number in section.numbers], variant)
    title = numbered(numbers, f"{title}: {variant}" if variant else title)
    return Winners(numbers, Table(title, ["Data set", *methods], rows, [note]), sections)


def gaps_to_published(summary: Summary) -> dict[Published, float]:
    """In points. A stand-in's images are other ones, so it has none."""
    if summary.dataset["stands_in_for"] or summary.metric.unit != "%":
        return {}
    figures = summary.figures.values()
    return {each.published: each.mean - float(each.published.mean) for each in figures if each.published}


def agreement_table(sections: Sequence[Section]) -> Table | None:
    """A row for each published table, and one for each source. One experiment needs none."""
    latest = [section.first for section in sections if section.is_latest]
    compared = [(summary, gaps) for summary in latest if (gaps := gaps_to_published(summary))]
    sources = grouped(compared, lambda pair: next(iter(pair[1])).source)
    if not sources or len({summary.results.name for summary in latest}) < 2:
        return None
    rows = []
    for source, tables in sources.items():
        every: dict[Published, float] = {}
        for summary, gaps in tables:
            every = gaps | every
            rows.append([next(iter(gaps)).citation(), summary.dataset["name"], summary.results.name, *_counts(gaps)])
        if tables[1:]:
            rows.append([f"{source}, in all", "", "", *_counts(every)])
    header = ["Published", "Data set", "Experiment", f"Cells within {AGREEING_POINTS} points", "Mean gap"]
    notes = [
        "A gap is the figure here minus the published one.",
        "Stand-ins and earlier runs are left out, and a cell that two experiments have counts once in all.",
    ]
    return Table("Overview: what agrees with the published figures", header, rows, notes, labels=3)


def _counts(gaps: dict[Published, float]) -> list[str]:
    agreeing = sum(abs(gap) <= AGREEING_POINTS for gap in gaps.values())
    return [f"{agreeing} of {len(gaps)}", f"{fmean(gaps.values()):+.1f}"]
