"""Finding the files that a table names: beside it, or in a folder below, with or without their extension."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from sorf.core.errors import SorfError
from sorf.core.text import few
from sorf.data.listing import Entry, composed
from sorf.data.sides import side_of
from sorf.data.walking import image_files


def locate(entries: Sequence[Entry], table: Path, images: str | None) -> list[Entry]:
    """The entries with their sources. One that is nowhere gets the place where it should be."""
    root = table.parent / Path(images or "").expanduser()
    if not root.is_dir():
        raise SorfError(f"dataset.images: there is no folder {root}")
    placed = [entry._replace(source=str(root / entry.name)) for entry in entries]
    lost = {composed(entry.name) for entry in placed if not os.path.isfile(str(entry.source))}  # noqa: PTH113 (quicker)
    if not lost:
        return placed
    found = _endings(image_files(root), lost)
    if len(lost) < len(placed) / 2:  # the names are paths, and another file of the same name is another picture
        found = {name: [place for place in places if not place[0]] for name, places in found.items()}
    holding = Counter(folder for places in found.values() for folder, _ in places)

    def source(entry: Entry) -> Entry:
        side = entry.side or side_of(table.stem)
        places = found.get(composed(entry.name), [])
        merits = [(bool(side) and side_of(folder) == side, holding[folder]) for folder, _ in places]
        files = [file for (_, file), merit in zip(places, merits, strict=True) if merit == max(merits)]
        if len(files) > 1:
            raise SorfError(
                f"{table}: '{entry.name}' may be {few(files)}; write whole paths, or name the folder with "
                "--set dataset.images=FOLDER"
            )
        return entry._replace(source=f"{root}/{files[0]}") if files else entry

    return [*map(source, placed)]


def _endings(files: list[str], wanted: set[str]) -> dict[str, list[tuple[str, str]]]:
    """For each wanted name, the files whose path ends in it, each with the folder before that ending."""
    found = defaultdict(list)
    for file in files:
        parts = composed(file).split("/")
        for depth in range(len(parts)):
            ending = "/".join(parts[depth:])
            for name in {ending, ending.rpartition(".")[0]} & wanted:
                found[name].append(("/".join(parts[:depth]), file))
    return found
