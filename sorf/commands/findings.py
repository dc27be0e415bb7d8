"""An audit as CSV, as messages and as a page."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sorf.commands.auditing import Audit, audit_folder
from sorf.core.arrays import Array
from sorf.core.errors import log
from sorf.core.files import write_text
from sorf.core.folds import large_groups
from sorf.core.outputs import check_page
from sorf.core.parallel import cores, thread_map
from sorf.core.text import few
from sorf.pipeline.survey import reading_notes
from sorf.reporting.galleries import Picture, Section, gallery_page
from sorf.store.cache import user_cache

_DIFFERENT_LABELS, _ACROSS_THE_SPLIT = "Copies with different labels", "Copies across the fixed split"
_MOST_NAMED = 3  # of each kind, in the messages
_MOST_DOUBTS, _MOST_GROUPS, _MOST_PICTURES = 60, 300, 24  # on the page


def report_audit(folder: Path, page: Path | None, overrides: Sequence[str], jobs: int | None) -> list[Sequence[object]]:
    """Gives the messages, writes the page, and returns the header and the rows of the CSV."""
    if page:
        check_page(page)
    jobs = cores(jobs)
    audit = audit_folder(folder, overrides, user_cache(), jobs)
    for note in reading_notes(audit.dataset):
        log.warning(note)
    for line in _findings(audit, most_classes=20):
        log.info(line)
    if page:
        lines = [*_findings(audit, most_classes=1000), *reading_notes(audit.dataset)]
        write_text(page, gallery_page(f"Audit of {folder}", lines, [*_sections(audit, jobs)]))
    return [*_rows(audit, folder)]


def _rows(audit: Audit, folder: Path) -> Iterator[Sequence[object]]:
    """Paths are relative to the working folder if `folder` is, so that the table is a manifest there."""
    dataset, doubts = audit.dataset, audit.doubts.doubts
    yield "path", "label", "group", "doubt", "suggested"
    for at in audit.doubts.ranking():
        path, label = str(dataset.images[at]), dataset.classes[dataset.labels[at]]
        yield (
            path if folder.is_absolute() else os.path.relpath(path),
            label,
            dataset.groups[at] + 1,
            f"{doubts[at]:.6f}" if label else "",
            dataset.classes[audit.doubts.likeliest[at]] if audit.doubts.judged[at] else "",
        )


def _findings(audit: Audit, most_classes: int) -> Iterator[str]:
    dataset, groups = audit.dataset, large_groups(audit.copies)

    def names(indices: Array) -> str:
        return few((dataset.names[at] for at in indices), _MOST_NAMED)

    sizes = sorted(zip(np.bincount(dataset.labels).tolist(), dataset.classes, strict=True))
    listed = few((f"{name or '(no label)'} {size:,}" for size, name in sizes), most_classes)
    yield f"Images: {len(dataset.images):,}. Class sizes, from {sizes[0][0]:,} to {sizes[-1][0]:,}: {listed}."
    yield from audit.notes
    yield f"Pictures with copies: {len(groups):,}, in {sum(map(len, groups)):,} files." if groups else "No copies."
    for fault in _DIFFERENT_LABELS, _ACROSS_THE_SPLIT:
        if faulty := [group for group in groups if fault in _faults(audit, group)]:
            yield f"{fault}: {len(faulty):,} of those, such as"
            yield from (f"  {names(group)}" for group in faulty[:_MOST_NAMED])
    if audit.blank.any():
        yield f"Blank, or nearly: {audit.blank.sum():,}. {names(np.flatnonzero(audit.blank))}."
    if len(outvoted := audit.doubts.outvoted()):
        yield f"Labels to which another class is preferred: {len(outvoted):,}. Some are only hard. {names(outvoted)}."
    if len(unjudged := np.flatnonzero(~audit.doubts.judged & ~audit.blank)):
        yield f"Not judged, for lack of a label or of other examples: {len(unjudged):,}. {names(unjudged)}."


def _sections(audit: Audit, jobs: int) -> Iterator[Section]:
    dataset, doubts = audit.dataset, audit.doubts.doubts

    def picture(at: int) -> Picture:
        remark = ", ".join(filter(None, (dataset.classes[dataset.labels[at]], dataset.sides[at])))
        if doubts[at] > 0.5:
            remark += f"; looks like {dataset.classes[audit.doubts.likeliest[at]]}"
        return Picture.of(dataset.images[at], remark)

    def section(heading: str, indices: Array, most: int, lines: Sequence[str] = ()) -> Section:
        pictures = [*thread_map(picture, indices[:most].tolist(), jobs)]
        return Section(heading, pictures, lines=[*lines, *_how_many(most, len(indices))])

    if len(outvoted := audit.doubts.outvoted()):
        yield section("Doubted labels", outvoted, _MOST_DOUBTS)
    if audit.blank.any():
        yield section("Blank images", np.flatnonzero(audit.blank), _MOST_PICTURES)
    groups = sorted(large_groups(audit.copies), key=lambda group: -len(_faults(audit, group)))
    for group in groups[:_MOST_GROUPS]:
        faults = [f"{fault}." for fault in _faults(audit, group)]
        yield section(f"Copies in group {dataset.groups[group[0]] + 1}", group, _MOST_PICTURES, faults)
    if len(groups) > _MOST_GROUPS:
        yield Section("More copies", lines=_how_many(_MOST_GROUPS, len(groups)))


def _how_many(shown: int, count: int) -> list[str]:
    return [f"The first {shown} of {count:,} are shown."] if count > shown else []


def _faults(audit: Audit, group: Array) -> list[str]:
    labels, sides = set(audit.dataset.labels[group]), {audit.dataset.sides[at] for at in group}
    return [fault for fault, kinds in ((_DIFFERENT_LABELS, labels), (_ACROSS_THE_SPLIT, sides)) if len(kinds) > 1]
