"""The order and the titles of results: Zhang's tables by their numbers, then the rest, and the latest run first."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sorf.core.lists import grouped
from sorf.reporting.changes import what_changed
from sorf.reporting.published import thesis_numbers
from sorf.reporting.summary import Summary
from sorf.store.results import Results

_DIGEST = re.compile(r"-[0-9a-f]{8}$")  # ends the name of a run that was stored beside an earlier one


@dataclass(frozen=True)
class Section:
    """One run of an experiment on one data set."""

    summaries: list[Summary]  # one for each metric
    numbers: list[str]  # of the thesis's tables that it reproduces
    title: str
    is_latest: bool = True
    changes: str = ""  # since the run before

    @property
    def first(self) -> Summary:
        return self.summaries[0]


def numbers_of(summary: Summary) -> list[str]:
    return thesis_numbers(
        summary.results.record["published"], summary.dataset["stands_in_for"] or summary.dataset["name"]
    )


def numbered(numbers: Sequence[str], title: str) -> str:
    if not numbers:
        return title
    also = f" (with {', '.join(numbers[1:])})" if numbers[1:] else ""
    return f"Table {numbers[0]}{also}. {title}"


def in_thesis_order(number: str) -> tuple[int, ...]:
    return tuple(map(int, number.split(".")))


def arrange(summaries: Sequence[Summary]) -> list[Section]:
    names = {summary.results.name for summary in summaries}
    problems = grouped(summaries, lambda summary: (_experiment(summary.results, names), summary.dataset["name"]))
    histories = [_history([*grouped(runs, lambda summary: id(summary.results)).values()]) for runs in problems.values()]
    histories.sort(key=lambda runs: (not runs[0].numbers, [*map(in_thesis_order, runs[0].numbers)]))
    return _with_distinct_titles([section for history in histories for section in history])


def _experiment(results: Results, names: set[str]) -> str:
    """A config's own name may end like a digest too, as in a date."""
    stem = _DIGEST.sub("", results.name)
    return stem if stem in names or "sequence" in results.record else results.name


def _sequence(results: Results) -> int:
    """Higher for later runs. Without a record of it, a run with a digest came after the one without."""
    return int(results.record.get("sequence", bool(_DIGEST.search(results.name))))


def _history(runs: list[list[Summary]]) -> list[Section]:
    """The runs of one experiment on one data set, from the latest back."""
    runs = sorted(runs, key=lambda run: _sequence(run[0].results), reverse=True)
    sections = [Section(run, numbers_of(run[0]), numbered(numbers_of(run[0]), run[0].title)) for run in runs]
    if len(sections) == 1:
        return sections
    changes, told = [what_changed(earlier.first, later.first) for later, earlier in pairwise(sections)], []
    for section, change in zip(sections, [*changes, ""], strict=True):
        is_latest = section is sections[0]
        which = f"{'the latest' if is_latest else 'an earlier'} run, in {section.first.results.folder.name}"
        told.append(replace(section, title=f"{section.title} ({which})", is_latest=is_latest, changes=change))
    return told


def _with_distinct_titles(sections: list[Section]) -> list[Section]:
    counts = Counter(section.title for section in sections)
    return [
        replace(each, title=f"{each.title} ({each.first.results.name})") if counts[each.title] > 1 else each
        for each in sections
    ]
