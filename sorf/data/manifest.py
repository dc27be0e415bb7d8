"""Reading a CSV manifest: the columns `path` and `label`, and optionally `group` and `split`."""

import csv
import difflib
import io
import os
import unicodedata
from pathlib import Path, PurePosixPath

from sorf.core.errors import SorfError, unknown
from sorf.data.listing import SIDES, Entry, Listing, composed, in_order

_COLUMNS = "path", "label", "group", "split"
_HEADER_WITHIN = 20  # lines; a title or Excel's "sep=;" may come first


def list_manifest(path: Path) -> Listing:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SorfError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    delimiter, header_line, header = _find_header(path, text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    entries = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if reader.line_num > header_line and any(cells):
                entries.append(_entry(path, reader.line_num, header, cells))
    except csv.Error as error:
        raise SorfError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from error
    if not entries:
        raise SorfError(f"{path} lists no images below its header")
    if len({bool(entry.side) for entry in entries}) > 1:
        lacking = next(entry.name for entry in entries if not entry.side)
        raise SorfError(f"{path}: {lacking} has no split, but other rows do; write train or test")
    return Listing(composed(path.parent.name if path.stem == "manifest" else path.stem), in_order(entries))


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        for delimiter in ",;\t":
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "path" in header:
                header = [
                    cell.strip().lower()
                    for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                _check_header(path, header)
                return delimiter, number, header
    raise SorfError(f"{path} has no header with a 'path' column; its first line should be: path,label")


def _check_header(path: Path, header: list[str]) -> None:
    others = [name for name in header if name not in _COLUMNS]
    for column in _COLUMNS:
        if header.count(column) > 1:
            raise SorfError(f"{path} has two columns called '{column}'; rename one")
        # Passing over a misspelt group column would let one specimen into both sides of a split.
        if column not in header and (near := difflib.get_close_matches(column, others, n=1, cutoff=0.75)):
            raise SorfError(f"{path} has a column '{near[0]}'; call it '{column}', or something unlike that")


def _entry(path: Path, line: int, header: list[str], cells: list[str]) -> Entry:
    if any(cells[max(column for column, name in enumerate(header) if name) + 1 :]):
        raise SorfError(f"{path}, line {line}: more cells than the header has; quote values that hold the separator")
    row = dict(zip(header, cells, strict=False))
    if any("\n" in row.get(column, "") for column in _COLUMNS):
        raise SorfError(f"{path}, line {line}: a cell runs over several lines; check its quotation marks")
    if not row.get("path"):
        raise SorfError(f"{path}, line {line}: the path is empty")
    side = row.get("split", "").lower()
    if side and side not in SIDES:
        raise SorfError(f"{path}, line {line}: {unknown('split', row['split'], SIDES)}")
    name = str(PurePosixPath(row["path"].replace("\\", "/")))
    spellings = [path.parent / name, *(path.parent / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    source = str(next(filter(os.path.exists, spellings), spellings[0]))
    return Entry(name, source, composed(row.get("label", "")), composed(row.get("group", "")), SIDES.get(side, ""))
