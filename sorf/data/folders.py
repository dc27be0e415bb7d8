"""Reading a folder's layout: class folders or a table of labels, alone or on each side of a split."""

from dataclasses import replace
from pathlib import Path

from sorf.core.errors import SorfError
from sorf.core.text import few
from sorf.data.listing import Entry, Listing, composed, in_order
from sorf.data.manifest import TableLayout, has_labels, list_manifest
from sorf.data.sides import Side, is_split, side_of
from sorf.data.walking import image_files

_PLAIN_FOLDERS = "images", "image", "imgs", "img", "photos", "pictures", "data"  # these are no classes
_MOST_SIDES = 3

Tree = dict[str, list[str]]  # for each folder, the paths of the images below it


def list_folder(root: Path, table: TableLayout, class_level: int | None) -> Listing:
    names = image_files(root)
    if not names:
        raise SorfError(f"{root} has no class folders with images; put each class's images in a folder of its name")
    listing = _at_level(root, names, class_level) if class_level else _list_any(root, names, table)
    listed = {entry.source for entry in listing.entries}
    if loose := [name for name in names if f"{root}/{name}" not in listed]:
        listing = replace(listing, notes=(*listing.notes, f"Left out, as they have no class: {few(loose)}."))
    entries = [entry._replace(name=str(entry.source).removeprefix(f"{root}/")) for entry in listing.entries]
    return Listing(composed(root.name), in_order(entries), listing.notes)


def _list_any(folder: Path, names: list[str], table: TableLayout) -> Listing:
    tree = _tree(names)
    sides = {top: side_of(top) for top in tree}
    if _are_sides(tree, sides):
        return _list_sides(folder, tree, sides, table)
    lacks_classes = len(tree) < 2 or any(top.lower() in _PLAIN_FOLDERS for top in tree)
    if lacks_classes and (listing := _list_table(_tables_in(folder), table)):
        return listing
    if len(tree) == 1 and _is_wrapper(inner := next(iter(tree.values()))):
        return _list_any(folder / next(iter(tree)), inner, table)
    if not tree:
        raise SorfError(f"{folder} has no class folders with images; put each class's images in a folder of its name")
    return _list_classes(folder, tree)


def _tree(names: list[str]) -> Tree:
    tree: Tree = {}
    for name in names:
        top, slash, rest = name.partition("/")
        if slash:
            tree.setdefault(top, []).append(rest)
    return tree


def _is_wrapper(names: list[str]) -> bool:
    """Whether most of these images lie in further folders."""
    return 2 * sum("/" in name for name in names) > len(names)


def _are_sides(tree: Tree, sides: dict[str, Side]) -> bool:
    """A class may be called "train", but then no other is called "test", and it holds images and no folders."""
    if is_split(set(sides.values())):
        return sum(not side for side in sides.values()) <= 1 or any(
            _is_wrapper(tree[top]) for top in tree if sides[top]
        )
    return any(top.lower() in ("train", "training") and _is_wrapper(names) for top, names in tree.items())


def _list_sides(folder: Path, tree: Tree, sides: dict[str, Side], table: TableLayout) -> Listing:
    if strangers := [top for top in tree if not sides[top] and len(_tree(_unwrapped(tree[top], set())[1])) > 1]:
        raise SorfError(
            f"{folder} has {few(strangers)} beside its train folder; move them in or away. "
            "If these are all classes, add --set dataset.class_level=1"
        )
    entries: list[Entry] = []
    notes: tuple[str, ...] = ()
    for top in sorted(filter(sides.get, tree), key=lambda top: sides[top] != "train"):
        beside = [file for file in _tables_in(folder) if side_of(file.stem) == sides[top]]
        listing = _list_side(folder / top, tree[top], beside, table, {entry.label for entry in entries})
        entries += [entry._replace(side=sides[top]) for entry in listing.entries]
        notes += listing.notes
    if entries:
        return Listing("", entries, notes)

    shared = _list_table(_tables_in(folder), table)
    if shared is None:
        raise SorfError(
            f"{folder}: {few(tree)} look like the sides of a split, but have no class folders and no table of labels; "
            "add either. If these are the classes, add --set dataset.class_level=1"
        )
    tops = (str(entry.source).removeprefix(f"{folder}/").partition("/")[0] for entry in shared.entries)
    entries = [e._replace(side=e.side or sides.get(top, "")) for e, top in zip(shared.entries, tops, strict=True)]
    return replace(shared, entries=entries)


def _list_side(folder: Path, names: list[str], beside: list[Path], table: TableLayout, known: set[str]) -> Listing:
    """A side without labels, as the test images of a competition are, has no entries."""
    wrappers, names = _unwrapped(names, known)
    tree = _tree(names)
    if len(tree) < 2 and not known & tree.keys():
        tables = [*beside, *_tables_in(folder), *(_tables_in(folder / wrappers) if wrappers else [])]
        if listing := _list_table(tables, table.model_copy(update={"images": table.images or str(folder)})):
            return listing
        if not tree or side_of(next(iter(tree))) or next(iter(tree)).lower() in (*_PLAIN_FOLDERS, "unknown"):
            return Listing("", [])
    return _at_level(folder / wrappers, names, 1)


def _unwrapped(names: list[str], classes: set[str]) -> tuple[str, list[str]]:
    """The folders that hold nothing but one further folder, such as `seg_train/`, and the paths below them."""
    tree = _tree(names)
    if len(tree) != 1 or classes & tree.keys() or not _is_wrapper(inner := next(iter(tree.values()))):
        return "", names
    below, names = _unwrapped(inner, classes)
    return f"{next(iter(tree))}/{below}".rstrip("/"), names


def _list_classes(folder: Path, tree: Tree) -> Listing:
    names = [f"{top}/{name}" for top, below in tree.items() for name in below]
    listing, inner = _at_level(folder, names, 1), [set(_tree(below)) for below in tree.values()]
    if not all("/" in name for below in tree.values() for name in below):
        return listing
    sides = {name: side_of(name) for names in inner for name in names}
    if all(sides.values()) and is_split(set(sides.values())):
        return replace(listing, entries=[e._replace(side=sides[e.name.split("/")[1]]) for e in listing.entries])
    if 2 <= len(tree) <= _MOST_SIDES and len(inner[0]) > 1 and all(names == inner[0] for names in inner):
        raise SorfError(
            f"{folder}: {few(tree)} each hold the folders {few(sorted(inner[0]))}, so either may be the classes. "
            "Rename the sides of a split to train and test; or add --set dataset.class_level=1 for the outer folders, "
            "or 2 for the inner ones"
        )
    return listing


def _at_level(folder: Path, names: list[str], level: int) -> Listing:
    deep_enough = (name for name in names if name.count("/") >= level)
    return Listing("", [Entry(name, f"{folder}/{name}", composed(name.split("/")[level - 1])) for name in deep_enough])


def _tables_in(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.iterdir()) if file.suffix.lower() in (".csv", ".tsv"))
    return [file for file in files if not file.name.startswith(".") and "submission" not in file.name.lower()]


def _list_table(files: list[Path], table: TableLayout) -> Listing | None:
    labelled = [file for file in files if has_labels(file, table)]
    if len(labelled) > 1:
        raise SorfError(f"{few(map(str, labelled))} may each hold the labels; give the right one in the folder's place")
    if not labelled:
        return None
    listing = list_manifest(labelled[0], table)
    return replace(listing, notes=(f"The labels are those of {labelled[0].name}.", *listing.notes))
