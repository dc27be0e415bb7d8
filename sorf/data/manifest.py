"""Reading a table of images: a column of their names, one of labels, and optionally `group`, `split` and `fold`."""

import difflib
import math
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sorf.core.errors import SorfError, unknown
from sorf.core.stage import Settings, parameter
from sorf.core.text import few
from sorf.data.listing import Entry, Listing, composed, in_order
from sorf.data.locating import locate
from sorf.data.sheets import Sheet, number_in, plain_name, read_sheet
from sorf.data.sides import SIDES

# What each column may be called. A name in an earlier set wins over those in later ones.
_NAMES = {
    "path": [
        {"path"},
        {"filepath", "imagepath", "imgpath", "relativepath"},
        {"file", "filename", "fname", "imagefile", "imagefilename", "imagename", "imgname"},
        {"image", "img", "photo", "picture"},
        {"imageid", "imgid", "fileid"},
        {"id", "idcode"},
    ],
    "label": [{"label"}, {"labels", "class", "classname", "category", "species", "breed", "diagnosis", "target"}],
    "group": [{"group"}],
    "split": [{"split"}],
    "fold": [{"fold"}, {"folds", "kfold", "cvfold", "testfold", "foldid", "foldnumber"}],
}
_SPLIT_NAMES = "set", "subset", "dataset", "partition", "side", "usage", "fold"  # if they hold nothing but sides
_NO_VALUE = re.compile(r"#?n/?a|nan|null|none|#.*[!?]", re.IGNORECASE)  # as R, pandas and spreadsheets write it


class TableLayout(Settings):
    path_column: str | None = parameter(None, "A table's column of image names; by default path, filename, id or such")
    label_column: str | None = parameter(None, "Its column of labels; by default label, class or such")
    group_column: str | None = parameter(None, "Its column of specimens, patients or sites; by default group")
    fold_column: str | None = parameter(None, "Its column of cross-validation folds; by default fold", later=True)
    images: str | None = parameter(None, "The folder of its images, relative to it; by default they are searched for")


def list_manifest(path: Path, layout: TableLayout | None = None) -> Listing:
    layout = layout or TableLayout()
    sheet = _read(path, layout)
    columns = _columns(path, sheet, layout)
    one_hot = [] if "label" in columns else _one_hot_columns(sheet, columns)
    entries = []
    for line, cells in sheet.rows.items():
        row = {role: cells[column] for role, column in columns.items()}
        row.setdefault("label", "|".join(sheet.header[column] for column in one_hot if float(cells[column])))
        entries.append(_entry(f"{path}, line {line}", row))
    if not entries:
        raise SorfError(f"{path} lists no images below its header")
    if len({bool(entry.side) for entry in entries}) > 1:
        lacking = next(entry.name for entry in entries if not entry.side)
        raise SorfError(f"{path}: {lacking} has no split, but other rows do; write train or test")
    taken = {role: sheet.header[column] for role, column in columns.items() if plain_name(sheet.header[column]) != role}
    notes = tuple(f"The column '{name}' of {path.name} is taken as the {role}." for role, name in taken.items())
    notes += _unread_folds(path, sheet, columns)
    name = composed(path.parent.name if path.stem == "manifest" else path.stem)
    return Listing(name, in_order(locate(entries, path, layout.images)), notes)


def has_labels(path: Path, layout: TableLayout) -> bool:
    """Whether a table that lies in a folder of images may be theirs. If it is, but is faulty, reading it says how."""
    sheet = None
    with suppress(SorfError):
        sheet = _read(path, layout)
        columns = _columns(path, sheet, layout)
        return "label" in columns or bool(_one_hot_columns(sheet, columns))
    return sheet is not None or "label" in path.stem.lower()


def _read(path: Path, layout: TableLayout) -> Sheet:
    wanted = {plain_name(layout.path_column)} if layout.path_column else set().union(*_NAMES["path"])
    sheet = read_sheet(path, lambda header: not wanted.isdisjoint(map(plain_name, header)))
    if sheet is None:
        raise SorfError(
            f"{path} has no header with a '{layout.path_column or 'path'}' column; make its first line path,label, "
            "or name the column with --set dataset.path_column=NAME"
        )
    return sheet


def _columns(path: Path, sheet: Sheet, layout: TableLayout) -> dict[str, int]:
    header = [*map(plain_name, sheet.header)]
    chosen = {role: getattr(layout, f"{role}_column", None) for role in _NAMES}
    columns: dict[str, int] = {}
    for role, name in chosen.items():
        if name and plain_name(name) not in header:
            raise SorfError(f"{path}: dataset.{role}_column: {unknown('column', name, filter(None, sheet.header))}")
        for names in [{plain_name(name)}] if name else _NAMES[role]:
            if found := [column for column, title in enumerate(header) if title in names]:
                columns[role] = _only(path, role, sheet.header, found)
                break
    if "fold" in columns and _holds_sides(sheet, columns["fold"]):
        del columns["fold"]
    others = [column for column, title in enumerate(header) if title and column not in columns.values()]
    for column in others:
        if header[column] in _SPLIT_NAMES and _holds_sides(sheet, column):
            columns.setdefault("split", column)
    # Passing over a misspelt group column would let one specimen into both sides of a split.
    for role in chosen.keys() - columns.keys() - {"fold"}:
        if near := difflib.get_close_matches(role, [sheet.header[at].lower() for at in others], n=1, cutoff=0.75):
            raise SorfError(f"{path} has a column '{near[0]}'; call it '{role}', or something unlike that")
    others = [column for column in others if column not in columns.values()]
    if "label" not in columns and len(others) == 1:
        columns["label"] = others[0]
    return columns


def _holds_sides(sheet: Sheet, column: int) -> bool:
    return all(row[column].lower() in SIDES for row in sheet.rows.values())


def _unread_folds(path: Path, sheet: Sheet, columns: dict[str, int]) -> tuple[str, ...]:
    others = (title for column, title in enumerate(sheet.header) if column not in columns.values())
    unread = [title for title in others if "fold" in title.lower() and "folder" not in title.lower()]
    if not unread or "fold" in columns:
        return ()
    return (f"Not read as folds: {few(unread)} of {path.name}. To use one, add --set dataset.fold_column=NAME.",)


def _only(path: Path, role: str, header: list[str], found: list[int]) -> int:
    names = {header[column].lower() for column in found}
    if len(names) > 1:
        raise SorfError(
            f"{path}: the {role} may be in {few(sorted(names))}; choose with --set dataset.{role}_column=NAME"
        )
    if len(found) > 1:
        raise SorfError(f"{path} has two columns called '{names.pop()}'; rename one")
    return found[0]


def _one_hot_columns(sheet: Sheet, columns: dict[str, int]) -> list[int]:
    """Some tools write a column for each class, with a 1 in that of the image's."""
    others = [column for column, title in enumerate(sheet.header) if title and column not in columns.values()]
    marks = {row[column] for row in sheet.rows.values() for column in others}
    return others if marks <= {"0", "1", "0.0", "1.0"} else []


def _entry(place: str, row: dict[str, str]) -> Entry:
    if any("\n" in cell for cell in row.values()):
        raise SorfError(f"{place}: a cell runs over several lines; check its quotation marks")
    if not row["path"]:
        raise SorfError(f"{place}: the path is empty")
    side = row.get("split", "").lower()
    if side and side not in SIDES:
        raise SorfError(f"{place}: {unknown('split', row['split'], SIDES)}")
    name = str(PurePosixPath(row["path"].replace("\\", "/")))
    label, group, fold = composed(row["label"]), composed(row.get("group", "")), _fold(place, row.get("fold", ""))
    return Entry(name, "", label, group, SIDES.get(side, ""), fold)


def _fold(place: str, cell: str) -> str:
    """1, 01 and 1.0 are one fold."""
    number = number_in(cell)
    if math.isnan(number):
        return "" if _NO_VALUE.fullmatch(cell) else composed(cell).casefold()
    if not number.is_integer():
        raise SorfError(f"{place}: the fold is '{cell}'; give a whole number or a name")
    return str(int(number))
